use futures::SinkExt;
use jarvis_gateway::GatewaySettings;
use jarvis_protocol::{ErrorCode::*, limits::*, *};
use serde_json::json;
use tokio_tungstenite::tungstenite::{
    Message as Frame,
    protocol::frame::{
        Frame as RawFrame,
        coding::{Data, OpCode},
    },
};

use crate::fixture::*;

#[tokio::test]
async fn events_pass_both_ways_until_the_peer_leaves() {
    let mut fixture = Fixture::start().await;
    let (mut socket, mut core) = fixture.connected().await;
    assert_eq!((core.member, &core.hello), (fixture.owner, &hello()));

    let input = Input::typed("Grüße 🦀");
    let Envelope { session, connection, user, time, .. } = core.welcome;
    let event = ClientEvent::Input(input.clone());
    send(&mut socket, json!(Envelope { event: event.clone(), session, connection, user, time })).await;
    assert_eq!(core.next().await, Some(event));
    let accepted = core.send(ServerEvent::Accepted { input: input.id, seq: 1 }).await;
    assert_eq!(receive(&mut socket).await, accepted);

    socket.close(None).await.unwrap();
    assert_eq!(core.next().await, None);
}

#[tokio::test]
async fn a_page_connects_only_from_an_allowed_origin() {
    let allowed_origins = vec!["https://Jarvis.example/".to_owned()];
    let mut fixture = Fixture::with(GatewaySettings { allowed_origins, ..Default::default() }).await;
    let offer = format!("jarvis, bearer.{}", fixture.token().await);
    let from =
        async |origin| fixture.upgrade(&[("origin", origin), ("sec-websocket-protocol", &offer)]).await;
    for origin in ["https://jarvis.example.evil.example", "http://jarvis.example", "http://localhost", "null"]
    {
        assert_eq!(from(origin).await.err(), Some(403), "{origin}");
    }
    assert_eq!(fixture.upgrade(&[("origin", "https://jarvis.example")]).await.err(), Some(401));
    let own = format!("http://{}", fixture.gateway.address());
    assert!(from(&own).await.is_ok());
    let mut socket = from("https://jarvis.example").await.unwrap();
    assert_eq!(fixture.greet(&mut socket).await.member, fixture.owner);
}

#[tokio::test]
async fn a_bad_frame_is_explained_and_the_socket_lives_on() {
    let mut fixture = Fixture::start().await;
    let (mut socket, mut core) = fixture.connected().await;
    let input = Input::typed("hello");
    let good = envelope(ClientEvent::Input(input.clone()));
    let with = |pointer: &str, value| {
        let mut frame = good.clone();
        *frame.pointer_mut(pointer).unwrap() = value;
        Frame::text(frame.to_string())
    };
    let id = Some(input.id);
    for (frame, code, cause, input) in [
        (Frame::text("{"), Malformed, "EOF", None),
        (Frame::text("[".repeat(10_000)), Malformed, "not an envelope", None),
        (Frame::binary(vec![0, 1]), Malformed, "binary", None),
        (Frame::text(envelope(ClientEvent::Hello(hello())).to_string()), Malformed, "once", None),
        (with("/event", json!("shout")), Malformed, "shout", None),
        (with("/payload/level", json!("LOUD")), Malformed, "LOUD", id),
        (with("/payload/text", json!(" ")), Malformed, "empty", id),
        (with("/payload/text", json!("x".repeat(TEXT_BYTES + 1))), TooLarge, "limit", id),
        (with("/session", json!(SessionId::generate())), Unauthorized, "another", id),
        (with("/connection", json!(ConnectionId::generate())), Unauthorized, "another", id),
        (with("/user", json!(UserId::generate())), Unauthorized, "another", id),
    ] {
        socket.send(frame).await.unwrap();
        let refusal = refusal(&mut socket).await;
        assert!(refusal.message.contains(cause), "{refusal:?}");
        assert_eq!((refusal.code, refusal.input), (code, input), "{refusal:?}");
    }
    send(&mut socket, good).await;
    assert_eq!(core.next().await, Some(ClientEvent::Input(input)));
}

