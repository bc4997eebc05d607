//! What the inspector shows: the actors of every node, and the steps of a Session.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClusterView {
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub nodes: Vec<NodeView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NodeView {
    pub name: String,
    pub kind: NodeKind,
    pub state: NodeState,
    pub address: Option<String>,
    /// Its supervisors.
    pub actors: Vec<ActorView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ActorView {
    /// Unique within the node's process, and the same across restarts.
    pub id: u64,
    pub name: String,
    /// A supervisor cannot be restarted, since nothing supervises it.
    pub supervisor: bool,
    pub state: ActorState,
    /// Messages that wait for it, not counting the one that it is handling.
    pub backlog: u64,
    /// Messages that it has taken up, over all its runs.
    pub handled: u64,
    pub restarts: u64,
    pub last_failure: Option<Failure>,
    pub children: Vec<ActorView>,
}

impl ActorView {
    /// The Session that this is the actor of.
    pub fn session(&self) -> Option<SessionId> {
        self.name.strip_prefix("Session ")?.parse().ok()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub cause: String,
}

/// A page of a Session's steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepsView {
    pub session: Session,
    /// Whether the Session is the caller's own. If not, no step has `words`.
    pub own: bool,
    pub items: Vec<StepView>,
    pub next: Option<Seq>,
}

/// One entry of the journal, with what the entries before it add.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepView {
    pub seq: Seq,
    #[schemars(with = "String")]
    pub time: Timestamp,
    #[serde(flatten)]
    pub fact: Fact,
    /// The fact in a few words, such as `call succeeded: jira_create_issue`.
    pub summary: String,
    /// Since the turn's previous step. For a turn's start or a dropped input, since the input was accepted.
    pub took_ms: Option<u64>,
    /// Since the turn's start.
    pub turn_ms: Option<u64>,
    /// Why the utterance was not acted on.
    pub not_acted_on: Option<String>,
    /// The start of what was said, decided, sent or returned.
    pub words: Option<String>,
}
