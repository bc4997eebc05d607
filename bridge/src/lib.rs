//! The part of Jarvis on the user's computer: it hears, speaks and acts for a Core that may be anywhere.
//!
//! ```text
//! Ears (one for each source) ─► Whisper's thread ─► Bridge ◄─► Core
//!                                         Meetings ─► ├─► Voice
//!                                                     └─► LocalTools ─► CodeRun (one for each run)
//! ```
//!
//! Samples pass between threads and never enter a mailbox. Only text reaches the Core.

mod alignment;
mod audience;
mod backlog;
mod bridge;
mod calendar;
mod code_run;
mod desk;
mod ears;
mod echo;
mod events;
mod far_side;
mod floor;
mod handle;
mod local_tools;
mod meeting;
mod outbox;
mod parts;
mod pause;
mod replies;
mod run_reports;
mod spool;
mod start;
mod threads;
mod tracks;
mod transcriber;
mod uplink;
mod voice;

pub use calendar::Calendar;
pub use desk::{BridgeSettings, WorkingHours};
pub use echo::{Others, OwnVoice};
pub use events::{BridgeEvent, Status};
pub use handle::BridgeHandle;
pub use meeting::{Call, CallChange, CallWindow, Sighting};
pub use parts::{Audio, BridgeParts, Desk, Engines, Input, Output, Tools};
pub use start::Bridge;
