//! Restarts ractor actors. On its own, ractor stops a parent whose child stops.
//!
//! Children are data: a name, a `Restart` rule and a way to make the actor. Others reach a child
//! through an `Address`, which stays the same across restarts.

mod address;
mod child;
mod supervisor;

pub use address::Address;
pub use child::{Child, Restart};
pub use supervisor::Supervisor;
