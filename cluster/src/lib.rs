//! Links between nodes, over ractor_cluster: pairing, TLS, the frame filter, heartbeats and redialling.
//!
//! ractor_cluster trusts every peer, so it only ever sees a stream that was authenticated by certificate
//! and whose frames passed the filter. Its registries are process-wide: a process has one `Node`.
//! This crate knows no turn and no database. Whoever listens decides who is let in.

mod authority;
mod code;
mod device;
mod file;
mod filter;
mod frames;
mod greeting;
mod identity;
mod listener;
mod mailroom;
mod node;
mod peer;
mod pump;
mod tls;

pub use authority::{Authority, Credentials};
pub use code::PairingCode;
pub use device::{DeviceLink, Pairing, ask_device_to_restart, inspect_device, serve_device};
pub use file::{ClusterFile, NodeAddresses, check_address};
pub use filter::Filter;
pub use identity::Identity;
pub use listener::{Listener, Purpose, Visitor};
pub use node::Node;
pub use peer::{Incoming, Peer, Reply};

fn malformed(cause: impl std::fmt::Display) -> jarvis_protocol::Refusal {
    jarvis_protocol::Refusal::new(jarvis_protocol::ErrorCode::Malformed, cause.to_string())
}
