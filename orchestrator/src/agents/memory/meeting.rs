//! Which talk a request means: "that meeting", "Tuesday's standup", "the call about pricing", "this morning".

use jarvis_protocol::*;
use jiff::SignedDuration;

use crate::{
    MOST_LISTED, Remembered,
    learning::conversations,
    script::{Flow, Script},
    text::{content_words, is_listed, pattern},
};

/// Fewer lines are a remark in passing, and "that meeting" is the conversation before them.
const LEAST_LINES: usize = 5;
/// How far from one of its lines a meeting is followed.
const REACH: SignedDuration = SignedDuration::from_hours(3);
const LATEST_LINES: usize = 2000;
/// These ask for a summary, and do not say of what.
const ASKING: &str = "summarise summarize summary recap sum catch fill brief give write show tell send need want rundown \
    gist highlights minutes main key points takeaways happened happen talk talked talking discuss discussed \
    discussing cover covered go miss missed said heard quick quickly short briefly last latest previous recent whole \
    earlier far day meeting meetings call conversation discussion team jarvis decide decisions made make";
/// People seldom say these words in the meeting itself.
const KINDS: &str = "standup stand sync retro retrospective review planning interview huddle daily weekly";

pub(super) struct Asked {
    pub period: Option<Period>,
    /// The request without the words that name the period.
    pub rest: String,
}

impl Asked {
    pub fn of(script: &Script) -> Self {
        let (request, now) = (script.request(), script.settings.local(script.instruction().time));
        // "For Friday" is when something is due.
        let is_due = |found: &jarvis_periods::Found| {
            pattern!(r"(?i)\bpromised?\b.*\b(?:for|by) $").is_match(&request[..found.span.start])
        };
        match jarvis_periods::find(&request, &now).filter(|found| !is_due(found)) {
            Some(found) => {
                let rest = format!(
                    "{} {}",
                    &request[..found.span.start],
                    request[found.span.end..].trim_start_matches("'s")
                );
                Self { period: Some(found.period), rest }
            }
            None => Self { period: None, rest: request },
        }
    }

    pub fn names_a_meeting(&self) -> bool {
        pattern!(r"(?i)\b(?:meeting|call|stand-? ?up|conversation|discussion|sync|retro(?:spective)?|review|planning|interview|one-on-one|huddle)\b")
            .is_match(&self.rest)
    }

    pub fn topic(&self) -> String {
        let words = content_words(&self.rest).into_iter();
        words.filter(|word| !is_listed(ASKING, word) && !is_listed(KINDS, word)).collect::<Vec<_>>().join(" ")
    }
}

pub(super) struct Meeting {
    /// In the order said. Empty if nothing fits.
    pub lines: Vec<Remembered>,
    /// There was more than could be read, and the earliest is left out.
    pub is_cut: bool,
}

pub(super) fn find(script: &mut Script, asked: &Asked, topic: &str) -> Flow<Meeting> {
    let filter =
        MemoryFilter { kinds: vec![MemoryKind::Message], period: asked.period, ..Default::default() };
    let inside = if topic.is_empty() {
        let limit = if asked.period.is_some() { MOST_LISTED } else { LATEST_LINES };
        let found = overheard(script, "lines", filter, limit)?;
        if asked.period.is_some() && !asked.names_a_meeting() {
            return Ok(found);
        }
        let mut lines = found.lines;
        lines.sort_by_key(|line| line.entry.session);
        let sessions = lines.chunk_by(|one, next| one.entry.session == next.entry.session);
        let rank = |lines: &&[Remembered]| {
            let size = if asked.period.is_some() { lines.len() } else { lines.len().min(LEAST_LINES) };
            (size, lines.last().map(|line| line.time))
        };
        let chosen = sessions.flat_map(conversations).max_by_key(rank).unwrap_or_default();
        if asked.period.is_none() && !found.is_cut {
            return Ok(Meeting { lines: chosen.to_vec(), is_cut: false });
        }
        chosen.last().map(|line| (line.entry, line.time))
    } else {
        let query = MemoryQuery { text: topic.into(), limit: 20, depth: Depth::Quick, filter, neighbours: 0 };
        let found = match script.search_memory("topic", query)? {
            Ok(found) => found,
            Err(cause) => return script.fail(format!("I can't search my memory. {cause}")),
        };
        let hit =
            found.hits.into_iter().find(|hit| hit.is_relevant() && hit.memory.level == Level::Background);
        hit.map(|hit| (hit.memory.entry, hit.memory.time))
    };
    let Some((entry, time)) = inside else { return Ok(Meeting { lines: Vec::new(), is_cut: false }) };
    let (since, until) = (time.checked_sub(REACH).unwrap_or(time), time.checked_add(REACH).unwrap_or(time));
    let filter = MemoryFilter {
        kinds: vec![MemoryKind::Message],
        period: Some(Period { since, until }),
        session: Some(entry.session),
        speaker: None,
    };
    let around = overheard(script, "meeting", filter, MOST_LISTED)?;
    let holds_it = |lines: &&[Remembered]| lines.iter().any(|line| line.entry == entry);
    let lines = conversations(&around.lines).find(holds_it).unwrap_or_default().to_vec();
    Ok(Meeting { is_cut: around.is_cut && lines.first() == around.lines.first(), lines })
}

fn overheard(script: &mut Script, step: &str, filter: MemoryFilter, limit: usize) -> Flow<Meeting> {
    match script.list_memory(step, filter, limit)? {
        Ok(lines) => Ok(Meeting {
            is_cut: lines.len() >= limit,
            lines: lines.into_iter().rev().filter(|line| line.level == Level::Background).collect(),
        }),
        Err(cause) => script.fail(format!("I can't read my memory. {cause}")),
    }
}
