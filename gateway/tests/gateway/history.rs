use jarvis_gateway::mint_access_token;
use jarvis_protocol::*;
use serde_json::json;

use crate::fixture::*;

async fn chat(fixture: &Fixture, lines: u64) -> (Session, Vec<Message>) {
    let Fixture { store, owner, .. } = fixture;
    let session = store.join_session(*owner, Join::New(SessionType::Chat), TODAY).await.unwrap().id;
    let entries: Vec<_> = (1..=lines).map(|seq| said(session, seq)).collect();
    store
        .append(&store.claim(owner.workspace, session, "node").await.unwrap(), &entries, true)
        .await
        .unwrap();
    (
        store.session(*owner, session).await.unwrap(),
        entries.into_iter().filter_map(|entry| entry.message).collect(),
    )
}

pub fn said(session: SessionId, seq: Seq) -> Entry {
    let time = Timestamp::now();
    let message = Message {
        id: MessageId::generate(),
        session,
        seq,
        role: Role::User,
        level: Level::Background,
        text: format!("line {seq}"),
        connector_type: "terminal".into(),
        link_type: LinkType::Chat,
        speaker: None,
        author: None,
        audience: Audience::Session,
        capture: None,
        device: None,
        tool_calls: vec![],
        tool_results: vec![],
        time,
    };
    let fact = Fact::InputAccepted { queued: false };
    Entry { seq, time, fact, message: Some(message), content: None, sources: vec![] }
}

#[tokio::test]
async fn sessions_and_messages_come_in_pages() {
    let fixture = Fixture::start().await;
    let ((older, lines), (newer, _)) = (chat(&fixture, 4).await, chat(&fixture, 0).await);
    let get = async |route: String| fixture.get(&route, &fixture.token().await).await.1;

    assert_eq!(get("sessions?limit=1".into()).await, json!({"items": [newer], "next": newer.id}));
    assert_eq!(get(format!("sessions?before={}", newer.id)).await, json!({"items": [older], "next": null}));
    let route = format!("sessions/{}", older.id);
    assert_eq!(get(route.clone()).await, json!(older));
    assert_eq!(get(format!("{route}/messages?limit=2")).await, json!({"items": lines[..2], "next": 2}));
    assert_eq!(
        get(format!("{route}/messages?limit=2&after=2")).await,
        json!({"items": lines[2..], "next": null})
    );
    assert_eq!(get(format!("{route}/messages?after={}", u64::MAX)).await, json!({"items": [], "next": null}));
    assert_eq!(get(format!("{route}/connections")).await, json!([]));
}

#[tokio::test]
async fn a_bad_query_is_explained() {
    let fixture = Fixture::start().await;
    for query in ["limit=0", "limit=201", "limit=-1", "limt=5", "before=yesterday"] {
        let answer = fixture.get(&format!("sessions?{query}"), &fixture.token().await).await;
        assert!(answer.1["message"].as_str().unwrap().contains("limit"), "{answer:?}");
        assert_eq!(refused(answer), (400, ErrorCode::Malformed));
    }
}

#[tokio::test]
async fn another_members_session_looks_like_none() {
    let fixture = Fixture::start().await;
    let (session, _) = chat(&fixture, 1).await;
    let user = fixture.store.create_user("grace", "hash").await.unwrap().id;
    let admin = fixture.store.add_member(fixture.owner.workspace, user, MemberRole::Admin).await.unwrap();
    let token = mint_access_token(&fixture.store, admin).await.unwrap();

    assert_eq!(fixture.get("sessions", &token).await.1["items"], json!([]));
    for rest in ["", "/messages", "/connections"] {
        let theirs = fixture.get(&format!("sessions/{}{rest}", session.id), &token).await;
        assert_eq!(theirs, fixture.get(&format!("sessions/{}{rest}", SessionId::generate()), &token).await);
        assert_eq!(refused(theirs), (404, ErrorCode::NotFound));
    }
}
