//! Lost links, refusals, crashes and the change of day.

use jarvis_bridge::{BridgeEvent, Input, Output};
use jarvis_protocol::{ErrorCode, Join, Level, MessageId, Refusal, ServerEvent, SessionStatus, SessionType};
use jiff::SignedDuration;

use crate::{
    scene::{Scene, take_turn},
    scripted_core::session,
};

#[tokio::test(flavor = "multi_thread")]
async fn an_input_is_sent_again_until_accepted_and_a_reply_is_spoken_once() {
    let (_turn, scene) = (take_turn().await, Scene::new().await);
    let file = scene.line("ask.wav", "Jarvis, when is the release?");
    let mut running = scene.start(Input::Files(vec![file]), Output::Wav(scene.path("reply.wav"))).await;
    let core = &mut running.core;
    let first = core.unacknowledged_input().await;

    core.hang_up();
    let hello = core.welcome().await;
    assert_eq!((hello.join, hello.cursor), (Join::Session(core.session.id), Some(0)));
    assert_eq!(core.unacknowledged_input().await, first);

    running.bridge.restart();
    core.welcome().await;
    assert_eq!(core.unacknowledged_input().await, first);

    core.send(ServerEvent::Error(Refusal::new(ErrorCode::Unavailable, "busy").of_input(first.id)));
    assert_eq!(core.expect(Level::Instruction, "release").await, first);

    let reply = MessageId::generate();
    core.stream(reply, "The release is on Friday. ");
    core.hang_up();
    core.welcome().await;
    // Accepted but not yet handled, it is sent again, in case `Handled` was missed.
    assert_eq!(core.expect(Level::Instruction, "release").await, first);
    // "It was" fell between the two links.
    core.stream(reply, "moved last week.");
    let message = core.commit(reply, "The release is on Friday. It was moved last week.");
    core.send(ServerEvent::Message(message.clone()));
    core.hang_up();
    assert_eq!(core.welcome().await.cursor, Some(message.seq));
    core.send(ServerEvent::Message(message));
    assert_eq!(core.unacknowledged_input().await, first);
    core.send(ServerEvent::Accepted { input: first.id, seq: 1 });
    core.handled(&first);

    let events = running.finish().await;
    assert_eq!(events.iter().filter(|event| matches!(event, BridgeEvent::Message(_))).count(), 1);
    let spoken = scene.transcribe(&scene.path("reply.wav"));
    assert_eq!(
        ["friday", "it was moved", "week"].map(|words| spoken.matches(words).count()),
        [1; 3],
        "{spoken}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_input_is_reported_and_dropped() {
    let (_turn, scene) = (take_turn().await, Scene::new().await);
    let file = scene.line("ask.wav", "Jarvis, when is the release?");
    let mut running = scene.start(Input::Files(vec![file]), Output::Silent).await;

    let input = running.core.unacknowledged_input().await;
    let refusal = Refusal::new(ErrorCode::SessionPaused, "the Session is paused").of_input(input.id);
    running.core.send(ServerEvent::Error(refusal.clone()));
    assert!(running.finish().await.contains(&BridgeEvent::Error(refusal)));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_bridge_moves_on_from_a_session_that_is_ended_or_of_yesterday() {
    let (_turn, scene) = (take_turn().await, Scene::new().await);
    for ended in [true, false] {
        let mut running = scene.dial(Input::Files(Vec::new()), Output::Silent).await;
        let core = &mut running.core;
        if !ended {
            core.session.created_at -= SignedDuration::from_hours(25);
        }
        core.welcome().await;
        if ended {
            core.send(ServerEvent::StatusChanged { status: SessionStatus::Ended });
        }

        core.session = session(SessionType::Background);
        let hello = core.welcome().await;
        assert_eq!((hello.join, hello.cursor), (Join::Latest(SessionType::Background), None));
        running.finish().await;
    }
}
