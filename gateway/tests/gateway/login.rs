use std::time::Duration;

use futures::future::join_all;
use jarvis_gateway::*;
use jarvis_protocol::{ErrorCode::*, *};
use jarvis_store::Store;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};

use crate::fixture::*;

fn access(tokens: &Value) -> &str {
    tokens["access_token"].as_str().unwrap()
}

async fn refresh(fixture: &Fixture, tokens: &Value) -> (u16, Value) {
    fixture.post("refresh", json!({"refresh_token": tokens["refresh_token"]})).await
}

#[tokio::test]
async fn the_first_start_shows_a_generated_password_once() {
    let home = tempfile::TempDir::new().unwrap();
    let store = Store::open_sqlite(&home.path().join("jarvis.db")).await.unwrap();
    assert!(matches!(first_start(&store, "ada", Some("short")).await, Err(GatewayError::PasswordLength)));
    let first = first_start(&store, "ada", None).await.unwrap();
    let second = first_start(&store, "grace", None).await.unwrap();
    assert_eq!((second.member, second.generated_password), (first.member, None));

    let mut fixture = Fixture::start().await;
    let settings = GatewaySettings { listen: fixture.gateway.address(), ..Default::default() };
    let no_core: DialerFor = std::sync::Arc::new(|_| unreachable!("nothing connects"));
    let taken =
        Gateway::start(&settings, store.clone(), no_core.clone(), fixture.operator.clone(), None, None)
            .await
            .err()
            .unwrap();
    assert!(taken.to_string().contains(&settings.listen.to_string()), "{taken}");

    let settings = GatewaySettings { listen: "127.0.0.1:0".parse().unwrap(), ..settings };
    fixture.gateway =
        Gateway::start(&settings, store, no_core, fixture.operator.clone(), None, None).await.unwrap();
    let (status, tokens) = fixture.login("Ada", &first.generated_password.unwrap()).await;
    assert_eq!((status, &tokens["member"]), (200, &json!(first.member)));
    assert_eq!(fixture.get("me", access(&tokens)).await.1["user"]["username"], "ada");
}

#[tokio::test]
async fn guessing_is_limited_and_reveals_no_username() {
    let fixture = Fixture::start().await;
    let mut answers = Vec::new();
    for username in ["ada", "nobody"] {
        let mut guesses = join_all((0..12).map(|_| fixture.login(username, "a wrong guess"))).await;
        guesses.sort_by_key(|(status, _)| *status);
        answers.push(guesses);
    }
    assert_eq!(answers[0], answers[1]);
    let refusals: Vec<_> = answers.remove(0).into_iter().map(refused).collect();
    assert_eq!(refusals, [vec![(401, Unauthorized); 10], vec![(429, TooMany); 2]].concat());
    assert_eq!(refused(fixture.login(" ADA", PASSWORD).await), (429, TooMany));
}

#[tokio::test]
async fn a_refresh_token_works_once_and_its_reuse_ends_the_login() {
    let fixture = Fixture::start().await;
    let (first, bystander) = (fixture.login("ada", PASSWORD).await.1, fixture.login("ada", PASSWORD).await.1);
    let (_, second) = refresh(&fixture, &first).await;
    assert_eq!(fixture.get("me", access(&second)).await.0, 200);

    assert_eq!(refused(refresh(&fixture, &first).await), (401, Unauthorized));
    assert_eq!(refused(refresh(&fixture, &second).await), (401, Unauthorized));
    assert_eq!(refused(fixture.get("me", access(&second)).await), (401, Unauthorized));
    assert_eq!(refresh(&fixture, &bystander).await.0, 200);
}

#[tokio::test]
async fn the_database_holds_no_password_or_token() {
    let fixture = Fixture::start().await;
    let (_, tokens) = fixture.login("ada", PASSWORD).await;
    let (_, secret) = tokens["refresh_token"].as_str().unwrap().split_once('.').unwrap();
    fixture.store.close().await.unwrap();
    let files = std::fs::read_dir(fixture.folder()).unwrap();
    let bytes: Vec<u8> = files.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    let holds = |text: &str| bytes.windows(text.len()).any(|window| window == text.as_bytes());
    assert!(holds("$argon2id$"));
    assert!(!holds(PASSWORD) && !holds(secret) && !holds(access(&tokens)));
    // With the database gone, the gateway lives on and says so.
    assert_eq!(refused(fixture.get("me", access(&tokens)).await), (503, Unavailable));
}

#[tokio::test]
async fn logging_out_ends_the_tokens_and_the_sockets() {
    let mut fixture = Fixture::with(GatewaySettings { ping_seconds: ONE_SECOND, ..Default::default() }).await;
    let (_, tokens) = fixture.login("ada", PASSWORD).await;
    let mut socket =
        fixture.upgrade(&[("authorization", &format!("Bearer {}", access(&tokens)))]).await.unwrap();
    let mut core = fixture.greet(&mut socket).await;

    let logout = fixture.request(Method::POST, "logout").bearer_auth(access(&tokens)).send().await.unwrap();
    assert_eq!(logout.status(), 204);
    assert_eq!(refusal(&mut socket).await.code, Unauthorized);
    assert_eq!(core.next().await, None);
    assert_eq!(refused(fixture.get("me", access(&tokens)).await), (401, Unauthorized));
    assert_eq!(refused(refresh(&fixture, &tokens).await), (401, Unauthorized));
}

#[tokio::test]
async fn an_access_token_expires() {
    let fixture =
        Fixture::with(GatewaySettings { access_token_seconds: ONE_SECOND, ..Default::default() }).await;
    let (_, tokens) = fixture.login("ada", PASSWORD).await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    assert_eq!(refused(fixture.get("me", access(&tokens)).await), (401, Unauthorized));
    assert_eq!(refresh(&fixture, &tokens).await.0, 200);
}

