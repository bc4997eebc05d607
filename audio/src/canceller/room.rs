//! What is known of a reply's way from the loudspeaker to the microphone.

use std::collections::VecDeque;

use anyhow::Result;

use super::{
    FRAME, Frame, power,
    subtractor::{Subtractor, echo_delay},
};

/// In frames: what the room is learnt from, and how much sound is heard between looks for an echo.
const HISTORY: usize = 200;
const LOOK_EVERY: usize = 10;
/// A frame was all echo if subtracting leaves less of its energy than this.
const EXPLAINED: f32 = 0.01;
/// So many such frames prove the subtractor.
const PROOF: usize = 20;
/// Quieter than this share of the loudest frame lately, a sound is the room's noise.
const QUIETEST_VOICE: f32 = 0.01;
const SILENT: f32 = 1e-5;

#[derive(Default)]
pub(super) struct Room {
    history: VecDeque<Moment>,
    subtractor: Option<Subtractor>,
    sounds_since_look: usize,
    loudest_power: f32,
}

pub(super) struct Moment {
    played: Frame,
    heard: Frame,
    pub heard_power: f32,
    /// What was heard, less the echo. It is final once `Subtractor::LAG` more frames have come.
    pub subtracted: Frame,
    pub subtracted_power: f32,
}

impl Room {
    /// Says whether this frame revealed an echo.
    pub fn learn(&mut self, played: Frame, heard: Frame) -> Result<bool> {
        let heard_power = power(&heard);
        let moment = Moment { played, heard, heard_power, subtracted: heard, subtracted_power: heard_power };
        self.history.push_back(moment);
        self.history.drain(..self.history.len().saturating_sub(HISTORY));
        self.loudest_power = self.history.iter().map(|moment| moment.heard_power).fold(0.0, f32::max);
        let is_new = self.look_for_echo()?;
        if let Some(subtractor) = &mut self.subtractor {
            for at in if is_new { 0 } else { self.history.len() - 1 }..self.history.len() {
                let subtracted = subtractor.next(&self.history[at].played, &self.history[at].heard)?;
                if let Some(moment) = at.checked_sub(Subtractor::LAG).map(|at| &mut self.history[at]) {
                    (moment.subtracted, moment.subtracted_power) = (subtracted, power(&subtracted));
                }
            }
        }
        Ok(is_new)
    }

    /// The newest is of age 0.
    pub fn moment(&self, age: usize) -> &Moment {
        &self.history[self.history.len() - 1 - age]
    }

    /// Whether subtracting removes most sounds whole. It does not where a loudspeaker distorts.
    pub fn is_understood(&self) -> bool {
        let quietest = self.quietest_voice();
        let loud = || self.history.iter().filter(|moment| moment.heard_power > quietest);
        let explained =
            loud().filter(|moment| moment.subtracted_power < EXPLAINED * moment.heard_power).count();
        explained >= PROOF && 2 * explained > loud().count()
    }

    pub fn quietest_voice(&self) -> f32 {
        SILENT.max(QUIETEST_VOICE * self.loudest_power)
    }

    /// Says whether there is a new subtractor.
    fn look_for_echo(&mut self) -> Result<bool> {
        // Silence does not count: the first frame of any sound matches the reply at some delay.
        self.sounds_since_look += usize::from(self.moment(0).heard_power >= SILENT);
        if self.sounds_since_look < LOOK_EVERY || self.is_understood() {
            return Ok(false);
        }
        self.sounds_since_look = 0;
        let frames = Vec::from_iter(self.history.iter().map(|moment| (&moment.played, &moment.heard)));
        let has_moved =
            |delay: &usize| self.subtractor.as_ref().is_none_or(|old| old.delay.abs_diff(*delay) > 2 * FRAME);
        let Some(delay) = echo_delay(&frames)?.filter(has_moved) else { return Ok(false) };
        self.subtractor = Some(Subtractor::new(delay));
        Ok(true)
    }
}
