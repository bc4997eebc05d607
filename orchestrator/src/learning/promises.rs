//! Promises, both those that were distilled and those that still lie in talk.

use std::collections::HashSet;

use jarvis_protocol::{EntryRef, MemoryId, MemoryKind};
use serde::{Deserialize, Serialize};

use super::{Finding, conversations, findings::Talk, last_words, voices::speaker_of};
use crate::Remembered;

/// What `list_promises` gives.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Promises {
    /// The name that the reader's own promises have.
    pub me: String,
    /// Everyone's, in the order made.
    pub promises: Vec<Finding>,
    /// There was more talk than could be read, and the earliest is left out.
    pub is_cut: bool,
}

impl Promises {
    /// `found` are those of `promises_in`.
    pub fn new(me: String, commitments: &[Remembered], mut found: Vec<Finding>, is_cut: bool) -> Self {
        found.extend(commitments.iter().filter(|fact| !fact.is_superseded).map(|fact| {
            let (text, context) = Finding::parts_of(&fact.text);
            Finding {
                kind: fact.kind,
                text: text.into(),
                said: String::new(),
                context: context.map(String::from),
                speaker: speaker_of(fact, &me),
                time: fact.time,
                line: fact.entry,
                sources: vec![fact.entry],
            }
        }));
        found.sort_by_key(|promise| (promise.time, promise.line.seq));
        Self { me, promises: last_words(found), is_cut }
    }

    pub(crate) fn sources(self) -> Vec<EntryRef> {
        self.promises.into_iter().flat_map(|promise| promise.sources).collect()
    }
}

/// The promises that none of `commitments` was distilled from. `lines` may be of several Sessions, in any order.
pub fn promises_in(mut lines: Vec<Remembered>, commitments: &[Remembered], me: &str) -> Vec<Finding> {
    let distilled: HashSet<&MemoryId> = commitments.iter().flat_map(|fact| &fact.sources).collect();
    lines.sort_by_key(|line| (line.entry.session, line.time, line.entry.seq));
    let sessions = lines.chunk_by(|one, next| one.entry.session == next.entry.session);
    let settled = sessions.flat_map(conversations).flat_map(|lines| Talk::new(lines, me).settled());
    settled
        .filter(|found| {
            found.kind == MemoryKind::Commitment && !distilled.contains(&MemoryId::from(found.line))
        })
        .collect()
}
