//! What the inspector asks of a cluster, through whichever node it reaches.

use std::time::Duration;

use futures::future::join_all;
use jarvis_cluster::{Peer, ask_device_to_restart, inspect_device};
use jarvis_protocol::*;
use tokio::time::timeout;

use super::Letter;
use crate::{Core, services::refusal};

/// A node waits for its devices, so it gets longer than they do.
const DEVICE_DEADLINE: Duration = Duration::from_secs(2);
const NODE_DEADLINE: Duration = Duration::from_secs(4);

/// What came of a restart on one node and its devices. None if the named one is not among them.
type Restarted = Option<bool>;

impl Core {
    /// Every node and its Bridges. One that does not answer is listed as unreachable.
    pub async fn inspect(&self) -> ClusterView {
        let records = self.services.roster.borrow().nodes().to_vec();
        let asking = self.peers().into_iter().map(async |peer| {
            timeout(NODE_DEADLINE, peer.ask::<Vec<NodeView>>(&Letter::Inspect)).await.ok()?.ok()
        });
        let (mut nodes, others) = tokio::join!(self.inspect_here(), join_all(asking));
        nodes.extend(others.into_iter().flatten().flatten());
        for record in records {
            if nodes.iter().all(|node| node.name != record.name) {
                nodes.push(view(&record.name, NodeKind::Core, None));
            }
            for node in nodes.iter_mut().filter(|node| node.name == record.name) {
                node.address = Some(record.link.clone());
                if record.draining && node.state == NodeState::Up {
                    node.state = NodeState::Draining;
                }
            }
        }
        nodes.sort_by_cached_key(|node| (node.kind == NodeKind::Bridge, node.name.clone()));
        ClusterView { time: Timestamp::now(), nodes }
    }

    pub fn vitals(&self) -> NodeVitals {
        let roster = self.services.roster.borrow();
        let is_draining = roster.nodes().iter().any(|node| node.name == self.services.node && node.draining);
        NodeVitals {
            is_serving: roster.is_serving() && !is_draining,
            actors: jarvis_supervisor::inspect(),
            tally: self.services.tally.lock().clone(),
        }
    }

    /// Ends an actor's run as a crash would, on any node or Bridge.
    pub async fn restart(&self, node: &str, actor: &str) -> Result<(), Refusal> {
        let letter = Letter::Restart { node: node.to_owned(), actor: actor.to_owned() };
        let asking = self
            .peers()
            .into_iter()
            .map(async |peer| timeout(NODE_DEADLINE, peer.ask::<Restarted>(&letter)).await.ok()?.ok()?);
        let restarted = match self.restart_here(node, actor.to_owned()).await {
            Some(restarted) => Some(restarted),
            None => join_all(asking).await.into_iter().flatten().max(),
        };
        match restarted {
            Some(true) => Ok(()),
            Some(false) => Err(not_found(format!("`{node}` has no running actor called `{actor}`"))),
            None => Err(not_found(format!("no node or Bridge called `{node}` answers"))),
        }
    }

    /// A draining node hands its Sessions over and takes no more. Its Connections stay.
    pub async fn drain(&self, node: &str, draining: bool) -> Result<(), Refusal> {
        let store = &self.services.store;
        let nodes = store.nodes().await.map_err(refusal)?;
        if node != self.services.node && nodes.iter().all(|other| other.name != node) {
            return Err(not_found(format!("there is no Core node called `{node}`")));
        }
        if draining && !nodes.iter().any(|other| other.name != node && other.is_live() && !other.draining) {
            return Err(Refusal::unavailable(format!(
                "no other node could take the Sessions of `{node}`; start one first"
            )));
        }
        store.set_draining(node, draining).await.map(drop).map_err(refusal)
    }

    pub(super) async fn inspect_here(&self) -> Vec<NodeView> {
        let devices = self.membership.devices.linked().into_iter().map(async |(device, peer)| {
            let actors = timeout(DEVICE_DEADLINE, inspect_device(&peer)).await.ok().and_then(Result::ok);
            let address = Some(format!("through {}", self.services.node));
            NodeView { address, ..view(&device.label, NodeKind::Bridge, actors) }
        });
        let mut nodes = join_all(devices).await;
        nodes.push(view(&self.services.node, NodeKind::Core, Some(jarvis_supervisor::inspect())));
        nodes
    }

    pub(super) async fn restart_here(&self, node: &str, actor: String) -> Restarted {
        if node == self.services.node {
            return Some(jarvis_supervisor::restart(&actor));
        }
        let (_, peer) =
            self.membership.devices.linked().into_iter().find(|(device, _)| device.label == node)?;
        timeout(DEVICE_DEADLINE, ask_device_to_restart(&peer, actor)).await.ok()?.ok()
    }

    fn peers(&self) -> Vec<Peer> {
        self.services.roster.borrow().links().values().cloned().collect()
    }
}

fn view(name: &str, kind: NodeKind, actors: Option<Vec<ActorView>>) -> NodeView {
    let state = if actors.is_some() { NodeState::Up } else { NodeState::Unreachable };
    NodeView { name: name.to_owned(), kind, state, address: None, actors: actors.unwrap_or_default() }
}

fn not_found(cause: String) -> Refusal {
    Refusal::new(ErrorCode::NotFound, format!("{cause}; `jarvis inspect` shows the names"))
}
