//! `/api`, in front of a gateway that says what it was sent.

use futures::{SinkExt, StreamExt};
use reqwest::Method;
use serde_json::json;
use tokio::net::{TcpListener, TcpSocket};
use tokio_tungstenite::tungstenite::Message as Frame;
use warp::{
    Filter, Reply,
    http::{HeaderMap, StatusCode},
    path::FullPath,
    reply::{html, with_header, with_status},
    ws::{Message, WebSocket, Ws},
};

use crate::fixture::*;

async fn echo(mut socket: WebSocket) {
    while let Some(Ok(message)) = socket.next().await {
        let answer = match message.to_str() {
            Ok("close") => Message::close_with(1012_u16, "restarting"),
            Ok("crash") => return,
            _ => message,
        };
        let _ = socket.send(answer).await;
    }
}

async fn with_gateway() -> Fixture {
    let protocols = warp::header::<String>("sec-websocket-protocol");
    let socket =
        warp::path!("api" / "connect").and(warp::ws()).and(protocols).map(|ws: Ws, offered: String| {
            match offered == "jarvis, bearer.token" {
                true => with_header(ws.on_upgrade(echo), "sec-websocket-protocol", "jarvis").into_response(),
                false => with_status(warp::reply::json(&json!({})), StatusCode::UNAUTHORIZED).into_response(),
            }
        });
    let page = warp::path!("api" / "page" / u16).map(|status| {
        let page = with_header(html("<script src=/api/code></script>"), "location", "/api/elsewhere");
        with_status(page, StatusCode::from_u16(status).unwrap())
    });
    let query = warp::query::raw().or(warp::any().map(String::new)).unify();
    let request = warp::method().and(warp::path::full()).and(query).and(warp::header::headers_cloned());
    let mirror = request.and(warp::body::bytes().map(Vec::<u8>::from)).map(
        |method: Method, path: FullPath, query: String, headers: HeaderMap, body: Vec<u8>| {
            let passed = ["authorization", "cookie", "origin"].map(|name| headers.get(name)?.to_str().ok());
            let seen =
                json!([method.as_str(), path.as_str(), query, passed, String::from_utf8(body).unwrap()]);
            with_status(warp::reply::json(&seen), StatusCode::CONFLICT)
        },
    );
    let (listener, fixture) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Fixture::start().await);
    *fixture.computer.gateway.lock().unwrap() = Some(format!("http://{}/", listener.local_addr().unwrap()));
    tokio::spawn(warp::serve(socket.or(page).or(mirror)).incoming(listener).run());
    fixture
}

#[tokio::test]
async fn a_request_and_its_answer_pass_with_nothing_added() {
    let fixture = with_gateway().await;
    let request =
        fixture.request(Method::PUT, "/api/a%20b?q=%C3%A9&n=1").bearer_auth("token").body("{\"é\": 1}");
    let request =
        request.header("cookie", "other=1").header("origin", format!("http://127.0.0.1:{}", fixture.port));
    let seen = json!(["PUT", "/api/a%20b", "q=%C3%A9&n=1", ["Bearer token", null, null], "{\"é\": 1}"]);
    assert_eq!(answer(request).await, (409, seen));
    assert_eq!(answer(fixture.request(Method::GET, "/api/me")).await.1[3], json!([null, null, null]));

    let large = answer(fixture.request(Method::POST, "/api/me").body(vec![b'x'; 1024 * 1024 + 1])).await;
    assert_eq!((large.0, &large.1["code"]), (413, &json!("too_large")));
}

#[tokio::test]
async fn a_core_cannot_serve_a_page_from_the_dashboards_origin_or_redirect_it() {
    let fixture = with_gateway().await;
    let page = fixture.request(Method::GET, "/api/page/200").send().await.unwrap();
    let header = |name| page.headers().get(name).map(|value| value.to_str().unwrap());
    assert_eq!(
        ["content-type", "x-content-type-options", "location"].map(header),
        [Some("application/json"), Some("nosniff"), None]
    );
    for status in [302, 502] {
        let (answered, refusal) = answer(fixture.request(Method::GET, &format!("/api/page/{status}"))).await;
        assert_eq!((answered, &refusal["code"]), (503, &json!("unavailable")));
    }
}

#[tokio::test]
async fn a_socket_passes_both_ways_and_ends_as_the_cores_does() {
    let fixture = with_gateway().await;
    assert_eq!(fixture.dial("/api/connect", "expired").await.unwrap_err(), 401);
    let mut socket = fixture.dial("/api/connect", "token").await.unwrap();
    for frame in [Frame::text("héllo"), Frame::binary(vec![0, 255]), Frame::text("x".repeat(300_000))] {
        socket.0.send(frame.clone()).await.unwrap();
        assert_eq!(socket.frame().await, Some(frame));
    }

    socket.send("close").await;
    let Some(Frame::Close(Some(close))) = socket.frame().await else { panic!("no reason came") };
    assert_eq!((close.code.into(), close.reason.as_str()), (1012_u16, "restarting"));
    let mut socket = fixture.dial("/api/connect", "token").await.unwrap();
    socket.send("crash").await;
    assert!(socket.is_closed().await);
}

#[tokio::test]
async fn a_core_that_is_away_is_unavailable_in_the_shape_of_the_api() {
    let fixture = Fixture::start().await;
    let search = async || answer(fixture.request(Method::GET, "/api/search?q=private")).await;
    assert_eq!(search().await, (503, json!({ "code": "unavailable", "message": "still starting" })));

    let closed = TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    *fixture.computer.gateway.lock().unwrap() = Some(format!("http://{}", closed.local_addr().unwrap()));
    let (status, refusal) = search().await;
    let message = refusal["message"].as_str().unwrap();
    assert!(
        status == 503 && message.contains("cannot be reached") && !message.contains("private"),
        "{refusal}"
    );
    assert_eq!(fixture.dial("/api/connect", "token").await.unwrap_err(), 503);
}
