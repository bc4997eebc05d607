//! What each bot keeps between runs, and the lease by which it runs once.

use std::time::Duration;

use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, IntoActiveModel, QueryFilter,
    sea_query::{Expr, ExprTrait, OnConflict, Query},
};
use uuid::Uuid;

use crate::{
    Store,
    columns::text,
    entities::{channel_lease, channel_value},
    error::Result,
    nodes::nanos,
};

impl Store {
    /// Takes or renews the lease, or with no time gives it up. Returns false while another run holds it.
    pub async fn hold_channel(&self, connector_type: &str, run: Uuid, time: Duration) -> Result<bool> {
        use channel_lease::Column::{ConnectorType, ExpiresAt, Run};
        let may_take = ExpiresAt.into_expr().lte(self.clock()).or(Run.eq(run));
        let insert = Query::insert()
            .into_table(channel_lease::Entity)
            .columns([ConnectorType, Run, ExpiresAt])
            .values_panic([Expr::value(connector_type), Expr::value(run), self.clock().add(nanos(time))])
            .on_conflict(
                OnConflict::column(ConnectorType)
                    .update_columns([Run, ExpiresAt])
                    .action_and_where(may_take)
                    .to_owned(),
            )
            .to_owned();
        Ok(self.leases.execute(&insert).await?.rows_affected() > 0)
    }

    pub async fn channel_values(&self, connector_type: &str) -> Result<Vec<(String, String)>> {
        let rows =
            channel_value::Entity::find().filter(channel_value::Column::ConnectorType.eq(connector_type));
        Ok(rows.all(&self.reader).await?.into_iter().map(|row| (row.key, row.value)).collect())
    }

    pub async fn set_channel_value(
        &self,
        connector_type: &str,
        key: &str,
        value: Option<&str>,
    ) -> Result<()> {
        use channel_value::{
            Column::{ConnectorType, Key, Value},
            Entity, Model,
        };
        let (connector_type, key) = (connector_type.to_owned(), text(key));
        let Some(value) = value.map(text) else {
            return Ok(Entity::delete_by_id((connector_type, key)).exec(&self.writer).await.map(drop)?);
        };
        Entity::insert(Model { connector_type, key, value }.into_active_model())
            .on_conflict(OnConflict::columns([ConnectorType, Key]).update_column(Value).to_owned())
            .exec_without_returning(&self.writer)
            .await?;
        Ok(())
    }
}
