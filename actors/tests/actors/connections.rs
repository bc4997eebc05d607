//! What a Connection is promised: every Message once and in order, and no input acted on twice.

use jarvis_protocol::*;
use jarvis_testkit::{Script, TestClient, eventually};

use crate::fixture::*;

#[tokio::test]
async fn tokens_stream_to_every_connection_in_one_order() {
    let reply: String = (0..40).map(|step| format!("Step {step} comes next. ")).collect();
    let script = Script::Text(reply.clone());
    let jarvis = Setup::new().with_chat(move |_| Some(script.clone())).start().await;
    let mut first = jarvis.chat().await;
    let (mut second, mut third) = (jarvis.beside(&first).await, jarvis.beside(&first).await);

    let inputs = [first.tell(CHAT).await, second.tell("And what is the capital of Spain?").await];
    let mut streams = Vec::new();
    for client in [&mut first, &mut second, &mut third] {
        for _ in &inputs {
            client.until(|event| matches!(event, ServerEvent::Handled { .. }).then_some(())).await;
        }
        // Only its sender is told that an input was accepted.
        let shared = client.events.iter().filter(|event| !matches!(event, ServerEvent::Accepted { .. }));
        streams.push(shared.cloned().collect::<Vec<_>>());
    }

    assert!(streams.iter().all(|stream| *stream == streams[0]));
    let (mut pieces, mut replies) = (Vec::new(), 0);
    for event in streams.remove(0) {
        match event {
            ServerEvent::Token { reply, text, .. } => pieces.push((reply, text)),
            ServerEvent::Message(message) if message.role == Role::Assistant => {
                assert!(pieces.len() > 40 && pieces.iter().all(|(reply, _)| *reply == message.id));
                assert_eq!(pieces.drain(..).map(|(_, text)| text).collect::<String>(), reply.trim());
                assert_eq!(message.text, reply.trim());
                replies += 1;
            }
            _ => {}
        }
    }
    assert_eq!(replies, 2);
}

#[tokio::test]
async fn a_cursor_brings_what_was_missed_and_then_what_is_new() {
    let jarvis = Setup::new().start().await;
    let mut writer = jarvis.chat().await;
    writer.ask(CHAT).await;
    let cursor = writer.messages().last().unwrap().seq;
    // More than a page of history.
    writer.overhear(&["Somebody keeps talking."; 300]).await;

    let joining = jarvis.join(Join::Session(writer.session.id), Some(cursor));
    let (mut resumed, ()) = tokio::join!(joining, writer.overhear(&["And talks on meanwhile."; 20]));
    resumed.ask(CHAT).await;

    let mut missed = jarvis.history(&writer).await;
    missed.retain(|message| message.seq > cursor);
    assert_eq!(missed.len(), 322);
    assert_eq!(resumed.messages(), missed);
}

/// A client that leaves at its last acknowledgement, as `listen` does, has then seen everything.
#[tokio::test]
async fn an_input_is_shown_before_it_is_acknowledged() {
    let jarvis = Setup::new().start().await;
    let client = jarvis.meeting().await;

    assert_eq!(client.messages().into_iter().map(|message| message.text).collect::<Vec<_>>(), MEETING);
}

#[tokio::test]
async fn a_resent_input_is_acknowledged_again_and_does_nothing() {
    let jarvis = Setup::new().start().await;
    let mut client = jarvis.meeting().await;
    let input = client.tell(CREATE).await;
    client.send(ClientEvent::Input(input.clone())).await;
    let seq = client.accepted(&input).await;
    client.answer_to(&input).await.assert(Outcome::Completed, &["JX-1"]);
    let journal = jarvis.journal(&client).await;

    let jarvis = jarvis.restart().await;
    let mut client = jarvis.beside(&client).await;
    client.send(ClientEvent::Input(input.clone())).await;
    assert_eq!(client.accepted(&input).await, seq);
    assert_eq!(client.answer_to(&input).await.outcome, Outcome::Repeated);

    client.send(ClientEvent::Input(Input { text: "Other words.".into(), ..input.clone() })).await;
    let refusal = client.next_refusal().await;
    assert_eq!((refusal.code, refusal.input), (ErrorCode::Malformed, Some(input.id)));
    assert_eq!(jarvis.journal(&client).await, journal);
    only(jarvis.tickets());
}

