//! Keeps the far side of a call out of the microphone's words, where it would be doubled and could command.
//!
//! The echo canceller needs a moment to learn a room, so this is a second guard, on the text. It also
//! keeps order: "did you get that?" must not overtake the words that it refers to.

use std::{collections::VecDeque, ops::Range, time::Duration};

use jarvis_audio::{Transcript, WakeScore};
use jarvis_protocol::Track;

use crate::{OwnVoice, transcriber::Heard};

/// The microphone's words wait this long, at most, for a loopback track that has stopped answering.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long after the loopback a loudspeaker's sound may reach the microphone.
const LONGEST_ECHO: Duration = Duration::from_millis(500);
/// Enough to outlast any backlog of transcription.
const REMEMBERED_SPANS: usize = 512;

#[derive(Default)]
pub(crate) struct FarSide {
    /// What the computer played is told from other speech in the same way, whoever said it.
    said: OwnVoice,
    /// When it spoke, in a call that is not transcribed.
    sounded: VecDeque<Range<Duration>>,
    /// The microphone's news, in order, and when each came.
    waiting: VecDeque<(Duration, Heard)>,
    /// Some of it is meant for Jarvis.
    pub is_urgent: bool,
}

impl FarSide {
    pub fn said(&mut self, transcript: &Transcript) {
        self.said.started(&transcript.text, transcript.start..transcript.end);
        self.said.ended(transcript.end + LONGEST_ECHO);
    }

    pub fn sounded(&mut self, time: Range<Duration>) {
        self.sounded.push_back(time.start..time.end + LONGEST_ECHO);
        self.sounded.drain(..self.sounded.len().saturating_sub(REMEMBERED_SPANS));
    }

    /// With no words to compare, speech that lies mostly under the far side's may be the far side's.
    pub fn may_be_echo(&self, speech: Range<Duration>) -> bool {
        let shared =
            |span: &Range<Duration>| span.end.min(speech.end).saturating_sub(span.start.max(speech.start));
        self.sounded.iter().map(shared).sum::<Duration>() * 2 > speech.end.saturating_sub(speech.start)
    }

    pub fn is_holding(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn hold(&mut self, heard: Heard, now: Duration) {
        self.waiting.push_back((now, heard));
    }

    /// Words are held until all loopback speech that began before their end has been `said`. `settled` is
    /// how far that is so, or `None` while loopback is not heard.
    pub fn release(&mut self, settled: Option<Duration>, now: Duration) -> Option<Heard> {
        let Some((since, next)) = self.waiting.front() else {
            self.is_urgent = false;
            return None;
        };
        let must_wait = matches!(next, Heard::Words { transcript, .. }
            if !transcript.text.is_empty() && settled.is_some_and(|settled| settled < transcript.end));
        if must_wait && now < *since + PATIENCE {
            return None;
        }
        self.waiting.pop_front().map(|(_, heard)| heard)
    }

    /// What is left of the microphone's transcript, if anything.
    pub fn remove_from(&self, heard: Transcript) -> Option<Transcript> {
        let left = |keeps_few_words: bool| {
            self.said.remove_from(&heard.text, heard.start..heard.end, Track::Microphone, |_| keeps_few_words)
        };
        if !left(true)?.had_echo {
            return Some(heard);
        }
        // Beside an echo, a word or two are a mishearing of it, and the wake score may be the far side's.
        let others = left(false)?;
        Some(Transcript { text: others.text, start: others.time.start, wake: WakeScore::default(), ..heard })
    }
}
