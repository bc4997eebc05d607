//! Reads across every Workspace, for those who run the installation.

use jarvis_protocol::*;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use uuid::Uuid;

use crate::{
    Store,
    entities::{member, session, user, workspace},
    error::Result,
    members::{member_from, present},
    sessions::session_from,
};

/// A User with their Workspaces, in the order that they joined them.
#[derive(Clone, Debug, PartialEq)]
pub struct Account {
    pub user: UserId,
    pub username: String,
    pub memberships: Vec<Member>,
}

impl Store {
    /// Oldest first.
    pub async fn workspaces(&self) -> Result<Vec<Workspace>> {
        let rows =
            workspace::Entity::find().order_by_asc(workspace::Column::CreatedAt).all(&self.reader).await?;
        Ok(rows.into_iter().map(|row| Workspace { id: WorkspaceId(row.id), name: row.name }).collect())
    }

    /// Oldest first.
    pub async fn accounts(&self) -> Result<Vec<Account>> {
        let users: Vec<(Uuid, String)> = user::Entity::find()
            .select_only()
            .columns([user::Column::Id, user::Column::Username])
            // An erased User has no password.
            .filter(user::Column::PasswordHash.ne(""))
            .order_by_asc(user::Column::CreatedAt)
            .into_tuple()
            .all(&self.reader)
            .await?;
        let mut memberships = std::collections::HashMap::<Uuid, Vec<Member>>::new();
        for row in present().order_by_asc(member::Column::JoinedAt).all(&self.reader).await? {
            memberships.entry(row.user_id).or_default().push(member_from(row)?);
        }
        let account = |(id, username)| Account {
            user: UserId(id),
            username,
            memberships: memberships.remove(&id).unwrap_or_default(),
        };
        Ok(users.into_iter().map(account).collect())
    }

    /// The Session, whoever's it is.
    pub async fn any_session(&self, id: SessionId) -> Result<Option<Session>> {
        session::Entity::find_by_id(id.0).one(&self.reader).await?.as_ref().map(session_from).transpose()
    }
}
