use std::{fs, os::unix::fs::PermissionsExt};

use jarvis_store::{CoreLock, Store, StoreError};
use jarvis_testkit::TestDatabase;
use tempfile::TempDir;
use tokio::{io::AsyncWriteExt, net::TcpListener};

use crate::fixture::*;

#[test]
fn a_second_core_is_kept_out_until_the_first_stops() {
    let home = TempDir::new().unwrap();
    let first = CoreLock::acquire(home.path()).unwrap();
    assert!(matches!(CoreLock::acquire(home.path()), Err(StoreError::CoreRunning(_))));
    drop(first);
    CoreLock::acquire(home.path()).unwrap();
}

#[tokio::test]
async fn sqlite_files_are_private_wherever_they_lie() {
    let home = TempDir::new().unwrap();
    let path = home.path().join("what? 100% #é/jarvis.db");
    let store = Store::open_sqlite(&path).await.unwrap();
    store.ensure_owner("ada", "hash").await.unwrap();
    for extension in ["db", "db-wal", "db-shm"] {
        let mode = fs::metadata(path.with_extension(extension)).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600, "{extension}");
    }
    store.close().await.unwrap();
    assert!(Store::open_sqlite(&path).await.unwrap().owner().await.unwrap().is_some());
}

#[tokio::test]
async fn a_file_that_is_no_database_is_named_and_left_alone() {
    let home = TempDir::new().unwrap();
    let (path, notes) = (home.path().join("notes.txt"), "my notes\n".repeat(200));
    fs::write(&path, &notes).unwrap();
    let error = Store::open_sqlite(&path).await.err().unwrap().to_string();
    assert!(error.contains("notes.txt") && error.contains("not a database"), "{error}");
    assert_eq!(fs::read_to_string(&path).unwrap(), notes);
}

#[tokio::test]
async fn no_error_shows_the_password() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let server = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            let _ = socket.write_all(b"not PostgreSQL").await;
        }
    });
    for url in [
        format!("postgres://ada:hunter2@{server}/jarvis"),
        format!("postgres://ada@{server}/jarvis?password=hunter2"),
        format!("postgres://ada:hunter2@{server}/jarvis?sslmode=hunter2"),
        format!("postgres://{server}/hunter2@{server}/jarvis"),
        format!("mysql://ada:hunter2@{server}/jarvis"),
        "password=hunter2".to_owned(),
    ] {
        let error = Store::open_postgres(&url).await.err().unwrap();
        let shown = format!("{error} {error:?}");
        assert!(shown.contains("PostgreSQL") && !shown.contains("hunter2"), "{shown}");
    }
}

#[tokio::test]
async fn postgres_ends_the_transactions_of_a_frozen_node() {
    let Some(database) = TestDatabase::create().await else { return };
    let database = Database::Postgres(database);
    let (store, owner) = database.with_owner().await;
    // A default is evaluated in the writer's own connection, and so shows that connection's setting.
    database
        .execute(
            "ALTER TABLE journal ADD timeout text CHECK (timeout = '3s')
             DEFAULT current_setting('idle_in_transaction_session_timeout')",
        )
        .await;
    assert_eq!(Writer::chat(&store, owner).await.say("hello", |_| {}).await.seq, 1);
}
