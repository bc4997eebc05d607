//! Users and Workspaces.

use jarvis_protocol::*;
use sea_orm::{
    ActiveModelTrait, ColumnTrait, ConnectionTrait, DatabaseTransaction, DbErr, EntityTrait, IntoActiveModel,
    QueryFilter, QueryOrder, sea_query::Expr,
};

use crate::{
    Store,
    columns::{from_json, json, nanos, text},
    entities::{insert, login, member, preferences, profile, user, workspace},
    error::{Result, StoreError},
    members::{admit, member_from},
};

const NAME_CHARS: usize = 64;

/// What a password is checked against. It has no `Debug`, so that it cannot be logged.
pub struct Credentials {
    pub user: UserId,
    pub password_hash: String,
}

impl Store {
    /// The owner that the first start created.
    pub async fn owner(&self) -> Result<Option<Member>> {
        first_owner(&self.reader).await
    }

    /// Creates the owner and their Workspace unless there is one, and says whether it did.
    pub async fn ensure_owner(&self, username: &str, password_hash: &str) -> Result<(Member, bool)> {
        let transaction = self.begin_alone().await?;
        if let Some(owner) = first_owner(&transaction).await? {
            return Ok((owner, false));
        }
        let user = insert_user(&transaction, username, password_hash).await?;
        let workspace = insert_workspace(&transaction, &user.profile.name).await?;
        let owner = Member { workspace, user: user.id, role: MemberRole::Owner };
        admit(&transaction, owner).await?;
        transaction.commit().await?;
        Ok((owner, true))
    }

    /// Usernames ignore case and surrounding space.
    pub async fn create_user(&self, username: &str, password_hash: &str) -> Result<User> {
        let transaction = self.begin().await?;
        let user = insert_user(&transaction, username, password_hash).await?;
        transaction.commit().await?;
        Ok(user)
    }

    /// A new User as a Member of `workspace`: both, or neither.
    pub async fn create_member(
        &self,
        username: &str,
        password_hash: &str,
        workspace: WorkspaceId,
        role: MemberRole,
    ) -> Result<Member> {
        let transaction = self.begin().await?;
        workspace::Entity::find_by_id(workspace.0).one(&transaction).await?.ok_or(StoreError::NotFound)?;
        let member =
            Member { workspace, user: insert_user(&transaction, username, password_hash).await?.id, role };
        admit(&transaction, member).await?;
        transaction.commit().await?;
        Ok(member)
    }

    /// A new Workspace with `owner` in it: both, or neither.
    pub async fn create_workspace_for(&self, name: &str, owner: UserId) -> Result<Member> {
        let transaction = self.begin_alone().await?;
        user::Entity::find_by_id(owner.0).one(&transaction).await?.ok_or(StoreError::NotFound)?;
        let member = Member {
            workspace: insert_workspace(&transaction, name).await?,
            user: owner,
            role: MemberRole::Owner,
        };
        admit(&transaction, member).await?;
        transaction.commit().await?;
        Ok(member)
    }

    /// No two Workspaces have one name, whatever its case.
    pub async fn create_workspace(&self, name: &str) -> Result<WorkspaceId> {
        let transaction = self.begin_alone().await?;
        let workspace = insert_workspace(&transaction, name).await?;
        transaction.commit().await?;
        Ok(workspace)
    }

