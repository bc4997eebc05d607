//! The devices that are linked to this node. Each acts as its own Member, until it is revoked.

use std::{collections::HashMap, sync::Arc, time::Duration};

use jarvis_cluster::{Incoming, Peer, serve_device};
use jarvis_protocol::*;
use jarvis_store::{DeviceStanding, DeviceTicket};
use parking_lot::Mutex;

use crate::{
    Core,
    services::{QUERY_DEADLINE, refusal, within},
};

/// How long a revoked device may keep its link.
const CHECK_EVERY: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Devices(Mutex<HashMap<DeviceId, (Admitted, Peer)>>);

#[derive(Clone)]
pub(super) struct Admitted {
    ticket: DeviceTicket,
    /// The User's name and the device's, which no Core node can have.
    pub label: String,
}

impl Devices {
    pub fn linked(&self) -> Vec<(Admitted, Peer)> {
        let mut devices = self.0.lock();
        devices.retain(|_, (_, peer)| peer.is_open());
        devices.values().cloned().collect()
    }

    pub fn close_all(&self, cause: &Refusal) {
        self.linked().iter().for_each(|(_, peer)| peer.close(cause.clone()));
    }
}

pub(super) async fn admit(core: &Core, id: DeviceId) -> Result<Device, Refusal> {
    core.services.store.paired_device(id).await.map_err(refusal)?.ok_or_else(revoked)
}

/// Only after the handshake, so that a dial whose process has since ended cannot replace a live link.
async fn record_link(core: &Core, device: &Device, run: u32) -> Result<Admitted, Refusal> {
    let store = &core.services.store;
    let ticket = store.link_device(device.id, run).await.map_err(refusal)?.ok_or_else(revoked)?;
    let label = format!("{}/{}", store.user(device.user).await.map_err(refusal)?.username, device.name);
    Ok(Admitted { ticket, label })
}

pub(super) async fn serve(core: &Core, device: Device, run: u32, peer: Peer, incoming: Incoming) {
    match record_link(core, &device, run).await {
        Ok(admitted) => core.membership.devices.0.lock().insert(device.id, (admitted, peer.clone())),
        Err(refusal) => return peer.close(refusal),
    };
    let Device { workspace, user, name, .. } = device;
    // An admin's laptop is no more trusted than any other.
    let dialer = core.dialer(Member { workspace, user, role: MemberRole::Member });
    // With another device's link id, it would be sent that one's Tool Calls.
    let dialer = Arc::new(move |hello| dialer(Hello { link_id: name.clone(), ..hello }));
    core.services.changes.device_changed(user);
    serve_device(peer, incoming, dialer).await;
    core.services.changes.device_changed(user);
}

pub(super) async fn watch(core: Core) {
    loop {
        tokio::time::sleep(CHECK_EVERY).await;
        let linked = core.membership.devices.linked();
        let tickets: Vec<_> = linked.iter().map(|(admitted, _)| admitted.ticket).collect();
        // A database that is away says nothing about a device, and takes nothing from it either.
        let standings =
            within(QUERY_DEADLINE, core.services.store.device_standings(&tickets)).await.unwrap_or_default();
        for ((_, peer), standing) in linked.iter().zip(standings) {
            match standing {
                DeviceStanding::Current => {}
                DeviceStanding::Replaced => peer.close(Peer::replaced()),
                DeviceStanding::Revoked => peer.close(revoked()),
            }
        }
    }
}

fn revoked() -> Refusal {
    Refusal::new(ErrorCode::Unauthorized, "this device has been revoked; pair it again with `jarvis pair`")
}
