//! Plays Memory's part for a `Scene`: a search by cosine and one word, and forgetting along the journal's sources.

use std::collections::BTreeSet;

use jarvis_orchestrator::*;
use jarvis_protocol::*;
use jiff::SignedDuration;
use serde_json::json;

use crate::scene::{Scene, embed};

#[derive(Default)]
pub struct Remembrance {
    /// The entries of earlier Sessions.
    pub earlier: Vec<(SessionId, Entry)>,
    /// Each with the entries that it was drawn from.
    pub facts: Vec<(Memory, Vec<EntryRef>)>,
    pub is_off_the_record: bool,
    blank_until: Option<Timestamp>,
    pub index_is_down: bool,
    erased: BTreeSet<EntryRef>,
}

impl Scene {
    pub fn remembering() -> Self {
        Self { memory: Some(Remembrance::default()), ..Self::new() }
    }

    pub fn remembrance(&mut self) -> &mut Remembrance {
        self.memory.as_mut().unwrap()
    }

    /// Overhears lines, of which those like "Priya: Hello" have a speaker.
    pub fn meet(&mut self, lines: &[&str]) {
        for line in lines {
            let named = line.split_once(": ").filter(|(name, _)| ["Priya", "Sam", "Noor"].contains(name));
            let (speaker, text) = named.map_or((None, *line), |(name, text)| (Some(name.to_owned()), text));
            self.now += SignedDuration::from_secs(4);
            self.submit(
                "import",
                self.now,
                Input { level: Level::Background, speaker, ..Input::typed(text) },
            );
        }
    }

    /// Goes on in a new Session, which knows the earlier ones only through Memory.
    pub fn days_later(&mut self, days: i64) {
        let (ended, journal) = (self.session.id, std::mem::take(&mut self.journal));
        self.remembrance().earlier.extend(journal.into_iter().map(|entry| (ended, entry)));
        self.session.id = SessionId::generate();
        self.now += SignedDuration::from_hours(24 * days);
        self.restart();
    }

    pub fn entries(&self) -> impl Iterator<Item = (EntryRef, &Entry)> {
        let earlier =
            self.memory.iter().flat_map(|memory| &memory.earlier).map(|(session, entry)| (*session, entry));
        let all = earlier.chain(self.journal.iter().map(|entry| (self.session.id, entry)));
        all.map(|(session, entry)| (EntryRef { session, seq: entry.seq }, entry))
    }

    /// Whether any entry or fact has the word.
    pub fn holds(&self, word: &str) -> bool {
        let entries = self.entries().map(|(_, entry)| json!(entry).to_string());
        entries
            .chain(self.memories().into_iter().map(|memory| memory.text))
            .any(|text| text.to_lowercase().contains(word))
    }

    /// Oldest first.
    pub fn memories(&self) -> Vec<Memory> {
        let said = self
            .entries()
            .filter_map(|(_, entry)| entry.message.as_ref())
            .filter(|said| said.role == Role::User);
        let lines = said.map(|said| Memory {
            level: said.level,
            ..self.memory_at(said.entry(), MemoryKind::Message, &said.text, said.speaker.clone(), said.time)
        });
        let facts = self.memory.iter().flat_map(|memory| &memory.facts).map(|(fact, _)| fact.clone());
        let mut all: Vec<Memory> = lines.chain(facts).collect();
        all.sort_by_key(|memory| memory.time);
        all
    }

    fn memory_at(
        &self,
        entry: EntryRef,
        kind: MemoryKind,
        text: &str,
        speaker: Option<String>,
        time: Timestamp,
    ) -> Memory {
        Memory {
            id: entry.into(),
            imported_id: None,
            kind,
            text: text.into(),
            speaker,
            time,
            message: MessageId::generate(),
            entry,
            level: Level::Background,
            connector_type: "test".into(),
            track: None,
            place: None,
            owner: self.user,
            shared: false,
            relevance: 1.0,
            expires_at: None,
            sources: Vec::new(),
            superseded_by: None,
            author: None,
        }
    }

