//! Replies that start before the speaker is known to have finished.

use jarvis_protocol::*;
use jarvis_testkit::{Script, TestClient, eventually};

use crate::fixture::*;

async fn guess(jarvis: &Running, client: &TestClient, text: &str) {
    let before = jarvis.setup.model.requests().len();
    client.send(ClientEvent::Guess { input: Some(Input::typed(text)) }).await;
    eventually("the model to be asked", async || {
        (jarvis.setup.model.requests().len() > before).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_right_guess_is_the_reply_and_nothing_is_recorded_until_then() {
    let jarvis = Setup::new().start().await;
    let mut client = jarvis.chat().await;
    guess(&jarvis, &client, CHAT).await;
    assert_eq!(jarvis.journal(&client).await, []);

    client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    assert_eq!(jarvis.setup.model.requests().len(), 1);
    assert!(client.events.iter().any(|event| matches!(event, ServerEvent::Token { .. })));
}

#[tokio::test]
async fn a_wrong_guess_is_never_heard_of() {
    let peru = |prompt: &str| prompt.contains("Peru").then(|| Script::Text("Lima.".into()));
    let jarvis = Setup::new().with_chat(peru).start().await;
    let mut client = jarvis.chat().await;
    guess(&jarvis, &client, "What is the capital of Peru?").await;

    client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    assert!(!format!("{:?}{:?}", client.events, jarvis.journal(&client).await).contains("Lima"));
}

#[tokio::test]
async fn no_tool_runs_on_a_guess() {
    let jarvis = Setup::new().start().await;
    let mut client = jarvis.meeting().await;
    guess(&jarvis, &client, CREATE).await;

    client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    assert_eq!(jarvis.tickets(), Vec::<String>::new());
}
