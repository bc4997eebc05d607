//! The default tools through which an Agent reads and changes the acting Member's Memory.

use jarvis_protocol::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{SessionContext, context::GET_SESSION_CONTEXT, learning::Promises, text::roots};

pub(crate) const SEARCH_MEMORY: &str = "search_memory";
pub(crate) const LIST_MEMORY: &str = "list_memory";
pub(crate) const LIST_PROMISES: &str = "list_promises";
pub(crate) const REMEMBER: &str = "remember";
pub(crate) const FORGET: &str = "forget";
pub(crate) const SET_OFF_THE_RECORD: &str = "set_off_the_record";
pub(crate) const MEMORY_TOOLS: [&str; 6] =
    [SEARCH_MEMORY, LIST_MEMORY, LIST_PROMISES, REMEMBER, FORGET, SET_OFF_THE_RECORD];

/// The most that one `list_memory` gives: a working day of talk.
pub const MOST_LISTED: usize = 5000;
/// What each of these tools fails with on a Core that has no Memory.
pub const NO_MEMORY: &str = "this Core runs without Memory";
/// The step of a reply that quotes Memory. Its sources are the question and what it quotes.
pub const REMEMBERED_REPLY: &str = "remembered";

/// A call of one of the tools, with its arguments.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "tool", content = "arguments", rename_all = "snake_case")]
pub enum MemoryCall {
    /// Gives a `Recollection`.
    SearchMemory(MemoryQuery),
    /// Gives a list of `Remembered`, newest first.
    ListMemory(Listing),
    /// Gives `Promises`.
    ListPromises(Period),
    /// Gives the fact as `Remembered`.
    Remember(NewFact),
    /// Gives what was `Forgotten` of `what`. The instruction may hold the same words, so it goes too.
    Forget { what: Forgetting, instruction: EntryRef },
    /// Gives whether the Member is now off the record.
    SetOffTheRecord { off: bool },
}

impl MemoryCall {
    pub fn read(tool: &str, arguments: Value) -> serde_json::Result<Self> {
        serde_json::from_value(serde_json::json!({ "tool": tool, "arguments": arguments }))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listing {
    pub filter: MemoryFilter,
    pub limit: usize,
    /// Keeps only what has all of these words, in any of their forms.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub mentioning: String,
}

impl Listing {
    /// The test for `mentioning`.
    pub fn mentioned_in(&self) -> impl Fn(&str) -> bool + use<> {
        let wanted = roots(&self.mentioning);
        move |text| {
            // Most lines fail the first test, which is far the quicker.
            let lower = text.to_lowercase();
            wanted.iter().all(|root| lower.contains(root.as_str()))
                && wanted.iter().all(|root| roots(text).contains(root))
        }
    }
}

/// A Memory, as far as an Agent needs it. Thousands of these fit in one entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remembered {
    pub entry: EntryRef,
    pub kind: MemoryKind,
    pub level: Level,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub track: Option<Track>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    pub text: String,
    pub time: Timestamp,
    /// It is another Member's, who shared it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_anothers: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_superseded: bool,
    /// What a fact was drawn from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<MemoryId>,
}

impl Remembered {
    pub fn of(memory: &Memory, reader: UserId) -> Self {
        Self {
            entry: memory.entry,
            kind: memory.kind,
            level: memory.level,
            track: memory.track,
            speaker: memory.speaker.clone(),
            text: memory.text.clone(),
            time: memory.time,
            is_anothers: memory.owner != reader && memory.author != Some(reader),
            is_superseded: memory.superseded_by.is_some(),
            sources: memory.sources.clone(),
        }
    }

    pub fn id(&self) -> MemoryId {
        self.entry.into()
    }
}

/// Whether a tool on the default server changes nothing.
pub fn only_reads(tool: &str) -> bool {
    matches!(tool, GET_SESSION_CONTEXT | SEARCH_MEMORY | LIST_MEMORY | LIST_PROMISES)
}

/// The entries whose text a default tool's output holds.
pub(crate) fn entries_in(tool: &str, output: &Value) -> Vec<EntryRef> {
    let found = match tool {
        GET_SESSION_CONTEXT => SessionContext::deserialize(output).map(|context| context.sources()),
        SEARCH_MEMORY => Recollection::deserialize(output).map(|found| entries_of(&found).collect()),
        LIST_MEMORY => {
            Vec::<Remembered>::deserialize(output).map(|all| all.iter().map(|one| one.entry).collect())
        }
        LIST_PROMISES => Promises::deserialize(output).map(Promises::sources),
        REMEMBER => Remembered::deserialize(output).map(|fact| vec![fact.entry]),
        _ => Ok(Vec::new()),
    };
    found.unwrap_or_default()
}

pub(crate) fn entries_of(found: &Recollection) -> impl Iterator<Item = EntryRef> {
    found.hits.iter().flat_map(|hit| {
        let others = hit.before.iter().chain(&hit.after).chain(&hit.replaced);
        others.chain([&hit.memory]).map(|memory| memory.entry)
    })
}
