//! Logins, each a family of refresh tokens of which only the newest works, and stored secrets.

use jarvis_protocol::{Member, Timestamp, UserId, WorkspaceId};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, sea_query::Expr};
use uuid::Uuid;

use crate::{
    Store,
    columns::nanos,
    entities::{insert, login, secret},
    error::Result,
};

const SIGNING_SECRET: &str = "access_tokens";
const AUTHORITY: &str = "authority";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Login {
    pub id: Uuid,
    pub workspace: WorkspaceId,
    pub user: UserId,
}

impl Store {
    /// Records a login by the hash of its first refresh token, and sweeps the User's expired ones.
    pub async fn open_login(&self, member: Member, refresh_hash: &str, expires: Timestamp) -> Result<Login> {
        // Random throughout: whoever knows the id can end the login.
        let login = Login { id: Uuid::new_v4(), workspace: member.workspace, user: member.user };
        let row = login::Model {
            id: login.id,
            workspace_id: member.workspace.0,
            user_id: member.user.0,
            refresh_hash: refresh_hash.to_owned(),
            expires_at: nanos(expires),
        };
        let transaction = self.begin().await?;
        login::Entity::delete_many()
            .filter(login::Column::UserId.eq(member.user.0))
            .filter(login::Column::ExpiresAt.lte(nanos(Timestamp::now())))
            .exec(&transaction)
            .await?;
        insert(&transaction, [row]).await?;
        transaction.commit().await?;
        Ok(login)
    }

    /// Replaces the login's refresh token. An expired or earlier one ends the login instead, since a
    /// token that is used twice has been copied.
    pub async fn rotate_login(
        &self,
        id: Uuid,
        presented_hash: &str,
        next_hash: &str,
        expires: Timestamp,
    ) -> Result<Option<Login>> {
        let rotated = login::Entity::update_many()
            .col_expr(login::Column::RefreshHash, Expr::value(next_hash))
            .col_expr(login::Column::ExpiresAt, Expr::value(nanos(expires)))
            .filter(login::Column::Id.eq(id))
            .filter(login::Column::RefreshHash.eq(presented_hash))
            .filter(login::Column::ExpiresAt.gt(nanos(Timestamp::now())))
            .exec_with_returning(&self.writer)
            .await?;
        let Some(row) = rotated.first() else {
            self.end_login(id).await?;
            return Ok(None);
        };
        Ok(Some(Login { id, workspace: WorkspaceId(row.workspace_id), user: UserId(row.user_id) }))
    }

    pub async fn login_is_open(&self, id: Uuid) -> Result<bool> {
        let row = login::Entity::find_by_id(id).one(&self.reader).await?;
        Ok(row.is_some_and(|row| row.expires_at > nanos(Timestamp::now())))
    }

    pub async fn end_login(&self, id: Uuid) -> Result<()> {
        login::Entity::delete_by_id(id).exec(&self.writer).await?;
        Ok(())
    }

    /// The secret that signs access tokens. The first caller's `fresh` one is kept for everybody.
    pub async fn signing_secret(&self, fresh: &str) -> Result<String> {
        self.secret(SIGNING_SECRET, fresh).await
    }

    /// The certificate authority of nodes and devices, kept in the same way.
    pub async fn authority(&self, fresh: &str) -> Result<String> {
        self.secret(AUTHORITY, fresh).await
    }

    async fn secret(&self, name: &str, fresh: &str) -> Result<String> {
        let stored = || secret::Entity::find_by_id(name);
        if let Some(row) = stored().one(&self.reader).await? {
            return Ok(row.value);
        }
        let transaction = self.begin_alone().await?;
        if let Some(row) = stored().one(&transaction).await? {
            return Ok(row.value);
        }
        insert(&transaction, [secret::Model { name: name.into(), value: fresh.into() }]).await?;
        transaction.commit().await?;
        Ok(fresh.to_owned())
    }
}
