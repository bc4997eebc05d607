use jarvis_gateway::mint_access_token;
use jarvis_protocol::*;
use reqwest::Method;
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

fn titled(session: Session, title: Option<&str>) -> SessionView {
    SessionView { session, title: title.map(String::from) }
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

    let (older, newer) = (titled(older, Some("line 1")), titled(newer, None));
    assert_eq!(get("sessions?type=CALL".into()).await["items"], json!([]));
    assert_eq!(get("sessions?limit=1".into()).await, json!({"items": [newer], "next": newer.session.id}));
    assert_eq!(
        get(format!("sessions?before={}", newer.session.id)).await,
        json!({"items": [older], "next": null})
    );
    let route = format!("sessions/{}", older.session.id);
    assert_eq!(get(route.clone()).await, json!(older));
    assert_eq!(get(format!("{route}/messages?limit=2")).await, json!({"items": lines[..2], "next": 2}));
    assert_eq!(
        get(format!("{route}/messages?limit=2&after=2")).await,
        json!({"items": lines[2..], "next": null})
    );
    assert_eq!(get(format!("{route}/messages?after={}", u64::MAX)).await, json!({"items": [], "next": null}));
    assert_eq!(get(format!("{route}/connections")).await, json!([]));

    assert_eq!(
        get(format!("{route}/messages?limit=3&before=end")).await,
        json!({"items": lines[1..], "next": 2})
    );
    assert_eq!(
        get(format!("{route}/messages?limit=3&before=2")).await,
        json!({"items": lines[..1], "next": null})
    );
    for (query, seqs, next) in [
        ("before=end&limit=3", vec![2, 3, 4], Some(2)),
        ("before=2&limit=3", vec![1], None),
        ("before=0", vec![], None),
        ("limit=3", vec![1, 2, 3], Some(3)),
        ("after=3", vec![4], None),
        ("after=18446744073709551615", vec![], None),
    ] {
        let page = get(format!("{route}/steps?{query}")).await;
        let found = Vec::from_iter(page["items"].as_array().unwrap().iter().map(|step| &step["seq"]));
        assert_eq!(json!([found, page["next"]]), json!([seqs, next]), "{query}");
    }
    for query in ["before=start", "before=-1", "before=3&after=1"] {
        assert_eq!(get(format!("{route}/messages?{query}")).await["code"], "malformed", "{query}");
    }
    let search = async |text: &str| {
        let request = fixture.request(Method::POST, "sessions/search").bearer_auth(fixture.token().await);
        answer(request.json(&json!({"text": text}))).await
    };
    assert_eq!(search("3 LINE").await, (200, json!([lines[2]])));
    for text in [" ".into(), "word ".repeat(33), "w".repeat(5000)] {
        assert_eq!(refused(search(&text).await), (400, ErrorCode::Malformed));
    }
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
    for rest in ["", "/messages", "/messages?before=end", "/steps", "/connections"] {
        let theirs = fixture.get(&format!("sessions/{}{rest}", session.id), &token).await;
        assert_eq!(theirs, fixture.get(&format!("sessions/{}{rest}", SessionId::generate()), &token).await);
        assert_eq!(refused(theirs), (404, ErrorCode::NotFound));
    }
}
