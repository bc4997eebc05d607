//! The envelope on the wire.

use jarvis_protocol::{limits::*, *};
use proptest::{collection::vec, option, prelude::*, sample::Index, sample::select};
use serde_json::{Value, from_slice, from_str, from_value, json};
use uuid::Uuid;

fn id() -> impl Strategy<Value = Uuid> {
    any::<u128>().prop_map(Uuid::from_u128)
}

fn time() -> impl Strategy<Value = Timestamp> {
    any::<i64>().prop_map(|nanos| Timestamp::from_nanosecond(nanos.into()).unwrap())
}

/// Any characters, with quotes, controls and NUL among them.
fn text() -> impl Strategy<Value = String> {
    vec(any::<char>(), 0..20).prop_map(String::from_iter)
}

fn status() -> impl Strategy<Value = SessionStatus> {
    select(vec![SessionStatus::Active, SessionStatus::Paused, SessionStatus::Ended])
}

fn hello() -> impl Strategy<Value = Hello> {
    let kind = || select(vec![SessionType::Call, SessionType::Chat, SessionType::Background]);
    let join = prop_oneof![
        id().prop_map(|id| Join::Session(SessionId(id))),
        kind().prop_map(Join::Latest),
        kind().prop_map(Join::New),
    ];
    (0..3u32, text(), text(), vec(text(), 0..4), join, option::of(any::<Seq>())).prop_map(
        |(protocol, connector_type, link_id, capabilities, join, cursor)| Hello {
            tools: Vec::new(),
            protocol,
            connector_type,
            link_id,
            capabilities,
            join,
            cursor,
        },
    )
}

fn input() -> impl Strategy<Value = Input> {
    let capture = (text(), select(vec![Track::Microphone, Track::Loopback]), time(), time())
        .prop_map(|(device, track, start, end)| Capture { device, track, start, end });
    let level = select(vec![Level::Background, Level::Conversation, Level::Instruction]);
    let link_type = select(vec![LinkType::Voice, LinkType::Chat]);
    (id(), text(), level, link_type, option::of(text()), option::of(capture)).prop_map(
        |(id, text, level, link_type, speaker, capture)| Input {
            id: MessageId(id),
            text,
            level,
            link_type,
            speaker,
            capture,
        },
    )
}

fn client_event() -> impl Strategy<Value = ClientEvent> {
    prop_oneof![
        hello().prop_map(ClientEvent::Hello),
        input().prop_map(ClientEvent::Input),
        proptest::option::of(input()).prop_map(|input| ClientEvent::Guess { input }),
        Just(ClientEvent::Cancel),
        any::<bool>().prop_map(|in_call| ClientEvent::InCall { in_call }),
        (id(), any::<usize>())
            .prop_map(|(id, spoken_chars)| ClientEvent::Interrupted { reply: MessageId(id), spoken_chars }),
        status().prop_map(|status| ClientEvent::SetStatus { status }),
    ]
}

fn message() -> impl Strategy<Value = Box<Message>> {
    (input(), id(), any::<Seq>(), option::of(id()), time()).prop_map(|(input, id, seq, user, time)| {
        let arguments = json!({"text": input.text, "seq": seq, "list": [null, -1.5]});
        Box::new(Message {
            id: input.id,
            session: SessionId(id),
            seq,
            role: Role::Tool,
            level: input.level,
            text: input.text,
            connector_type: "terminal".into(),
            link_type: input.link_type,
            speaker: input.speaker,
            author: user.map(UserId),
            audience: user.map_or(Audience::Session, |user| Audience::Only(UserId(user))),
            device: input.capture.as_ref().map(|capture| capture.device.clone()),
            capture: input.capture,
            tool_calls: vec![ToolUse { id: CallId(id), tool: "tool".into(), arguments: arguments.clone() }],
            tool_results: vec![ToolResult::Succeeded { output: arguments }],
            time,
        })
    })
}

fn server_event() -> impl Strategy<Value = ServerEvent> {
    let session = (id(), status(), any::<Seq>(), time()).prop_map(|(id, status, last_seq, time)| Session {
        id: SessionId(id),
        workspace: WorkspaceId(id),
        user: UserId(id),
        kind: SessionType::Call,
        status,
        last_seq,
        created_at: time,
        updated_at: time,
        shared_after: None,
    });
    let id = || id().prop_map(MessageId);
    prop_oneof![
        (session, option::of(message()))
            .prop_map(|(session, question)| ServerEvent::Welcome { session, question }),
        (id(), any::<Seq>()).prop_map(|(input, seq)| ServerEvent::Accepted { input, seq }),
        message().prop_map(ServerEvent::Message),
        (id(), text(), prop::option::of(text())).prop_map(|(reply, text, device)| ServerEvent::Token {
            reply,
            text,
            device,
            link_type: LinkType::Voice
        }),
        (id(), any::<usize>())
            .prop_map(|(reply, spoken_chars)| ServerEvent::ReplyCut { reply, spoken_chars }),
        id().prop_map(|input| ServerEvent::Handled { input, outcome: Outcome::Asked }),
        status().prop_map(|status| ServerEvent::StatusChanged { status }),
        prop::collection::vec(text(), 0..4).prop_map(|terms| ServerEvent::Vocabulary { terms }),
        prop::collection::vec(text(), 0..4).prop_map(|capabilities| ServerEvent::Withheld { capabilities }),
        (text(), option::of(id())).prop_map(|(message, input)| ServerEvent::Error(Refusal {
            code: ErrorCode::TooMany,
            message,
            input
        })),
    ]
}

