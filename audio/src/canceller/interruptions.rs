//! Keeps a word whole that is said over a reply.
//!
//! WebRTC's canceller mutes each band that holds echo, which leaves enough of a voice to notice and too little
//! to transcribe. So wherever it lets a voice through, the echo is subtracted instead.

use std::collections::VecDeque;

use super::{FRAME, Frame, power, subtractor::Subtractor};

/// In frames: what the subtractor learns the room from.
const HISTORY: usize = 200;
/// The frames before and after a voice that hold its first and last consonants.
const MARGIN: usize = 25;
const VOICED_FRAMES: usize = 3;
/// Shares of a frame's own energy and of the loudest lately. The second tells a voice from the room's noise.
const KEPT_BY_A_VOICE: f32 = 0.1;
const QUIETEST_VOICE: f32 = 0.01;
const SILENT: f32 = 1e-5;

#[derive(Default)]
pub(super) struct Interruptions {
    /// What was played and heard.
    history: VecDeque<(Frame, Frame)>,
    /// What the canceller left of the latest frames, which a voice may yet claim.
    held: VecDeque<Frame>,
    voiced_frames: usize,
    margin_left: usize,
    subtractor: Option<Subtractor>,
}

impl Interruptions {
    /// Takes a frame with what the canceller `left` of it, and gives the samples that are ready.
    pub fn restore(&mut self, played: Frame, heard: Frame, left: Frame) -> anyhow::Result<Vec<f32>> {
        self.history.push_back((played, heard));
        self.history.drain(..self.history.len().saturating_sub(HISTORY));
        self.held.push_back(left);
        self.voiced_frames = if self.is_voice(&heard, &left) { self.voiced_frames + 1 } else { 0 };
        self.margin_left =
            if self.voiced_frames >= VOICED_FRAMES { MARGIN } else { self.margin_left.saturating_sub(1) };
        if self.margin_left == 0 {
            self.subtractor = None;
            return Ok(self
                .held
                .drain(..self.held.len().saturating_sub(MARGIN + VOICED_FRAMES))
                .flatten()
                .collect());
        }
        let (subtractor, unseen) = match &mut self.subtractor {
            Some(subtractor) => (subtractor, 1),
            none => {
                (none.insert(Subtractor::for_echo_in(self.history.make_contiguous())?), self.history.len())
            }
        };
        let mut restored = Vec::new();
        for (played, heard) in self.history.range(self.history.len() - unseen..) {
            restored.extend(subtractor.next(played, heard)?);
        }
        let ready = self.held.drain(..self.held.len().saturating_sub(Subtractor::LAG)).len();
        Ok(restored.split_off(restored.len() - ready * FRAME))
    }

    pub fn held_samples(&self) -> usize {
        self.held.len() * FRAME
    }

    /// Gives what is held, and starts afresh.
    pub fn release(&mut self) -> Vec<f32> {
        std::mem::take(self).held.into_iter().flatten().collect()
    }

    fn is_voice(&self, heard: &Frame, left: &Frame) -> bool {
        let loudest = || self.history.iter().map(|(_, heard)| power(heard)).fold(0.0, f32::max);
        power(left) > SILENT.max(KEPT_BY_A_VOICE * power(heard)) && power(left) > QUIETEST_VOICE * loudest()
    }
}
