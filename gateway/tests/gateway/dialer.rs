//! `jarvis_client`'s WebSocket dialer, against the real gateway.

use std::sync::Arc;

use jarvis_client::{Dialer, Link, websocket_dialer};
use jarvis_gateway::local_dialer;
use jarvis_protocol::*;
use tokio::net::TcpListener;

use crate::fixture::*;

fn dialer(fixture: &Fixture) -> Dialer {
    local_dialer(fixture.gateway.address(), fixture.store.clone(), fixture.owner)
}

async fn linked(fixture: &mut Fixture) -> (Link, CoreEnd) {
    let mut link = dialer(fixture)(hello()).await.unwrap();
    let core = fixture.dialled.recv().await.unwrap();
    assert_eq!(link.from_core.recv().await.as_ref(), Some(&core.welcome));
    (link, core)
}

async fn next_refusal(link: &mut Link) -> Refusal {
    match soon(link.from_core.recv()).await.unwrap().event {
        ServerEvent::Error(refusal) => refusal,
        other => panic!("expected an error, got {other:?}"),
    }
}

#[tokio::test]
async fn everything_sent_before_the_link_is_dropped_arrives() {
    let mut fixture = Fixture::start().await;
    let (mut link, mut core) = linked(&mut fixture).await;
    let reply = MessageId::generate();
    let token = core
        .send(ServerEvent::Token { reply, text: "Hi".into(), link_type: LinkType::Chat, device: None })
        .await;
    assert_eq!(soon(link.from_core.recv()).await, Some(token));

    // The longest text, of the characters that JSON spells longest, still fits a frame.
    let texts = (0..50).map(|number| number.to_string()).chain(["\u{1}".repeat(limits::TEXT_BYTES)]);
    let inputs: Vec<_> = texts.map(|text| ClientEvent::Input(Input::typed(text))).collect();
    for input in &inputs {
        link.to_core.send(input.clone()).await.unwrap();
    }
    drop(link);
    for input in inputs {
        assert_eq!(core.next().await, Some(input));
    }
    assert_eq!(core.next().await, None);
}

#[tokio::test]
async fn an_input_too_large_for_a_frame_is_refused_without_losing_the_link() {
    let mut fixture = Fixture::start().await;
    let (mut link, mut core) = linked(&mut fixture).await;
    let huge = Input::typed("x".repeat(2 * limits::FRAME_BYTES));
    link.to_core.send(ClientEvent::Input(huge.clone())).await.unwrap();
    let refusal = next_refusal(&mut link).await;
    assert_eq!((refusal.code, refusal.input), (ErrorCode::TooLarge, Some(huge.id)));

    link.to_core.send(ClientEvent::Cancel).await.unwrap();
    assert_eq!(core.next().await, Some(ClientEvent::Cancel));
    drop(core);
    assert_eq!(soon(link.from_core.recv()).await, None);
}

#[tokio::test]
async fn an_event_of_another_session_ends_the_link() {
    let mut fixture = Fixture::start().await;
    let (mut link, core) = linked(&mut fixture).await;
    let event = ServerEvent::StatusChanged { status: SessionStatus::Ended };
    let stray = Envelope { event, session: Some(SessionId::generate()), ..core.welcome.clone() };
    core.sender.send(stray).await.unwrap();
    assert_eq!(next_refusal(&mut link).await.code, ErrorCode::Malformed);
    assert_eq!(soon(link.from_core.recv()).await, None);
}

#[tokio::test]
async fn a_failed_dial_says_why() {
    let fixture = Fixture::start().await;
    let unknown = Hello { join: Join::Session(SessionId::generate()), ..hello() };
    assert_eq!(dialer(&fixture)(unknown).await.err().unwrap().code, ErrorCode::NotFound);

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (gateway, hangs_up) = (fixture.gateway.address(), listener.local_addr().unwrap());
    tokio::spawn(async move { drop(listener.accept().await) });
    for (url, code) in [
        (format!("ws://{gateway}/api/connect"), ErrorCode::Unauthorized),
        (format!("http://{gateway}/api/connect"), ErrorCode::Malformed),
        (format!("ws://{hangs_up}/api/connect"), ErrorCode::Unavailable),
    ] {
        let dialer = websocket_dialer(url, Arc::new(|| Box::pin(async { Ok("stale-token".to_owned()) })));
        let refusal = dialer(hello()).await.err().unwrap();
        assert!(refusal.code == code && !refusal.message.contains("stale-token"), "{refusal:?}");
    }
}
