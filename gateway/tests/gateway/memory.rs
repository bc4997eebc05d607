//! Memory's routes, through the client, with the real embedding model and index.

use std::{net::SocketAddr, sync::Arc};

use jarvis_client::RestClient;
use jarvis_gateway::{Gateway, GatewaySettings, MemoryAccess, local_client};
use jarvis_memory::{Memories, MemoryParts, OnnxEmbedder, index::EmbeddedIndex};
use jarvis_protocol::{limits::*, *};
use jarvis_providers::Models;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::fixture::*;

const LINES: [(&str, &str); 3] = [
    ("zoo", "We took the kids to the zoo."),
    ("retry", "Let us raise the retry limit to five."),
    ("move", "The staging database moves to Frankfurt."),
];

struct Remembering {
    fixture: Fixture,
    memories: Memories,
    ada: RestClient,
}

impl Remembering {
    /// With `LINES` imported by the owner, a minute apart.
    async fn start() -> Self {
        let (mut fixture, models) = (Fixture::start().await, Models::new().unwrap());
        let embedder =
            OnnxEmbedder::load(&models.onnx_environment().await.unwrap(), &models.embedding().await.unwrap());
        let parts = MemoryParts {
            store: fixture.store.clone(),
            index: Arc::new(EmbeddedIndex::open(fixture.folder().join("index"))),
            embedder: Arc::new(embedder.unwrap()),
            ranking: Default::default(),
            settings: Default::default(),
        };
        let memories = Memories::open(parts).await.unwrap();
        let access = MemoryAccess { memories: memories.clone(), time_zone: jiff::tz::TimeZone::UTC };
        let settings =
            GatewaySettings { listen: SocketAddr::from(([127, 0, 0, 1], 0)), ..Default::default() };
        let (store, no_core) = (fixture.store.clone(), Arc::new(|_| unreachable!("nothing connects")));
        let gateway =
            Gateway::start(&settings, store.clone(), no_core, fixture.operator.clone(), Some(access), None);
        fixture.gateway = gateway.await.unwrap();
        let ada = local_client(fixture.gateway.address(), store, fixture.owner).unwrap();
        assert_eq!(ada.import(&import()).await.unwrap(), Imported { added: 3, known: 0 });
        memories.catch_up().await.unwrap();
        Self { fixture, memories, ada }
    }

    async fn join(&self, name: &str, workspace: WorkspaceId, role: MemberRole) -> RestClient {
        let Fixture { store, gateway, .. } = &self.fixture;
        let user = store.create_user(name, "hash").await.unwrap().id;
        local_client(gateway.address(), store.clone(), store.add_member(workspace, user, role).await.unwrap())
            .unwrap()
    }

    async fn post(&self, route: &str, body: Value) -> (u16, Value) {
        answer(self.fixture.request(Method::POST, route).bearer_auth(self.fixture.token().await).json(&body))
            .await
    }

    /// Announces an import of this length, and sends none of it.
    async fn announce(&self, token: &str, length: usize) -> TcpStream {
        let mut stream = TcpStream::connect(self.fixture.gateway.address()).await.unwrap();
        let head = format!(
            "POST /api/memories/import HTTP/1.1\r\nHost: jarvis\r\nAuthorization: Bearer {token}\r\n\
             Expect: 100-continue\r\nContent-Length: {length}\r\n\r\n"
        );
        stream.write_all(head.as_bytes()).await.unwrap();
        stream
    }
}

fn import() -> Import {
    let lines = LINES.iter().zip(0..).map(|((id, text), minute)| ImportedLine {
        id: Some(id.to_string()),
        speaker: Some("Zoë & Co".into()),
        text: text.to_string(),
        offset_ms: Some(minute * 60_000),
        ..Default::default()
    });
    Import {
        lines: lines.collect(),
        started: "2026-03-09T10:00:00Z".parse().unwrap(),
        shared: false,
        expires_at: None,
    }
}

async fn found(client: &RestClient, text: &str) -> Vec<Memory> {
    let query = MemoryQuery {
        text: text.into(),
        limit: 10,
        depth: Depth::Deep,
        filter: Default::default(),
        neighbours: 2,
    };
    let hits = client.search_memory(&query).await.unwrap().hits.into_iter();
    hits.flat_map(|hit| [vec![hit.memory], hit.before, hit.after].concat()).collect()
}

