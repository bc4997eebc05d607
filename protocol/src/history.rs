//! A Member's Sessions as they read them: what was, and what is under way.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionView {
    #[serde(flatten)]
    pub session: Session,
    /// The start of its first instruction, or else of its first Message.
    pub title: Option<String>,
}

/// A step of the reader's own Session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepDetail {
    #[serde(flatten)]
    pub step: StepView,
    /// What was decided, sent or returned. `null` if there is none, or it is forgotten or too large.
    pub content: Option<Value>,
    /// The Memories that it may have been drawn from. Only those that still exist can be looked up.
    pub recalled: Vec<MemoryId>,
}

/// A turn that has not ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OpenTurn {
    pub session: SessionId,
    pub turn: TurnId,
    #[schemars(with = "String")]
    pub started: Timestamp,
    /// None if a Notice started it.
    pub instruction: Option<String>,
    /// Such as "jira". None until it is routed.
    pub agent: Option<String>,
    /// Its Tool Calls to servers and devices so far, in order.
    pub calls: Vec<ToolCall>,
    pub question: Option<OpenQuestion>,
    /// Set while it waits to look or try again.
    #[schemars(with = "Option<String>")]
    pub sleeps_until: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OpenQuestion {
    pub message: Message,
    pub expects: Expects,
    #[schemars(with = "String")]
    pub expires: Timestamp,
    /// For an approval, exactly what a yes will run.
    pub call: Option<ToolCall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunView {
    /// The link id of the Bridge that runs it.
    pub device: String,
    pub run: CodeRun,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionView {
    #[serde(flatten)]
    pub connection: Connection,
    /// Its microphone, its speech and each of its tools.
    pub switches: Vec<CapabilitySwitch>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CapabilitySwitch {
    pub capability: String,
    pub on: bool,
}
