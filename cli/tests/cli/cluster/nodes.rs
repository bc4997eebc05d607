//! Nodes joining, and refusing to.

use std::collections::BTreeSet;

use sea_orm::ConnectionTrait;

use super::*;

#[tokio::test]
async fn a_node_joins_a_running_cluster_and_takes_its_share() {
    let Some(mut cluster) = Cluster::prepare(THREE, &ScriptedModel::new(Script::plausible)).await else {
        return;
    };
    cluster.nodes.start("b").await;
    let mut first = cluster.chat("b", "b").await;
    cluster.nodes.start("a").await;
    cluster.nodes.start("c").await;
    cluster.linked(THREE).await;

    for owner in THREE {
        cluster.chat("b", owner).await;
    }
    assert_eq!(cluster.owners().await.into_values().collect::<BTreeSet<_>>().len(), 3);
    let mut others = Vec::new();
    for entry in ["a", "c"] {
        others.push(TestClient::join(&cluster.dialer(entry), Join::Session(first.session.id), None).await);
    }
    let question = others[0].tell(CHAT).await;
    for client in others.iter_mut().chain([&mut first]) {
        client.next_token().await;
        client.answer_to(&question).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    }
    assert_has(&cluster.run(&["ask", CHAT]).await.succeeded().stdout, &[Script::CHAT_REPLY]);
}

#[tokio::test]
async fn an_actor_is_restarted_on_another_node() {
    let Some(cluster) = Cluster::start(&["a", "b"]).await else { return };
    let mut client = cluster.chat("a", "b").await;

    for actor in [&format!("Session {}", client.session.id), "Link"] {
        cluster.run(&["inspect", "--restart", "b", actor]).await;
        client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
        let has_restarted = async || {
            let node: NodeView = serde_json::from_value(cluster.snapshot().await.remove(1)).unwrap();
            let mut actors = node.actors.into_iter().flat_map(|supervisor| supervisor.children);
            actors.any(|view| view.name == actor && view.restarts == 1).then_some(())
        };
        eventually("the restart to show", has_restarted).await;
    }
    cluster.run(&["inspect", "--restart", "b", "Nobody"]).await.failed(&["no running actor"]);
    cluster.run(&["inspect", "--restart", "z", "Link"]).await.failed(&["no node or Bridge called `z`"]);
}

#[tokio::test]
async fn a_node_that_does_not_belong_is_told_why() {
    let Some(mut cluster) = Cluster::prepare(&["a", "b"], &ScriptedModel::new(Script::plausible)).await
    else {
        return;
    };
    cluster.run(&["ask", CHAT]).await.failed(&["no node of the cluster is running"]);
    cluster.nodes.start("a").await;
    let mut client = cluster.chat("a", "a").await;

    cluster.run(&["core", "--node", "a"]).await.failed(&["`a` is already running"]);
    cluster.run(&["core", "--node", "z"]).await.failed(&["[nodes.z]", "a, b"]);
    cluster.run(&["core"]).await.failed(&["--node"]);
    cluster.laptop.configure(&format!("[database]\nurl = {:?}", cluster.database.url()));
    cluster.laptop.run(&["up"]).await.failed(&["a cluster is using this database"]);
    let database = sea_orm::Database::connect(cluster.database.url()).await.unwrap();
    database.execute_unprepared("UPDATE nodes SET protocol = 99").await.unwrap();
    cluster.run(&["core", "--node", "b"]).await.failed(&["`a` speaks protocol 99"]);

    client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
}
