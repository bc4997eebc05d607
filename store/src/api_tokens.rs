//! A Member's API tokens, each known by its hash.

use jarvis_protocol::*;
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder, Select};

use crate::{
    Store,
    columns::{nanos, time},
    entities::{
        api_token::{Column, Entity, Model},
        insert,
    },
    error::{Result, StoreError},
    people::is_name,
    sessions::lock_member,
};

const PER_MEMBER: u64 = 200;

impl Store {
    pub async fn add_api_token(&self, member: Member, token: &ApiToken, hash: &str) -> Result<()> {
        if !is_name(&token.name) {
            return Err(StoreError::Invalid(
                "a token's name has 1 to 64 printable characters; choose another",
            ));
        }
        let transaction = self.begin().await?;
        lock_member(&transaction, member).await?;
        if tokens_of(member).count(&transaction).await? >= PER_MEMBER {
            return Err(StoreError::Invalid("you have 200 API tokens already; revoke some"));
        }
        let row = Model {
            id: token.id.0,
            workspace_id: member.workspace.0,
            user_id: member.user.0,
            hash: hash.into(),
            name: token.name.clone(),
            created_at: nanos(token.created_at),
            expires_at: token.expires_at.map(nanos),
        };
        insert(&transaction, [row]).await?;
        Ok(transaction.commit().await?)
    }

    /// Newest first, expired ones too.
    pub async fn api_tokens(&self, member: Member) -> Result<Vec<ApiToken>> {
        let view = |Model { id, name, created_at, expires_at, .. }| ApiToken {
            id: ApiTokenId(id),
            name,
            created_at: time(created_at),
            expires_at: expires_at.map(time),
        };
        Ok(tokens_of(member)
            .order_by_desc(Column::Id)
            .all(&self.reader)
            .await?
            .into_iter()
            .map(view)
            .collect())
    }

    pub async fn revoke_api_token(&self, member: Member, id: ApiTokenId) -> Result<()> {
        let row = tokens_of(member).filter(Column::Id.eq(id.0)).one(&self.reader).await?;
        Entity::delete_by_id(row.ok_or(StoreError::NotFound)?.id).exec(&self.writer).await?;
        Ok(())
    }

    /// Whose it is, unless it has expired or was revoked.
    pub async fn api_token_holder(&self, hash: &str) -> Result<Option<(WorkspaceId, UserId)>> {
        let row = Entity::find().filter(Column::Hash.eq(hash)).one(&self.reader).await?;
        let is_current = |row: &Model| row.expires_at.is_none_or(|end| end > nanos(Timestamp::now()));
        Ok(row.filter(is_current).map(|row| (WorkspaceId(row.workspace_id), UserId(row.user_id))))
    }
}

fn tokens_of(member: Member) -> Select<Entity> {
    Entity::find().filter(Column::WorkspaceId.eq(member.workspace.0)).filter(Column::UserId.eq(member.user.0))
}
