//! A Session survives its node.

use std::sync::atomic::{AtomicBool, Ordering};

use jarvis_testkit::{PostgresServer, Shutdown, Wire};

use super::*;

const STORY: &str = "Tell me a long story about a lighthouse.";

/// The first telling never ends.
fn stalling_model() -> ScriptedModel {
    let is_first = AtomicBool::new(true);
    ScriptedModel::new(move |request| {
        let is_story = request.schema.is_none() && format!("{request:?}").contains("lighthouse");
        match is_story && is_first.swap(false, Ordering::SeqCst) {
            true => Script::TextThenHang("Once upon a time ".into()),
            false => Script::plausible(request),
        }
    })
}

/// Its client is on `a`, and keeps its socket throughout.
async fn turn_is_finished_after(fault: impl AsyncFnOnce(&mut Cluster)) -> Option<(Cluster, TestClient)> {
    let mut cluster = Cluster::start_with(THREE, &stalling_model()).await?;
    let mut client = cluster.chat("a", "c").await;
    let story = client.tell(STORY).await;
    client.next_token().await;

    fault(&mut cluster).await;
    let next = client.tell(CHAT).await;

    client.answer_to(&next).await;
    assert!(
        client
            .events
            .iter()
            .any(|event| matches!(event, ServerEvent::Handled { input, .. } if *input == story.id))
    );
    let history = cluster.history("b", client.session.id).await;
    assert_eq!(client.messages(), history);
    let replies = history.iter().filter(|message| message.text == Script::CHAT_REPLY);
    assert_eq!((history.len(), replies.count()), (4, 2));
    assert_ne!(cluster.owners().await[&client.session.id], "c");
    Some((cluster, client))
}

#[tokio::test]
async fn a_killed_nodes_turn_is_finished() {
    turn_is_finished_after(async |cluster| cluster.kill("c").await).await;
}

#[tokio::test]
async fn a_terminated_node_hands_over_before_it_exits() {
    turn_is_finished_after(async |cluster| {
        assert!(cluster.terminate("c").await.success());
        assert!(cluster.owners().await.values().all(|owner| owner != "c"));
    })
    .await;
}

#[tokio::test]
async fn a_drained_node_hands_over_and_still_serves_clients() {
    let drain = async |cluster: &mut Cluster| _ = cluster.run(&["inspect", "--drain", "c"]).await.succeeded();
    let Some((cluster, _)) = turn_is_finished_after(drain).await else { return };

    cluster.chat("c", "a").await.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    let states: Vec<Value> = cluster.snapshot().await.iter().map(|node| node["state"].clone()).collect();
    assert_eq!(states, ["up", "up", "draining"]);
    cluster.run(&["inspect", "--drain", "b"]).await.succeeded();
    cluster.run(&["inspect", "--drain", "a"]).await.failed(&["no other node"]);
}

#[tokio::test]
async fn a_frozen_node_loses_its_session_and_comes_back_in_step() {
    let Some((cluster, mut client)) = turn_is_finished_after(async |cluster| cluster.freeze("c")).await
    else {
        return;
    };
    cluster.resume("c");
    cluster.linked(THREE).await;

    let mut late = TestClient::join(&cluster.dialer("c"), Join::Session(client.session.id), Some(0)).await;
    let question = late.tell(CHAT).await;
    tokio::join!(late.answer_to(&question), client.answer_to(&question));
    assert_eq!(late.messages(), client.messages());
}

#[tokio::test]
async fn a_node_cut_off_from_its_peers_loses_its_session_and_sends_its_clients_away() {
    let cut = async |cluster: &mut Cluster| cluster.cut("c", Wire::Link);
    let Some((cluster, client)) = turn_is_finished_after(cut).await else { return };

    // It learns that the Session has gone when it next renews its lease.
    let dial =
        async || cluster.dialer("c")(TestClient::hello(Join::Session(client.session.id), None)).await.err();
    assert_has(&eventually("a refusal", dial).await.message, &["cut off", "dial another"]);
}

#[tokio::test]
async fn a_node_cut_off_from_the_database_loses_its_session() {
    turn_is_finished_after(async |cluster| cluster.cut("c", Wire::Database)).await;
}

#[tokio::test]
async fn a_node_cut_off_from_everything_sends_its_clients_away() {
    let Some(cluster) = Cluster::start(&["a", "b"]).await else { return };
    let mut client = cluster.chat("b", "b").await;

    cluster.cut("b", Wire::Link);
    cluster.cut("b", Wire::Database);

    assert_has(&client.next_refusal().await.message, &["cut off", "dial another"]);
    assert_eq!(client.next().await, None);
}

#[tokio::test]
async fn a_turn_is_finished_with_nobody_connected() {
    let Some(mut cluster) = Cluster::start_with(&["a", "b"], &stalling_model()).await else { return };
    let mut client = cluster.chat("b", "b").await;
    client.tell(STORY).await;
    client.next_token().await;

    cluster.kill("b").await;

    let reply = async || cluster.history("a", client.session.id).await.into_iter().nth(1);
    assert_eq!(eventually("the reply", reply).await.text, Script::CHAT_REPLY);
}

#[tokio::test]
async fn input_waits_unacknowledged_for_a_database_that_is_away() {
    if PostgresServer::programs().is_none() {
        return jarvis_testkit::skip("PostgreSQL is not installed");
    }
    let (_share, mut database) = (Home::new().await, PostgresServer::create().await.unwrap());
    let model = ScriptedModel::new(Script::plausible);
    let mut cluster =
        TestCluster::new(env!("CARGO_BIN_EXE_jarvis"), &database.url(), &["a", "b"], &model).await;
    cluster.start_all().await;
    let mut client = TestClient::join(&cluster.dialer("a"), Join::New(SessionType::Chat), None).await;

    database.stop(Shutdown::Immediate).await;
    let question = client.tell(CHAT).await;
    // Longer than a lease.
    let early = tokio::time::timeout(2 * jarvis_store::LEASE, client.next()).await;
    assert!(early.is_err(), "{early:?}");
    database.start().await.unwrap();

    client.answer_to(&question).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    assert_eq!(client.messages(), cluster.history("b", client.session.id).await);
}
