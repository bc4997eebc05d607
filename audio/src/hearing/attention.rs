//! Which speech is meant for Jarvis, and where an instruction ends: a pure state machine.

use std::{ops::Range, time::Duration};

use jarvis_protocol::{Level, Track};
use serde::{Serialize, Serializer};

use super::{
    HearingSettings, Transcript,
    language::{self, Shape},
};

/// How long after its last word an instruction waits for more, by how it ends.
const AFTER_A_SENTENCE: Duration = Duration::from_millis(1500);
const AFTER_A_FRAGMENT: Duration = Duration::from_millis(3000);
const AFTER_THE_NAME: Duration = Duration::from_millis(5000);
/// How long an overheard request waits for the name to follow it.
const BEFORE_THE_NAME: Duration = Duration::from_millis(2000);
/// Talk that never pauses must not hold an instruction for ever.
const LONGEST_INSTRUCTION: Duration = Duration::from_secs(45);

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Utterance {
    pub text: String,
    pub level: Level,
    pub track: Track,
    #[serde(serialize_with = "as_seconds")]
    pub start: Duration,
    #[serde(serialize_with = "as_seconds")]
    pub end: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttentionState {
    Passive,
    Listening,
}

/// Every word heard comes out exactly once, and in order.
#[derive(Debug)]
pub struct Attention {
    track: Track,
    own_wake_word: Option<String>,
    conversation: Duration,
    always_conversation: bool,
    /// Speech that starts in one of these follows up a reply.
    follow_ups: Vec<Range<Duration>>,
    /// When push-to-talk was held. The last has no end while it still is.
    pushes: Vec<Range<Duration>>,
    /// An overheard request, which the name may yet claim: "Create a ticket… Jarvis."
    lead_in: Option<Utterance>,
    /// An instruction or follow-up that may go on.
    held: Option<Utterance>,
    now: Duration,
}

impl Attention {
    pub fn new(track: Track, settings: &HearingSettings) -> Self {
        Self {
            track,
            own_wake_word: settings.own_wake_word(),
            conversation: Duration::from_secs(settings.conversation_seconds),
            always_conversation: false,
            follow_ups: Vec::new(),
            pushes: Vec::new(),
            lead_in: None,
            held: None,
            now: Duration::ZERO,
        }
    }

    /// In a `CALL` Session all speech at the microphone is meant for Jarvis.
    pub fn set_always_conversation(&mut self, always: bool) {
        self.always_conversation = always;
    }

    /// Jarvis began to speak. Speech from now on is `CONVERSATION`, such as "stop". `replied` must follow.
    pub fn replying(&mut self, at: Duration) {
        self.follow_up(at..Duration::MAX);
    }

    /// Jarvis finished a reply, or was cut off.
    pub fn replied(&mut self, at: Duration) {
        self.follow_up(at..at.saturating_add(self.conversation));
    }

    /// All that is said while it is held is one instruction, which needs no wake word.
    pub fn push_to_talk(&mut self, held: bool, at: Duration) {
        match self.pushes.last_mut().filter(|push| push.end == Duration::MAX) {
            Some(push) if !held => push.end = at,
            None if held => self.pushes.push(at..Duration::MAX),
            _ => {}
        }
    }

    pub fn is_pushed(&self, speech: Range<Duration>) -> bool {
        self.push_over(speech).is_some()
    }

    /// Words that were heard, and wait for what may follow.
    pub fn held_text(&self) -> impl Iterator<Item = &str> {
        self.lead_in.iter().chain(&self.held).map(|utterance| utterance.text.as_str())
    }

    /// The whole sentence that will be released if nothing more is said.
    pub fn likely_next(&self) -> Option<&Utterance> {
        self.held
            .as_ref()
            .filter(|held| self.lead_in.is_none() && language::shape_of(&held.text) == Shape::Sentence)
    }

    pub fn state(&self) -> AttentionState {
        if self.held.is_some()
            || !self.pushes.is_empty()
            || self.unnamed_level(self.now) == Level::Conversation
        {
            AttentionState::Listening
        } else {
            AttentionState::Passive
        }
    }

    /// Takes the track's transcripts, in the order spoken.
    pub fn heard(&mut self, transcript: Transcript) -> Vec<Utterance> {
        let mut released = self.advance(transcript.start);
        let (text, addressed) = language::settle_name(&transcript, self.own_wake_word.as_deref());
        if text.is_empty() {
            return released;
        }
        let is_pushed = self.is_pushed(transcript.start..transcript.end);
        let named = (addressed || is_pushed) && self.track == Track::Microphone;
        let level = if named { Level::Instruction } else { self.unnamed_level(transcript.start) };
        let mut next =
            Utterance { text, level, track: self.track, start: transcript.start, end: transcript.end };
        let shape = language::shape_of(&next.text);

        match &mut self.held {
            Some(held) if language::shape_of(&held.text) == Shape::Name => held.append(next),
            // "Stop" after an instruction is about that instruction, not part of it.
            Some(held) if shape == Shape::Answer || (named && language::is_own_instruction(&next.text)) => {
                next.level = if named { Level::Instruction } else { held.level };
                released.extend(self.flush());
                self.held = Some(next);
            }
            Some(held) => held.append(next),
            None if named && language::opens_with_name(&next.text) => self.held = Some(next),
            None => {
                released.extend(self.lead_in.take());
                match level {
                    Level::Background
                        if self.track == Track::Microphone && language::is_request(&next.text) =>
                    {
                        self.lead_in = Some(next);
                    }
                    Level::Background => released.push(next),
                    _ => self.held = Some(next),
                }
            }
        }
        released.extend(self.release_if_whole());
        released
    }

    fn release_if_whole(&mut self) -> Vec<Utterance> {
        let Some(held) = self.held.as_ref().filter(|held| held.patience().is_zero()) else {
            return Vec::new();
        };
        let is_question = language::shape_of(&held.text) == Shape::Question;
        if is_question && self.is_pushed(held.start..held.end) {
            return Vec::new();
        }
        // If the speaker goes on after all, that too is meant for Jarvis.
        let afterthought = held.end..held.end + AFTER_A_SENTENCE;
        if is_question && self.follow_ups.last().is_none_or(|window| window.end < afterthought.end) {
            self.follow_up(afterthought);
        }
        self.flush()
    }

    /// All speech that began before `until` has been `heard`. While speech is in progress or waiting to be
    /// transcribed, that is the time at which it began.
    pub fn advance(&mut self, until: Duration) -> Vec<Utterance> {
        self.now = until;
        let is_due = self.deadline().is_some_and(|deadline| until >= deadline);
        self.follow_ups.retain(|window| window.end >= until);
        self.pushes.retain(|push| push.end > until);
        if is_due { self.flush() } else { Vec::new() }
    }

    /// The time to which `advance` must get to release what is held.
    pub fn deadline(&self) -> Option<Duration> {
        match (&self.held, &self.lead_in) {
            (Some(held), _) => {
                Some(self.push_over(held.start..held.end).map_or(held.end + held.patience(), |push| push.end))
            }
            (None, lead_in) => lead_in.as_ref().map(|lead_in| lead_in.end + BEFORE_THE_NAME),
        }
    }

    /// Releases whatever is held.
    pub fn flush(&mut self) -> Vec<Utterance> {
        match (self.lead_in.take(), self.held.take()) {
            (Some(mut request), Some(name)) if !language::is_own_instruction(&name.text) => {
                request.append(name);
                vec![request]
            }
            (lead_in, held) => lead_in.into_iter().chain(held).collect(),
        }
    }

    /// The push in which most of this speech lies, or in which it begins.
    fn push_over(&self, speech: Range<Duration>) -> Option<&Range<Duration>> {
        let middle = (speech.start + speech.end) / 2;
        self.pushes.iter().find(|push| push.contains(&speech.start) || push.contains(&middle))
    }

    fn unnamed_level(&self, start: Duration) -> Level {
        let expected =
            self.always_conversation || self.follow_ups.iter().any(|window| window.contains(&start));
        if expected && self.track == Track::Microphone { Level::Conversation } else { Level::Background }
    }

    fn follow_up(&mut self, window: Range<Duration>) {
        match self.follow_ups.last_mut() {
            Some(last) if last.end >= window.start => last.end = window.end,
            _ => self.follow_ups.push(window),
        }
    }
}

impl Transcript {
    /// Whether the words need nothing after them, so that the pause which follows need not be waited out.
    pub fn is_complete(&self, settings: &HearingSettings) -> bool {
        let (text, _) = language::settle_name(self, settings.own_wake_word().as_deref());
        matches!(language::shape_of(&text), Shape::Answer | Shape::Question)
    }
}

impl Utterance {
    /// Such as "yes" or "stop", and nothing else.
    pub fn is_answer(&self) -> bool {
        language::shape_of(&self.text) == Shape::Answer
    }

    fn patience(&self) -> Duration {
        match language::shape_of(&self.text) {
            _ if self.end.saturating_sub(self.start) >= LONGEST_INSTRUCTION => Duration::ZERO,
            Shape::Answer | Shape::Question => Duration::ZERO,
            Shape::Sentence => AFTER_A_SENTENCE,
            Shape::Fragment => AFTER_A_FRAGMENT,
            Shape::Name => AFTER_THE_NAME,
        }
    }

    fn append(&mut self, next: Self) {
        self.text = language::join(&self.text, &next.text);
        self.end = next.end;
        if next.level == Level::Instruction {
            self.level = Level::Instruction;
        }
    }
}

fn as_seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_millis() as f64 / 1000.0)
}