#[tokio::test]
async fn bad_events_are_refused_and_the_connection_lives_on() {
    let jarvis = Setup::new().start().await;
    let mut client = jarvis.chat().await;
    let bad = [
        (ClientEvent::Input(Input::typed(" ")), ErrorCode::Malformed),
        (ClientEvent::Input(Input::typed("x".repeat(limits::TEXT_BYTES + 1))), ErrorCode::TooLarge),
        (ClientEvent::Hello(TestClient::hello(Join::New(SessionType::Chat), None)), ErrorCode::Malformed),
    ];
    for (event, code) in bad {
        client.send(event).await;
        assert_eq!(client.next_refusal().await.code, code);
    }
    client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    assert_eq!(jarvis.history(&client).await.len(), 2);
}

#[tokio::test]
async fn another_member_cannot_join_the_session() {
    let jarvis = Setup::new().start().await;
    let client = jarvis.chat().await;
    let user = jarvis.store.create_user("priya", "no password").await.unwrap();
    let member = jarvis.store.add_member(jarvis.owner.workspace, user.id, MemberRole::Member).await.unwrap();

    let joined =
        jarvis.core.dialer(member)(TestClient::hello(Join::Session(client.session.id), Some(0))).await;
    assert_eq!(joined.err().map(|refusal| refusal.code), Some(ErrorCode::NotFound));
}

#[tokio::test]
async fn a_reader_that_stalls_is_cut_off_delays_nobody_and_can_resume() {
    const REPLIES: usize = 16;
    let jarvis = Setup::new().with_chat(|_| Some(Script::Text("word ".repeat(300)))).start().await;
    let mut reader = jarvis.chat().await;
    let mut stalled = jarvis.beside(&reader).await;

    for _ in 0..REPLIES {
        reader.ask(CHAT).await.assert(Outcome::Completed, &["word"]);
    }

    while stalled.next().await.is_some() {}
    let (mut seen, history) = (stalled.messages(), jarvis.history(&reader).await);
    assert!(seen.len() < history.len() && history.len() == 2 * REPLIES);
    let mut resumed = jarvis.join(Join::Session(reader.session.id), Some(seen.last().unwrap().seq)).await;
    while seen.len() + resumed.messages().len() < history.len() {
        resumed.next().await.unwrap();
    }
    seen.extend(resumed.messages());
    assert_eq!(seen, history);
}

#[tokio::test]
async fn closed_connections_leave_nothing_behind() {
    let jarvis = Setup::new().start().await;
    let mut staying = jarvis.chat().await;
    staying.ask(SEARCH).await.assert(Outcome::Completed, &[]);
    let tasks = || tokio::runtime::Handle::current().metrics().num_alive_tasks();
    let before = tasks();

    for round in 0..21 {
        let mut client = jarvis.beside(&staying).await;
        client.ask(CHAT).await;
        match round % 3 {
            0 => client.leave().await,
            1 => drop(client),
            _ => {
                kill_connection(&client);
                client.leave().await;
            }
        }
    }

    eventually("their tasks to end", async || (tasks() <= before).then_some(())).await;
    let mut records = jarvis.store.connections(jarvis.owner, staying.session.id).await.unwrap();
    assert_eq!(records.len(), 22);
    records.retain(|record| record.status == ConnectionStatus::Connected);
    assert_eq!(only(records).id, staying.connection);
}

#[tokio::test]
async fn an_input_is_known_again_whatever_its_id_and_whichever_writer_took_it() {
    let jarvis = Setup::new().start().await;
    let mut client = jarvis.chat().await;
    let (earlier, later) = (MessageId::generate(), MessageId::generate());
    let random = ["00000000-0000-4000-8000-000000000001", "f0000000-0000-4000-8000-000000000001"];
    let ids = [later, earlier].into_iter().chain(random.map(|id| id.parse().unwrap()));
    let lines: Vec<_> =
        ids.map(|id| Input { id, level: Level::Background, ..Input::typed("A line") }).collect();

    for round in 0..3 {
        for (line, seq) in lines.iter().zip(1..) {
            client.send(ClientEvent::Input(line.clone())).await;
            assert_eq!(client.accepted(line).await, seq);
        }
        if round == 1 {
            kill_session(&client);
        }
    }
}
