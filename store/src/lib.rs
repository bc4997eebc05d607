//! Entities and queries over SQLite or PostgreSQL. The database holds the truth.
//!
//! This crate knows no actor. A read on behalf of someone takes their `Member`, and what is not
//! theirs is `NotFound`.

mod api_tokens;
mod append;
mod backup;
mod channels;
mod columns;
mod connections;
mod devices;
mod entities;
mod error;
mod export;
mod follows;
mod history;
mod identities;
mod installation;
mod invitations;
mod journal;
mod lock;
mod logins;
mod members;
mod memory;
mod messages;
mod migrating;
mod nodes;
mod notices;
mod open;
mod ownership;
mod people;
mod sessions;
mod sharing;
mod switches;
mod tables;
mod tool_calls;

use std::{path::Path, sync::Arc};

pub use backup::{Backup, HomeFile};
pub use devices::{DeviceStanding, DeviceTicket};
pub use error::StoreError;
pub use follows::Poll;
pub use history::SessionFilter;
pub use installation::Account;
pub use invitations::Guest;
pub use lock::CoreLock;
pub use logins::Login;
pub use memory::{MemoryLog, Sift};
pub use nodes::{LEASE, Lease, NodeRecord};
pub use notices::Delivery;
pub use ownership::Claim;
pub use people::Credentials;
use sea_orm::DatabaseConnection;
pub use switches::Withheld;

/// A handle on the database. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    /// On SQLite a single connection, so that writers queue here and not on the file's lock.
    writer: DatabaseConnection,
    reader: DatabaseConnection,
    /// Connections of its own, so that a lease is renewed however long the queue of appends is.
    leases: DatabaseConnection,
    /// The node that this handle records Connections for.
    node: Arc<str>,
    automatic_backups: Option<Arc<Path>>,
}
