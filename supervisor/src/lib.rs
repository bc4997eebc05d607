//! Restarts ractor actors. On its own, ractor stops a parent whose child stops.
//!
//! Children are data: a name, a `Restart` rule and a way to make the actor. Others reach a child
//! through an `Address`, which stays the same across restarts. `inspect` shows every actor's state.

mod address;
mod child;
mod mailbox;
mod routine;
mod supervisor;
mod vitals;
mod watched;

pub use address::Address;
pub use child::{Child, Restart};
pub use mailbox::Counted;
pub use routine::routine;
pub use supervisor::Supervisor;
pub use vitals::{inspect, restart, tree_changes};
pub use watched::spawn_under;
