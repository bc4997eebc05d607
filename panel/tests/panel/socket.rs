//! `/bridge`, and the Board behind it.

use futures::FutureExt;
use jarvis_panel::Audience;
use jarvis_protocol::*;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::fixture::*;

fn state(device: &str) -> PanelEvent {
    PanelEvent::Bridge(Box::new(BridgeState { device: device.into(), ..Default::default() }))
}

fn alert(text: &str) -> PanelEvent {
    PanelEvent::Alert { title: "Jarvis".into(), text: text.into() }
}

fn partial(track: Track, text: &str) -> PanelEvent {
    PanelEvent::Partial { track, text: text.into() }
}

fn push_to_talk(held: bool) -> PanelAction {
    PanelAction::Control { control: Control::PushToTalk { held } }
}

#[tokio::test]
async fn the_latest_states_come_first_and_a_quiet_socket_gets_no_partial_words() {
    let fixture = Fixture::start().await;
    let (key, audience) = (fixture.key().await, fixture.board.audience());
    for past in [state("old"), alert("missed"), partial(Track::Microphone, "missed"), state("new")] {
        fixture.board.publish(past);
    }
    let mut tray = fixture.socket("/bridge?quiet", &key).await;
    assert_eq!(*audience.borrow(), Audience { is_present: true, is_watching: false });
    let mut page = fixture.dial("/bridge", &key).await.unwrap();
    assert!(audience.borrow().is_watching);
    let later = [partial(Track::Microphone, "hello"), alert("done")];
    later.iter().for_each(|event| fixture.board.publish(event.clone()));

    let first = [
        PanelEvent::Setup(SetupState::default()),
        PanelEvent::Consent(None),
        PanelEvent::Day(DeviceDay::default()),
    ];
    for expected in [state("new")].into_iter().chain(first).chain(later) {
        assert_eq!(page.event().await, expected);
    }
    assert_eq!(tray.event().await, alert("done"));
    drop((page, tray));
    timeout(PATIENCE, audience.clone().wait_for(|audience| !audience.is_present)).await.unwrap().unwrap();
}

#[tokio::test]
async fn each_request_is_answered_in_order_and_a_bad_one_costs_no_other() {
    let fixture = Fixture::start().await;
    let key = fixture.key().await;
    let mut socket = fixture.socket("/bridge", &key).await;
    let requests = [
        (r#"{"id": 7, "action": "fetch_models"}"#, (7, Some(ErrorCode::Unavailable))),
        (r#"{"id": 8, "action": "dance"}"#, (8, Some(ErrorCode::Malformed))),
        (r#"{"id": 9, "action"#, (0, Some(ErrorCode::Malformed))),
        ("[]", (0, Some(ErrorCode::Malformed))),
        (r#"{"id": 10, "action": "type", "text": "héllo"}"#, (10, None)),
    ];
    for (request, _) in requests {
        socket.send(request).await;
    }
    for (request, expected) in requests {
        let answered = match socket.event().await {
            PanelEvent::Done { id, .. } => (id, None),
            PanelEvent::Refused { id, refusal } => (id, Some(refusal.code)),
            other => panic!("{other:?}"),
        };
        assert_eq!(answered, expected, "{request}");
    }
    assert_eq!(
        *fixture.computer.actions.borrow(),
        [PanelAction::FetchModels, PanelAction::Type { text: "héllo".into() }]
    );

    let _ = futures::SinkExt::send(&mut socket.0, "x".repeat(limits::FRAME_BYTES + 1).into()).await;
    assert!(socket.is_closed().await);
    let _places: Vec<_> = std::iter::from_fn(|| fixture.board.reader(true)).take(100).collect();
    assert_eq!(fixture.dial("/bridge", &key).await.unwrap_err(), 429);
}

#[tokio::test]
async fn push_to_talk_is_released_only_by_the_socket_that_holds_it() {
    let mut fixture = Fixture::start().await;
    let key = fixture.key().await;
    let (mut holder, mut other) =
        (fixture.socket("/bridge", &key).await, fixture.socket("/bridge", &key).await);
    for (is_holder, held) in [(false, true), (false, false), (true, true)] {
        let socket = if is_holder { &mut holder } else { &mut other };
        socket.send(json!(PanelRequest { id: 1, action: push_to_talk(held) })).await;
        assert_eq!(socket.event().await, PanelEvent::Done { id: 1, result: Value::Null });
    }

    drop(holder);
    let mut actions = fixture.computer.actions.subscribe();
    timeout(PATIENCE, actions.wait_for(|actions| actions.len() == 4)).await.unwrap().unwrap();
    fixture.stop().await;
    assert_eq!(*actions.borrow(), [true, false, true, false].map(push_to_talk));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_reader_that_falls_behind_holds_little_and_ends_up_with_the_latest(
        steps in prop::collection::vec((0..4_usize, prop::bool::weighted(0.1)), 0..400),
    ) {
        let board = empty_board();
        let mut reader = board.reader(false).unwrap();
        let (mut latest, mut read) = ([const { None }; 4], Vec::new());
        for (step, (kind, reads)) in steps.into_iter().enumerate() {
            let text = step.to_string();
            let kinds = [state(&text), alert(&text), partial(Track::Microphone, &text), partial(Track::Loopback, &text)];
            board.publish(latest[kind].insert(kinds[kind].clone()).clone());
            read.extend(reads.then(|| reader.next().now_or_never()).flatten());
        }
        let behind: Vec<_> = std::iter::from_fn(|| reader.next().now_or_never()).collect();

        prop_assert!(behind.len() <= 4 + 2 + 16);
        read.extend(behind);
        let kind_of = |event: &PanelEvent| (json!(event)["event"].clone(), json!(event)["payload"]["track"].clone());
        for event in latest.iter().flatten() {
            prop_assert_eq!(read.iter().rfind(|read| kind_of(read) == kind_of(event)), Some(event));
        }
    }
}
