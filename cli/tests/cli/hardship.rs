//! A Core with little memory and rude callers, a full disk, and a clock that jumps.
#![cfg(target_os = "linux")]

use futures::{SinkExt, StreamExt, future::join_all};
use jarvis_protocol::{limits::*, *};
use jarvis_testkit::{Script, TestClient, eventually};
use nix::sys::signal::Signal;
use reqwest::Method;
use tokio::{io::AsyncWriteExt, net::TcpStream, process::Command};
use tokio_tungstenite::tungstenite::{Message as Frame, client::IntoClientRequest};

use crate::{home::*, served::*};

const PROGRAM: &str = env!("CARGO_BIN_EXE_jarvis");

async fn texts(home: &Home, client: &TestClient) -> Vec<String> {
    home.run(&["sessions", "show", &client.session.id.to_string(), "--json"]).await.succeeded().column("text")
}

/// What the gateway says to one frame before `hello`. Nothing if it only hangs up.
async fn answer_to(core: &Served, frame: String) -> String {
    let mut request = format!("ws://{}/api/connect", core.gateway()).into_client_request().unwrap();
    request.headers_mut().insert("authorization", format!("Bearer {}", core.token).parse().unwrap());
    let (mut socket, _) = tokio_tungstenite::connect_async(request).await.unwrap();
    let _ = socket.send(Frame::text(frame)).await;
    socket.next().await.and_then(Result::ok).map(|frame| frame.to_string()).unwrap_or_default()
}