    pub async fn rename_workspace(&self, id: WorkspaceId, name: &str) -> Result<()> {
        let transaction = self.begin_alone().await?;
        workspace::Entity::update_many()
            .col_expr(workspace::Column::Name, Expr::value(free_name(&transaction, name, Some(id)).await?))
            .filter(workspace::Column::Id.eq(id.0))
            .exec(&transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn user(&self, id: UserId) -> Result<User> {
        let account = user::Entity::find_by_id(id.0).one(&self.reader).await?;
        let profile = profile::Entity::find_by_id(id.0).one(&self.reader).await?;
        let preferences = preferences::Entity::find_by_id(id.0).one(&self.reader).await?;
        let (Some(account), Some(profile), Some(preferences)) = (account, profile, preferences) else {
            return Err(StoreError::NotFound);
        };
        let preferences::Model { speech_model, voice, language_model, agent_models, time_zone, .. } =
            preferences;
        let agent_models = from_json("preferences.agent_models", agent_models.as_deref().unwrap_or("{}"))?;
        Ok(User {
            id,
            username: account.username,
            profile: Profile { name: profile.name, avatar: profile.avatar },
            preferences: Preferences { speech_model, voice, language_model, agent_models, time_zone },
        })
    }

    pub async fn credentials(&self, username: &str) -> Result<Option<Credentials>> {
        let Ok(username) = canonical(username) else { return Ok(None) };
        let row = user::Entity::find().filter(user::Column::Username.eq(username)).one(&self.reader).await?;
        Ok(row.map(|row| Credentials { user: UserId(row.id), password_hash: row.password_hash }))
    }

    /// Also ends the User's logins, which the old password opened.
    pub async fn set_password(&self, user: UserId, password_hash: &str) -> Result<()> {
        let transaction = self.begin().await?;
        let updated = user::Entity::update_many()
            .col_expr(user::Column::PasswordHash, Expr::value(password_hash))
            .filter(user::Column::Id.eq(user.0))
            .exec(&transaction)
            .await?;
        if updated.rows_affected == 0 {
            return Err(StoreError::NotFound);
        }
        login::Entity::delete_many().filter(login::Column::UserId.eq(user.0)).exec(&transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn update_profile(&self, user: UserId, profile: &Profile) -> Result<()> {
        if !is_name(&profile.name) {
            return Err(StoreError::Invalid("a name has 1 to 64 printable characters; choose another"));
        }
        updated(profile_row(user, profile).into_active_model().reset_all().update(&self.writer).await)
    }

    pub async fn update_preferences(&self, user: UserId, preferences: &Preferences) -> Result<()> {
        updated(preferences_row(user, preferences).into_active_model().reset_all().update(&self.writer).await)
    }
}

fn updated<T>(outcome: std::result::Result<T, DbErr>) -> Result<()> {
    match outcome {
        Ok(_) => Ok(()),
        Err(DbErr::RecordNotUpdated) => Err(StoreError::NotFound),
        Err(error) => Err(error.into()),
    }
}

pub(crate) fn is_name(name: &str) -> bool {
    (1..=NAME_CHARS).contains(&name.chars().count()) && !name.contains(char::is_control)
}

fn canonical(username: &str) -> Result<String> {
    let username = username.trim().to_lowercase();
    if is_name(&username) {
        Ok(username)
    } else {
        Err(StoreError::Invalid("a username has 1 to 64 printable characters; choose another"))
    }
}

pub(crate) async fn first_owner(database: &impl ConnectionTrait) -> Result<Option<Member>> {
    let row = member::Entity::find()
        .filter(member::Column::Role.eq(MemberRole::Owner.as_str()))
        .order_by_asc(member::Column::JoinedAt)
        .one(database)
        .await?;
    row.map(member_from).transpose()
}

pub(crate) async fn insert_user(
    transaction: &DatabaseTransaction,
    username: &str,
    password_hash: &str,
) -> Result<User> {
    let user = User {
        id: UserId::generate(),
        username: canonical(username)?,
        profile: Profile { name: username.trim().to_owned(), avatar: None },
        preferences: Preferences::default(),
    };
    let account = user::Model {
        id: user.id.0,
        username: user.username.clone(),
        password_hash: password_hash.to_owned(),
        created_at: nanos(Timestamp::now()),
    };
    insert(transaction, [account])
        .await
        .map_err(|error| StoreError::UsernameTaken(user.username.clone()).if_duplicate(error))?;
    insert(transaction, [profile_row(user.id, &user.profile)]).await?;
    insert(transaction, [preferences_row(user.id, &user.preferences)]).await?;
    Ok(user)
}

async fn insert_workspace(transaction: &DatabaseTransaction, name: &str) -> Result<WorkspaceId> {
    let (id, name) = (WorkspaceId::generate(), free_name(transaction, name, None).await?);
    insert(transaction, [workspace::Model { id: id.0, name, created_at: nanos(Timestamp::now()) }]).await?;
    Ok(id)
}

/// The transaction must be `begin_alone`'s, since no index keeps names apart.
async fn free_name(transaction: &DatabaseTransaction, name: &str, of: Option<WorkspaceId>) -> Result<String> {
    let name = name.trim();
    if !is_name(name) {
        return Err(StoreError::Invalid(
            "a Workspace's name has 1 to 64 printable characters; choose another",
        ));
    }
    let has_it = |other: &workspace::Model| {
        of != Some(WorkspaceId(other.id)) && other.name.to_lowercase() == name.to_lowercase()
    };
    match workspace::Entity::find().all(transaction).await?.into_iter().find(has_it) {
        Some(other) => Err(StoreError::WorkspaceNameTaken(other.name)),
        None => Ok(text(name)),
    }
}

fn profile_row(user: UserId, profile: &Profile) -> profile::Model {
    profile::Model { user_id: user.0, name: text(&profile.name), avatar: profile.avatar.as_deref().map(text) }
}

fn preferences_row(user: UserId, preferences: &Preferences) -> preferences::Model {
    preferences::Model {
        user_id: user.0,
        speech_model: preferences.speech_model.as_deref().map(text),
        voice: preferences.voice.as_deref().map(text),
        language_model: preferences.language_model.as_deref().map(text),
        agent_models: Some(json(&preferences.agent_models)),
        time_zone: preferences.time_zone.as_deref().map(text),
    }
}
