//! Who is let in at this node's link port: other nodes, paired devices, and devices that have a code.

use std::sync::Arc;

use jarvis_cluster::{Authority, Identity, Listener, Node, Purpose, Visitor};
use jarvis_protocol::{ErrorCode, Refusal};
use jarvis_store::StoreError;
use tokio::{
    sync::{Mutex, Semaphore},
    task::JoinSet,
};

use super::{devices, letters};
use crate::{Core, services::refusal};

/// Anybody can ask to pair, so strangers get only this many of the database's connections.
pub(super) const PAIRINGS_AT_ONCE: usize = 4;

pub(super) struct Door {
    pub core: Core,
    pub node: Node,
    pub authority: Authority,
    pub listener: Mutex<Listener>,
    pub link_address: String,
    pub pairings: Semaphore,
}

pub(super) async fn attend(door: Arc<Door>) {
    let mut listener = door.listener.lock().await;
    let mut visits = JoinSet::new();
    loop {
        visits.spawn(door.clone().receive(listener.accept().await));
        while visits.try_join_next().is_some() {}
    }
}

impl Door {
    async fn receive(self: Arc<Self>, visitor: Visitor) {
        let core = &self.core;
        match visitor.purpose.clone() {
            Purpose::Link { identity: Identity::Core(name), .. } => {
                if let Ok((peer, incoming)) = visitor.welcome(&self.node, self.addresses()).await {
                    letters::serve(core, &name, peer, incoming).await;
                }
            }
            Purpose::Link { identity: Identity::Device(id), run } => match devices::admit(core, id).await {
                Ok(device) => {
                    if let Ok((peer, incoming)) = visitor.welcome(&self.node, self.addresses()).await {
                        devices::serve(core, device, run, peer, incoming).await;
                    }
                }
                Err(refusal) => visitor.refuse(refusal).await,
            },
            Purpose::Pair { code_hash, name, .. } => {
                let Ok(_turn) = self.pairings.try_acquire() else {
                    let message = "too many devices are pairing at once; try again";
                    return visitor.refuse(Refusal::new(ErrorCode::TooMany, message)).await;
                };
                match core.services.store.pair_device(&code_hash, &name).await {
                    Ok(device) => {
                        core.services.changes.device_changed(device.user);
                        visitor.certify(&self.authority, &device, self.addresses()).await
                    }
                    Err(StoreError::Invalid(cause)) => {
                        visitor.refuse(Refusal::new(ErrorCode::Unauthorized, cause)).await
                    }
                    Err(error) => visitor.refuse(refusal(error)).await,
                }
            }
        }
    }

    /// Where a device may dial next time.
    fn addresses(&self) -> Vec<String> {
        let roster = self.core.services.roster.borrow();
        match roster.is_alone() {
            true => vec![self.link_address.clone()],
            false => {
                roster.nodes().iter().filter(|node| node.is_live()).map(|node| node.link.clone()).collect()
            }
        }
    }
}
