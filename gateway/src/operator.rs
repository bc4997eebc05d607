//! What the admin's routes ask of the nodes.

use futures::future::BoxFuture;
use jarvis_protocol::{ClusterView, NodeVitals, Refusal};

/// The gateway has checked that the caller is an admin. A `Refusal` goes to them as it is.
pub trait Operator: Send + Sync {
    fn snapshot(&self) -> BoxFuture<'_, Result<ClusterView, Refusal>>;

    /// Ends the actor's current run as a crash would.
    fn restart(&self, node: String, actor: String) -> BoxFuture<'_, Result<(), Refusal>>;

    /// A draining node hands its Sessions to the others, and takes no more.
    fn drain(&self, node: String, draining: bool) -> BoxFuture<'_, Result<(), Refusal>>;

    /// Of this node alone.
    fn vitals(&self) -> NodeVitals {
        NodeVitals { is_serving: true, ..NodeVitals::default() }
    }

    /// A webhook has left Notices in the database.
    fn notices_posted(&self) {}
}
