//! An actor that is killed or panics restarts from the database, and disturbs no other.

use std::sync::atomic::{AtomicBool, Ordering};

use jarvis_protocol::*;
use jarvis_testkit::{Script, TestClient};

use crate::fixture::*;

const STORY: &str = "Tell me a long story about a lighthouse.";
const WHOLE_STORY: &str = "Once upon a time there was a keeper.";

/// The first telling of the story goes wrong, and later ones do not.
fn story_that_first(mishap: Script) -> Setup {
    let is_first = AtomicBool::new(true);
    Setup::new().with_chat(move |prompt| {
        prompt.contains("lighthouse").then(|| match is_first.swap(false, Ordering::SeqCst) {
            true => mishap.clone(),
            false => Script::Text(WHOLE_STORY.into()),
        })
    })
}

fn stalls() -> Script {
    Script::TextThenHang("Once upon a time ".into())
}

#[tokio::test]
async fn a_killed_session_finishes_its_turns_and_disturbs_no_other() {
    let endless = |prompt: &str| prompt.contains("windmill").then(stalls);
    let is_first = AtomicBool::new(true);
    let setup = Setup::new().with_chat(move |prompt| {
        endless(prompt)
            .or((prompt.contains("lighthouse") && is_first.swap(false, Ordering::SeqCst)).then(stalls))
    });
    let jarvis = setup.start().await;
    let (mut client, mut other) = (jarvis.chat().await, jarvis.chat().await);
    other.tell("Tell me a long story about a windmill.").await;
    other.next_token().await;
    let story = client.tell(STORY).await;
    client.next_token().await;
    let queued = client.tell(CHAT).await;
    client.accepted(&queued).await;

    kill_session(&client);

    client.answer_to(&story).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    client.answer_to(&queued).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    assert_eq!(client.messages(), jarvis.history(&client).await);
    assert_eq!(client.messages().len(), 4);
    // A restart of the other Session would have asked the model again.
    let mut requests = jarvis.setup.model.requests();
    requests.retain(|request| request.schema.is_none() && format!("{request:?}").contains("windmill"));
    only(requests);
}

/// Sends a burst of lines after each `kill`, and expects each line once and in order everywhere.
async fn no_line_is_lost(kill: impl Fn(&TestClient)) {
    let jarvis = Setup::new().start().await;
    let mut client = jarvis.chat().await;
    let mut watcher = jarvis.beside(&client).await;
    let mut sent = Vec::new();

    for round in 0..4 {
        let line =
            |number| Input { level: Level::Background, ..Input::typed(format!("Line {round}.{number}")) };
        let burst: Vec<Input> = (0..30).map(line).collect();
        for input in &burst {
            client.send(ClientEvent::Input(input.clone())).await;
        }
        client.accepted(&burst[round * 3]).await;
        kill(&client);
        client.accepted(&burst[29]).await;
        sent.extend(burst.into_iter().map(|input| input.text));
    }
    let last = client.tell(CHAT).await;
    client.answer_to(&last).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    watcher.answer_to(&last).await;

    let history = jarvis.history(&client).await;
    sent.extend([CHAT.into(), Script::CHAT_REPLY.into()]);
    assert_eq!(history.iter().map(|message| message.text.clone()).collect::<Vec<_>>(), sent);
    assert_eq!(client.messages(), history);
    assert_eq!(watcher.messages(), history);
}

#[tokio::test]
async fn a_killed_session_loses_no_line() {
    no_line_is_lost(kill_session).await;
}

#[tokio::test]
async fn a_killed_connection_loses_no_line() {
    no_line_is_lost(kill_connection).await;
}

#[tokio::test]
async fn a_stop_sent_as_either_actor_is_killed_still_stops_the_turn() {
    let kills: [fn(&TestClient); 2] = [kill_session, kill_connection];
    let jarvis = Setup::new().with_chat(|_| Some(stalls())).start().await;
    for kill in kills {
        let mut client = jarvis.chat().await;
        kill(&client);
        let story = client.tell(STORY).await;
        client.send(ClientEvent::Cancel).await;
        client.send(ClientEvent::SetStatus { status: SessionStatus::Paused }).await;

        assert_eq!(client.answer_to(&story).await.outcome, Outcome::Cancelled);
        let paused = ServerEvent::StatusChanged { status: SessionStatus::Paused };
        client.until(|event| (event == paused).then_some(())).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_writer_that_is_fenced_with_nobody_connected_finishes_its_turn() {
    let (release, held) = std::sync::mpsc::channel::<()>();
    let held = std::sync::Mutex::new(held);
    let waits = move |_: &str| tokio::task::block_in_place(|| held.lock().unwrap().recv().ok().and(None));
    let jarvis = Setup::new().with_chat(waits).start().await;
    let client = jarvis.chat().await;
    let session = client.session.id;
    client.tell(CHAT).await;
    let is_writing =
        async || jarvis.setup.model.requests().iter().any(|request| request.schema.is_none()).then_some(());
    jarvis_testkit::eventually("the reply to begin", is_writing).await;
    client.leave().await;

    // As after a commit whose answer was lost: the Session is still this node's, and the claim is not.
    jarvis.store.claim(jarvis.owner.workspace, session, "local").await.unwrap();
    drop(release);

    let reply =
        async || jarvis.store.messages(jarvis.owner, session, 0, 10).await.unwrap().into_iter().nth(1);
    assert_eq!(jarvis_testkit::eventually("the reply", reply).await.text, Script::CHAT_REPLY);
}

#[tokio::test]
async fn a_panicking_agent_run_is_taken_again() {
    let jarvis = story_that_first(Script::Panic).start().await;
    let mut client = jarvis.chat().await;

    client.ask(STORY).await.assert(Outcome::Completed, &[WHOLE_STORY]);
}

#[tokio::test]
async fn a_run_that_keeps_panicking_fails_its_own_turn_only() {
    let panics = |prompt: &str| prompt.contains("lighthouse").then_some(Script::Panic);
    let jarvis = Setup::new().with_chat(panics).start().await;
    let (mut client, mut other) = (jarvis.chat().await, jarvis.chat().await);

    let (failed, answered) = tokio::join!(client.ask(STORY), other.ask(CHAT));

    failed.assert(Outcome::Failed, &["crashed"]);
    answered.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
}

#[tokio::test]
async fn a_killed_mcp_server_actor_comes_back() {
    let jarvis = Setup::new().start().await;
    let mut client = jarvis.meeting().await;
    client.ask(CREATE).await.assert(Outcome::Completed, &["JX-1"]);

    for _ in 0..3 {
        jarvis.core.restart_mcp_server("tickets");
        client.ask(SEARCH).await.assert(Outcome::Completed, &["JX-1"]);
    }
}

#[tokio::test]
async fn a_new_core_finishes_an_open_turn_with_nobody_connected() {
    let jarvis = story_that_first(stalls()).start().await;
    let mut client = jarvis.chat().await;
    client.tell(STORY).await;
    client.next_token().await;

    let jarvis = jarvis.restart().await;

    let reply =
        async || jarvis.history(&client).await.into_iter().find(|message| message.role == Role::Assistant);
    assert_eq!(jarvis_testkit::eventually("the reply", reply).await.text, WHOLE_STORY);
}