#[tokio::test]
async fn an_oversized_frame_gets_the_cause_before_the_close() {
    let mut fixture = Fixture::start().await;
    for size in [FRAME_BYTES + 1, 5 * FRAME_BYTES] {
        let (mut socket, mut core) = fixture.connected().await;
        // The gateway may hang up on the larger one before all of it is written.
        let _ = socket.send(Frame::text("x".repeat(size))).await;
        let refusal = refusal(&mut socket).await;
        assert!(
            refusal.code == TooLarge && refusal.message.contains(&FRAME_BYTES.to_string()),
            "{refusal:?}"
        );
        assert_eq!(close_code(&mut socket).await, 1009);
        assert_eq!(core.next().await, None);
    }
}

#[tokio::test]
async fn text_that_is_not_utf8_gets_the_cause_before_the_close() {
    let (mut fixture, latin1) = (Fixture::start().await, b"Gr\xfc\xdfe".to_vec());
    let (mut socket, _core) = fixture.connected().await;
    socket.send(Frame::Frame(RawFrame::message(latin1, OpCode::Data(Data::Text), true))).await.unwrap();
    assert!(refusal(&mut socket).await.message.contains("UTF-8"));
    assert_eq!(close_code(&mut socket).await, 1008);
}

#[tokio::test]
async fn nothing_reaches_the_core_before_hello() {
    let mut fixture = Fixture::start().await;
    let (mut socket, early) = (fixture.socket().await, Input::typed("too early"));
    send(&mut socket, envelope(ClientEvent::Input(early.clone()))).await;
    assert_eq!(refusal(&mut socket).await.input, Some(early.id));

    let mut core = fixture.greet(&mut socket).await;
    send(&mut socket, envelope(ClientEvent::Cancel)).await;
    assert_eq!(core.next().await, Some(ClientEvent::Cancel));
}

#[tokio::test]
async fn a_socket_that_never_says_hello_is_closed() {
    let fixture = Fixture::with(GatewaySettings { hello_seconds: ONE_SECOND, ..Default::default() }).await;
    let mut socket = fixture.socket().await;
    assert!(refusal(&mut socket).await.message.contains("hello"));
    assert_eq!(close_code(&mut socket).await, 1008);
}

#[tokio::test]
async fn a_newer_protocol_is_named_even_if_its_hello_is_unreadable() {
    let fixture = Fixture::start().await;
    let mut socket = fixture.socket().await;
    send(&mut socket, json!({"event": "hello", "payload": {"protocol": 2, "invented_later": true}})).await;
    assert_eq!(refusal(&mut socket).await.code, ProtocolMismatch);
    assert_eq!(close_code(&mut socket).await, 1008);
}

#[tokio::test]
async fn a_dead_peer_is_dropped_and_a_quiet_one_is_not() {
    let mut fixture = Fixture::with(GatewaySettings { ping_seconds: ONE_SECOND, ..Default::default() }).await;
    let (mut quiet, quiet_core) = fixture.connected().await;
    // Reading is what answers pings.
    let listening = tokio::spawn(async move { receive(&mut quiet).await });
    let (_dead, mut dead_core) = fixture.connected().await;

    assert_eq!(dead_core.next().await, None);
    let event = quiet_core.send(ServerEvent::StatusChanged { status: SessionStatus::Paused }).await;
    assert_eq!(listening.await.unwrap(), event);
}

#[tokio::test]
async fn a_core_that_takes_no_input_is_still_heard() {
    let mut fixture = Fixture::start().await;
    let (mut socket, mut core) = fixture.connected().await;
    let inputs: Vec<_> = (0..20).map(|number| ClientEvent::Input(Input::typed(number.to_string()))).collect();
    for input in &inputs {
        send(&mut socket, envelope(input.clone())).await;
    }
    for status in [SessionStatus::Paused, SessionStatus::Active] {
        let event = core.send(ServerEvent::StatusChanged { status }).await;
        assert_eq!(receive(&mut socket).await, event);
    }
    for input in inputs {
        assert_eq!(core.next().await, Some(input));
    }
}

#[tokio::test]
async fn a_lost_link_or_a_stop_closes_the_socket() {
    let mut fixture = Fixture::start().await;
    let ((mut lost, lost_core), (mut kept, mut kept_core)) =
        (fixture.connected().await, fixture.connected().await);
    let last = lost_core.send(ServerEvent::StatusChanged { status: SessionStatus::Ended }).await;
    drop(lost_core);
    assert_eq!(receive(&mut lost).await, last);
    assert_eq!(close_code(&mut lost).await, 1013);

    let ((), code) = tokio::join!(fixture.gateway.stop(), close_code(&mut kept));
    assert_eq!((code, kept_core.next().await), (1001, None));
}
