//! The panel of `jarvis up`, as the desktop app and the dashboard use it.

use std::{fs, os::unix::fs::PermissionsExt};

use futures::{SinkExt, StreamExt};
use jarvis_testkit::{PATIENCE, eventually};
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream,
    tungstenite::{Message as Frame, client::IntoClientRequest},
};

use crate::home::*;

struct Page(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Page {
    async fn of(up: &Process) -> Self {
        up.prints("#link=").await;
        let line: Value = serde_json::from_str(up.printed().lines().next().unwrap()).unwrap();
        Self::open(line["link"].as_str().unwrap()).await.unwrap()
    }

    async fn open(link: &str) -> Option<Self> {
        let (panel, code) = link.trim().split_once("/#link=").unwrap();
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        let opened =
            http.post(format!("{panel}/bridge/open")).json(&json!({ "code": code })).send().await.unwrap();
        let opened: Value = opened.json().await.unwrap();
        let mut request = format!("{}/bridge", panel.replace("http", "ws")).into_client_request().unwrap();
        request
            .headers_mut()
            .insert("authorization", format!("Bearer {}", opened["key"].as_str()?).parse().unwrap());
        Some(Self(tokio_tungstenite::connect_async(request).await.unwrap().0))
    }

    async fn until(&mut self, is_wanted: impl Fn(&str, &Value) -> bool) -> Value {
        loop {
            let frame = tokio::time::timeout(PATIENCE * 5, self.0.next()).await.unwrap().unwrap().unwrap();
            let Frame::Text(text) = frame else { continue };
            let mut event: Value = serde_json::from_str(&text).unwrap();
            if is_wanted(event["event"].as_str().unwrap(), &event["payload"]) {
                return event["payload"].take();
            }
        }
    }

    async fn send(&mut self, mut request: Value) {
        request["id"] = json!(1);
        self.0.send(Frame::text(request.to_string())).await.unwrap();
    }

    /// Its result, or else its refusal's message.
    async fn ask(&mut self, request: Value) -> Result<Value, String> {
        self.send(request).await;
        let answer = self.until(|event, _| matches!(event, "done" | "refused")).await;
        answer["refusal"]["message"]
            .as_str()
            .map_or(Ok(answer["result"].clone()), |message| Err(message.into()))
    }

    async fn set(&mut self, field: &str, value: Value) -> Result<Value, String> {
        let mut settings = self.ask(json!({ "action": "read_settings" })).await?["settings"].take();
        settings[field] = value;
        self.ask(json!({ "action": "write_settings", "settings": settings })).await
    }

    async fn joined(&mut self) {
        self.until(|event, state| event == "bridge" && state["session"].is_object()).await;
    }
}

#[tokio::test]
async fn up_opens_the_browser_on_a_link_that_works_once_and_is_never_printed() {
    let mut home = Home::new().await;
    home.write(
        "jarvis.toml",
        fs::read_to_string(home.path("jarvis.toml")).unwrap().replace("open = false", ""),
    );
    home.write("browser", format!("#!/bin/sh\necho \"$1\" >{}\n", home.path("opened").display()));
    fs::set_permissions(home.path("browser"), fs::Permissions::from_mode(0o700)).unwrap();
    home.env.push(("BROWSER", home.path("browser").into()));
    home.run(&["dashboard"]).await.failed(&["no dashboard is served", "jarvis up"]);

    let up = home.start(&["up", "--no-audio"]);
    let opened = async || fs::read_to_string(home.path("opened")).ok().filter(|link| link.ends_with('\n'));
    let link = eventually("the browser", opened).await;
    Page::open(&link).await.unwrap().joined().await;
    assert!(Page::open(&link).await.is_none());

    let another = home.run(&["dashboard", "--no-open"]).await.succeeded().stdout;
    home.run(&["dashboard", "--sign-out"]).await.succeeded();
    assert!(Page::open(&another).await.is_none());
    let ended = up.end_with(Signal::SIGTERM).await.succeeded();
    assert!(!format!("{ended:?}").contains("#link="));
}

#[tokio::test]
async fn a_child_asks_the_panel_for_consent_prints_only_its_link_and_ends_with_its_input() {
    let home = Home::new().await;
    let up = home.start(&["up", "--json", "--child", "--no-audio"]);
    let mut page = Page::of(&up).await;
    page.joined().await;

    page.send(json!({ "action": "type", "text": format!("Run `touch {}`", home.path("made").display()) }))
        .await;
    let asked = page.until(|event, question| event == "consent" && question.is_object()).await;
    assert_has(asked["action"].as_str().unwrap(), &["touch", "made"]);
    let answer = |question: u64| json!({ "action": "consent", "question": question, "answer": "once" });
    let question = asked["question"].as_u64().unwrap();
    assert_has(&page.ask(answer(question + 1)).await.unwrap_err(), &["no longer open"]);
    assert!(!home.path("made").exists());
    page.ask(answer(question)).await.unwrap();
    eventually("the command", async || home.path("made").exists().then_some(())).await;

    assert_eq!(up.finish().await.succeeded().json().len(), 1);
}

#[tokio::test]
async fn a_model_that_fails_can_be_corrected_in_the_settings_and_tried_again() {
    if !jarvis_testkit::VirtualAudio::is_supported() {
        return;
    }
    let home = Home::new().await;
    home.configure("# Mine.\n[hearing]\nspeech_model = \"nonsense\"");
    let up = home.start(&["up", "--json", "--link"]);
    let mut page = Page::of(&up).await;
    page.until(|event, setup| event == "setup" && setup.to_string().contains("`nonsense` is not a model"))
        .await;
    up.notes("Jarvis is up. Type a request").await;

    let before = fs::read_to_string(home.path("jarvis.toml")).unwrap();
    assert_has(
        &page.set("working_hours", json!("whenever")).await.unwrap_err(),
        &["working_hours", "Mon-Fri"],
    );
    assert_eq!(fs::read_to_string(home.path("jarvis.toml")).unwrap(), before);
    let usual = jarvis_audio::HearingSettings::default().speech_model;
    assert_eq!(
        page.set("speech_model", json!(usual)).await.unwrap()["after_restart"],
        json!(["speech_model"])
    );
    assert_has(&fs::read_to_string(home.path("jarvis.toml")).unwrap(), &["# Mine.", &usual]);

    page.ask(json!({ "action": "fetch_models" })).await.unwrap();
    up.notes("Jarvis is up. Say").await;
    assert_eq!(page.ask(json!({ "action": "read_settings" })).await.unwrap()["after_restart"], json!([]));
    up.end_with(Signal::SIGTERM).await.succeeded();
}
