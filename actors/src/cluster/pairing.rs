//! Codes with which a device joins as one Member.

use std::net::SocketAddr;

use jarvis_cluster::PairingCode;
use jarvis_protocol::{Member, Pairing, Refusal, Timestamp};
use jarvis_store::Store;
use jiff::SignedDuration;

use super::load_authority;
use crate::Core;

const GOOD_FOR: SignedDuration = SignedDuration::from_mins(10);

/// `address` is where the device will dial the link.
pub async fn new_pairing(
    store: &Store,
    member: Member,
    address: &str,
    good_for: SignedDuration,
) -> anyhow::Result<Pairing> {
    let code = PairingCode::generate(&load_authority(store).await?, address)?;
    let expires = Timestamp::now() + good_for;
    store.add_pairing_code(member, &code.hash(), expires).await?;
    let is_loopback = address.parse::<SocketAddr>().is_ok_and(|address| address.ip().is_loopback());
    Ok(Pairing { code: code.to_string(), expires, is_loopback })
}

impl Core {
    pub(crate) async fn pairing_here(&self, member: Member) -> Result<Pairing, Refusal> {
        let address = self.membership.link_address.get().ok_or_else(|| {
            Refusal::unavailable("this Core takes no other devices; set `listen` under [link] in jarvis.toml, and start it again")
        })?;
        new_pairing(&self.services.store, member, address, GOOD_FOR).await.map_err(|error| {
            tracing::warn!("no pairing code could be made: {error:#}");
            Refusal::unavailable("no code could be made; the Core's log has the cause")
        })
    }
}
