//! Chat, cancelling, and a Session's status.

use jarvis_protocol::*;
use jarvis_testkit::{Script, TestClient};

use crate::fixture::*;

const STORY: &str = "Tell me a long story about a lighthouse.";

fn endless_story(prompt: &str) -> Option<Script> {
    prompt.contains("lighthouse").then(|| Script::TextThenHang("Once upon a time there was a ".into()))
}

async fn set_status(client: &mut TestClient, status: SessionStatus) {
    client.send(ClientEvent::SetStatus { status }).await;
    client.until(|event| (event == ServerEvent::StatusChanged { status }).then_some(())).await;
}

#[tokio::test]
async fn a_paused_session_records_nothing_and_an_ended_one_stays_ended() {
    let jarvis = Setup::new().start().await;
    let mut client = jarvis.chat().await;

    set_status(&mut client, SessionStatus::Paused).await;
    let jarvis = jarvis.restart().await;
    let mut client = jarvis.beside(&client).await;
    assert_eq!(client.session.status, SessionStatus::Paused);
    for level in [Level::Instruction, Level::Background] {
        client.send(ClientEvent::Input(Input { level, ..Input::typed(CHAT) })).await;
        assert_eq!(client.next_refusal().await.code, ErrorCode::SessionPaused);
    }
    assert_eq!(jarvis.history(&client).await, []);

    set_status(&mut client, SessionStatus::Active).await;
    client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);

    set_status(&mut client, SessionStatus::Ended).await;
    for event in
        [ClientEvent::SetStatus { status: SessionStatus::Active }, ClientEvent::Input(Input::typed(CHAT))]
    {
        client.send(event).await;
        assert_eq!(client.next_refusal().await.code, ErrorCode::SessionEnded);
    }
    assert_eq!(jarvis.history(&client).await.len(), 2);
    assert_ne!(jarvis.join(Join::Latest(SessionType::Chat), None).await.session.id, client.session.id);
}

#[tokio::test]
async fn stop_ends_a_reply_while_overheard_lines_keep_committing() {
    let jarvis = Setup::new().with_chat(endless_story).start().await;
    let mut client = jarvis.chat().await;
    let story = client.tell(STORY).await;
    client.next_token().await;
    client.overhear(&["Somebody says something meanwhile."]).await;

    client.tell("Stop.").await;

    client.answer_to(&story).await.assert(Outcome::Cancelled, &["Once upon"]);
    client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
}

#[tokio::test]
async fn a_model_that_fails_is_reported_and_the_next_turn_works() {
    let fails =
        |prompt: &str| prompt.contains("lighthouse").then(|| Script::Fail("The server is down.".into()));
    let jarvis = Setup::new().with_chat(fails).start().await;
    let mut client = jarvis.chat().await;

    client.ask(STORY).await.assert(Outcome::Failed, &["The server is down"]);
    client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
}

#[tokio::test]
async fn a_chat_reply_that_claims_to_have_acted_never_gets_out() {
    let jarvis = Setup::new().with_chat(|_| Some(Script::Text("Done. I created JX-9.".into()))).start().await;
    let mut client = jarvis.chat().await;

    client.ask(CHAT).await.assert(Outcome::Completed, &["haven't"]);

    let everything_sent = format!("{:?}", client.events);
    assert!(!everything_sent.contains("Done") && !everything_sent.contains("JX-9"), "{everything_sent}");
}

#[tokio::test]
async fn history_beyond_the_context_is_trimmed_and_the_instruction_and_system_prompt_survive() {
    const CONTEXT_TOKENS: usize = 1024;
    let mut setup = Setup::new().with_chat(|_| Some(Script::Text("Many words follow here. ".repeat(25))));
    setup.model = setup.model.with_context_tokens(CONTEXT_TOKENS);
    let jarvis = setup.start().await;
    let mut client = jarvis.chat().await;
    let question = |number| format!("What is the square root of {number}?");

    for number in 100..116 {
        client.ask(&question(number)).await.assert(Outcome::Completed, &["Many words"]);
    }

    let mut prompts = jarvis.setup.model.requests();
    prompts.retain(|prompt| prompt.schema.is_none());
    let (first, last) = (&prompts[0], &prompts[15]);
    assert!(last.messages[0].role == Role::System && last.messages[0] == first.messages[0]);
    assert!(last.messages.last().unwrap().text.ends_with(&question(115)));
    let text: String = last.messages.iter().map(|message| message.text.as_str()).collect();
    assert!(text.contains(&question(114)) && !text.contains(&question(100)), "{text}");
    // English has about four characters to a token.
    assert!(text.len() / 4 + last.max_tokens as usize <= CONTEXT_TOKENS);
}
