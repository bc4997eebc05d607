//! This computer as a Core knows it, and starting its Bridge.

use std::path::PathBuf;

use anyhow::Result;
use jarvis_bridge::{Audio, Bridge, BridgeEvent, BridgeParts, Desk, Tools};
use jarvis_client::Dialer;
use jarvis_protocol::Join;
use tokio::sync::mpsc;

use crate::{context::Context, host::Host};

#[derive(Clone)]
pub struct Device {
    pub name: String,
    pub dialer: Dialer,
    /// Where what is heard waits for this Core.
    pub outbox: PathBuf,
}

impl Device {
    /// Of this home's own Core.
    pub fn local(host: &Host, context: &Context) -> Self {
        Self { name: host_name(), dialer: host.dialer(), outbox: context.home.join("outbox") }
    }

    pub async fn start_bridge(
        self,
        join: Join,
        audio: Option<Audio>,
        tools: Option<Tools>,
        desk: Option<Desk>,
    ) -> Result<(Bridge, mpsc::Receiver<BridgeEvent>)> {
        let Self { name, dialer, outbox } = self;
        Bridge::start(BridgeParts { dialer, join, device: name, outbox, audio, tools, desk }).await
    }
}

pub fn host_name() -> String {
    let name = nix::unistd::gethostname().ok().and_then(|name| name.into_string().ok());
    name.filter(|name| !name.trim().is_empty()).unwrap_or_else(|| "desktop".to_owned())
}
