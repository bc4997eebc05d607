//! Backups, restores, migrations, the move to PostgreSQL, and one User's data.

use std::{fs, os::unix::fs::PermissionsExt};

use jarvis_migrations::{Migrator, MigratorTrait};
use jarvis_protocol::{Join, SessionType};
use jarvis_testkit::{TestClient, TestDatabase, eventually};
use nix::sys::signal::Signal;
use sea_orm::{ConnectionTrait, Database};
use serde_json::json;

use crate::{home::*, served::*};

const RETRIES: &str = "We decided that the retry limit is five.";
const LATER: &str = "The flamingo migration starts on Tuesday.";

async fn remember(home: &Home, id: &str, text: &str) {
    home.write(
        "line.jsonl",
        json!({ "id": id, "speaker": "Ana", "text": text, "time": "2026-03-09T10:00:00Z" }).to_string(),
    );
    home.run(&["memory", "import", "line.jsonl"]).await.succeeded();
    fs::remove_file(home.path("line.jsonl")).unwrap();
}

async fn found(home: &Home, query: &str) -> String {
    home.run(&["memory", "search", query, "--json"]).await.succeeded().stdout
}

fn sqlite_url(home: &Home) -> String {
    format!("sqlite://{}?mode=rwc", home.path("jarvis.db").display())
}

fn use_postgres(home: &Home, database: &TestDatabase) {
    home.configure(&format!("database.url = {}", json!(database.url())));
}

#[tokio::test]
async fn a_running_jarvis_is_backed_up_and_restored_and_goes_on() {
    let home = Home::new().await;
    let core = Served::start(&home).await;
    remember(&home, "retries", RETRIES).await;
    home.run(&["ask", TYPED_BUG]).await.succeeded();
    home.run(&["backup", "first.backup"]).await.succeeded();
    assert_eq!(home.path("first.backup").metadata().unwrap().permissions().mode() & 0o077, 0);
    home.run(&["backup", "first.backup"]).await.failed(&["there already"]);
    remember(&home, "later", LATER).await;
    fs::remove_dir_all(home.path("tickets")).unwrap();

    let restored = only(home.run(&["restore", "first.backup", "--json"]).await.succeeded().json());
    eventually("the Core to start again", async || {
        (core.process.printed().lines().count() == 2).then_some(())
    })
    .await;
    home.run(&["memory", "status"]).await.succeeded();
    assert_has(&only(home.tickets()), &["export"]);
    assert!(found(&home, "retry limit").await.contains(RETRIES));
    assert!(!found(&home, "flamingo").await.contains(LATER));
    home.run(&["ask", CHAT]).await.succeeded();

    // What was replaced can be had back, until something is forgotten.
    home.run(&["restore", restored["earlier"].as_str().unwrap()]).await.succeeded();
    assert!(found(&home, "flamingo").await.contains(LATER));
    home.run(&["memory", "forget", "later"]).await.succeeded();
    core.process.end_with(Signal::SIGTERM).await.succeeded();
    assert_eq!(home.files_with("flamingo"), "");
}

#[tokio::test]
async fn a_broken_backup_changes_nothing_and_a_whole_one_mends_a_broken_database() {
    let home = Home::new().await;
    remember(&home, "retries", RETRIES).await;
    home.run(&["backup", "whole"]).await.succeeded();
    let whole = fs::read(home.path("whole")).unwrap();
    let mut holed = whole.clone();
    holed[whole.len() / 4..whole.len() / 2].fill(0);
    for bytes in [&whole[..whole.len() / 2], &holed, b"", b"some words"] {
        home.write("broken", bytes);
        home.run(&["restore", "broken"]).await.failed(&["the backup broken", "jarvis backup"]);
    }
    home.run(&["restore", "absent"]).await.failed(&["absent"]);
    assert!(found(&home, "retry limit").await.contains(RETRIES));

    home.write("jarvis.db", "not a database at all, but long enough to have a header");
    home.run(&["user", "list"]).await.failed(&["restore a backup"]);
    home.run(&["restore", "whole"]).await.succeeded();
    assert!(found(&home, "retry limit").await.contains(RETRIES));
}

