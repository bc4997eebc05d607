//! Memory: what is remembered, and how it is asked for, brought in and forgotten.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::*;

/// Something that a person said, or a fact drawn from what was said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    pub id: MemoryId,
    /// The id that it had in the file that it came from.
    pub imported_id: Option<String>,
    pub kind: MemoryKind,
    pub text: String,
    pub speaker: Option<String>,
    /// When it was said. A fact has the time of its latest source.
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// The Message that holds its text, and that Message's entry.
    pub message: MessageId,
    pub entry: EntryRef,
    pub level: Level,
    pub connector_type: String,
    /// Where it was heard, as in its Message's capture. Typed lines, imports and facts have none.
    pub track: Option<Track>,
    /// Counts the searchable lines of its Session. Facts, fillers and repeats have none.
    pub place: Option<u64>,
    pub owner: UserId,
    /// The Member who said it, who in a shared Session need not be its owner.
    #[serde(default)]
    pub author: Option<UserId>,
    /// Whether the rest of the Workspace may recall it.
    pub shared: bool,
    /// From 0 to 1. It falls with time, and rises when the Memory is retrieved.
    pub relevance: f32,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
    /// What a fact was drawn from.
    pub sources: Vec<MemoryId>,
    /// The newer fact that replaced this one.
    pub superseded_by: Option<MemoryId>,
}

impl From<EntryRef> for MemoryId {
    /// Not the Message's id, which its sender chooses and could take from someone else's.
    fn from(entry: EntryRef) -> Self {
        Self(Uuid::new_v5(&entry.session.0, &[b"memory".as_slice(), &entry.seq.to_be_bytes()].concat()))
    }
}

/// From `since` up to, but not including, `until`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Period {
    #[schemars(with = "String")]
    pub since: Timestamp,
    #[schemars(with = "String")]
    pub until: Timestamp,
}

impl Period {
    pub fn contains(self, time: Timestamp) -> bool {
        (self.since..self.until).contains(&time)
    }
}

/// Each part that is set narrows what a Member may see.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MemoryFilter {
    pub kinds: Vec<MemoryKind>,
    pub period: Option<Period>,
    /// A name or part of one, in any letter case.
    pub speaker: Option<String>,
    pub session: Option<SessionId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MemoryQuery {
    /// A speaker or a time that these words name is favoured. Only `filter` rules anything out.
    pub text: String,
    pub limit: usize,
    pub depth: Depth,
    pub filter: MemoryFilter,
    /// How many lines to give from before each hit, and from after it.
    pub neighbours: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hit {
    pub memory: Memory,
    /// How surely it bears on the query, from 0 to 1. See `is_relevant`.
    pub confidence: f32,
    /// The lines around it, in the order that they were said.
    pub before: Vec<Memory>,
    pub after: Vec<Memory>,
    /// The older facts that it superseded.
    pub replaced: Vec<Memory>,
}

impl Hit {
    /// A search gives its best hits even when none is any good.
    pub fn is_relevant(&self) -> bool {
        self.confidence >= 0.5
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recollection {
    /// Best first.
    pub hits: Vec<Hit>,
    /// Why something may be missing, as while the index is being built.
    pub incomplete: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NewFact {
    pub kind: MemoryKind,
    pub text: String,
    /// Who said or promised it.
    pub speaker: Option<String>,
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// Forgetting any of these forgets the fact.
    pub sources: Vec<EntryRef>,
    pub supersedes: Vec<MemoryId>,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
}

/// One file's lines, in the order that they were said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Import {
    pub lines: Vec<ImportedLine>,
    /// Dates the lines that have no `time`.
    #[schemars(with = "String")]
    pub started: Timestamp,
    #[serde(default)]
    pub shared: bool,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportedLine {
    pub id: Option<String>,
    pub speaker: Option<String>,
    pub text: String,
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    /// Its place in a recording, for a line with no `time`.
    pub offset_ms: Option<u64>,
    /// Set on an exported fact, which comes back as one.
    pub kind: Option<MemoryKind>,
    /// The `id`s of the lines that an exported fact was drawn from, and of the fact that replaced it.
    #[serde(default)]
    pub sources: Vec<String>,
    pub superseded_by: Option<String>,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Imported {
    pub added: u64,
    /// Lines that an earlier import had brought.
    pub known: u64,
}

/// Only a Member's own Memories are ever chosen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Forgetting {
    /// Each is a Memory's id, its imported id or its Message's id.
    Ids(Vec<String>),
    /// Entries of any kind, such as one of Jarvis's replies.
    Entries(Vec<EntryRef>),
    /// All that was said in it, in any Session.
    Period(Period),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Forgotten {
    /// What was named.
    pub chosen: u64,
    /// Facts, replies and records of turns that were drawn from it.
    pub derived: u64,
    /// False if the files could not be cleaned yet. Jarvis keeps trying, and shows none of it meanwhile.
    pub wiped: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MemoryStatus {
    /// Changes to Memory that this node's index has taken in, and how many there are.
    pub indexed: u64,
    pub total: u64,
    /// What keeps the index from working, and the remedy.
    pub fault: Option<String>,
}
