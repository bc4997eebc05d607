//! Memory in a cluster, with either index.

use jarvis_client::RestClient;
use jarvis_testkit::QdrantStandIn;

use super::*;
use crate::memory::{MEETING_LINES, forgetting::parrot};

#[tokio::test(flavor = "multi_thread")]
async fn memory_is_imported_searched_and_forgotten_through_a_node() {
    let Some(cluster) = Cluster::start(&["a"]).await else { return };
    cluster.laptop.write("meeting.jsonl", MEETING_LINES);
    let file = cluster.laptop.path("meeting.jsonl");
    let best = async || {
        let found = cluster.run(&["memory", "search", "--json", "retry limit"]).await.succeeded();
        only(found.json())["hits"][0]["id"].take()
    };

    cluster.run(&["memory", "import", file.to_str().unwrap()]).await.succeeded();
    assert_eq!(best().await, "retry");
    cluster.run(&["memory", "forget", "retry"]).await.succeeded();
    assert_ne!(best().await, "retry");
}

const CODENAME: &str = "The codename of the merger is Zanzibar.";

async fn recalls(node: &RestClient, text: &str) -> bool {
    let (limit, depth, filter) = (5, Depth::Quick, MemoryFilter::default());
    let query = MemoryQuery { text: text.into(), limit, depth, filter, neighbours: 0 };
    node.search_memory(&query).await.is_ok_and(|found| found.hits.iter().any(|hit| hit.memory.text == text))
}

async fn a_session_keeps_its_memory_after_failover(server: Option<QdrantStandIn>) {
    let Some(mut cluster) = Cluster::prepare(&["a", "b"], &parrot()).await else { return };
    if let Some(server) = &server {
        cluster.configure(&format!("[memory.index]\nurl = {:?}", server.url()));
    }
    cluster.start_all().await;
    cluster.linked(&["a", "b"]).await;
    let mut meeting = cluster.chat("b", "a").await;
    let mut chat = cluster.chat("b", "a").await;

    meeting.overhear(&[CODENAME]).await;
    cluster.kill("a").await;

    let question = "What did we say the codename of the merger is?";
    chat.ask(question).await.assert(Outcome::Completed, &["Zanzibar"]);
    assert_eq!(cluster.owners().await[&chat.session.id], "b");

    cluster.nodes.start("a").await;
    let [a, b] = ["a", "b"].map(|name| cluster.rest_client(name));
    eventually("the node to catch up", async || recalls(&a, CODENAME).await.then_some(())).await;
    let line = meeting.messages().into_iter().find(|message| message.text == CODENAME).unwrap();
    assert!(b.forget(&Forgetting::Ids(vec![line.id.to_string()])).await.unwrap().wiped);
    assert!(!recalls(&a, CODENAME).await && !recalls(&b, CODENAME).await);
    assert!(server.as_ref().is_none_or(QdrantStandIn::has_collections));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_keeps_its_memory_after_failover_with_an_index_on_each_node() {
    a_session_keeps_its_memory_after_failover(None).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_keeps_its_memory_after_failover_with_one_index_server() {
    a_session_keeps_its_memory_after_failover(Some(QdrantStandIn::start())).await;
}
