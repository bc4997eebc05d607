//! What was lately said to Jarvis aloud, so that words that two devices heard count once.

use std::collections::VecDeque;

use jarvis_protocol::*;
use jiff::SignedDuration;

use crate::{
    reflex::{Reflex, reflex},
    text::{shortened, without_wake_word, words},
};

const REMEMBERED: usize = 32;
const CHARACTERS_COMPARED: usize = 300;
/// How far apart two devices may date the start of the same words, if the captures do not overlap.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(2);
/// The share of letter pairs that two transcripts of the same words have in common, at the least.
const LEAST_LIKENESS: f64 = 0.45;

#[derive(Debug, Default)]
pub(crate) struct Hearings(VecDeque<Hearing>);

#[derive(Debug)]
struct Hearing {
    input: MessageId,
    user: UserId,
    capture: Capture,
    reflex: Option<Reflex>,
    words: String,
}

impl Hearings {
    pub fn remember(&mut self, input: &Message) {
        if let Some(hearing) = Hearing::of(input) {
            self.0.push_front(hearing);
            self.0.truncate(REMEMBERED);
        }
    }

    pub fn forget(&mut self, input: MessageId) {
        self.0.retain(|hearing| hearing.input != input);
    }

    pub fn has_from_another_device(&self, input: &Message) -> bool {
        Hearing::of(input).is_some_and(|new| self.0.iter().any(|first| new.repeats(first)))
    }
}

impl Hearing {
    fn of(input: &Message) -> Option<Self> {
        let capture = input.capture.as_ref().filter(|_| input.level != Level::Background)?.clone();
        let words = words(&without_wake_word(&shortened(&input.text, CHARACTERS_COMPARED))).join(" ");
        Some(Self { input: input.id, user: input.author?, capture, reflex: reflex(&input.text), words })
    }

    fn repeats(&self, first: &Self) -> bool {
        let (ours, theirs) = (&self.capture, &first.capture);
        let overlaps = ours.start < theirs.end && theirs.start < ours.end;
        self.user == first.user
            && ours.device != theirs.device
            && (overlaps || ours.start.duration_since(theirs.start).abs() <= CLOCK_SKEW)
            && self.sounds_like(first)
    }

    fn sounds_like(&self, first: &Self) -> bool {
        match (self.reflex, first.reflex) {
            (Some(ours), Some(theirs)) => ours == theirs,
            // If only one device made out "stop", it must still stop.
            (Some(Reflex::Stop), None) => false,
            // A device that caught only the name has not taken the instruction.
            _ if first.words.is_empty() => self.words.is_empty(),
            _ => {
                first.words.contains(&self.words)
                    || self.words.starts_with(&first.words)
                    || strsim::sorensen_dice(&self.words, &first.words) >= LEAST_LIKENESS
            }
        }
    }
}
