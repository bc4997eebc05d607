//! Noticing a call on this computer, with no bot in it.

mod call;
mod title;
#[cfg(target_os = "linux")]
mod watch;

pub use call::{Call, CallChange, Sighting};
pub use title::CallWindow;
#[cfg(target_os = "linux")]
pub(crate) use watch::watcher;
