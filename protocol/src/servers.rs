//! MCP servers as a Member sees them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServerView {
    pub name: String,
    pub status: ServerStatus,
    /// Why it is not running, and the remedy.
    pub trouble: Option<String>,
    /// Whether it takes a login in the browser.
    pub can_log_in: bool,
    /// Jarvis's own ticket server, which cannot be removed.
    pub is_built_in: bool,
    pub tools: Vec<ToolView>,
}

impl ServerView {
    /// One that offers nothing.
    pub fn idle(name: String, status: ServerStatus, trouble: Option<String>) -> Self {
        Self { name, status, trouble, can_log_in: false, is_built_in: false, tools: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ServerStatus {
    Starting,
    Running,
    NeedsLogin,
    Failed,
    Disabled,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolView {
    pub name: String,
    pub description: String,
    pub claim: ToolClaim,
    /// `None` leaves it to the default: reads and requested additions run, and the rest asks.
    pub policy: Option<Policy>,
}

/// A well-known server, and what connecting it needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PresetView {
    pub name: String,
    pub description: String,
    pub needs: Vec<NeedView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NeedView {
    pub name: String,
    pub label: String,
    pub is_secret: bool,
    pub is_optional: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ServerRequest {
    pub preset: String,
    /// By default, the preset's.
    pub name: Option<String>,
    /// By the names of the preset's needs.
    #[serde(default)]
    pub values: BTreeMap<String, String>,
    /// Takes the place of a server of that name.
    #[serde(default)]
    pub replace: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServerAdded {
    pub name: String,
    /// How many it has. None while it waits for the login.
    pub tools: Option<usize>,
    /// To be opened in a browser on the Core's computer.
    pub login_page: Option<String>,
    /// Tickets or pull requests go through it only once Jarvis has been started again.
    pub needs_restart: bool,
}
