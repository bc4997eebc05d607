//! Finding, by their wording, the few sentences of a conversation that settle something.

use std::cmp::Ordering;

use jarvis_protocol::*;
use serde::{Deserialize, Serialize};

use super::{
    cues::{self, Cue},
    sentences::{Sentence, sentences_of},
    terms::terms,
    values::time_pattern,
    voices::{is_one_person, is_same_person, is_same_voice, speaker_of},
};
use crate::{
    Remembered,
    text::{capitalised, closed, content_words, pattern, shortened},
};

const SENTENCE_CHARS: usize = 240;
/// An answer comes within so many sentences.
const ANSWER_REACH: usize = 3;
/// What "it" means was said within so many.
const CONTEXT_REACH: usize = 6;
const MOST_ITEMS: usize = 6;
const BEFORE_CONTEXT: &str = " (Just before: ";

/// A decision, commitment, convention or term, in the words that it was said in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: MemoryKind,
    pub text: String,
    /// Its sentences word for word, where `text` may turn a request into a promise. Only a `Review` has them.
    #[serde(skip)]
    pub(crate) said: String,
    /// What was said just before, if `text` leans on it.
    pub context: Option<String>,
    pub speaker: Option<String>,
    pub time: Timestamp,
    /// The line that it starts in.
    pub line: EntryRef,
    /// Every line that has shaped it.
    pub sources: Vec<EntryRef>,
}

impl Finding {
    /// As it was said, with what it leans on.
    pub(crate) fn in_full(&self) -> String {
        match &self.context {
            Some(context) => format!("{}{BEFORE_CONTEXT}{context})", self.text),
            None => self.text.clone(),
        }
    }

    /// The text and context of a fact that was stored `in_full`.
    pub(super) fn parts_of(fact: &str) -> (&str, Option<&str>) {
        let parts = fact.strip_suffix(')').and_then(|fact| fact.split_once(BEFORE_CONTEXT));
        parts.map_or((fact, None), |(text, context)| (text, Some(context)))
    }

    /// Whether its wording leaves no doubt that something was settled.
    pub(crate) fn is_plain(&self) -> bool {
        let says_so =
            pattern!(r"(?i)\b(?:decided|decision|agreed|promised?|from now on|going with|template)\b");
        says_so.is_match(&self.text) || time_pattern().is_match(&self.text) || self.kind == MemoryKind::Term
    }

    /// Which to tell, when there is no room for all.
    pub(crate) fn weight(&self) -> impl Ord + use<> {
        (self.is_plain(), self.context.is_none(), telling_words(&self.text).min(4), self.time)
    }
}

/// `lines` are one conversation, in the order said. `me` is the name in the reader's Profile.
pub fn findings(lines: &[Remembered], me: &str) -> Vec<Finding> {
    let talk = Talk::new(lines, me);
    let term = |(term, at): (&str, usize)| Finding {
        speaker: None,
        ..talk.finding(MemoryKind::Term, term.into(), at, &[at])
    };
    talk.settled().into_iter().chain(terms(lines, &talk.sentences).into_iter().map(term)).collect()
}

pub(super) struct Talk<'a> {
    lines: &'a [Remembered],
    pub sentences: Vec<Sentence>,
    me: &'a str,
}

impl<'a> Talk<'a> {
    pub fn new(lines: &'a [Remembered], me: &'a str) -> Self {
        Self { lines, sentences: sentences_of(lines), me }
    }

    pub fn settled(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut at = 0;
        while at < self.sentences.len() {
            let mut used = vec![at];
            let Some(finding) = self.finding_at(at, &mut used) else {
                at += 1;
                continue;
            };
            findings.push(finding);
            at = used.into_iter().max().unwrap_or(at) + 1;
        }
        findings
    }

