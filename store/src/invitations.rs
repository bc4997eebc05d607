//! Invitations to a Workspace, each known by the hash of its code.

use jarvis_protocol::*;
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder, Select};

use crate::{
    Store,
    columns::{nanos, time, word},
    entities::{
        insert,
        invitation::{Column, Entity, Model},
    },
    error::{Result, StoreError},
    members::{admit, require_manager},
    people::insert_user,
};

const OPEN_AT_ONCE: u64 = 200;

/// Who takes up an invitation.
pub enum Guest<'a> {
    Known(UserId),
    New { username: &'a str, password_hash: &'a str },
}

impl Store {
    /// `by` is the Member who asks, or `None` for the command line.
    pub async fn add_invitation(
        &self,
        by: Option<UserId>,
        workspace: WorkspaceId,
        invitation: &Invitation,
        hash: &str,
    ) -> Result<()> {
        let transaction = self.begin_alone().await?;
        require_manager(&transaction, by, workspace, &[invitation.role]).await?;
        Entity::delete_many()
            .filter(Column::ExpiresAt.lte(nanos(Timestamp::now())))
            .exec(&transaction)
            .await?;
        if open_in(workspace).count(&transaction).await? >= OPEN_AT_ONCE {
            return Err(StoreError::Invalid("200 invitations are open already; withdraw some"));
        }
        let row = Model {
            id: invitation.id.0,
            workspace_id: workspace.0,
            hash: hash.into(),
            role: invitation.role.to_string(),
            invited_by: by.map(|by| by.0),
            expires_at: nanos(invitation.expires_at),
        };
        insert(&transaction, [row]).await?;
        Ok(transaction.commit().await?)
    }

    /// Those that are open, newest first.
    pub async fn invitations(&self, workspace: WorkspaceId) -> Result<Vec<Invitation>> {
        let view = |row: Model| {
            let role = word("invitations.role", &row.role)?;
            Ok(Invitation { id: InvitationId(row.id), role, expires_at: time(row.expires_at) })
        };
        open_in(workspace).order_by_desc(Column::Id).all(&self.reader).await?.into_iter().map(view).collect()
    }

    pub async fn withdraw_invitation(&self, workspace: WorkspaceId, id: InvitationId) -> Result<()> {
        let deleted =
            Entity::delete_by_id(id.0).filter(Column::WorkspaceId.eq(workspace.0)).exec(&self.writer).await?;
        if deleted.rows_affected == 0 { Err(StoreError::NotFound) } else { Ok(()) }
    }

    pub async fn is_invited(&self, hash: &str) -> Result<bool> {
        Ok(open().filter(Column::Hash.eq(hash)).one(&self.reader).await?.is_some())
    }

    /// Spends the invitation and admits the guest: both, or neither.
    pub async fn accept_invitation(&self, hash: &str, guest: Guest<'_>) -> Result<Member> {
        let transaction = self.begin_alone().await?;
        let row =
            open().filter(Column::Hash.eq(hash)).one(&transaction).await?.ok_or(StoreError::NotFound)?;
        Entity::delete_by_id(row.id).exec(&transaction).await?;
        let user = match guest {
            Guest::Known(user) => user,
            Guest::New { username, password_hash } => {
                insert_user(&transaction, username, password_hash).await?.id
            }
        };
        let member = Member {
            workspace: WorkspaceId(row.workspace_id),
            user,
            role: word("invitations.role", &row.role)?,
        };
        admit(&transaction, member).await?;
        transaction.commit().await?;
        Ok(member)
    }
}

fn open() -> Select<Entity> {
    Entity::find().filter(Column::ExpiresAt.gt(nanos(Timestamp::now())))
}

fn open_in(workspace: WorkspaceId) -> Select<Entity> {
    open().filter(Column::WorkspaceId.eq(workspace.0))
}
