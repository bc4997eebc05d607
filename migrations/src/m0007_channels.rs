//! Shared Sessions, linked accounts, and what the bots keep.

use sea_orm_migration::{prelude::*, schema::*};

use crate::parts::*;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let shared = big_integer_null("shared_after");
        manager.alter_table(Table::alter().table("sessions").add_column(shared).take()).await?;
        let of_member = |mut table: TableCreateStatement| {
            let mut key = belongs_to("members", &[("user_id", "user_id"), ("workspace_id", "workspace_id")]);
            table.col(uuid("user_id")).foreign_key(&mut key).take()
        };
        let tables = [
            of_member(in_session("participants"))
                .primary_key(Index::create().col("user_id").col("session_id"))
                .take(),
            of_member(in_workspace("identities"))
                .col(pk_uuid("id"))
                .col(text("connector_type"))
                .col(text("account"))
                .col(text("name"))
                .col(big_integer("linked_at"))
                .take(),
            of_member(in_workspace("link_codes"))
                .col(text("hash").primary_key())
                .col(big_integer("expires_at"))
                .take(),
            table("channel_leases")
                .col(text("connector_type").primary_key())
                .col(uuid("run"))
                .col(big_integer("expires_at"))
                .take(),
            table("channel_values")
                .col(text("connector_type"))
                .col(text("key"))
                .col(text("value"))
                .primary_key(Index::create().col("connector_type").col("key"))
                .take(),
        ];
        for table in tables {
            manager.create_table(table).await?;
        }
        manager.create_index(index("participants", "by_session", &["session_id"])).await?;
        manager
            .create_index(index("identities", "by_account", &["connector_type", "account"]).unique().take())
            .await
    }
}
