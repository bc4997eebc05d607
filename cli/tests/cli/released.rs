//! What each version left in `fixtures/`: its home, its settings and its API's answers. Every later version must
//! open and answer the same. `JARVIS_RECORD_FIXTURE=1` makes this version's, once, before it is released.

use std::{
    fs,
    path::{Path, PathBuf},
};

use jarvis_protocol::{Join, SessionType};
use jarvis_testkit::TestClient;
use nix::sys::signal::Signal;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{home::*, served::*};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures");
const PASSWORD: &str = "only for this fixture";
/// These change with the day on which they are read.
const PASSING: [&str; 1] = ["relevance"];

#[derive(Serialize, Deserialize)]
struct Exchange {
    path: String,
    /// With none, it is a `GET`.
    body: Option<Value>,
    status: u16,
    answer: Value,
}

fn versions() -> Vec<PathBuf> {
    let folders = fs::read_dir(FIXTURES).unwrap().map(|entry| entry.unwrap().path());
    let versions = Vec::from_iter(folders.filter(|folder| folder.is_dir()));
    assert!(
        versions.iter().any(|folder| folder.ends_with(env!("CARGO_PKG_VERSION"))),
        "this version has no fixture"
    );
    versions
}

async fn copy(from: &Path, to: &Path) {
    assert!(tokio::process::Command::new("cp").arg("-R").args([from, to]).status().await.unwrap().success());
}

async fn serve(home: &Home) -> Served {
    let mut core = Served::of(home.start(&CORE), String::new()).await;
    let login =
        exchange(&core, "/api/login", Some(json!({ "username": "owner", "password": PASSWORD }))).await;
    core.token = login.answer["access_token"].as_str().unwrap().into();
    core
}

async fn exchange(core: &Served, path: &str, body: Option<Value>) -> Exchange {
    let request = body
        .as_ref()
        .map_or(core.request(Method::GET, path), |body| core.request(Method::POST, path).json(body));
    let response = request.send().await.unwrap();
    Exchange {
        path: path.into(),
        body,
        status: response.status().as_u16(),
        answer: response.json().await.unwrap_or_default(),
    }
}

/// A later version may add fields, and reword a refusal.
fn still_holds(then: &Value, now: &Value) -> bool {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => then.iter().all(|(name, then)| {
            let may_differ = PASSING.contains(&name.as_str()) || name == "message" && then.is_string();
            now.get(name).is_some_and(|now| may_differ || still_holds(then, now))
        }),
        (Value::Array(then), Value::Array(now)) => {
            then.len() == now.len() && then.iter().zip(now).all(|(then, now)| still_holds(then, now))
        }
        _ => then == now,
    }
}

#[tokio::test]
async fn every_versions_home_opens_whole_and_its_api_answers_the_same() {
    if std::env::var_os("JARVIS_RECORD_FIXTURE").is_some() {
        record(&Path::new(FIXTURES).join(env!("CARGO_PKG_VERSION"))).await;
    }
    for version in versions() {
        let home = Home::new().await;
        copy(&version.join("home/."), &home.path("")).await;
        let core = serve(&home).await;
        let transcript: Vec<Exchange> =
            serde_json::from_slice(&fs::read(version.join("api.json")).unwrap()).unwrap();
        for then in transcript {
            let now = exchange(&core, &then.path, then.body).await;
            assert!(
                now.status == then.status && still_holds(&then.answer, &now.answer),
                "{}\nthen {}\nnow {}",
                then.path,
                then.answer,
                now.answer
            );
        }
        for session in home.run(&["sessions", "list", "--json"]).await.succeeded().column("id") {
            home.run(&["sessions", "replay", &session]).await.succeeded();
        }
        assert_has(&home.run(&["memory", "search", "retry limit"]).await.succeeded().stdout, &["five"]);
        assert_has(&home.run(&["ask", "--new", TYPED_BUG]).await.succeeded().stdout, &["JX-"]);
        assert_eq!(home.tickets().len(), 2);
        home.run(&["restore", version.join("jarvis.backup").to_str().unwrap()]).await.succeeded();
    }
}

#[tokio::test]
async fn every_versions_settings_are_still_read() {
    let home = Home::new().await;
    for version in versions() {
        copy(&version.join("jarvis.toml"), &home.path("jarvis.toml")).await;
        home.run(&["user", "list"]).await.succeeded();
    }
}

async fn record(folder: &Path) {
    let mut home = Home::new().await;
    fs::create_dir_all(folder.join("home")).unwrap();
    home.env.push(("JARVIS_OWNER_PASSWORD", PASSWORD.into()));
    let line = |id: &str, text: &str| json!({ "id": id, "speaker": "Ana", "text": text, "time": "2026-03-09T10:00:00Z" });
    home.write(
        "lines.jsonl",
        format!("{}\n{}", line("1", "The retry limit is five."), line("2", "This line is forgotten.")),
    );
    let commands: [&[&str]; 7] = [
        &["user", "add", "ana", "--role", "admin"],
        &["workspace", "add", "Payments", "--owner", "ana"],
        &["token", "add", "scripts"],
        &["user", "preferences", "--time-zone", "Europe/Berlin"],
        &["memory", "import", "lines.jsonl"],
        &["memory", "forget", "2"],
        &["memory", "share", "1"],
    ];
    for command in commands {
        home.run(command).await.succeeded();
    }
    let core = serve(&home).await;
    core.join(SessionType::Background).await.overhear(&MEETING).await;
    let mut chat = TestClient::join(&core.dialer(&core.token), Join::New(SessionType::Chat), None).await;
    for line in [CHAT, "Remember that the staging server is called basil.", TYPED_BUG, "No."] {
        chat.ask(line).await;
    }
    let session = chat.session.id;
    chat.leave().await;
    home.run(&["memory", "status"]).await.succeeded();
    core.process.end_with(Signal::SIGTERM).await.succeeded();
    // The settings name a model server that will be gone.
    fs::rename(home.path("jarvis.toml"), home.path("aside.toml")).unwrap();
    home.run(&["backup", folder.join("jarvis.backup").to_str().unwrap()]).await.succeeded();
    fs::rename(home.path("aside.toml"), home.path("jarvis.toml")).unwrap();
    for name in ["jarvis.db", "tickets"] {
        copy(&home.path(name), &folder.join("home")).await;
    }

    let (core, mut transcript) = (serve(&home).await, Vec::new());
    let lists =
        ["me", "members", "workspaces", "tokens", "devices", "sessions", "memories", "turns", "nowhere"];
    let of_session = ["", "/messages", "/steps", "/connections", "/participants"]
        .map(|part| format!("sessions/{session}{part}"));
    for path in lists.into_iter().map(String::from).chain(of_session) {
        transcript.push(exchange(&core, &format!("/api/{path}"), None).await);
    }
    let posts = [
        ("sessions/search", json!({ "text": "Safari" })),
        ("memories/lookup", json!({ "ids": [] })),
        ("memories/share", json!({ "ids": ["1"], "shared": false })),
        ("me/profile", json!({ "name": "Renamed", "avatar": null })),
        ("login", json!({ "username": "owner", "password": "wrong" })),
    ];
    for (path, body) in posts {
        transcript.push(exchange(&core, &format!("/api/{path}"), Some(body)).await);
    }
    fs::write(folder.join("api.json"), format!("{:#}\n", json!(transcript))).unwrap();
}
