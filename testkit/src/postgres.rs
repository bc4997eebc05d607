//! A fresh PostgreSQL database for one test.

use anyhow::Result;
use sea_orm::sqlx::{self, AssertSqlSafe, Connection, PgConnection};

use crate::skip;

const SERVER_URL: &str = "JARVIS_TEST_POSTGRES_URL";

/// An empty database on the server that `JARVIS_TEST_POSTGRES_URL` names. It is dropped with this value.
pub struct TestDatabase {
    server: String,
    name: String,
}

impl TestDatabase {
    /// With no server this reports a skip, except in CI, where it fails the test.
    pub async fn create() -> Option<Self> {
        let Ok(server) = std::env::var(SERVER_URL) else {
            let in_ci = std::env::var("CI").is_ok_and(|value| value == "true");
            assert!(!in_ci, "{SERVER_URL} is not set; run the tests through scripts/test");
            skip(&format!("{SERVER_URL} is not set; scripts/test starts a server and sets it"));
            return None;
        };
        let name = format!("jarvis_test_{}", uuid::Uuid::new_v4().simple());
        let created = execute(&server, format!("CREATE DATABASE {name}")).await;
        created.unwrap_or_else(|error| panic!("cannot create a database at {SERVER_URL}: {error}"));
        Some(Self { server, name })
    }

    pub fn url(&self) -> String {
        let separator = if self.server.contains('?') { '&' } else { '?' };
        format!("{}{separator}dbname={}", self.server, self.name)
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        let (server, statement) = (self.server.clone(), format!("DROP DATABASE {} WITH (FORCE)", self.name));
        // The test's own runtime cannot be blocked on from inside.
        let dropping = std::thread::spawn(move || -> Result<()> {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(execute(&server, statement))
        });
        if let Ok(Err(error)) = dropping.join() {
            eprintln!("the test database {} was left behind: {error}", self.name);
        }
    }
}

async fn execute(server: &str, statement: String) -> Result<()> {
    let mut connection = PgConnection::connect(server).await?;
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await?;
    Ok(connection.close().await?)
}
