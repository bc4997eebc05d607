//! Dates a place on the audio timeline, which stands still while the computer sleeps.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

/// A smaller difference between the two clocks is drift, or the time between reading one and the other.
const SHORTEST_SLEEP: SignedDuration = SignedDuration::from_secs(2);
const KEPT_SLEEPS: usize = 64;

/// Without it, words said as the lid closed and transcribed on waking would pass for a fresh instruction.
pub struct Calendar {
    now: (Duration, Timestamp),
    /// The place at which each was noticed, and its length.
    sleeps: Vec<(Duration, Duration)>,
}

impl Calendar {
    /// `place` and `time` are the timeline and the clock, read together.
    pub fn new(place: Duration, time: Timestamp) -> Self {
        Self { now: (place, time), sleeps: Vec::new() }
    }

    /// Call it every second or so, and before `date`.
    pub fn advance(&mut self, place: Duration, time: Timestamp) {
        let (last_place, last_time) = std::mem::replace(&mut self.now, (place, time));
        let expected = last_time.saturating_add(place.saturating_sub(last_place)).unwrap_or(time);
        let slept = time.duration_since(expected);
        if slept >= SHORTEST_SLEEP {
            self.sleeps.insert(0, (place, slept.unsigned_abs()));
            self.sleeps.truncate(KEPT_SLEEPS);
        }
    }

    /// When speech that began at `start` did so. It is counted back from now, so that drift does not add up.
    pub fn date(&self, start: Duration) -> Timestamp {
        let (place, time) = self.now;
        let since = self.sleeps.iter().filter(|(noticed, _)| start < *noticed).map(|(_, length)| *length);
        time.saturating_sub(place.saturating_sub(start) + since.sum::<Duration>()).unwrap_or(time)
    }
}
