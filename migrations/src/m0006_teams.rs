//! Removing a Member, invitations, and API tokens.

use sea_orm_migration::{prelude::*, schema::*};

use crate::parts::*;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        // The row stays, since their Sessions and what they shared hang from it.
        let removed = boolean("is_removed").default(false).take();
        manager.alter_table(Table::alter().table("members").add_column(removed).take()).await?;
        let invitations = in_workspace("invitations")
            .col(pk_uuid("id"))
            .col(text("hash").unique_key())
            .col(text("role"))
            // Null if it was made on the command line.
            .col(uuid_null("invited_by"))
            .col(big_integer("expires_at"))
            .foreign_key(&mut belongs_to("workspaces", &[("workspace_id", "id")]))
            .take();
        manager.create_table(invitations).await?;
        let api_tokens = in_workspace("api_tokens")
            .col(pk_uuid("id"))
            .col(uuid("user_id"))
            .col(text("hash").unique_key())
            .col(text("name"))
            .col(big_integer("created_at"))
            .col(big_integer_null("expires_at"))
            .foreign_key(&mut belongs_to(
                "members",
                &[("user_id", "user_id"), ("workspace_id", "workspace_id")],
            ))
            .take();
        manager.create_table(api_tokens).await?;
        manager.create_index(index("api_tokens", "by_member", &["workspace_id", "user_id"])).await
    }
}
