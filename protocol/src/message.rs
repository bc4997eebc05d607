//! One thing said or done.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    pub id: MessageId,
    pub session: SessionId,
    /// The journal entry that committed it. A Connection resumes from the last one that it saw.
    pub seq: Seq,
    pub role: Role,
    /// A reply or tool result has the level `CONVERSATION`.
    pub level: Level,
    pub text: String,
    pub connector_type: String,
    /// On a reply, `VOICE` asks Connections that can speak to do so.
    pub link_type: LinkType,
    /// On a reply to speech, the device that heard it. No other device speaks the reply.
    /// On an input with no capture, the link id of the Connection that sent it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    pub speaker: Option<String>,
    /// The Member whose Connection sent it. Jarvis's own Messages have none.
    pub author: Option<UserId>,
    pub audience: Audience,
    pub capture: Option<Capture>,
    pub tool_calls: Vec<ToolUse>,
    pub tool_results: Vec<ToolResult>,
    /// When it was said: the start of the capture if there is one, and otherwise the commit.
    #[schemars(with = "String")]
    pub time: Timestamp,
}

impl Message {
    pub fn entry(&self) -> EntryRef {
        EntryRef { session: self.session, seq: self.seq }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    /// Everyone in the Session.
    Session,
    Only(UserId),
}

impl Audience {
    pub fn includes(self, user: UserId) -> bool {
        self == Self::Session || self == Self::Only(user)
    }
}

/// Where and when an utterance was heard. The audio itself never leaves the Bridge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Capture {
    pub device: String,
    pub track: Track,
    #[schemars(with = "String")]
    pub start: Timestamp,
    #[schemars(with = "String")]
    pub end: Timestamp,
}