#[tokio::test]
async fn past_each_limit_a_core_with_one_gigabyte_refuses_and_goes_on() {
    let home = Home::new().await;
    let token = api_token(&home, "owner").await;
    let core = Served::of(
        home.spawn(Command::new("prlimit").args(["--data=1073741824", PROGRAM]).args(CORE)),
        token,
    )
    .await;
    let post = async |path: &str, body: String| {
        core.request(Method::POST, path).body(body).send().await.map(|answer| answer.status().as_u16())
    };
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);

    // Together these are twice its memory. It may hang up before the last of one is sent.
    let huge = "x".repeat(32 << 20);
    for _ in 0..4 {
        let paths = ["/api/login", "/api/memories/search", "/webhooks/github", "/api/me/profile"].repeat(4);
        for status in
            join_all(paths.into_iter().map(|path| post(path, huge.clone()))).await.into_iter().flatten()
        {
            assert!((400..600).contains(&status), "{status}");
        }
    }
    assert_eq!(post("/api/login", "x".repeat(17 << 10)).await.unwrap(), 413);
    assert_eq!(post("/api/memories/search", nested(100_000)).await.unwrap(), 400);
    assert_eq!(
        post("/api/memories/search", format!(r#"{{"text": "{}"}}"#, "a ".repeat(QUERY_BYTES))).await.unwrap(),
        413
    );
    let long_header =
        core.request(Method::GET, "/api/me").header("x-padding", "x".repeat(200 << 10)).send().await;
    assert!(long_header.map_or(true, |answer| answer.status() == 431));
    assert_has(&answer_to(&core, nested(100_000)).await, &["malformed"]);
    assert_has(&answer_to(&core, "x".repeat(FRAME_BYTES + 1)).await, &["too_large"]);
    answer_to(&core, huge).await;

    let guess = || post("/api/login", r#"{"username": "owner", "password": "not the one"}"#.into());
    let statuses = Vec::from_iter(join_all((0..200).map(|_| guess())).await.into_iter().flatten());
    assert_eq!(statuses.iter().filter(|status| **status == 429).count(), 190);
    let mut idle = Vec::new();
    for _ in 0..500 {
        idle.push(TcpStream::connect(core.gateway()).await.unwrap());
        idle.last_mut().unwrap().write_all(b"GET /api/me HTTP/1.1\r\nx: ").await.unwrap();
    }
    let mut client = core.join(SessionType::Chat).await;
    client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    for _ in 0..200 {
        client.tell("Stop.").await;
    }
    assert_eq!(client.next_refusal().await.code, ErrorCode::TooMany);
    assert_eq!(core.status("/readyz").await, 200);
    core.process.end_with(Signal::SIGTERM).await.succeeded();
}

#[tokio::test]
async fn on_a_full_disk_nothing_is_acknowledged_and_work_resumes_when_there_is_room() {
    let home = Home::new().await;
    let (token, ignoring) =
        (api_token(&home, "owner").await, ["-c", r#"trap '' XFSZ; exec "$@""#, "sh", PROGRAM]);
    let core = Served::of(home.spawn(Command::new("sh").args(ignoring).args(CORE)), token).await;
    let allow = async |bytes: &str| {
        let limit = [format!("--pid={}", core.process.id()), format!("--fsize={bytes}:")];
        assert!(Command::new("prlimit").args(limit).status().await.unwrap().success());
    };
    let mut client = core.join(SessionType::Background).await;
    client.overhear(&MEETING[..2]).await;

    allow("0").await;
    let unkept = Input { level: Level::Background, ..Input::typed(MEETING[2]) };
    client.send(ClientEvent::Input(unkept.clone())).await;
    let refusal = client.next_refusal().await;
    assert_eq!(refusal.code, ErrorCode::Unavailable);
    assert_has(&refusal.message, &["disk"]);
    assert!(
        !client
            .events
            .iter()
            .any(|event| matches!(event, ServerEvent::Accepted { input, .. } if *input == unkept.id))
    );

    allow("unlimited").await;
    let dialer = core.dialer(&core.token);
    let join = Join::Session(client.session.id);
    eventually("the Session to open", async || dialer(TestClient::hello(join, None)).await.ok()).await;
    let mut client = TestClient::join(&dialer, join, None).await;
    client.send(ClientEvent::Input(unkept.clone())).await;
    client.accepted(&unkept).await;
    core.process.end_with(Signal::SIGKILL).await;
    assert_eq!(texts(&home, &client).await, MEETING[..3]);
}

#[tokio::test]
async fn a_clock_that_jumps_loses_no_line_and_repeats_no_reminder() {
    let home = Home::new().await;
    let library =
        Command::new("faketime").args(["now", "printenv", "LD_PRELOAD"]).output().await.unwrap().stdout;
    let mut command = Command::new(PROGRAM);
    command.args(CORE).env("LD_PRELOAD", String::from_utf8(library).unwrap().trim());
    command
        .env("FAKETIME_TIMESTAMP_FILE", home.path("clock"))
        .env("FAKETIME_NO_CACHE", "1")
        .env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
    let set_clock = |offset: &str| {
        home.write("next-clock", offset);
        std::fs::rename(home.path("next-clock"), home.path("clock")).unwrap();
    };
    set_clock("+0");
    let token = api_token(&home, "owner").await;
    let core = Served::of(home.spawn(&mut command), token).await;
    let mut client = core.join(SessionType::Chat).await;
    client.ask("Remind me in two hours to water the ferns.").await.assert(Outcome::Completed, &["ferns"]);

    for (offset, line) in ["-30d", "+400d", "+0", "+3d"].into_iter().zip(MEETING) {
        set_clock(offset);
        client.overhear(&[line]).await;
        // Joining has the reminders looked at.
        core.join(SessionType::Chat).await.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    }
    let years =
        Vec::from_iter(client.messages().iter().map(|message| message.time.strftime("%Y").to_string()));
    assert!(years.iter().any(|year| *year != years[0]), "the clock did not jump");
    core.process.end_with(Signal::SIGTERM).await.succeeded();
    let texts = texts(&home, &client).await;
    assert_eq!(Vec::from_iter(texts.iter().filter(|text| MEETING.contains(&text.as_str()))), MEETING);
    assert_eq!(texts.iter().filter(|text| text.contains("ferns")).count(), 3, "{texts:#?}");
}
