//! The part of Jarvis on the user's computer: it hears and speaks for a Core that may be anywhere.
//!
//! ```text
//! Ears (one for each source) ─► Whisper's thread ─► Bridge ◄─► Core
//!                                                     └─► Voice
//! ```
//!
//! Samples pass between threads and never enter a mailbox. Only text reaches the Core.

mod alignment;
mod bridge;
mod ears;
mod echo;
mod events;
mod outbox;
mod parts;
mod replies;
mod start;
mod threads;
mod tracks;
mod transcriber;
mod uplink;
mod voice;

pub use echo::{Others, OwnVoice};
pub use events::{BridgeEvent, Status};
pub use parts::{BridgeParts, Engines, Input, Output, SpeechSettings};
pub use start::Bridge;
