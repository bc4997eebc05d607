//! A Connection's end of the link to a Core, and a client of the gateway's REST routes.

mod login;
mod memory;
mod registry;
mod rest;
mod steward;
mod websocket;

use std::sync::Arc;

use futures::future::BoxFuture;
use jarvis_protocol::{ClientEvent, Envelope, Hello, Refusal, ServerEvent};
pub use memory::MemoryPage;
pub use registry::Registry;
pub use rest::RestClient;
pub use steward::Steward;
use tokio::sync::mpsc;
pub use websocket::{TokenSource, websocket_dialer};

/// An open Connection. The first event is `Welcome`. Dropping `to_core` disconnects, and
/// `from_core` ends when the link is lost.
pub struct Link {
    pub to_core: mpsc::Sender<ClientEvent>,
    pub from_core: mpsc::Receiver<Envelope<ServerEvent>>,
}

/// Opens a `Link` as one Member, whether the Core is in this process or behind a WebSocket.
pub type Dialer = Arc<dyn Fn(Hello) -> BoxFuture<'static, Result<Link, Refusal>> + Send + Sync>;