#[tokio::test]
async fn only_this_cores_signature_on_a_real_member_counts() {
    let (fixture, other) = (Fixture::start().await, Fixture::start().await);
    let genuine = fixture.token().await;
    let claims = genuine.split('.').nth(1).unwrap();
    let stranger = Member { workspace: WorkspaceId::generate(), ..fixture.owner };
    for token in [
        // The header {"alg":"none"}.
        format!("eyJhbGciOiJub25lIn0.{claims}."),
        mint_access_token(&other.store, fixture.owner).await.unwrap(),
        mint_access_token(&fixture.store, stranger).await.unwrap(),
        "nonsense".into(),
    ] {
        assert_eq!(refused(fixture.get("me", &token).await), (401, Unauthorized));
    }
    assert_eq!(fixture.get("me", &genuine).await.0, 200);
    let elsewhere = json!({"username": "ada", "password": PASSWORD, "workspace": stranger.workspace});
    assert_eq!(refused(fixture.post("login", elsewhere).await), (401, Unauthorized));
}

#[tokio::test]
async fn behind_a_reverse_proxy_nobody_gets_in_without_credentials() {
    let mut fixture = Fixture::start().await;
    let (listener, gateway) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), fixture.gateway.address());
    let proxy = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut outside, _)) = listener.accept().await {
            let mut inside = TcpStream::connect(gateway).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut outside, &mut inside).await });
        }
    });
    let local = [("host", "localhost"), ("x-forwarded-for", "127.0.0.1"), ("x-real-ip", "127.0.0.1")];
    let id = fixture.store.join_session(fixture.owner, Join::New(SessionType::Chat), TODAY).await.unwrap().id;
    let http = reqwest::Client::builder().no_proxy().build().unwrap();

    for (method, route) in [
        (Method::POST, "logout".into()),
        (Method::GET, "me".into()),
        (Method::GET, "connect".into()),
        (Method::GET, "sessions".into()),
        (Method::GET, format!("sessions/{id}")),
        (Method::GET, format!("sessions/{id}/messages")),
        (Method::GET, format!("sessions/{id}/connections")),
    ] {
        let request = http.request(method, format!("http://{proxy}/api/{route}"));
        let request = local.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        assert_eq!(refused(answer(request).await), (401, Unauthorized), "{route}");
    }
    assert_eq!(upgrade(proxy, &local).await.err(), Some(401));

    let token = format!("Bearer {}", fixture.token().await);
    let mut socket = upgrade(proxy, &[("authorization", &token)]).await.unwrap();
    assert_eq!(fixture.greet(&mut socket).await.member, fixture.owner);
}

#[tokio::test]
async fn only_the_page_is_served_without_a_token() {
    let fixture = Fixture::start().await;
    let fetch = async |path| {
        fixture.http.get(format!("http://{}/{path}", fixture.gateway.address())).send().await.unwrap()
    };
    let policy = fetch("").await.headers()["content-security-policy"].to_str().unwrap().to_owned();
    assert!(policy.contains("default-src 'none'"), "{policy}");
    assert_eq!(fetch("bridge/here").await.status(), 404);

    let id = jarvis_protocol::SessionId::generate();
    let with_id =
        |routes: &'static str| routes.split(' ').map(move |route| route.replace("ID", &id.to_string()));
    for route in with_id(
        "changes turns runs today recap connections servers presets devices me/choices sessions/ID/steps",
    ) {
        assert_eq!(refused(fixture.get(&route, "").await), (401, Unauthorized), "{route}");
    }
    for route in with_id(
        "sessions/search sessions/ID/status sessions/ID/cancel connections/ID/switch memories/ID/correct servers \
         servers/login servers/policy servers/restart servers/remove devices/pair devices/ID/revoke me/profile me/preferences",
    ) {
        assert_eq!(refused(fixture.post(&route, json!({})).await), (401, Unauthorized), "{route}");
    }
}

#[tokio::test]
async fn a_local_login_can_be_refreshed() {
    let fixture = Fixture::start().await;
    let tokens =
        jarvis_gateway::local_login(&fixture.store, fixture.owner, &Default::default()).await.unwrap();
    assert_eq!(fixture.get("me", &tokens.access_token).await.1["member"], json!(fixture.owner));
    assert_eq!(fixture.post("refresh", json!({"refresh_token": tokens.refresh_token})).await.0, 200);
}

#[tokio::test]
async fn a_bad_request_gets_the_one_error_shape() {
    let fixture = Fixture::start().await;
    let post = async |body: String| answer(fixture.request(Method::POST, "login").body(body)).await;
    assert_eq!(refused(post("{".into()).await), (400, Malformed));
    assert_eq!(refused(post(" ".repeat(20_000)).await), (413, TooLarge));
    let (_, mistyped) = post(r#"{"username": "ada", "password": 20261225}"#.into()).await;
    assert!(mistyped["code"] == "malformed" && !mistyped.to_string().contains("20261225"), "{mistyped}");
    assert_eq!(refused(fixture.post("refresh", json!({"refresh_token": "."})).await), (401, Unauthorized));
    assert_eq!(refused(fixture.get("login", "").await), (405, Malformed));
    assert_eq!(refused(fixture.get("nowhere", "").await), (404, NotFound));
    assert_eq!(refused(fixture.get("connect", &fixture.token().await).await), (400, Malformed));

    let saved_on_windows = format!("\u{feff}{}\r\n", json!({"username": "ada", "password": PASSWORD}));
    assert_eq!(post(saved_on_windows).await.0, 200);
}
