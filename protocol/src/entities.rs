//! People, Sessions and Connections.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct User {
    pub id: UserId,
    pub username: String,
    pub profile: Profile,
    pub preferences: Preferences,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub name: String,
    pub avatar: Option<String>,
}

/// A User's own choices. `None` leaves the choice to the settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Preferences {
    pub speech_model: Option<String>,
    pub voice: Option<String>,
    pub language_model: Option<String>,
    /// By Agent. Each comes before `language_model`.
    #[serde(default)]
    pub agent_models: BTreeMap<String, String>,
    /// An IANA name, such as `Europe/Berlin`.
    pub time_zone: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub name: String,
}

/// A User within one Workspace: the identity that every request acts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Member {
    pub workspace: WorkspaceId,
    pub user: UserId,
    pub role: MemberRole,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    pub id: SessionId,
    pub workspace: WorkspaceId,
    /// The User who opened it.
    pub user: UserId,
    #[serde(rename = "type")]
    pub kind: SessionType,
    pub status: SessionStatus,
    pub last_seq: Seq,
    /// Set once it is shared. What came up to this entry stays its opener's alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_after: Option<Seq>,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "String")]
    pub updated_at: Timestamp,
}

impl Session {
    /// Whether a reply here may draw on an entry that its speaker can read.
    pub fn may_draw_on(&self, entry: EntryRef) -> bool {
        self.shared_after.is_none_or(|last_private| entry.session == self.id && entry.seq > last_private)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Connection {
    pub id: ConnectionId,
    pub session: SessionId,
    pub user: UserId,
    pub connector_type: String,
    pub link_id: String,
    pub capabilities: Vec<String>,
    pub tools: Vec<ToolSchema>,
    pub status: ConnectionStatus,
    #[schemars(with = "String")]
    pub connected_at: Timestamp,
    #[schemars(with = "Option<String>")]
    pub disconnected_at: Option<Timestamp>,
}

impl Connection {
    /// What its User may switch off.
    pub fn switchable(&self) -> impl Iterator<Item = &str> {
        let senses = [capability::MICROPHONE, capability::SPEECH_OUTPUT].into_iter();
        let declared = senses.filter(|sense| self.capabilities.iter().any(|name| name == sense));
        declared.chain(self.tools.iter().map(|tool| tool.name.as_str()))
    }
}

/// A computer whose Bridge was paired, and acts as one Member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Device {
    pub id: DeviceId,
    pub workspace: WorkspaceId,
    pub user: UserId,
    pub name: String,
    #[schemars(with = "String")]
    pub paired_at: Timestamp,
    /// When its latest link was made.
    #[schemars(with = "Option<String>")]
    pub linked_at: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub revoked_at: Option<Timestamp>,
}

/// Capabilities that Jarvis's own Channels declare. The set is open: others are stored as given.
pub mod capability {
    pub const TEXT: &str = "text";
    /// It shows Yes and No under a question.
    pub const BUTTONS: &str = "buttons";
    pub const MICROPHONE: &str = "microphone";
    pub const SPEECH_OUTPUT: &str = "speech_output";
    /// The device asks its user before it runs a tool, so the Core need not.
    pub const CONSENT: &str = "consent";
    /// It leaves once its request is answered, so Notices wait for another Connection.
    pub const BRIEF: &str = "brief";
    /// It joins during a call, as if it had sent `in_call` before anything else.
    pub const IN_CALL: &str = "in_call";
}