async fn listed(client: &RestClient) -> Vec<Memory> {
    client.list_memories(&MemoryFilter::default(), None).await.unwrap().items
}

/// 100 means that the gateway has started to read the body.
async fn status_of(stream: &mut TcpStream) -> String {
    let mut line = [0; 12];
    soon(stream.read_exact(&mut line)).await.unwrap();
    String::from_utf8_lossy(&line[9..]).into()
}

#[tokio::test(flavor = "multi_thread")]
async fn memories_are_imported_searched_listed_and_forgotten() {
    let remembering = Remembering::start().await;
    let Remembering { fixture, ada, .. } = &remembering;
    let get = async |route: String| fixture.get(&route, &fixture.token().await).await.1;
    let all = listed(ada).await;

    assert_eq!(ada.import(&import()).await.unwrap(), Imported { added: 0, known: 3 });
    let (_, result) = remembering.post("memories/search", json!({"text": "how many retries?"})).await;
    assert_eq!(result["hits"][0]["memory"]["imported_id"], "retry");
    assert_eq!(get("memories?limit=2".into()).await["next"], json!(all[1].id));
    let last = get(format!("memories?before={}", all[1].id)).await;
    assert_eq!((&last["items"][0]["text"], &last["next"]), (&json!(LINES[0].1), &Value::Null));
    assert_eq!(get("memories?since=2026-03-09T10:02:00Z".into()).await["items"].as_array().unwrap().len(), 1);
    assert_eq!(get(format!("memories/{}", all[0].id)).await["text"], LINES[2].1);

    let note = ada.remember("The door code is 4711.", None).await.unwrap();
    let only = async |filter| ada.list_memories(&filter, None).await.unwrap().items.len();
    assert_eq!(
        only(MemoryFilter { kinds: vec![MemoryKind::Note, MemoryKind::Term], ..Default::default() }).await,
        1
    );
    assert_eq!(only(MemoryFilter { speaker: Some("Zoë & c".into()), ..Default::default() }).await, 3);
    assert_eq!(found(ada, "door code").await[0].id, note.id);

    let forgotten = ada.forget(&Forgetting::Ids(vec![note.id.to_string(), "zoo".into()])).await.unwrap();
    assert_eq!((forgotten.chosen, forgotten.wiped), (2, true));
    assert_eq!(ada.memories(&[note.id, all[2].id, all[0].id]).await.unwrap().len(), 1);

    ada.set_off_the_record(true).await.unwrap();
    assert!(ada.is_off_the_record().await.unwrap());
    assert!(ada.remember("Not this.", None).await.unwrap_err().message.contains("off the record"));
}

#[tokio::test(flavor = "multi_thread")]
async fn nobody_reads_shares_or_forgets_anothers_memories_and_sharing_lets_them_only_read() {
    let remembering = Remembering::start().await;
    let Remembering { fixture, memories, ada } = &remembering;
    let elsewhere = fixture.store.create_workspace("Elsewhere").await.unwrap();
    let colleague = remembering.join("grace", fixture.owner.workspace, MemberRole::Admin).await;
    let stranger = remembering.join("eve", elsewhere, MemberRole::Owner).await;
    let retry = listed(ada).await.remove(1);

    for shared in [false, true, false] {
        ada.share(&["retry".into()], shared).await.unwrap();
        memories.catch_up().await.unwrap();
        for (other, may_read) in [(&colleague, shared), (&stranger, false)] {
            let seen = [
                found(other, LINES[1].1).await,
                listed(other).await,
                other.memories(&[retry.id]).await.unwrap(),
            ];
            for seen in seen {
                assert_eq!(
                    Vec::from_iter(seen.iter().map(|memory| memory.id)),
                    Vec::from_iter(may_read.then_some(retry.id))
                );
            }
            let one = other.get::<Memory>(&format!("memories/{}", retry.id)).await;
            assert_eq!(one.err().map(|refusal| refusal.code), (!may_read).then_some(ErrorCode::NotFound));
            for id in [retry.id.to_string(), retry.message.to_string(), "retry".into()] {
                let ids = vec![id];
                assert_eq!(other.share(&ids, !shared).await.unwrap_err().code, ErrorCode::NotFound);
                assert_eq!(other.forget(&Forgetting::Ids(ids)).await.unwrap_err().code, ErrorCode::NotFound);
            }
            let always = Period { since: Timestamp::UNIX_EPOCH, until: Timestamp::now() };
            for forgetting in [Forgetting::Period(always), Forgetting::Entries(vec![retry.entry])] {
                assert_eq!(other.forget(&forgetting).await.unwrap().chosen, 0);
            }
        }
        assert_eq!(
            Vec::from_iter(listed(ada).await.iter().map(|memory| memory.shared)),
            [false, shared, false]
        );
    }
    colleague.set_off_the_record(true).await.unwrap();
    assert!(!ada.is_off_the_record().await.unwrap());
}