    /// `used` are the sentences that have shaped it.
    pub fn finding(&self, kind: MemoryKind, text: String, at: usize, used: &[usize]) -> Finding {
        let mut lines: Vec<usize> = used.iter().flat_map(|at| self.sentences[*at].lines.clone()).collect();
        lines.sort_unstable();
        lines.dedup();
        Finding {
            kind,
            said: text.clone(),
            text,
            context: None,
            speaker: speaker_of(self.line(at), self.me),
            time: lines.iter().map(|line| self.lines[*line].time).fold(self.line(at).time, Ord::max),
            line: self.line(at).entry,
            sources: lines.into_iter().map(|line| self.lines[line].entry).collect(),
        }
    }

    fn line(&self, sentence: usize) -> &'a Remembered {
        &self.lines[self.sentences[sentence].line()]
    }

    fn finding_at(&self, at: usize, used: &mut Vec<usize>) -> Option<Finding> {
        let gist = self.sentences[at].gist();
        let (cue, start) = cues::cue(&gist)?;
        // What is said to Jarvis is a request, or a note that is kept at once. Only a promise is more.
        let is_addressed = self.line(at).level != Level::Background;
        if is_addressed && (cue != Cue::Firm(MemoryKind::Commitment) || !pattern!(r"^I\b").is_match(&gist)) {
            return None;
        }
        let mut text = closed(&around(&gist, start));
        let mut taker = None;
        let kind = match cue {
            Cue::Firm(_) if self.answer(at, cues::objects).is_some() => return None,
            Cue::Firm(kind) => kind,
            Cue::Proposal => {
                used.push(self.answer(at, cues::agrees)?);
                text = format!("Agreed: {text}");
                MemoryKind::Decision
            }
            Cue::Request => {
                let (request, answer) = (cues::request(&gist)?, self.answer(at, cues::accepts)?);
                used.push(answer);
                text = shortened(&request.as_a_promise, SENTENCE_CHARS);
                taker = Some(self.taker(at, answer, request.of));
                MemoryKind::Commitment
            }
        };
        if kind != MemoryKind::Commitment {
            self.add_items(at, &mut text, used);
        }
        let context = self.context(at, &text, used);
        if telling_words(&text) + context.as_deref().map_or(0, telling_words) < 2
            && !time_pattern().is_match(&text)
        {
            return None;
        }
        let finding = self.finding(kind, text, at, used);
        let said = self.word_for_word(used, at, &around(&gist, start));
        Some(Finding { said, context, speaker: taker.unwrap_or(finding.speaker.clone()), ..finding })
    }

    /// A dash marks another voice, and an ellipsis what is left out. `heart` stands for the sentence `at`.
    fn word_for_word(&self, used: &[usize], at: usize, heart: &str) -> String {
        let mut used = used.to_vec();
        used.sort_unstable();
        let mut said = String::new();
        for (place, next) in used.iter().copied().enumerate() {
            said += match place.checked_sub(1).map(|before| used[before]) {
                None => "",
                Some(before) if !is_same_voice(self.line(before), self.line(next)) => " — ",
                Some(before) if before + 1 < next => " … ",
                Some(_) => " ",
            };
            let text = match next.cmp(&at) {
                Ordering::Less => self.sentences[next].gist(),
                Ordering::Equal => heart.into(),
                Ordering::Greater => capitalised(&self.sentences[next].text),
            };
            said += &closed(&shortened(&text, SENTENCE_CHARS));
        }
        said
    }

    /// The first of the next sentences that `is_answer` accepts. Talk that goes on to
    /// something else, or objects, has not answered.
    fn answer(&self, at: usize, is_answer: fn(&str) -> bool) -> Option<usize> {
        let following = (at + 1..self.sentences.len()).take(ANSWER_REACH);
        for next in following {
            let text = &self.sentences[next].text;
            let is_own = is_one_person(self.line(next)) && is_same_voice(self.line(at), self.line(next));
            if is_answer(text) && (!is_own || cues::objects(text)) {
                return Some(next);
            }
            if cues::objects(text) || text.ends_with('?') || cues::cue(&self.sentences[next].gist()).is_some()
            {
                break;
            }
        }
        None
    }

    /// One microphone cannot tell who asked from who answered, unless the request named them.
    fn taker(&self, request: usize, answer: usize, named: Option<String>) -> Option<String> {
        let line = self.line(answer);
        let named =
            named.filter(|name| line.track != Some(Track::Loopback) || !is_same_person(name, self.me));
        let named = named.map(|name| if is_same_person(&name, self.me) { self.me.to_owned() } else { name });
        if is_same_voice(self.line(request), line) { named } else { speaker_of(line, self.me).or(named) }
    }

    /// A list may run on over the next sentences.
    fn add_items(&self, at: usize, text: &mut String, used: &mut Vec<usize>) {
        let is_announced = cues::announces(&self.sentences[at].text);
        for next in (at + 1..self.sentences.len()).take(MOST_ITEMS) {
            let item = &self.sentences[next].text;
            let is_wanted = (is_announced && next == at + 1) || cues::adds(item);
            let is_apart =
                item.ends_with('?') || cues::is_for_an_assistant(item) || cues::cue(item).is_some();
            if !is_wanted || is_apart || !is_same_voice(self.line(at), self.line(next)) {
                break;
            }
            *text = format!("{text} {}", closed(&shortened(item, SENTENCE_CHARS)));
            used.push(next);
        }
    }

    fn context(&self, at: usize, text: &str, used: &mut Vec<usize>) -> Option<String> {
        let leans = points_back(text);
        if !leans && telling_words(text) >= 2 {
            return None;
        }
        let said = |before: &usize| self.sentences[*before].text.as_str();
        let tells =
            |text: &str| telling_words(text) >= 1 && content_words(text).len() >= 2 && !cues::agrees(text);
        let mut earlier = (at.saturating_sub(CONTEXT_REACH)..at).rev().filter(|before| tells(said(before)));
        let before = if leans {
            // One that leans on another would explain nothing.
            earlier.clone().take(2).find(|before| !points_back(said(before))).or(earlier.next())?
        } else {
            // "Let's go with five" is about something only as an answer.
            earlier.take(2).find(|before| said(before).ends_with('?'))?
        };
        let gist = self.sentences[before].gist();
        if cues::is_for_an_assistant(&gist) || self.line(before).level != self.line(at).level {
            return None;
        }
        used.push(before);
        Some(closed(&shortened(&gist, SENTENCE_CHARS)))
    }
}

