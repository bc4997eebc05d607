//! Links, keys, and who may ask at all.

use std::{
    fs::{self, File},
    net::TcpListener,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use jarvis_panel::{Panel, PanelError};
use reqwest::Method;

use crate::fixture::*;

fn files(fixture: &Fixture, kind: &str) -> Vec<PathBuf> {
    fs::read_dir(fixture.home.path().join("panel").join(kind))
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect()
}

fn age(fixture: &Fixture, kind: &str, by: Duration) {
    for file in files(fixture, kind) {
        let then: SystemTime = file.metadata().unwrap().modified().unwrap();
        File::open(file).unwrap().set_modified(then - by).unwrap();
    }
}

#[tokio::test]
async fn a_link_works_once_even_when_it_is_opened_many_times_at_once() {
    let fixture = Fixture::start().await;
    let code = fixture.code();
    let tries = futures::future::join_all((0..6).map(|_| fixture.open(&code))).await;

    let (opened, refused): (Vec<_>, Vec<_>) = tries.into_iter().partition(|(status, _)| *status == 200);
    assert_eq!(opened.len(), 1);
    assert!(refused.iter().all(|(status, refusal)| *status == 401 && refusal["code"] == "unauthorized"));
    assert!(fixture.takes(opened[0].1["key"].as_str().unwrap()).await);
}

#[tokio::test]
async fn links_expire_and_keys_lapse_only_when_unused() {
    let fixture = Fixture::start().await;
    let (used, unused) = (fixture.key().await, fixture.key().await);
    let (early, late) = (fixture.code(), fixture.code());

    age(&fixture, "links", Duration::from_mins(5));
    assert_eq!(fixture.open(&early).await.0, 200);
    age(&fixture, "links", Duration::from_mins(6));
    assert_eq!(fixture.open(&late).await.0, 401);
    for _ in 0..2 {
        age(&fixture, "keys", Duration::from_hours(20 * 24));
        assert!(fixture.takes(&used).await);
    }
    assert!(!fixture.takes(&unused).await);
}

#[tokio::test]
async fn neither_a_code_nor_what_is_stored_passes_for_a_key() {
    let fixture = Fixture::start().await;
    let (key, code) = (fixture.key().await, fixture.code());
    let stored = files(&fixture, "keys").remove(0);
    assert_eq!(fs::read(&stored).unwrap(), b"");

    for wrong in [&code, stored.file_name().unwrap().to_str().unwrap(), "../port", "x"] {
        assert!(!fixture.takes(wrong).await, "{wrong}");
        assert_eq!(fixture.dial("/bridge", wrong).await.unwrap_err(), 401);
    }
    assert_eq!(fixture.open(&key).await.0, 401);
    for path in ["/bridge/login", "/bridge/link", "/bridge/close"] {
        assert_eq!(answer(fixture.request(Method::POST, path)).await.0, 401);
    }
    let garbled = answer(fixture.request(Method::POST, "/bridge/open").body("{\"code\":")).await;
    assert_eq!((garbled.0, &garbled.1["code"]), (400, &"malformed".into()));
}

#[tokio::test]
async fn beyond_the_limits_the_least_recently_used_goes() {
    let fixture = Fixture::start().await;
    let (daily, forgotten) = (fixture.key().await, fixture.key().await);
    assert!(fixture.takes(&daily).await);
    for _ in 0..63 {
        fixture.key().await;
    }
    (0..20).for_each(|_| drop(fixture.code()));

    assert_eq!((files(&fixture, "keys").len(), files(&fixture, "links").len()), (64, 16));
    assert!(fixture.takes(&daily).await);
    assert!(!fixture.takes(&forgotten).await);
}

#[tokio::test]
async fn a_key_makes_links_until_it_is_signed_out() {
    let fixture = Fixture::start().await;
    let (first, second) = (fixture.key().await, fixture.key().await);
    let link = answer(fixture.request(Method::POST, "/bridge/link").bearer_auth(&first)).await.1;
    assert_eq!(fixture.open(&code_of(link["link"].as_str().unwrap())).await.0, 200);

    assert_eq!(answer(fixture.request(Method::POST, "/bridge/close").bearer_auth(&first)).await.0, 204);
    assert_eq!((fixture.takes(&first).await, fixture.takes(&second).await), (false, true));

    let (code, mut socket) = (fixture.code(), fixture.socket("/bridge", &second).await);
    fixture.folder.sign_everyone_out().unwrap();
    assert_eq!(fixture.open(&code).await.0, 401);
    socket.send(r#"{"id": 1, "action": "finish_first_run"}"#).await;
    assert!(format!("{:?}", socket.event().await).contains("Unauthorized"));
    assert!(socket.is_closed().await);
    assert_eq!(*fixture.computer.actions.borrow(), []);
}

#[tokio::test]
async fn a_restart_keeps_the_port_and_the_keys_and_only_a_running_panel_gives_links() {
    let mut fixture = Fixture::start().await;
    let (key, port) = (fixture.key().await, fixture.port);
    let start_another = async |fixture: &Fixture, port| {
        Panel::start(fixture.folder.clone(), port, empty_board(), fixture.computer.clone()).await.err()
    };
    assert!(matches!(start_another(&fixture, None).await, Some(PanelError::Taken)));

    let mut socket = fixture.socket("/bridge", &key).await;
    fixture.stop().await;
    assert!(socket.is_closed().await);
    fixture.start_again().await;
    assert_eq!(fixture.port, port);
    assert!(fixture.takes(&key).await);

    fixture.stop().await;
    let _another_program = TcpListener::bind(("127.0.0.1", port)).unwrap();
    assert!(matches!(fixture.folder.new_link(), Err(PanelError::NotRunning)));
    assert!(matches!(start_another(&fixture, port.try_into().ok()).await, Some(PanelError::Listen { .. })));
    fixture.start_again().await;
    assert_ne!(fixture.port, port);
}

#[tokio::test]
async fn another_host_or_origin_is_refused_on_every_route_even_with_a_key() {
    let fixture = Fixture::start().await;
    let (key, port) = (fixture.key().await, fixture.port);
    let strangers = [
        ("host", format!("example.test:{port}")),
        ("host", "127.0.0.1".into()),
        ("origin", "http://example.test".into()),
        ("origin", "http://127.0.0.1:1".into()),
        ("origin", "null".into()),
    ];
    for (name, value) in strangers {
        for (method, path) in [(Method::GET, "/"), (Method::POST, "/bridge/link"), (Method::GET, "/api/me")] {
            let request = fixture.request(method, path).bearer_auth(&key).header(name, &value);
            assert_eq!(answer(request).await.0, 403, "{path} with {name}: {value}");
        }
    }
    assert_eq!(fixture.dial_from("http://example.test", "/bridge", &key).await.unwrap_err(), 403);

    let here = fixture.request(Method::GET, "/bridge/here").header("host", format!("localhost:{port}"));
    assert_eq!(answer(here.header("origin", format!("http://localhost:{port}"))).await.0, 204);
    let page = fixture.request(Method::GET, "/").send().await.unwrap();
    assert!(page.headers()["content-security-policy"].to_str().unwrap().contains("script-src 'self'"));
    assert_eq!(answer(fixture.request(Method::GET, "/elsewhere")).await.1["code"], "not_found");
}
