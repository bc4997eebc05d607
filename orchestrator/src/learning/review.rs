//! A day or a meeting, looked back on in the words that were said. No language model takes part.

use std::{cmp::Reverse, collections::HashMap};

use jarvis_protocol::*;
use jiff::SignedDuration;

use super::{
    Finding, conversations, last_words, promises_in, sentences::sentences_of, summing_up::Outline,
    texts_to_embed, voices::speaker_of, without_small_talk,
};
use crate::{
    Embedding, Remembered,
    text::{content_words, shortened},
};

const STRETCHES: usize = 6;
/// Of a meeting's decisions, and again of its action items.
const MOST_ITEMS: usize = 15;
/// Of a day's commitments, the latest.
const MOST_COMMITMENTS: usize = 200;
const OPENING_CHARS: usize = 140;
/// A conversation's opening is its first sentence with so many telling words, among so many lines.
const OPENING_WORDS: usize = 3;
const OPENING_LINES: usize = 20;

/// The caller embeds `texts`, by which small talk is told from work. With no embeddings it is kept.
pub struct Review {
    /// In the order said.
    lines: Vec<Remembered>,
    me: String,
    outline: Outline,
}

impl Review {
    /// `lines` are in any order. `me` is the name in the reader's Profile.
    pub fn of_day(lines: Vec<Remembered>, me: &str) -> Self {
        let lines = in_order(lines);
        let mut promises = promises_in(lines.clone(), &[], me);
        promises.sort_by_key(|promise| promise.time);
        promises.drain(..promises.len().saturating_sub(MOST_COMMITMENTS));
        Self { lines, me: me.into(), outline: Outline::of_findings(promises) }
    }

    /// As `of_day`. What was said to Jarvis is no part of a meeting.
    pub fn of_meeting(mut lines: Vec<Remembered>, me: &str) -> Self {
        lines.retain(|line| line.level == Level::Background);
        let lines = in_order(lines);
        Self { outline: Outline::of(&lines, STRETCHES, me), lines, me: me.into() }
    }

    pub fn texts(&self) -> Vec<String> {
        texts_to_embed(&self.outline.candidates)
    }

    /// With no drafts, which only the journal knows.
    pub fn today(&self, embeddings: &[Embedding]) -> Today {
        let overheard = self.lines.iter().filter(|line| line.level == Level::Background);
        let overheard: Vec<Remembered> = overheard.cloned().collect();
        let (commitments, _) = self.settled(embeddings);
        Today {
            conversations: conversations(&overheard).map(|lines| self.conversation(lines)).collect(),
            commitments: self.quotes(&commitments),
            drafts: Vec::new(),
        }
    }

    pub fn recap(&self, embeddings: &[Embedding]) -> Recap {
        let (action_items, decisions) = self.settled(embeddings);
        let (action_items, decisions) = (weightiest(action_items), weightiest(decisions));
        let is_an_item = |sentence: &Finding| {
            action_items.iter().chain(&decisions).any(|item| item.said.contains(&sentence.said))
        };
        let stretches = self.outline.stretches(embeddings, |sentence| !is_an_item(sentence));
        Recap {
            summary: self.quotes(stretches.into_iter().flat_map(|stretch| stretch.best)),
            decisions: self.quotes(&decisions),
            action_items: self.quotes(&action_items),
        }
    }

    /// The commitments, and all else that was settled.
    fn settled(&self, embeddings: &[Embedding]) -> (Vec<Finding>, Vec<Finding>) {
        let all = self.outline.candidates.clone();
        let mut settled = if embeddings.is_empty() { all } else { without_small_talk(all, embeddings) };
        settled.retain(|finding| finding.kind != MemoryKind::Message);
        last_words(settled).into_iter().partition(|finding| finding.kind == MemoryKind::Commitment)
    }

    fn quotes<'a>(&self, findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Quote> {
        let lines: HashMap<EntryRef, &Remembered> =
            self.lines.iter().map(|line| (line.entry, line)).collect();
        let quote = |finding: &Finding| {
            // Whoever took on a request is not on the track where it was made.
            let sources = [&finding.line].into_iter().chain(&finding.sources).map(|entry| lines[entry]);
            let own = sources.into_iter().find(|line| speaker_of(line, &self.me) == finding.speaker);
            Quote {
                memory: finding.line.into(),
                speaker: finding.speaker.clone(),
                track: own.and_then(|line| line.track),
                text: finding.said.clone(),
                time: lines[&finding.line].time,
            }
        };
        findings.into_iter().map(quote).collect()
    }

    fn conversation(&self, lines: &[Remembered]) -> ConversationView {
        let (since, last) = (lines[0].time, lines[lines.len() - 1].time);
        let mut speakers = Vec::new();
        for speaker in lines.iter().filter_map(|line| speaker_of(line, &self.me)) {
            if !speakers.contains(&speaker) {
                speakers.push(speaker);
            }
        }
        let first = sentences_of(&lines[..lines.len().min(OPENING_LINES)]);
        let opening = first.iter().map(|sentence| sentence.gist());
        let opening = opening.into_iter().find(|gist| content_words(gist).len() >= OPENING_WORDS);
        ConversationView {
            period: Period { since, until: last.checked_add(SignedDuration::from_secs(1)).unwrap_or(last) },
            lines: lines.len() as u64,
            speakers,
            opening: shortened(opening.as_ref().unwrap_or(&lines[0].text), OPENING_CHARS),
        }
    }
}

/// Facts are left out, since a model may have restated them, and so is what another Member shared.
fn in_order(mut lines: Vec<Remembered>) -> Vec<Remembered> {
    lines.retain(|line| line.kind == MemoryKind::Message && !line.is_anothers);
    lines.sort_by_key(|line| (line.time, line.entry));
    lines
}

fn weightiest(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_cached_key(|finding| Reverse(finding.weight()));
    findings.truncate(MOST_ITEMS);
    findings.sort_by_key(|finding| finding.time);
    findings
}
