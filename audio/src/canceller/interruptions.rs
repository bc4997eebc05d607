//! Keeps a word whole that is said over a reply.
//!
//! WebRTC's canceller mutes each band that holds echo, which leaves too little of a voice to transcribe, and
//! in a reply's first seconds often nothing. So around a voice the echo is subtracted instead.

use std::collections::VecDeque;

use super::{FRAME, Frame, power, room::Room, subtractor::Subtractor};

/// The frames before and after a voice that hold its first and last consonants.
const MARGIN: usize = 25;
const VOICED_FRAMES: usize = 3;
/// A share of the frame's energy.
const KEPT_BY_A_VOICE: f32 = 0.1;

#[derive(Default)]
pub(super) struct Interruptions {
    /// What WebRTC's canceller left of the latest frames, which a voice may yet claim.
    held: VecDeque<Frame>,
    voiced_frames: usize,
    margin_left: usize,
}

impl Interruptions {
    /// Takes what WebRTC's canceller `left` of the room's newest frame, and gives the samples that are ready.
    pub fn restore(&mut self, room: &Room, left: Frame) -> Vec<f32> {
        self.held.push_back(left);
        self.voiced_frames = if self.hears_voice(room) { self.voiced_frames + 1 } else { 0 };
        self.margin_left =
            if self.voiced_frames >= VOICED_FRAMES { MARGIN } else { self.margin_left.saturating_sub(1) };
        let is_near_voice = self.margin_left > 0;
        let kept = Subtractor::LAG + if is_near_voice { 0 } else { MARGIN + VOICED_FRAMES };
        let ages = (kept..self.held.len()).rev();
        let ready = self.held.drain(..ages.len()).zip(ages).flat_map(|(left, age)| {
            let moment = room.moment(age);
            if is_near_voice || moment.subtracted_power < power(&left) { moment.subtracted } else { left }
        });
        ready.collect()
    }

    pub fn held_samples(&self) -> usize {
        self.held.len() * FRAME
    }

    /// Gives what is held, and starts afresh.
    pub fn release(&mut self) -> Vec<f32> {
        std::mem::take(self).held.into_iter().flatten().collect()
    }

    fn hears_voice(&self, room: &Room) -> bool {
        let Some(left) = self.held.iter().nth_back(Subtractor::LAG) else { return false };
        let moment = room.moment(Subtractor::LAG);
        let rest = if room.is_understood() { moment.subtracted_power } else { power(left) };
        rest > room.quietest_voice().max(KEPT_BY_A_VOICE * moment.heard_power)
    }
}