    pub fn add_fact(&mut self, fact: NewFact) -> Memory {
        let entry = EntryRef { session: SessionId::generate(), seq: 1 };
        let memory = Memory {
            sources: fact.sources.iter().copied().map(MemoryId::from).collect(),
            expires_at: fact.expires_at,
            ..self.memory_at(entry, fact.kind, &fact.text, fact.speaker, fact.time)
        };
        let facts = &mut self.remembrance().facts;
        for (old, _) in facts.iter_mut().filter(|(old, _)| fact.supersedes.contains(&old.id)) {
            old.superseded_by = Some(memory.id);
        }
        facts.push((memory.clone(), fact.sources));
        memory
    }

    fn filtered(&self, filter: &MemoryFilter) -> Vec<Memory> {
        let mut all = self.memories();
        all.retain(|memory| {
            (filter.kinds.is_empty() || filter.kinds.contains(&memory.kind))
                && filter.period.is_none_or(|period| period.contains(memory.time))
                && filter.session.is_none_or(|session| session == memory.entry.session)
                && filter.speaker.as_ref().is_none_or(|name| {
                    memory.speaker.as_ref().is_some_and(|said| said.eq_ignore_ascii_case(name))
                })
        });
        all
    }

    fn search(&self, query: &MemoryQuery) -> Result<Recollection, String> {
        if self.memory.as_ref().unwrap().index_is_down {
            return Err("the index cannot be reached".into());
        }
        let (all, wanted) = (self.memories(), embed(std::slice::from_ref(&query.text)).remove(0));
        let hit = |memory: Memory| {
            let cosine: f32 =
                embed(&[format!("{} {}", memory.speaker.as_deref().unwrap_or_default(), memory.text)])[0]
                    .iter()
                    .zip(&*wanted)
                    .map(|(a, b)| a * b)
                    .sum();
            let has_the_last_word =
                memory.text.contains(query.text.trim_end_matches(['?', '.']).rsplit(' ').next().unwrap());
            let beside = all.iter().filter(|other| other.entry.session == memory.entry.session).cloned();
            let mut before: Vec<_> = beside.clone().filter(|other| other.entry < memory.entry).collect();
            before.drain(..before.len().saturating_sub(query.neighbours as usize));
            Hit {
                confidence: cosine + if has_the_last_word { 0.25 } else { 0.1 },
                before,
                after: beside
                    .filter(|other| other.entry > memory.entry)
                    .take(query.neighbours as usize)
                    .collect(),
                replaced: all.iter().filter(|old| old.superseded_by == Some(memory.id)).cloned().collect(),
                memory,
            }
        };
        let standing =
            self.filtered(&query.filter).into_iter().filter(|memory| memory.superseded_by.is_none());
        let mut hits: Vec<Hit> = standing.map(hit).collect();
        hits.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        hits.truncate(query.limit);
        Ok(Recollection { hits, incomplete: None })
    }

    pub fn add_memory(&self, context: &mut SessionContext, request: ContextRequest) {
        let Some(memory) = &self.memory else { return };
        context.recalled = request.recall.map(|query| self.search(&query));
        context.off_the_record = request.off_the_record.then_some(memory.is_off_the_record);
        context.blank_until = memory.blank_until;
        let Some(question) = request.answer_to else { return };
        let answer = self.entries().map(|(_, entry)| entry).find(|entry| {
            matches!(&entry.fact, Fact::Replied { step, .. } if step == REMEMBERED_REPLY)
                && entry.sources.contains(&question)
        });
        let is_quoted = |line: &&Memory| {
            line.entry != question && answer.is_some_and(|answer| answer.sources.contains(&line.entry))
        };
        context.answered_from =
            self.memories().iter().filter(is_quoted).map(|line| Remembered::of(line, self.user)).collect();
    }

