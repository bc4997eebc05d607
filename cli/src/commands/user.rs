//! `jarvis user`: accounts, straight on the database.

use std::collections::HashMap;

use anyhow::{Context as _, Result};
use jarvis_protocol::*;
use jarvis_store::{Account, Store, StoreError};
use serde_json::{Value, json};

use super::{personal, preferences};
use crate::{
    context::Context,
    owner::{ensure_owner, forget_first_password},
    password::NewPassword,
    printer,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a User. The password is JARVIS_PASSWORD, or asked for, or generated and shown once
    Add(NewUser),
    /// Set a User's password, as `add` does, and end their logins
    Password {
        /// By default, the owner
        username: Option<String>,
    },
    /// List Users, with their Workspaces and roles
    List,
    /// Show or set the name in a Profile, by which Jarvis knows a User's lines in a transcript
    Profile {
        #[arg(long)]
        name: Option<String>,
        /// By default, the owner
        #[arg(long, value_name = "USERNAME")]
        user: Option<String>,
    },
    /// Show or set a User's language models, voice, speech model and time zone. An empty name unsets one
    Preferences(preferences::Options),
    /// Write all that is kept of a User, as JSON lines
    Export {
        username: String,
        /// A new file, which only you can read. By default, standard output
        file: Option<std::path::PathBuf>,
    },
    /// Erase a User, with all that they said, overheard and were told
    Erase {
        username: String,
        /// It cannot be undone, so this is needed
        #[arg(long, short)]
        yes: bool,
    },
}

#[derive(clap::Args)]
pub struct NewUser {
    name: String,
    /// Its name or id. By default the first, whose owners and admins may use `jarvis inspect`
    #[arg(long)]
    workspace: Option<String>,
    /// owner, admin or member
    #[arg(long, default_value = "member")]
    role: MemberRole,
}

pub async fn run(command: Command, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let store = context.open_store(&settings).await?;
    let owner = ensure_owner(context, &store).await?;
    match command {
        Command::Add(user) => add(user, owner, &store, context.json).await?,
        Command::Password { username } => {
            let user = store.user(find_user(&store, username.as_deref(), owner).await?).await?;
            let password = NewPassword::choose().await?;
            store.set_password(user.id, &password.hash).await?;
            if user.id == owner.user {
                forget_first_password(context)?;
            }
            let text = format!("Set the password of {}, and ended their logins.", user.username);
            password.print_with(context.json, json!({ "id": user.id, "username": user.username }), text)?;
        }
        Command::Profile { name, user } => {
            let user = find_user(&store, user.as_deref(), owner).await?;
            let mut profile = store.user(user).await?.profile;
            if let Some(name) = name {
                profile.name = name.trim().into();
                store.update_profile(user, &profile).await?;
            }
            printer::either(context.json, &profile, &profile.name)?;
        }
        Command::Preferences(options) => {
            preferences::run(options, &settings, &store, owner, context.json).await?
        }
        Command::Export { username, file } => {
            let user = find_user(&store, Some(&username), owner).await?;
            personal::export(user, file.as_deref(), &store, context.json).await?
        }
        Command::Erase { username, yes } => {
            let user = find_user(&store, Some(&username), owner).await?;
            anyhow::ensure!(
                yes,
                "this would erase {username:?} and all that they said, for good; add --yes to do so"
            );
            personal::erase(user, &store, context).await?
        }
        Command::List => {
            let names = workspace_names(&store).await?;
            for account in store.accounts().await? {
                let (value, text) = describe(&account, &names);
                printer::either(context.json, &value, &text)?;
            }
        }
    }
    Ok(store.close().await?)
}

async fn add(
    NewUser { name, workspace, role }: NewUser,
    owner: Member,
    store: &Store,
    json: bool,
) -> Result<()> {
    let workspace = workspace_or_first(store, workspace.as_deref(), owner).await?;
    // Before the password is asked for. The database checks again.
    if store.credentials(&name).await?.is_some() {
        return Err(StoreError::UsernameTaken(name.trim().to_lowercase()).into());
    }
    let password = NewPassword::choose().await?;
    let member = store.create_member(&name, &password.hash, workspace, role).await?;

    let username = store.user(member.user).await?.username;
    let account = Account { user: member.user, username, memberships: vec![member] };
    let (value, text) = describe(&account, &workspace_names(store).await?);
    password.print_with(json, value, format!("Added {text}"))
}

/// With no `username`, the owner.
pub(super) async fn find_user(store: &Store, username: Option<&str>, owner: Member) -> Result<UserId> {
    let Some(username) = username else { return Ok(owner.user) };
    let unknown = || format!("there is no User {username:?}; see `jarvis user list`, or add them");
    Ok(store.credentials(username).await?.with_context(unknown)?.user)
}

pub(super) async fn workspace_or_first(
    store: &Store,
    wanted: Option<&str>,
    owner: Member,
) -> Result<WorkspaceId> {
    match wanted {
        Some(wanted) => find_workspace(store, wanted).await,
        None => Ok(owner.workspace),
    }
}

pub(super) async fn find_workspace(store: &Store, wanted: &str) -> Result<WorkspaceId> {
    let (all, name) = (store.workspaces().await?, wanted.trim().to_lowercase());
    let by_id = all.iter().find(|workspace| name.parse() == Ok(workspace.id));
    let found = by_id.or_else(|| all.iter().find(|workspace| workspace.name.to_lowercase() == name));
    Ok(found
        .with_context(|| format!("there is no Workspace {wanted:?}; see `jarvis workspace list`, or add it"))?
        .id)
}

async fn workspace_names(store: &Store) -> Result<HashMap<WorkspaceId, String>> {
    Ok(store.workspaces().await?.into_iter().map(|workspace| (workspace.id, workspace.name)).collect())
}

fn describe(account: &Account, names: &HashMap<WorkspaceId, String>) -> (Value, String) {
    let describe = |Member { workspace, role, .. }: &Member| {
        let name = names.get(workspace).map_or("", String::as_str);
        (json!({ "id": workspace, "name": name, "role": role }), format!("{role} of `{name}`"))
    };
    let (workspaces, roles): (Vec<_>, Vec<_>) = account.memberships.iter().map(describe).unzip();
    let value = json!({ "id": account.user, "username": account.username, "workspaces": workspaces });
    (value, format!("{}: {}", account.username, roles.join(", ")))
}

/// Which Member a command acts for.
#[derive(clap::Args)]
pub struct Whose {
    /// By default, the owner
    #[arg(long, global = true, value_name = "USERNAME")]
    user: Option<String>,
    /// Its name or id. By default, the first
    #[arg(long, global = true)]
    workspace: Option<String>,
}

impl Whose {
    pub(super) async fn member(&self, context: &Context, store: &Store) -> Result<Member> {
        let owner = ensure_owner(context, store).await?;
        let workspace = workspace_or_first(store, self.workspace.as_deref(), owner).await?;
        super::workspace::membership(store, find_user(store, self.user.as_deref(), owner).await?, workspace)
            .await
    }
}
