//! `jarvis up` with no audio device, and its API.

use std::{fs, os::unix::fs::PermissionsExt};

use futures::{SinkExt, StreamExt};
use jarvis_protocol::*;
use jarvis_testkit::{PATIENCE, Script, TestClient};
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream,
    tungstenite::{Message as Frame, client::IntoClientRequest},
};

use crate::home::*;

/// Elsewhere the computer's own microphone cannot be taken away, and a test must not listen to it.
async fn up(home: &Home) -> Option<Process> {
    jarvis_testkit::VirtualAudio::is_supported().then_some(())?;
    let up = home.start(&["up", "--json"]);
    up.notes("Jarvis is up").await;
    Some(up)
}

#[tokio::test]
async fn with_no_microphone_it_says_so_takes_typing_and_stops_cleanly_on_sigterm() {
    let home = Home::new().await;
    let Some(mut up) = up(&home).await else { return };
    up.notes("Typed chat").await;
    up.notes("microphone").await;

    up.type_line(CHAT).await;
    up.prints(Script::CHAT_REPLY).await;
    let ended = up.end_with(Signal::SIGTERM).await.succeeded();

    assert_eq!(ended.column("role").last().unwrap(), "assistant");
    assert!(!home.path("core.address").exists());
    assert_eq!(home.run(&["sessions", "show", "--json"]).await.column("text"), [CHAT, Script::CHAT_REPLY]);
}

#[tokio::test]
async fn a_second_up_is_refused_while_ask_uses_the_running_core() {
    let home = Home::new().await;
    let Some(up) = up(&home).await else { return };
    // A Core started from here on would have no language model.
    let (_port, address) = closed_port();
    home.configure_with_model_at(Some(&format!("http://{address}/v1")), "");

    home.run(&["up"]).await.failed(&["another Core", "JARVIS_HOME"]);
    assert_eq!(home.run(&["ask", CHAT]).await.succeeded().stdout.trim_end(), Script::CHAT_REPLY);

    up.end_with(Signal::SIGINT).await.succeeded();
}

struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    async fn join(home: &Home, token: &str, join: Join, cursor: Option<Seq>) -> Self {
        let mut request =
            format!("ws://{}/api/connect", home.core_address().await).into_client_request().unwrap();
        request.headers_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
        let mut socket = Self(tokio_tungstenite::connect_async(request).await.unwrap().0);
        socket.send(ClientEvent::Hello(TestClient::hello(join, cursor))).await;
        socket
    }

    async fn send(&mut self, event: ClientEvent) {
        let envelope =
            Envelope { event, session: None, connection: None, user: None, time: Timestamp::now() };
        self.0.send(Frame::text(json!(envelope).to_string())).await.unwrap();
    }

    /// The payload of the next event of this kind.
    async fn next(&mut self, event: &str) -> Value {
        loop {
            let frame = tokio::time::timeout(PATIENCE, self.0.next()).await.unwrap().unwrap().unwrap();
            let Frame::Text(text) = frame else { continue };
            let mut envelope: Value = serde_json::from_str(&text).unwrap();
            if envelope["event"] == event {
                return envelope["payload"].take();
            }
        }
    }
}

#[tokio::test]
async fn the_owner_logs_in_and_bad_frames_cost_no_message() {
    let home = Home::new().await;
    let Some(up) = up(&home).await else { return };
    let api = format!("http://{}/api", home.core_address().await);
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let log_in = async |password: &str| {
        let credentials = json!({ "username": "owner", "password": password });
        http.post(format!("{api}/login")).json(&credentials).send().await.unwrap()
    };
    let password = fs::read_to_string(home.path("owner-password")).unwrap();
    assert_eq!(fs::metadata(home.path("owner-password")).unwrap().permissions().mode() & 0o077, 0);

    assert_eq!(http.get(format!("{api}/sessions")).send().await.unwrap().status(), 401);
    assert_eq!(log_in("not the password").await.status(), 401);
    let login: Value = log_in(password.trim()).await.json().await.unwrap();
    let token = login["access_token"].as_str().unwrap();

    let mut socket = Socket::join(&home, token, Join::New(SessionType::Chat), None).await;
    let session: Session = serde_json::from_value(socket.next("welcome").await["session"].take()).unwrap();
    socket.0.send(Frame::text("{\"event\": \"input\"")).await.unwrap();
    assert_eq!(socket.next("error").await["code"], "malformed");
    socket.send(ClientEvent::Input(Input::typed(CHAT))).await;
    socket.next("accepted").await;
    socket.0.send(Frame::text("x".repeat(limits::FRAME_BYTES + 1))).await.unwrap();
    assert_eq!(socket.next("error").await["code"], "too_large");

    let mut socket = Socket::join(&home, token, Join::Session(session.id), Some(0)).await;
    let resumed = [socket.next("message").await, socket.next("message").await];
    assert_eq!([&resumed[0]["text"], &resumed[1]["text"]], [CHAT, Script::CHAT_REPLY]);
    let history = http.get(format!("{api}/sessions/{}/messages", session.id)).bearer_auth(token);
    assert_eq!(history.send().await.unwrap().json::<Value>().await.unwrap()["items"], json!(resumed));
    let ended = up.end_with(Signal::SIGTERM).await.succeeded();
    assert!(!format!("{ended:?}").contains(password.trim()));
}