#[tokio::test]
async fn data_moves_to_postgres_and_its_backup_restores_anywhere() {
    let (Some(database), Some(other)) = (TestDatabase::create().await, TestDatabase::create().await) else {
        return;
    };
    let home = Home::new().await;
    let lines =
        (0..1200).map(|number| json!({ "text": format!("Invoice {number} is overdue.") }).to_string() + "\n");
    home.write("many.jsonl", String::from_iter(lines));
    home.run(&["memory", "import", "many.jsonl"]).await.succeeded();
    remember(&home, "retries", RETRIES).await;
    home.run(&["ask", TYPED_BUG]).await.succeeded();
    let everything = async |home: &Home| {
        let exported = home.run(&["user", "export", "owner"]).await.succeeded();
        // These record the processes that have had the data.
        let is_lasting = |line: &&str| {
            !line.contains(r#""table":"sessions""#) && !line.contains(r#""table":"connections""#)
        };
        let mut lines = Vec::from_iter(exported.stdout.lines().filter(is_lasting).map(String::from));
        lines.sort();
        lines
    };
    home.run(&["memory", "status"]).await.succeeded();
    let before = everything(&home).await;
    assert!(before.len() > 3 * 1200);

    home.run(&["move-to-postgres", &database.url()]).await.succeeded();
    assert!(!home.path("jarvis.db").exists());
    assert_eq!(everything(&home).await, before);
    home.run(&["backup", "moved"]).await.succeeded();
    assert!(found(&home, "retry limit").await.contains(RETRIES));

    let (on_sqlite, on_postgres) = (home.another(), home.another());
    use_postgres(&on_postgres, &other);
    for fresh in [&on_sqlite, &on_postgres] {
        fresh.run(&["restore", home.path("moved").to_str().unwrap()]).await.succeeded();
        assert_eq!(everything(fresh).await, before);
    }
    assert!(!fs::read_to_string(on_sqlite.path("jarvis.toml")).unwrap().contains("postgres"));
    on_sqlite.run(&["move-to-postgres", &other.url()]).await.failed(&["data already"]);
    assert_eq!(everything(&on_sqlite).await, before);
}

#[tokio::test]
async fn an_older_database_is_backed_up_first_and_a_newer_one_is_refused() {
    let (home, postgres) = (Home::new().await, TestDatabase::create().await);
    for database in [None].into_iter().chain(postgres.as_ref().map(Some)) {
        let home = home.another();
        database.inspect(|database| use_postgres(&home, database));
        let raw = Database::connect(database.map_or(sqlite_url(&home), TestDatabase::url)).await.unwrap();
        Migrator::up(&raw, Some(3)).await.unwrap();
        raw.execute_unprepared("INSERT INTO secrets VALUES ('marker', 'from before')").await.unwrap();

        home.run(&["user", "list"]).await.succeeded();
        home.run(&["user", "list"]).await.succeeded();
        let backup =
            only(Vec::from_iter(fs::read_dir(home.path("backups/automatic")).unwrap())).unwrap().path();
        assert!(home.files_with("from before").contains("before-m0004"));
        let kept = Database::connect(format!("sqlite://{}", backup.display())).await.unwrap();
        assert_eq!(Migrator::get_migration_models(&kept).await.unwrap().len(), 3);

        home.run(&["backup", "today"]).await.succeeded();
        raw.execute_unprepared("INSERT INTO seaql_migrations VALUES ('m9999_future', 0)").await.unwrap();
        raw.close().await.unwrap();
        home.run(&["user", "list"]).await.failed(&["a newer Jarvis", "m9999_future"]);
        match database {
            None => home.run(&["restore", "today"]).await.succeeded(),
            Some(_) => home.run(&["restore", "today"]).await.failed(&["create an empty one"]),
        };
    }
}

#[tokio::test]
async fn a_user_is_exported_alone_and_erased_from_every_file() {
    let home = Home::new().await;
    home.run(&["user", "add", "philippa"]).await.succeeded();
    let (token, core) = (api_token(&home, "philippa").await, Served::start(&home).await);
    core.join(SessionType::Background).await.overhear(&[RETRIES]).await;
    let mut hers = TestClient::join(&core.dialer(&token), Join::Latest(SessionType::Background), None).await;
    hers.overhear(&[LATER]).await;
    hers.ask("Tell me a story about an axolotl.").await;

    let exported = home.run(&["user", "export", "philippa"]).await.succeeded();
    assert_has(&exported.stdout, &["philippa", LATER, "axolotl", "api_tokens"]);
    assert!(!exported.stdout.contains("retry limit") && !exported.stdout.contains("hash"));
    let told = only(home.run(&["user", "export", "philippa", "hers.jsonl", "--json"]).await.json());
    assert_eq!(told["exported"], std::fs::read_to_string(home.path("hers.jsonl")).unwrap().lines().count());
    std::fs::remove_file(home.path("hers.jsonl")).unwrap();

    home.run(&["user", "erase", "philippa"]).await.failed(&["--yes"]);
    home.run(&["user", "erase", "owner", "--yes"]).await.failed(&["first User"]);
    home.run(&["user", "erase", "Philippa", "--yes"]).await.succeeded();
    assert_eq!(["philippa", "flamingo", "axolotl"].map(|word| home.files_with(word)), ["", "", ""]);
    assert_eq!(home.run(&["user", "list", "--json"]).await.column("username"), ["owner"]);
    let refused = core.anonymous(reqwest::Method::GET, "/api/me").bearer_auth(&token).send().await.unwrap();
    assert_eq!(refused.status(), 401);
    assert!(found(&home, "retry limit").await.contains(RETRIES));
}
