//! A Session's journal as it is shown: timed steps, and why an utterance was not acted on.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use jarvis_protocol::*;
use jarvis_store::{Store, StoreError};
use serde_json::{Value, json};

use crate::{
    Shared,
    auth::Caller,
    error::Refused,
    history::{Window, window_and_size},
    paging::Page,
};

/// How far before a page to look for the start of a turn in it. Past that, its timings are left out.
const LOOK_BACK: u64 = 2000;
const LOOK_BACK_AT_ONCE: u64 = 100;
const WORDS_CHARS: usize = 500;

/// Of any Session, for an admin.
pub async fn steps(
    id: SessionId,
    shared: Arc<Shared>,
    caller: Caller,
    query: String,
) -> Result<StepsView, Refused> {
    let (window, size) = window_and_size(&query)?;
    let session = shared.store.any_session(id).await?.ok_or_else(|| {
        Refused::new(ErrorCode::NotFound, format!("there is no Session {id}; check the id"))
    })?;
    let own = is_own(&session, caller);
    let Page { items, next } = read(&shared.store, &session, own, window, size).await?;
    Ok(StepsView { items: items.into_iter().map(|(step, _)| step).collect(), session, own, next })
}

pub async fn own_steps(
    id: SessionId,
    shared: Arc<Shared>,
    caller: Caller,
    query: String,
) -> Result<Page<StepDetail, Seq>, Refused> {
    let (window, size) = window_and_size(&query)?;
    let session = shared.store.session(caller.member, id).await?;
    let Page { items, next } = read(&shared.store, &session, is_own(&session, caller), window, size).await?;
    let detail = |(step, entry): (StepView, Entry)| {
        // A step with no words is one that the reader may not read, or that was forgotten.
        let is_shown =
            |content: &Value| step.words.is_some() && content.to_string().len() <= limits::SHOWN_BYTES;
        // Only a call brings anything in. Other steps' sources lead back to it, or to the instruction.
        let sources = entry.sources.into_iter().filter(|_| matches!(entry.fact, Fact::CallFinished { .. }));
        StepDetail {
            content: entry.content.filter(is_shown),
            recalled: sources.map(MemoryId::from).collect(),
            step,
        }
    };
    Ok(Page { items: items.into_iter().map(detail).collect(), next })
}

/// The steps of a shared Session hold what each Member's own credentials fetched, so nobody reads their words.
fn is_own(session: &Session, Caller { member, .. }: Caller) -> bool {
    (session.workspace, session.user) == (member.workspace, member.user) && session.shared_after.is_none()
}

async fn read(
    store: &Store,
    session: &Session,
    own: bool,
    window: Window,
    size: u64,
) -> Result<Page<(StepView, Entry), Seq>, StoreError> {
    // A journal has no gaps, so a page's place can be counted.
    let (after, last, next) = match window {
        Window::After(after) => {
            let last = after.saturating_add(size).min(session.last_seq);
            (after, last, (last < session.last_seq).then_some(last))
        }
        Window::Before(before) => {
            let last = before.saturating_sub(1).min(session.last_seq);
            let after = last.saturating_sub(size);
            (after, last, (after > 0).then_some(after + 1))
        }
    };
    let entries = store.journal(session.workspace, session.id, after, last.saturating_sub(after)).await?;
    let earlier = lead_up(store, session, after, &entries).await?;

    let mut reader = Reader { may_read_as: own.then_some(session.user), ..Reader::default() };
    earlier.iter().for_each(|entry| reader.note(entry));
    let read = |entry| {
        let step = reader.step(entry);
        reader.note(entry);
        step
    };
    let steps: Vec<_> = entries.iter().map(read).collect();
    Ok(Page { items: steps.into_iter().zip(entries).collect(), next })
}

/// What a step is timed from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Input(MessageId),
    Turn(TurnId),
}

impl Origin {
    fn begun_by(entry: &Entry) -> Option<Self> {
        match entry.fact {
            Fact::InputAccepted { .. } => Some(Self::Input(entry.message.as_ref()?.id)),
            Fact::TurnStarted { turn, .. } | Fact::Noticed { turn, .. } => Some(Self::Turn(turn)),
            _ => None,
        }
    }

    fn of(entry: &Entry) -> Option<Self> {
        match entry.fact {
            Fact::TurnStarted { input, .. } | Fact::InputDropped { input, .. } => Some(Self::Input(input)),
            Fact::Noticed { .. } => None,
            _ => id_in(&json!(entry.fact), "turn").map(Self::Turn),
        }
    }
}

fn id_in<Id: std::str::FromStr>(fact: &Value, field: &str) -> Option<Id> {
    fact[field].as_str()?.parse().ok()
}

/// The entries up to `after`, as far back as the origins of `page`, so that paging changes no timing.
async fn lead_up(
    store: &Store,
    session: &Session,
    after: Seq,
    page: &[Entry],
) -> Result<Vec<Entry>, StoreError> {
    let mut missing: HashSet<Origin> = page.iter().filter_map(Origin::of).collect();
    let mut cross_off = |entries: &[Entry]| {
        for origin in entries.iter().filter_map(Origin::begun_by) {
            missing.remove(&origin);
        }
        missing.is_empty()
    };
    let (mut earlier, mut end, mut complete) = (Vec::new(), after, cross_off(page));
    while !complete && end > after.saturating_sub(LOOK_BACK) {
        let start = end.saturating_sub(LOOK_BACK_AT_ONCE);
        let entries = store.journal(session.workspace, session.id, start, end - start).await?;
        (complete, end) = (cross_off(&entries), start);
        earlier.splice(..0, entries);
    }
    Ok(earlier)
}

