//! The bodies of the routes for logging in, for a Member's account and devices, and for changes.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub access_token: String,
    pub expires_in: u64,
    pub refresh_token: String,
    pub member: Member,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Me {
    pub user: User,
    pub member: Member,
    /// Whether the admin routes are open to them.
    pub is_admin: bool,
}

/// What Preferences may name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Choices {
    pub language_models: Vec<String>,
    pub agents: Vec<String>,
    /// The one that holds for a User who names none.
    pub time_zone: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeviceView {
    #[serde(flatten)]
    pub device: Device,
    pub username: String,
}

/// With `jarvis bridge --join CODE`, one device joins as the Member who asked.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pairing {
    pub code: String,
    #[schemars(with = "String")]
    pub expires: Timestamp,
    /// Whether the address in the code reaches only the Core's own computer.
    pub is_loopback: bool,
}

/// What may have changed, for a page that shows it to read again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Sessions,
    Turns,
    Runs,
    Connections,
    Memories,
    /// Messages and steps that were read earlier may have been erased.
    Forgotten,
    Today,
    Tools,
    Devices,
    Cluster,
    Account,
}

impl Topic {
    pub const ALL: [Self; 11] = {
        use Topic::*;
        [Sessions, Turns, Runs, Connections, Memories, Forgotten, Today, Tools, Devices, Cluster, Account]
    };
}

/// Who may learn of a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    User(UserId),
    Workspace(WorkspaceId),
    Admins,
    Everyone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub topic: Topic,
}
