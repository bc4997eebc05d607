//! A Core among others: its lease, its links to nodes and devices, and what an admin may ask of them.

mod devices;
mod door;
mod lease;
mod letters;
mod operations;
mod pairing;
mod roster;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::Result;
use devices::Devices;
use jarvis_cluster::{Authority, Listener, Node};
use jarvis_store::{Lease, Store};
use jarvis_supervisor::{Supervisor, routine};
pub(crate) use letters::Letter;
pub use pairing::new_pairing;
pub(crate) use roster::{ALONE, Host, Roster, Standing};
use tokio::{
    net::TcpListener,
    sync::{Semaphore, SetOnce},
    time::timeout,
};

use crate::Core;

/// A node that is stopping does not wait for a database that is away.
const FAREWELL_ALLOWANCE: Duration = Duration::from_secs(2);

pub struct LinkParts {
    pub listener: TcpListener,
    /// Where other nodes and Bridges dial the listener.
    pub link_address: String,
    /// Where commands find this node's gateway.
    pub gateway_address: String,
}

#[derive(Default)]
pub(crate) struct Membership {
    supervisor: OnceLock<Supervisor>,
    lease: OnceLock<Lease>,
    /// Where devices dial this node, once its link is open.
    link_address: OnceLock<String>,
    devices: Devices,
    usurped: SetOnce<()>,
}

/// The installation's authority, which is made when first needed.
pub async fn load_authority(store: &Store) -> Result<Authority> {
    Authority::load(&store.authority(&Authority::generate()?).await?)
}

impl Core {
    /// Lets Bridges in and, for a Core that has a node's name, joins the cluster. Call it once in a process.
    pub async fn open_link(&self, parts: LinkParts) -> Result<()> {
        let LinkParts { listener, link_address, gateway_address } = parts;
        let authority = load_authority(&self.services.store).await?;
        let own = authority.credentials_for_core(&self.services.node)?;
        let (node, link) = Node::new(&own)?;
        let lease = Lease::new(&self.services.node, &gateway_address, &link_address);
        let _ = self.membership.link_address.set(link_address.clone());
        let door = Arc::new(door::Door {
            core: self.clone(),
            node: node.clone(),
            authority,
            listener: Listener::new(listener, &own)?.into(),
            link_address,
            pairings: Semaphore::new(door::PAIRINGS_AT_ONCE),
        });
        let mut children =
            vec![link, routine("Door", door, door::attend), routine("Devices", self.clone(), devices::watch)];
        if !self.services.roster.borrow().is_alone() {
            lease::enter(self, &lease).await?;
            let _ = self.membership.lease.set(lease.clone());
            children.push(routine("Lease", (self.clone(), lease, node), lease::keep));
            children.push(routine("Placement", self.clone(), lease::place));
        }
        let _ = self.membership.supervisor.set(Supervisor::start("Cluster", children).await?);
        Ok(())
    }

    /// Returns if another process takes this node's name, as it may while this one is frozen.
    pub async fn usurped(&self) {
        self.membership.usurped.wait().await;
    }

    pub(crate) async fn announce_leaving(&self) {
        if self.membership.lease.get().is_some() && !self.membership.usurped.initialized() {
            let _ = timeout(FAREWELL_ALLOWANCE, self.services.store.set_draining(&self.services.node, true))
                .await;
        }
    }

    pub(crate) async fn close_link(&self) {
        if let Some(supervisor) = self.membership.supervisor.get() {
            supervisor.stop().await;
        }
        if let Some(lease) = self.membership.lease.get() {
            let _ = timeout(FAREWELL_ALLOWANCE, self.services.store.end_lease(lease)).await;
        }
    }
}
