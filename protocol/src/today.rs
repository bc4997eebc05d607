//! A Member's day, drawn from Memory and the journal.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Today {
    pub conversations: Vec<ConversationView>,
    pub commitments: Vec<Quote>,
    pub drafts: Vec<Draft>,
}

/// Overheard talk with no long silence in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConversationView {
    pub period: Period,
    pub lines: u64,
    pub speakers: Vec<String>,
    pub opening: String,
}

/// Something that Jarvis has prepared, and that waits for the Member's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Draft {
    pub session: SessionId,
    pub question: Message,
    #[schemars(with = "String")]
    pub expires: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recap {
    pub summary: Vec<Quote>,
    pub decisions: Vec<Quote>,
    pub action_items: Vec<Quote>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Quote {
    pub memory: MemoryId,
    pub speaker: Option<String>,
    pub track: Option<Track>,
    pub text: String,
    #[schemars(with = "String")]
    pub time: Timestamp,
}
