//! `jarvis workspace`: teams, straight on the database.

use anyhow::{Context as _, Result};
use jarvis_protocol::*;
use jarvis_store::{Account, Store};
use serde_json::json;

use super::user::{find_user, workspace_or_first};
use crate::{context::Context, owner::ensure_owner, printer};

#[derive(clap::Args)]
pub struct Options {
    /// Its name or id. By default, the first
    #[arg(long, global = true)]
    workspace: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add a Workspace
    Add {
        name: String,
        /// The User who owns it. By default, the owner of the first Workspace
        #[arg(long, value_name = "USER")]
        owner: Option<String>,
    },
    /// List Workspaces with their Members, oldest first
    List,
    /// Give a Workspace another name
    Rename { name: String },
    /// Give a User a role, and make them a Member if they are not one
    SetRole {
        user: String,
        /// owner, admin or member
        role: MemberRole,
    },
    /// Remove a Member, and end their logins, API tokens and devices there
    Remove { user: String },
    /// Give a code with which one person may join, within seven days
    Invite {
        /// owner, admin or member
        #[arg(long, default_value = "member")]
        role: MemberRole,
    },
    /// List the open invitations
    Invitations,
    /// Withdraw an invitation
    Withdraw { id: InvitationId },
}

pub async fn run(Options { workspace: named, command }: Options, context: &Context) -> Result<()> {
    let (settings, json) = (context.settings()?, context.json);
    let (store, zone) = (context.open_store(&settings).await?, settings.time_zone()?);
    let first_owner = ensure_owner(context, &store).await?;
    let workspace = workspace_or_first(&store, named.as_deref(), first_owner).await?;
    let describe = |Invitation { id, role, expires_at }: &Invitation| {
        format!("{id}  {role}  until {}", printer::minute(*expires_at, &zone))
    };
    match command {
        Command::Add { name, owner } => {
            let owner = find_user(&store, owner.as_deref(), first_owner).await?;
            let added = store.create_workspace_for(&name, owner).await?.workspace;
            show(&store, Some(added), "Added ", json).await?;
        }
        Command::List => show(&store, named.map(|_| workspace), "", json).await?,
        Command::Rename { name } => {
            store.rename_workspace(workspace, &name).await?;
            show(&store, Some(workspace), "", json).await?;
        }
        Command::SetRole { user, role } => {
            let user = find_user(&store, Some(&user), first_owner).await?;
            match store.member(user, Some(workspace)).await? {
                Some(member) => store.set_role(None, Member { role, ..member }).await?,
                None => drop(store.add_member(workspace, user, role).await?),
            }
            show(&store, Some(workspace), "", json).await?;
        }
        Command::Remove { user } => {
            let user = find_user(&store, Some(&user), first_owner).await?;
            membership(&store, user, workspace).await?;
            store.remove_member(None, workspace, user).await?;
            show(&store, Some(workspace), "", json).await?;
        }
        Command::Invite { role } => {
            let new = jarvis_gateway::invite(&store, None, workspace, role).await?;
            let (about, code) = (describe(&new.invitation), &new.code);
            let text = format!(
                "{about}\nThe code, shown only now: {code}\nThey enter it at the dashboard's address, under “Join with an invitation”."
            );
            printer::either(json, &new, &text)?;
        }
        Command::Invitations => {
            for invitation in store.invitations(workspace).await? {
                printer::either(json, &invitation, &describe(&invitation))?;
            }
        }
        Command::Withdraw { id } => {
            let withdrawn = store.withdraw_invitation(workspace, id).await;
            withdrawn.context("cannot withdraw that; `jarvis workspace invitations` lists the open ones")?;
        }
    }
    Ok(store.close().await?)
}

pub(super) async fn membership(store: &Store, user: UserId, workspace: WorkspaceId) -> Result<Member> {
    store.member(user, Some(workspace)).await?.context(
        "that User is no Member of the Workspace; see `jarvis workspace list`, and name it with --workspace",
    )
}

async fn show(store: &Store, only: Option<WorkspaceId>, lead: &str, json: bool) -> Result<()> {
    let (accounts, all) = (store.accounts().await?, store.workspaces().await?);
    let mut shown = all.iter().filter(|workspace| only.is_none_or(|only| only == workspace.id));
    shown.try_for_each(|workspace| print(workspace, &accounts, lead, json))
}

fn print(Workspace { id, name }: &Workspace, accounts: &[Account], lead: &str, json: bool) -> Result<()> {
    let describe = |Account { user, username, memberships }: &Account| {
        let role = memberships.iter().find(|member| member.workspace == *id)?.role;
        Some((json!({ "id": user, "username": username, "role": role }), format!("{username} ({role})")))
    };
    let (members, names): (Vec<_>, Vec<_>) = accounts.iter().filter_map(describe).unzip();
    let value = json!({ "id": id, "name": name, "members": members });
    Ok(printer::either(json, &value, &format!("{lead}{name}: {}", names.join(", ")))?)
}
