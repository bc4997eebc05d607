//! Core nodes and Bridges as real processes, on one PostgreSQL database.

mod changes;
mod desktop;
mod memory;
mod moves;
mod nodes;
mod pairing;
mod raw_link;
mod reminders;
mod rogue;
mod scenes;
mod tools;
mod webhooks;

use std::ops::{Deref, DerefMut};

use jarvis_protocol::*;
use jarvis_testkit::{Script, ScriptedModel, TestClient, TestCluster, TestDatabase, eventually};
use serde_json::Value;

use crate::home::*;

const THREE: &[&str] = &["a", "b", "c"];

struct Cluster {
    nodes: TestCluster,
    /// A home of its own, for a Bridge.
    laptop: Home,
    database: TestDatabase,
}

impl Deref for Cluster {
    type Target = TestCluster;

    fn deref(&self) -> &TestCluster {
        &self.nodes
    }
}

impl DerefMut for Cluster {
    fn deref_mut(&mut self) -> &mut TestCluster {
        &mut self.nodes
    }
}

impl Cluster {
    /// None if there is no PostgreSQL.
    async fn start(names: &[&str]) -> Option<Self> {
        Self::start_with(names, &ScriptedModel::new(Script::plausible)).await
    }

    async fn start_with(names: &[&str], model: &ScriptedModel) -> Option<Self> {
        let mut cluster = Self::prepare(names, model).await?;
        cluster.start_all().await;
        cluster.linked(names).await;
        Some(cluster)
    }

    async fn prepare(names: &[&str], model: &ScriptedModel) -> Option<Self> {
        let (laptop, database) = (Home::new().await, TestDatabase::create().await?);
        let nodes = TestCluster::new(env!("CARGO_BIN_EXE_jarvis"), &database.url(), names, model).await;
        Some(Self { nodes, laptop, database })
    }

    /// Waits until each of these nodes reaches all the others.
    async fn linked(&self, names: &[&str]) {
        let store = jarvis_store::Store::open_postgres(&self.database.url()).await.unwrap();
        let all_linked = async || {
            let nodes = store.nodes().await.unwrap();
            let linked = nodes.iter().filter(|node| node.is_live() && node.peers as usize == names.len() - 1);
            linked.map(|node| node.name.as_str()).eq(names.iter().copied()).then_some(())
        };
        eventually("the nodes to link", all_linked).await;
    }

    /// A command on a server of the cluster.
    async fn run(&self, arguments: &[&str]) -> Finished {
        let output = self.command().args(arguments).output().await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished { status: output.status, stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    async fn code(&self, options: &[&str]) -> String {
        only(self.run(&[&["pair", "--json"], options].concat()).await.succeeded().column("code"))
    }

    async fn snapshot(&self) -> Vec<Value> {
        let mut snapshot = only(self.run(&["inspect", "--json"]).await.succeeded().json());
        serde_json::from_value(snapshot["nodes"].take()).unwrap()
    }

    /// A client on the node `entry`, in a new Session that `owner` writes.
    async fn chat(&self, entry: &str, owner: &str) -> TestClient {
        for _ in 0..100 {
            let client = TestClient::join(&self.dialer(entry), Join::New(SessionType::Chat), None).await;
            if self.owners().await[&client.session.id] == owner {
                return client;
            }
        }
        panic!("no Session fell to {owner}");
    }
}
