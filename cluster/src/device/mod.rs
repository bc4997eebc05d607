//! The link between a Bridge and a Core node. It carries Connections, and the inspector's questions.

mod bridge_end;
mod core_end;
mod pairing;

pub use bridge_end::DeviceLink;
pub use core_end::{ask_device_to_restart, inspect_device, serve_device};
use jarvis_protocol::{ClientEvent, Envelope, Hello, Refusal, ServerEvent};
pub use pairing::Pairing;
use serde::{Deserialize, Serialize};

/// All that a device can say. It names no Member or actor: the Core knows whose device it is.
/// `line` is the device's own number for one Connection.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ToCore {
    Open { line: u64, hello: Hello },
    Event { line: u64, event: ClientEvent },
    Close { line: u64 },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ToDevice {
    Event { line: u64, envelope: Box<Envelope<ServerEvent>> },
    Closed { line: u64, cause: Refusal },
    Inspect,
    Restart { actor: String },
}
