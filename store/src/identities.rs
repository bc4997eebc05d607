//! Accounts on other platforms, and the one-time codes that link them to Members.

use jarvis_protocol::*;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Select, sea_query::ExprTrait};

use crate::{
    Store,
    columns::{nanos, text, time},
    entities::{
        identity::{Column, Entity, Model},
        insert, link_code,
    },
    error::{Result, StoreError},
    sessions::lock_member,
};

impl Store {
    /// It replaces the Member's last one.
    pub async fn add_link_code(&self, member: Member, hash: &str, expires_at: Timestamp) -> Result<()> {
        use link_code::Column::{UserId, WorkspaceId};
        let (workspace_id, user_id) = (member.workspace.0, member.user.0);
        let transaction = self.begin().await?;
        lock_member(&transaction, member).await?;
        let earlier =
            link_code::Entity::delete_many().filter(WorkspaceId.eq(workspace_id).and(UserId.eq(user_id)));
        earlier.exec(&transaction).await?;
        let row =
            link_code::Model { hash: hash.into(), workspace_id, user_id, expires_at: nanos(expires_at) };
        insert(&transaction, [row]).await?;
        Ok(transaction.commit().await?)
    }

    /// Spends the code, and says whose it was. A wrong, used or expired one is `NotFound`.
    pub async fn link_identity(&self, hash: &str, identity: &Identity) -> Result<UserId> {
        let transaction = self.begin().await?;
        let spent = link_code::Entity::delete_many()
            .filter(link_code::Column::Hash.eq(hash))
            .filter(link_code::Column::ExpiresAt.gt(nanos(Timestamp::now())));
        let code = spent.exec_with_returning(&transaction).await?.pop().ok_or(StoreError::NotFound)?;
        let row = Model {
            id: identity.id.0,
            workspace_id: code.workspace_id,
            user_id: code.user_id,
            connector_type: identity.connector_type.clone(),
            account: text(&identity.account),
            name: text(&identity.name),
            linked_at: nanos(identity.linked_at),
        };
        let taken = StoreError::Invalid("this account is linked already; unlink it first");
        insert(&transaction, [row]).await.map_err(|error| taken.if_duplicate(error))?;
        transaction.commit().await?;
        Ok(UserId(code.user_id))
    }

    pub async fn identities(&self, member: Member) -> Result<Vec<Identity>> {
        let view = |Model { id, connector_type, account, name, linked_at, .. }| Identity {
            id: IdentityId(id),
            connector_type,
            account,
            name,
            linked_at: time(linked_at),
        };
        Ok(identities_of(member).all(&self.reader).await?.into_iter().map(view).collect())
    }

    pub async fn unlink_identity(&self, member: Member, id: IdentityId) -> Result<()> {
        let row = identities_of(member).filter(Column::Id.eq(id.0)).one(&self.reader).await?;
        Entity::delete_by_id(row.ok_or(StoreError::NotFound)?.id).exec(&self.writer).await?;
        Ok(())
    }

    pub async fn identified(
        &self,
        connector_type: &str,
        account: &str,
    ) -> Result<Option<(IdentityId, Member)>> {
        let query = Entity::find()
            .filter(Column::ConnectorType.eq(connector_type).and(Column::Account.eq(text(account))));
        let Some(row) = query.one(&self.reader).await? else { return Ok(None) };
        let member = self.member(UserId(row.user_id), Some(WorkspaceId(row.workspace_id))).await?;
        Ok(member.map(|member| (IdentityId(row.id), member)))
    }
}

fn identities_of(member: Member) -> Select<Entity> {
    Entity::find().filter(Column::WorkspaceId.eq(member.workspace.0)).filter(Column::UserId.eq(member.user.0))
}
