//! The last 24 hours of this device: its meetings, its marks, and when it could not hear.

use jarvis_protocol::{DeviceDay, Meeting, Period, Timestamp, Unheard, UnheardCause};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);
const KEPT_OF_EACH: usize = 500;
const SHORTEST_MISS: SignedDuration = SignedDuration::from_secs(1);
const MARK: SignedDuration = SignedDuration::from_secs(60);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Day(pub DeviceDay);

impl Day {
    /// The one that is going on.
    pub fn meeting(&self) -> Option<&Meeting> {
        self.0.meetings.last().filter(|meeting| meeting.ended.is_none())
    }

    pub fn meeting_mut(&mut self) -> Option<&mut Meeting> {
        self.0.meetings.last_mut().filter(|meeting| meeting.ended.is_none())
    }

    pub fn mark(&mut self, now: Timestamp) {
        self.0.marks.push(Period { since: now.saturating_sub(MARK).unwrap_or(now), until: now });
    }

    /// Notes why nothing is heard from `now` on, or with `None` that all is.
    pub fn hearing(&mut self, now: Timestamp, cause: Option<UnheardCause>) {
        let open = self.0.unheard.last_mut().filter(|last| last.until.is_none());
        if open.as_ref().map(|open| open.cause) == cause {
            return;
        }
        if let Some(open) = open {
            open.until = Some(now.max(open.since));
        }
        self.0.unheard.extend(cause.map(|cause| Unheard { since: now, until: None, cause }));
    }

    /// For a period that is known only afterwards. It never overlaps an earlier one.
    pub fn missed(&mut self, period: Period, cause: UnheardCause) {
        self.hearing(period.since, None);
        let since = self
            .0
            .unheard
            .last()
            .and_then(|last| last.until)
            .map_or(period.since, |end| end.max(period.since));
        if period.until.duration_since(since) >= SHORTEST_MISS {
            self.0.unheard.push(Unheard { since, until: Some(period.until), cause });
        }
    }

    /// Closes what the last run left open.
    pub fn restarted(&mut self, stopped: Period) {
        if let Some(meeting) = self.meeting_mut() {
            meeting.ended = Some(stopped.since.max(meeting.started));
            meeting.is_heard.get_or_insert(false);
        }
        self.missed(stopped, UnheardCause::NotRunning);
    }

    pub fn forget_old(&mut self, now: Timestamp) {
        let DeviceDay { meetings, unheard, marks } = &mut self.0;
        keep_recent(meetings, now, |meeting| meeting.ended);
        keep_recent(unheard, now, |unheard| unheard.until);
        keep_recent(marks, now, |mark| Some(mark.until));
    }
}

fn keep_recent<T>(entries: &mut Vec<T>, now: Timestamp, end: impl Fn(&T) -> Option<Timestamp>) {
    entries.retain(|entry| end(entry).is_none_or(|end| now.duration_since(end) < KEPT_FOR));
    entries.drain(..entries.len().saturating_sub(KEPT_OF_EACH));
}