/// The sentence without the reason that leads up to its cue. A long one starts at the cue's own clause.
fn around(sentence: &str, cue: usize) -> String {
    let start = if sentence.len() > SENTENCE_CHARS {
        pattern!(r"[,;] (?:(?:and|but|so) )?| (?:and|but|so) ").find_iter(&sentence[..cue]).last()
    } else {
        let reason = pattern!(", so ").find_iter(&sentence[..cue]).last();
        reason.filter(|reason| !points_back(&sentence[reason.end()..]))
    };
    let start = start.map_or(0, |start| start.end());
    capitalised(shortened(&sentence[start..], SENTENCE_CHARS).trim_end_matches([',', ':', ';']))
}

/// Whether it leans on an earlier sentence. After a few telling words, "it" is one of those.
fn points_back(text: &str) -> bool {
    cues::pointer(text).is_some_and(|at| telling_words(&text[..at]) < 3)
}

/// Words that say what a sentence is about.
fn telling_words(text: &str) -> usize {
    let text = time_pattern().replace_all(text, "");
    let empty = pattern!(
        r"^(?:we'll|go|going|gonna|make|take|give|put|use|try|look|have|sure|agreed?|decided|think|good|sounds|something|some|bit|way|then|later)$"
    );
    content_words(&text).iter().filter(|word| !empty.is_match(word)).count()
}