    pub fn use_memory(&mut self, call: MemoryCall) -> ToolResult {
        let Some(memory) = &mut self.memory else { return ToolResult::NotSent { error: NO_MEMORY.into() } };
        let output = match call {
            MemoryCall::SearchMemory(query) => self.search(&query).map(|found| json!(found)),
            MemoryCall::ListMemory(listing) => {
                let (all, is_wanted) = (self.filtered(&listing.filter), listing.mentioned_in());
                let listed = all.iter().rev().filter(|memory| is_wanted(&memory.text)).take(listing.limit);
                Ok(json!(listed.map(|memory| Remembered::of(memory, self.user)).collect::<Vec<_>>()))
            }
            MemoryCall::ListPromises(period) => {
                let filter = MemoryFilter {
                    kinds: vec![MemoryKind::Message],
                    period: Some(period),
                    ..Default::default()
                };
                let lines =
                    self.filtered(&filter).iter().map(|line| Remembered::of(line, self.user)).collect();
                let found = learning::promises_in(lines, &[], "owner");
                Ok(json!(learning::Promises::new("owner".into(), &[], found, false)))
            }
            MemoryCall::Remember(_) if memory.is_off_the_record => Err("we're off the record".into()),
            MemoryCall::Remember(fact) => Ok(json!(Remembered::of(&self.add_fact(fact), self.user))),
            MemoryCall::Forget { what, instruction } => {
                self.erase(&[instruction]);
                let is_chosen = |memory: &&Memory| match &what {
                    Forgetting::Ids(ids) => ids.contains(&memory.id.to_string()),
                    Forgetting::Entries(entries) => entries.contains(&memory.entry),
                    Forgetting::Period(period) => period.contains(memory.time),
                };
                let chosen: Vec<_> =
                    self.memories().iter().filter(is_chosen).map(|memory| memory.entry).collect();
                let derived = (self.erase(&chosen) - chosen.len()) as u64;
                Ok(json!(Forgotten { chosen: chosen.len() as u64, derived, wiped: true }))
            }
            MemoryCall::SetOffTheRecord { off } => {
                memory.is_off_the_record = off;
                memory.blank_until = (!off).then_some(self.now);
                Ok(json!(off))
            }
        };
        output.map_or_else(|error| ToolResult::Failed { error }, |output| ToolResult::Succeeded { output })
    }

    /// Erases the entries and the closure of what names them as a source. Returns how many that was.
    pub fn erase(&mut self, chosen: &[EntryRef]) -> usize {
        let mut erased = std::mem::take(&mut self.remembrance().erased);
        let before = erased.len();
        let mut fresh = chosen.to_vec();
        loop {
            erased.extend(fresh);
            let facts = self
                .memory
                .iter()
                .flat_map(|memory| &memory.facts)
                .map(|(fact, sources)| (fact.entry, sources));
            let links = self.entries().map(|(at, entry)| (at, &entry.sources)).chain(facts);
            let derived = links.filter(|(at, sources)| {
                !erased.contains(at) && sources.iter().any(|source| erased.contains(source))
            });
            fresh = derived.map(|(at, _)| at).collect();
            if fresh.is_empty() {
                break;
            }
        }
        let (memory, session) = (self.memory.as_mut().unwrap(), self.session.id);
        let earlier = memory.earlier.iter_mut().map(|(session, entry)| (*session, entry));
        for (session, entry) in earlier.chain(self.journal.iter_mut().map(|entry| (session, entry))) {
            if erased.contains(&EntryRef { session, seq: entry.seq }) {
                (entry.message, entry.content) = (None, None);
            }
        }
        memory.facts.retain(|(fact, _)| !erased.contains(&fact.entry));
        memory.erased = erased;
        memory.erased.len() - before
    }

    /// What a running turn makes of forgotten text goes too.
    pub fn erase_late_entries(&mut self) {
        if self.memory.as_ref().is_some_and(|memory| !memory.erased.is_empty()) {
            self.erase(&[]);
        }
    }

    pub fn forgotten_at_stake(&self) -> Vec<Seq> {
        let is_erased = |seq: &Seq| {
            let entry = EntryRef { session: self.session.id, seq: *seq };
            self.memory.as_ref().is_some_and(|memory| memory.erased.contains(&entry))
        };
        self.state.entries_at_stake().into_iter().filter(is_erased).collect()
    }

    /// The tools of Memory that this Session has called.
    pub fn memory_tools(&self) -> Vec<&str> {
        let tools = self.journal.iter().filter_map(|entry| match &entry.fact {
            Fact::CallPlanned { tool, server, .. } if server == DEFAULT_TOOLS_SERVER => Some(tool.as_str()),
            _ => None,
        });
        tools.filter(|tool| !tool.starts_with("send_") && *tool != "get_session_context").collect()
    }
}
