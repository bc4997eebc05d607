//! All that the database holds of one User.

use std::io;

use jarvis_protocol::UserId;
use sea_orm::{
    Value,
    sea_query::{Expr, ExprTrait, Query},
};
use serde_json::{Map, json};

use crate::{
    Store,
    columns::time,
    error::{Result, StoreError},
    tables::{Table, tables_after},
};

const TIMES: [&str; 4] = ["time", "due", "since", "until"];

impl Store {
    /// Gives `each` the name of a table and a row of it. Hashes of passwords and tokens are left out.
    pub async fn export_user(
        &self,
        user: UserId,
        mut each: impl FnMut(&str, Map<String, serde_json::Value>) -> io::Result<()>,
    ) -> Result<()> {
        let snapshot = self.snapshot().await?;
        for table in tables_after(None).await? {
            let Some(condition) = theirs(&table, user) else { continue };
            let mut rows = table.rows(&snapshot, condition);
            while let Some(page) = rows.next_page().await? {
                for row in page {
                    let named = table.columns.iter().map(|column| &column.name).zip(row);
                    let shown = named.filter(|(name, _)| !name.ends_with("hash"));
                    let row = shown.map(|(name, value)| (name.clone(), as_json(name, value))).collect();
                    each(&table.name, row).map_err(StoreError::Export)?;
                }
            }
        }
        Ok(())
    }
}

fn theirs(table: &Table, user: UserId) -> Option<Expr> {
    let is_them = |column: &'static str| Expr::col(column).eq(user.0);
    let in_sessions = |condition: Expr| {
        Expr::col("session_id")
            .in_subquery(Query::select().column("id").from("sessions").and_where(condition).take())
    };
    Some(match table.name.as_str() {
        "users" => is_them("id"),
        "messages" => {
            let may_read = Expr::col("audience_id").is_null().and(in_sessions(is_them("user_id")));
            may_read.or(is_them("audience_id")).or(is_them("author_id"))
        }
        // In a shared Session these may be another Member's private results.
        "journal" | "contents" => in_sessions(is_them("user_id").and(Expr::col("shared_after").is_null())),
        _ if table.has("user_id") => is_them("user_id"),
        _ => return None,
    })
}

fn as_json(column: &str, value: Value) -> serde_json::Value {
    match value {
        Value::BigInt(number) if column.ends_with("_at") || TIMES.contains(&column) => {
            json!(number.map(time))
        }
        Value::BigInt(number) => json!(number),
        Value::Double(number) => json!(number),
        Value::Bool(flag) => json!(flag),
        Value::Uuid(id) => json!(id),
        Value::String(text) => json!(text),
        _ => serde_json::Value::Null,
    }
}
