//! Tools, and the record of calling one.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::*;

/// A tool as its server describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolSchema {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
}

/// A tool of an MCP server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServerTool {
    pub server: String,
    pub schema: ToolSchema,
    pub claim: ToolClaim,
}

/// What a server says that a tool does. Nothing checks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolClaim {
    Reads,
    Adds,
    /// It may change or delete what is there. So does every tool that claims nothing.
    Changes,
}

/// A call of a tool that a Connection registered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolRequest {
    pub call: CallId,
    /// The Session whose turn makes the call. It is the same User's, but need not be the Connection's.
    pub session: SessionId,
    pub tool: String,
    pub arguments: Value,
    /// After this, the tool must not be started.
    #[schemars(with = "String")]
    pub expires: Timestamp,
}

/// What a Message says was called.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolUse {
    pub id: CallId,
    pub tool: String,
    pub arguments: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum ToolResult {
    /// `output` is the tool's JSON if it gave JSON, and otherwise its text.
    Succeeded { output: Value },
    /// The tool answered with an error. A write may still have happened before it did.
    Failed { error: String },
    /// The request never left Jarvis, so nothing happened.
    NotSent { error: String },
    /// The request was sent, and no answer came.
    Unknown { error: String },
}

/// Before a Connection's link id, in the name of the server that an Agent calls.
pub const CONNECTION_SERVER_PREFIX: &str = "connection:";
/// The error of a call that was not sent because its Connection has left. It may be back soon.
pub const DEVICE_GONE: &str = "that device is no longer connected";

impl ToolResult {
    pub fn error(&self) -> Option<&str> {
        match self {
            Self::Succeeded { .. } => None,
            Self::Failed { error } | Self::NotSent { error } | Self::Unknown { error } => Some(error),
        }
    }

    pub fn status(&self) -> CallStatus {
        match self {
            Self::Succeeded { .. } => CallStatus::Succeeded,
            Self::Failed { .. } | Self::NotSent { .. } => CallStatus::Failed,
            Self::Unknown { .. } => CallStatus::Unknown,
        }
    }
}

/// A Tool Call as the journal has it so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    pub id: CallId,
    /// The entry that planned it, which holds the arguments.
    pub planned: EntryRef,
    pub turn: TurnId,
    /// The acting Member.
    pub member: UserId,
    pub server: String,
    pub tool: String,
    pub arguments: Value,
    pub status: CallStatus,
    pub result: Option<ToolResult>,
    #[schemars(with = "String")]
    pub planned_at: Timestamp,
}
