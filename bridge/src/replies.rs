//! Turns the Core's tokens and Messages into clauses to speak, each exactly once.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use jarvis_audio::Clauses;
use jarvis_protocol::{ClientEvent, MessageId};
use jarvis_supervisor::Address;

use crate::{bridge, voice};

/// A quick model has written a whole clause by now.
const FIRST_CLAUSE_PATIENCE: Duration = Duration::from_millis(100);
const REMEMBERED_REPLIES: usize = 256;

/// Shared with the speaker's thread, so that silence waits on no mailbox.
#[derive(Default)]
pub(crate) struct Progress {
    pub hush: AtomicBool,
    pub spoken_chars: AtomicUsize,
}

/// Held by a reply's clauses, and by `Replies` while more may come. So however the last of them ends
/// (played, hushed, or lost in a crash), the Bridge hears that the reply is over.
pub(crate) struct Speech {
    reply: MessageId,
    pub progress: Arc<Progress>,
    bridge: Address<bridge::Msg>,
}

impl Drop for Speech {
    fn drop(&mut self) {
        self.bridge.send(bridge::Msg::Spoken(self.reply));
    }
}

pub(crate) struct Clause {
    pub speech: Arc<Speech>,
    pub text: String,
    /// The characters of the reply that come before this clause.
    offset: usize,
}

impl Clause {
    pub fn is_hushed(&self) -> bool {
        self.speech.progress.hush.load(Ordering::Relaxed)
    }

    /// Notes that this fraction of the clause has been played. A word counts once it is whole.
    pub fn spoken(&self, fraction: f64) {
        let length = self.text.chars().count();
        let reached = (fraction * length as f64) as usize;
        let spaces = self.text.chars().enumerate().take(reached + 1).filter(|(_, next)| next.is_whitespace());
        let whole = if reached >= length { length } else { spaces.last().map_or(0, |(at, _)| at) };
        self.speech.progress.spoken_chars.store(self.offset + whole, Ordering::Relaxed);
    }
}

struct Reply {
    id: MessageId,
    progress: Arc<Progress>,
    /// `None` once the text is complete.
    speech: Option<Arc<Speech>>,
    text: String,
    clauses: Clauses,
    queued_chars: usize,
    /// Tokens were lost with the link, so the rest must come from the Message.
    missed_tokens: bool,
    started: Instant,
}

pub(crate) struct Replies {
    speaking: Vec<Reply>,
    over: VecDeque<MessageId>,
    bridge: Address<bridge::Msg>,
    voice: Address<voice::Msg>,
}

impl Replies {
    pub fn new(bridge: Address<bridge::Msg>, voice: Address<voice::Msg>) -> Self {
        Self { speaking: Vec::new(), over: VecDeque::new(), bridge, voice }
    }

    pub fn is_speaking(&self) -> bool {
        !self.speaking.is_empty()
    }

    fn knows(&self, id: MessageId) -> bool {
        self.over.contains(&id) || self.speaking.iter().any(|reply| reply.id == id)
    }

    pub fn token(&mut self, id: MessageId, text: &str) {
        let voice = self.voice.clone();
        if let Some(reply) = self.unfinished(id).filter(|reply| !reply.missed_tokens) {
            reply.extend(text, &voice);
            if reply.queued_chars == 0
                && reply.is_slow()
                && let Some(phrase) = reply.clauses.take_phrase()
            {
                reply.say(phrase, &voice);
            }
        }
    }

    /// Speaks whatever of the whole text was not streamed.
    pub fn message(&mut self, id: MessageId, text: &str) {
        let voice = self.voice.clone();
        let Some(reply) = self.unfinished(id) else { return };
        // A Bridge that joined in mid-reply has spoken the end of it, and does not start again.
        let rest = match text.strip_prefix(&reply.text) {
            Some(rest) => rest,
            None => text.rsplit_once(reply.text.trim()).map_or(text, |(_, rest)| rest),
        };
        reply.extend(rest, &voice);
        if let Some(last) = reply.clauses.finish() {
            reply.say(last, &voice);
        }
        reply.speech = None;
    }

    pub fn link_lost(&mut self) {
        self.speaking.iter_mut().for_each(|reply| reply.missed_tokens = true);
    }

    /// For replies whose Message will never come. What is already queued is still spoken.
    pub fn abandon_unfinished(&mut self) {
        self.speaking.iter_mut().for_each(|reply| reply.speech = None);
    }

    /// Silences every reply for good, and returns what the Core must be told.
    pub fn cut_all(&mut self) -> Vec<ClientEvent> {
        let ids: Vec<_> = self.speaking.iter().map(|reply| reply.id).collect();
        let cut = |reply| Some(ClientEvent::Interrupted { reply, spoken_chars: self.cut(reply)? });
        ids.into_iter().filter_map(cut).collect()
    }

    /// Returns how many of its characters were spoken, if it was being spoken.
    pub fn cut(&mut self, id: MessageId) -> Option<usize> {
        let progress = self.end(id)?;
        progress.hush.store(true, Ordering::Relaxed);
        Some(progress.spoken_chars.load(Ordering::Relaxed))
    }

    /// Returns `None` if the reply had already ended.
    pub fn end(&mut self, id: MessageId) -> Option<Arc<Progress>> {
        let reply = self.speaking.remove(self.speaking.iter().position(|reply| reply.id == id)?);
        self.over.push_front(id);
        self.over.truncate(REMEMBERED_REPLIES);
        Some(reply.progress)
    }

    fn unfinished(&mut self, id: MessageId) -> Option<&mut Reply> {
        if !self.knows(id) {
            let progress = Arc::<Progress>::default();
            let speech = Speech { reply: id, progress: progress.clone(), bridge: self.bridge.clone() };
            self.speaking.push(Reply {
                id,
                progress,
                speech: Some(Arc::new(speech)),
                text: String::new(),
                clauses: Clauses::default(),
                queued_chars: 0,
                missed_tokens: false,
                started: Instant::now(),
            });
        }
        self.speaking.iter_mut().find(|reply| reply.id == id && reply.speech.is_some())
    }
}

impl Drop for Replies {
    fn drop(&mut self) {
        self.cut_all();
    }
}

impl Reply {
    fn is_slow(&self) -> bool {
        self.started.elapsed() > FIRST_CLAUSE_PATIENCE
    }

    fn extend(&mut self, text: &str, voice: &Address<voice::Msg>) {
        self.text.push_str(text);
        for clause in self.clauses.push(text) {
            self.say(clause, voice);
        }
    }

    fn say(&mut self, text: String, voice: &Address<voice::Msg>) {
        let offset = self.queued_chars;
        self.queued_chars += text.chars().count();
        if let Some(speech) = self.speech.clone() {
            voice.send(voice::Msg::Say(Clause { speech, text, offset }));
        }
    }
}
