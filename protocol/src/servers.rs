//! MCP servers as a Member sees them.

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
    pub tools: Vec<ToolView>,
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
}