fn envelope<E: std::fmt::Debug>(event: impl Strategy<Value = E>) -> impl Strategy<Value = Envelope<E>> {
    (event, option::of(id()), option::of(id()), option::of(id()), time()).prop_map(
        |(event, session, connection, user, time)| Envelope {
            event,
            session: session.map(SessionId),
            connection: connection.map(ConnectionId),
            user: user.map(UserId),
            time,
        },
    )
}

proptest! {
    #![proptest_config(jarvis_testkit::properties(256))]

    #[test]
    fn a_client_event_reads_back(sent in envelope(client_event())) {
        prop_assert_eq!(from_str::<Envelope<ClientEvent>>(&json!(sent).to_string()).unwrap(), sent);
    }

    #[test]
    fn a_server_event_reads_back(sent in envelope(server_event())) {
        prop_assert_eq!(from_str::<Envelope<ServerEvent>>(&json!(sent).to_string()).unwrap(), sent);
    }

    #[test]
    fn the_order_of_fields_does_not_matter(sent in envelope(client_event())) {
        let Value::Object(fields) = json!(sent) else { unreachable!() };
        let reversed = Value::Object(fields.into_iter().rev().collect());
        prop_assert_eq!(from_str::<Envelope<ClientEvent>>(&reversed.to_string()).unwrap(), sent);
    }

    #[test]
    fn a_truncated_frame_is_refused(sent in envelope(client_event()), at: Index) {
        let frame = json!(sent).to_string().into_bytes();
        prop_assert!(from_slice::<Envelope<ClientEvent>>(&frame[..at.index(frame.len())]).is_err());
    }

    #[test]
    fn a_damaged_frame_is_refused_or_means_one_thing(sent in envelope(client_event()), at: Index, byte in 0..128u8) {
        let mut frame = json!(sent).to_string().into_bytes();
        *at.get_mut(&mut frame) = byte;
        if let Ok(read) = from_slice::<Envelope<ClientEvent>>(&frame) {
            prop_assert_eq!(from_value::<Envelope<ClientEvent>>(json!(read)).unwrap(), read);
        }
    }

    #[test]
    fn an_input_is_valid_exactly_when_it_can_be_stored(input in input()) {
        let storable = |text: &str| !text.contains('\0') && !text.trim().is_empty();
        let valid = storable(&input.text)
            && input.speaker.as_deref().is_none_or(storable)
            && input.capture.as_ref().is_none_or(|capture| storable(&capture.device) && capture.start <= capture.end);
        let refused = ClientEvent::Input(input.clone()).validate().err();
        prop_assert_eq!(refused.map(|refusal| refusal.input), (!valid).then_some(Some(input.id)));
    }

    #[test]
    fn the_longest_valid_text_fits_a_frame(character: char) {
        prop_assume!(character != '\0' && !character.is_whitespace());
        let typed = |count| ClientEvent::Input(Input::typed(character.to_string().repeat(count)));
        let most = TEXT_BYTES / character.len_utf8();
        prop_assert_eq!(typed(most).validate(), Ok(()));
        prop_assert!(serde_json::to_vec(&typed(most)).unwrap().len() < FRAME_BYTES - 1024);
        prop_assert_eq!(typed(most + 1).validate().unwrap_err().code, ErrorCode::TooLarge);
    }
}

#[test]
fn the_wire_format_is_the_documented_one() {
    let time = "2026-03-09T10:00:00Z";
    let hello = json!({"event": "hello", "time": time, "payload": {
        "protocol": 1, "connector_type": "terminal", "link_id": "my-laptop",
        "capabilities": ["text"], "join": {"latest": "CHAT"},
    }});
    let hello: Envelope<ClientEvent> = from_value(hello).unwrap();
    assert!(matches!(hello.event, ClientEvent::Hello(Hello { join: Join::Latest(SessionType::Chat), .. })));
    assert_eq!(
        json!(Envelope { event: ClientEvent::Cancel, ..hello }),
        json!({"event": "cancel", "session": null, "connection": null, "user": null, "time": time})
    );
}
