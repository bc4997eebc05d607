//! The tables as data, for what must take in all of them. The migrations themselves say what there is, so a new
//! table or column is never left out.

use jarvis_migrations::{Migrator, MigratorTrait};
use sea_orm::{
    ConnectionTrait, DatabaseTransaction, DbBackend, DbErr, QueryResult, Statement, Value,
    sea_query::{Alias, Expr, ExprTrait, Order, Query},
};
use uuid::Uuid;

use crate::open::private_connection;

/// Keeps one statement well under either database's limit on bound parameters.
const ROWS_AT_ONCE: u64 = 500;

pub(crate) struct Table {
    pub name: String,
    pub columns: Vec<Column>,
    /// Places in `columns`.
    key: Vec<usize>,
}

pub(crate) struct Column {
    pub name: String,
    /// As SQLite was told.
    kind: String,
}

/// As the first `migrations` leave them, or all of them. A table comes after those that it refers to.
pub(crate) async fn tables_after(migrations: Option<u32>) -> Result<Vec<Table>, DbErr> {
    let model = private_connection(":memory:".as_ref()).await?;
    Migrator::up(&model, migrations).await?;
    let query = "SELECT t.name, c.name, lower(c.type), c.pk FROM sqlite_master t, pragma_table_info(t.name) c \
        WHERE t.type = 'table' AND t.name <> 'seaql_migrations' ORDER BY t.rowid, c.cid";
    let mut rows: Vec<(String, String, String, i32)> = Vec::new();
    for row in model.query_all_raw(Statement::from_string(DbBackend::Sqlite, query)).await? {
        rows.push(row.try_get_many_by_index()?);
    }
    model.close().await?;
    let table = |columns: &[(String, String, String, i32)]| {
        let mut key = Vec::from_iter((0..columns.len()).filter(|at| columns[*at].3 > 0));
        key.sort_by_key(|at| columns[*at].3);
        let described =
            columns.iter().map(|(_, name, kind, _)| Column { name: name.clone(), kind: kind.clone() });
        Table { name: columns[0].0.clone(), columns: described.collect(), key }
    };
    Ok(rows.chunk_by(|one, next| one.0 == next.0).map(table).collect())
}

pub(crate) async fn copy(
    tables: &[Table],
    from: &DatabaseTransaction,
    to: &DatabaseTransaction,
) -> Result<(), DbErr> {
    for table in tables {
        let mut rows = table.rows(from, Expr::value(true));
        while let Some(page) = rows.next_page().await? {
            let mut insert = Query::insert();
            insert
                .into_table(Alias::new(&table.name))
                .columns(table.columns.iter().map(|column| Alias::new(&column.name)));
            for row in page {
                insert.values_panic(row.into_iter().map(Expr::value));
            }
            to.execute(&insert).await?;
        }
    }
    Ok(())
}

impl Table {
    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|own| own.name == column)
    }

    pub fn rows<'a>(&'a self, database: &'a DatabaseTransaction, condition: Expr) -> Rows<'a> {
        Rows { table: self, database, condition, after: None }
    }

    fn path(&self, column: usize) -> (Alias, Alias) {
        (Alias::new(&self.name), Alias::new(&self.columns[column].name))
    }
}

/// In the order of the table's key.
pub(crate) struct Rows<'a> {
    table: &'a Table,
    database: &'a DatabaseTransaction,
    condition: Expr,
    after: Option<Vec<Value>>,
}

impl Rows<'_> {
    pub async fn next_page(&mut self) -> Result<Option<Vec<Vec<Value>>>, DbErr> {
        let (table, mut query) = (self.table, Query::select());
        query.from(Alias::new(&table.name)).and_where(self.condition.clone()).limit(ROWS_AT_ONCE);
        for (at, column) in table.columns.iter().enumerate() {
            // PostgreSQL has two sizes of integer, where SQLite has one.
            let value = Expr::col(table.path(at));
            query.expr(if column.is_integer() { value.cast_as("bigint") } else { value });
        }
        query.order_by_columns(table.key.iter().map(|at| (table.path(*at), Order::Asc)));
        if let Some(last) = self.after.take() {
            let key = Expr::tuple(table.key.iter().map(|at| Expr::col(table.path(*at))));
            query.and_where(key.gt(Expr::tuple(last.into_iter().map(Expr::value))));
        }
        let read = |row: &QueryResult| {
            table.columns.iter().enumerate().map(|(at, column)| column.read(row, at)).collect()
        };
        let page: Vec<Vec<Value>> =
            self.database.query_all(&query).await?.iter().map(read).collect::<Result<_, _>>()?;
        self.after = page.last().map(|last| table.key.iter().map(|at| last[*at].clone()).collect());
        Ok(self.after.is_some().then_some(page))
    }
}

impl Column {
    fn is_integer(&self) -> bool {
        matches!(self.kind.as_str(), "integer" | "bigint")
    }

    fn read(&self, row: &QueryResult, at: usize) -> Result<Value, DbErr> {
        Ok(match self.kind.as_str() {
            _ if self.is_integer() => row.try_get_by_index::<Option<i64>>(at)?.into(),
            "uuid_text" => row.try_get_by_index::<Option<Uuid>>(at)?.into(),
            "text" => row.try_get_by_index::<Option<String>>(at)?.into(),
            "boolean" => row.try_get_by_index::<Option<bool>>(at)?.into(),
            "double" => row.try_get_by_index::<Option<f64>>(at)?.into(),
            other => return Err(DbErr::Type(format!("a column of type {other} cannot be copied"))),
        })
    }
}