#[tokio::test(flavor = "multi_thread")]
async fn only_an_admin_reindexes() {
    let remembering = Remembering::start().await;
    let member = remembering.join("grace", remembering.fixture.owner.workspace, MemberRole::Member).await;
    assert_eq!(member.reindex().await.unwrap_err().code, ErrorCode::Unauthorized);

    remembering.ada.reindex().await.unwrap();

    let status = member.memory_status(30).await.unwrap();
    assert!(status.total > 0 && (status.indexed, &status.fault) == (status.total, &None), "{status:?}");
    assert_eq!(found(&remembering.ada, "animals").await[0].text, LINES[0].1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_request_is_explained_and_changes_nothing() {
    let remembering = Remembering::start().await;
    let Remembering { fixture, ada, .. } = &remembering;
    let lines = json!({"started": Timestamp::now(), "lines": [{"text": "Good."}, {"text": " "}]});
    let bad = [
        ("memories/search", json!({"query": "x"}), 400, "`query`"),
        ("memories/search", json!({"text": "x", "limit": HITS + 1}), 413, "200"),
        ("memories/search", json!({"text": "x".repeat(QUERY_BYTES + 1)}), 413, "4096"),
        ("memories/import", lines, 400, "line 2"),
        ("memories", json!({"text": "x".repeat(TEXT_BYTES + 1)}), 413, "32768"),
        ("memories/forget", json!({}), 400, "ids"),
        ("memories/forget", json!({"ids": vec!["zoo"; MEMORIES_AT_ONCE + 1]}), 413, "1000"),
    ];
    for (route, body, status, cause) in bad {
        let (found, refusal) = remembering.post(route, body).await;
        assert!(
            found == status && refusal["message"].as_str().unwrap().contains(cause),
            "{route}: {found} {refusal}"
        );
    }
    for (route, status) in [
        ("memories?kinds=gossip", 400),
        ("memories?text=x", 400),
        ("memories/search", 405),
        ("memories/status?wait=31", 413),
    ] {
        assert_eq!(refused(fixture.get(route, &fixture.token().await).await).0, status, "{route}");
    }
    for route in
        ["memories", "memories/record", "memories/status", &format!("memories/{}", MemoryId::generate())]
    {
        assert_eq!(refused(fixture.get(route, "wrong").await), (401, ErrorCode::Unauthorized));
    }
    for route in ["", "/search", "/lookup", "/import", "/forget", "/share", "/record"] {
        assert_eq!(refused(fixture.post(&format!("memories{route}"), json!({})).await).0, 401);
    }
    assert_eq!(listed(ada).await.len(), LINES.len());
}

#[tokio::test(flavor = "multi_thread")]
async fn an_imports_body_is_read_only_for_a_member_and_only_two_large_ones_at_once() {
    let remembering = Remembering::start().await;
    let (token, large) = (remembering.fixture.token().await, 1 << 20);
    assert_eq!(status_of(&mut remembering.announce("wrong", large).await).await, "401");
    assert_eq!(status_of(&mut remembering.announce(&token, IMPORT_BYTES + 1).await).await, "413");
    let mut running = [remembering.announce(&token, large).await, remembering.announce(&token, large).await];
    for stream in &mut running {
        assert_eq!(status_of(stream).await, "100");
    }

    let mut third = remembering.announce(&token, large).await;
    assert_eq!(remembering.ada.import(&import()).await.unwrap().known, 3);
    assert!(third.try_read(&mut [0]).is_err(), "the third was answered");

    drop(running);
    assert_eq!(status_of(&mut third).await, "100");
}