#[derive(Default)]
struct Reader<'a> {
    may_read_as: Option<UserId>,
    origins: HashMap<Origin, Progress<'a>>,
    tools: HashMap<CallId, &'a str>,
}

struct Progress<'a> {
    first: &'a Entry,
    latest: Timestamp,
}

impl<'a> Reader<'a> {
    fn note(&mut self, entry: &'a Entry) {
        if let Some(progress) = Origin::of(entry).and_then(|origin| self.origins.get_mut(&origin)) {
            progress.latest = entry.time;
        }
        self.origins.extend(
            Origin::begun_by(entry).map(|origin| (origin, Progress { first: entry, latest: entry.time })),
        );
        if let Fact::CallPlanned { call, tool, .. } = &entry.fact {
            self.tools.insert(*call, tool);
        }
    }

    fn step(&self, entry: &Entry) -> StepView {
        let origin = Origin::of(entry);
        let progress = origin.and_then(|origin| self.origins.get(&origin));
        // The clocks of two nodes may disagree.
        let since = |time| u64::try_from(entry.time.duration_since(time).as_millis()).unwrap_or(0);
        let (turn_ms, worded) = match (&entry.fact, origin) {
            (Fact::TurnStarted { .. }, _) => (Some(0), None),
            (Fact::Noticed { .. }, _) => (Some(0), Some(entry)),
            (_, Some(Origin::Input(_))) => (None, progress.map(|progress| progress.first)),
            _ => (progress.map(|progress| since(progress.first.time)), Some(entry)),
        };
        StepView {
            seq: entry.seq,
            time: entry.time,
            fact: entry.fact.clone(),
            summary: self.summary(entry),
            took_ms: progress.map(|progress| since(progress.latest)),
            turn_ms,
            not_acted_on: not_acted_on(entry).map(String::from),
            words: worded.zip(self.may_read_as).and_then(|(entry, reader)| words(entry, reader)),
        }
    }

    /// Made from the fact's own names, so that a new kind of fact needs nothing here.
    fn summary(&self, entry: &Entry) -> String {
        let fact = json!(entry.fact);
        let level = entry
            .message
            .as_ref()
            .filter(|message| message.role == Role::User)
            .map(|message| message.level.as_str());
        let tool = fact["tool"].as_str().or_else(|| self.tools.get(&id_in(&fact, "call")?).copied());
        let details = [
            level,
            tool.or(fact["step"].as_str()),
            fact["status"].as_str(),
            fact["outcome"].as_str(),
            fact["reason"].as_str(),
            fact["subject"]["kind"].as_str(),
        ];
        let name = fact["fact"].as_str().unwrap_or_default().replace('_', " ");
        match details.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            details if details.is_empty() => name,
            details => format!("{name}: {details}"),
        }
    }
}

fn not_acted_on(entry: &Entry) -> Option<&'static str> {
    let reason = match (&entry.fact, &entry.message) {
        (Fact::InputDropped { reason, .. }, _) => *reason,
        (Fact::InputAccepted { .. }, Some(message)) if message.level == Level::Background => {
            if message.capture.as_ref().is_none_or(|capture| capture.track != Track::Loopback) {
                return Some("it was overheard, with no wake word");
            }
            DropReason::Loopback
        }
        _ => return None,
    };
    Some(match reason {
        // It was acted on, at once and with no turn.
        DropReason::Stop => return None,
        DropReason::Cancelled => "its speaker cancelled while it waited",
        DropReason::SessionStopped => "the Session was paused or ended while it waited",
        DropReason::Acknowledgement => "it was an acknowledgement, which asks for nothing",
        DropReason::BeforeTheQuestion => "it was a yes or no from before the question was put",
        DropReason::NotAnAnswer => "it was a yes, and the open question asks for something else",
        DropReason::AnothersQuestion => "the only open question is another Member's",
        DropReason::Stale => "it reached the Core too long after it was said",
        DropReason::HeardByAnotherDevice => "another device heard the same words, and sent them first",
        DropReason::Loopback => "it came from the loopback track, which never commands",
    })
}

fn words(entry: &Entry, reader: UserId) -> Option<String> {
    if matches!(entry.fact, Fact::Noticed { member, .. } | Fact::NoticePosted { member, .. } if member != reader)
    {
        return None;
    }
    let text = match (&entry.message, &entry.content) {
        (Some(message), _) if !message.audience.includes(reader) => return None,
        (_, Some(Value::String(text))) => text.clone(),
        (_, Some(content)) => content.to_string(),
        (message, None) => message.as_ref()?.text.clone(),
    };
    let ellipsis = if text.chars().nth(WORDS_CHARS).is_some() { "…" } else { "" };
    Some(format!("{text:.WORDS_CHARS$}{ellipsis}"))
}
