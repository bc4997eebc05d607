//! When this Bridge was paused, or off the record. Neither waits for the Core.

use std::{collections::VecDeque, ops::Range, sync::Arc, time::Duration};

use jarvis_audio::{Segment, Timeline, duration_of};
use jarvis_protocol::{ErrorCode, Refusal, SessionStatus, Timestamp};
use parking_lot::{Mutex, MutexGuard};

const KEPT_PAUSES: usize = 64;

/// Clones share it, since the transcriber's thread reads it too.
#[derive(Clone)]
pub(crate) struct Pause {
    timeline: Timeline,
    times: Arc<Mutex<Times>>,
}

#[derive(Default)]
struct Times {
    since: Option<Moment>,
    /// Oldest first. A slow speech model may be several pauses behind.
    past: VecDeque<Range<Moment>>,
}

/// Words are dated by the clock, and samples by the timeline, which stands still while the computer sleeps.
#[derive(Clone, Copy)]
struct Moment {
    time: Timestamp,
    place: Duration,
}

impl Pause {
    pub fn new(timeline: Timeline) -> Self {
        Self { timeline, times: Arc::default() }
    }

    pub fn refusal() -> Refusal {
        Refusal::new(ErrorCode::SessionPaused, "this Session is paused; resume it first")
    }

    pub fn is_on(&self) -> bool {
        self.times().since.is_some()
    }

    /// The end of a Session does not end a pause.
    pub fn follow(&self, status: SessionStatus) {
        if status != SessionStatus::Ended {
            self.set(status == SessionStatus::Paused);
        }
    }

    pub fn set(&self, on: bool) {
        let mut times = self.times();
        let now = Moment { time: Timestamp::now(), place: self.timeline.now() };
        match (on, times.since) {
            (true, None) => times.since = Some(now),
            (false, Some(since)) => {
                times.since = None;
                times.past.push_back(since..now);
                // The two oldest become one, so that what was said in either stays covered.
                if times.past.len() > KEPT_PAUSES
                    && let Some(oldest) = times.past.pop_front()
                {
                    times.past[0].start = oldest.start;
                }
            }
            _ => {}
        }
    }

    /// Words said during a pause may be transcribed only after it.
    pub fn covers(&self, heard: Range<Timestamp>) -> bool {
        self.overlaps(heard, |moment| moment.time)
    }

    /// A file's time is its own, so only a present pause covers what is not live.
    pub fn covers_samples_of(&self, segment: &Segment, is_live: bool) -> bool {
        let heard = segment.samples_start..segment.samples_start + duration_of(segment.samples.len());
        if is_live { self.overlaps(heard, |moment| moment.place) } else { self.is_on() }
    }

    fn overlaps<T: Ord>(&self, heard: Range<T>, read: impl Fn(Moment) -> T) -> bool {
        let times = self.times();
        times.since.is_some()
            || times.past.iter().any(|pause| heard.start < read(pause.end) && read(pause.start) <= heard.end)
    }

    fn times(&self) -> MutexGuard<'_, Times> {
        self.times.lock()
    }
}
