//! What is switched while Jarvis runs: a Connection's capabilities, its being in a call, and tools' policies.

use sea_orm_migration::{prelude::*, schema::*};

use crate::parts::*;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let withheld = in_workspace("withheld")
            .col(uuid("user_id"))
            // Not the Connection's id, so that a switch outlasts a reconnect.
            .col(text("link_id"))
            .col(text("capability"))
            .primary_key(Index::create().col("workspace_id").col("user_id").col("link_id").col("capability"))
            .foreign_key(&mut belongs_to(
                "members",
                &[("user_id", "user_id"), ("workspace_id", "workspace_id")],
            ))
            .take();
        manager.create_table(withheld).await?;
        // `tool` is named as under [tools] in the settings.
        manager
            .create_table(table("policies").col(text("tool").primary_key()).col(text("policy")).take())
            .await?;
        let in_call = boolean("in_call").default(false).take();
        manager.alter_table(Table::alter().table("connections").add_column(in_call).take()).await
    }
}
