//! Whether this Bridge is paused, which does not wait for the Core.

use std::ops::Range;

use jarvis_protocol::{Capture, SessionStatus, Timestamp};

#[derive(Default)]
pub(crate) struct Pause {
    since: Option<Timestamp>,
    last: Option<Range<Timestamp>>,
}

impl Pause {
    pub fn is_on(&self) -> bool {
        self.since.is_some()
    }

    /// The end of a Session does not end a pause.
    pub fn follow(&mut self, status: SessionStatus) {
        match (status, self.since) {
            (SessionStatus::Paused, None) => self.since = Some(Timestamp::now()),
            (SessionStatus::Active, Some(since)) => {
                (self.since, self.last) = (None, Some(since..Timestamp::now()));
            }
            _ => {}
        }
    }

    /// Words said during a pause may be transcribed only after it.
    pub fn covers(&self, heard: &Capture) -> bool {
        self.is_on()
            || self.last.as_ref().is_some_and(|last| heard.start < last.end && last.start <= heard.end)
    }
}
