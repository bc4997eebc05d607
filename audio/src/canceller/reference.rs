//! What the computer played, by time.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use parking_lot::{Mutex, MutexGuard};

use super::Frame;
use crate::{SAMPLE_RATE, duration_of};

/// Any jump in the reference makes the canceller learn the room again, so a smaller error in the times is left alone.
pub(super) const SLIP: i64 = samples_in(Duration::from_millis(80));
/// As much as a recorder's ring, so that a microphone that has fallen behind still finds its reference.
const KEPT: usize = 20 * SAMPLE_RATE as usize;

/// What was played lately. Clones share it.
#[derive(Clone, Default)]
pub struct Reference(Arc<Mutex<Option<Played>>>);

#[derive(Default)]
pub(super) struct Played {
    samples: VecDeque<f32>,
    /// The number of the sample that comes next, and its time.
    pub next: i64,
    until: Duration,
}

impl Reference {
    /// Adds samples of which the first was played `at`.
    pub fn push(&self, at: Duration, samples: &[f32]) {
        let mut played = self.played();
        let played = played.get_or_insert_with(|| Played { until: at, ..Played::default() });
        let gap = samples_in(at.saturating_sub(played.until));
        if gap > SLIP {
            played.samples.extend(std::iter::repeat_n(0.0, KEPT.min(gap as usize)));
            played.next += gap;
        }
        played.samples.extend(samples);
        played.next += samples.len() as i64;
        played.until = at + duration_of(samples.len());
        played.samples.drain(..played.samples.len().saturating_sub(KEPT));
    }

    /// Until the next `push`, the microphone passes untouched and waits for nothing.
    pub fn close(&self) {
        *self.played() = None;
    }

    pub(super) fn played(&self) -> MutexGuard<'_, Option<Played>> {
        self.0.lock()
    }
}

impl Played {
    pub fn number_at(&self, time: Duration) -> i64 {
        self.next + samples_in(time) - samples_in(self.until)
    }

    /// Silence stands in for what it does not hold.
    pub fn frame(&self, from: i64) -> Frame {
        let first = self.next - self.samples.len() as i64;
        std::array::from_fn(|offset| {
            let index = usize::try_from(from + offset as i64 - first).ok();
            index.and_then(|index| self.samples.get(index)).copied().unwrap_or(0.0)
        })
    }
}

const fn samples_in(time: Duration) -> i64 {
    (time.as_micros() * SAMPLE_RATE as u128 / 1_000_000) as i64
}
