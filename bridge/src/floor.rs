//! A reply pauses as soon as someone talks over it. Their words, a second or two later, end it or let it go on.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};

/// As much of a clear voice as is in "stop".
pub(crate) const CONFIRMED_SPEECH: Duration = Duration::from_millis(150);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// After a pause for nothing. An echo, or other people, would otherwise break up every reply.
const DISTRUST: Duration = Duration::from_mins(10);

/// Clones share it, so that the speaker's thread waits on no mailbox.
#[derive(Clone, Default)]
pub(crate) struct Floor(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    /// On the timeline.
    replying_since: Option<Duration>,
    /// When the speech began on the timeline, and when it was confirmed.
    claimed: Option<(Duration, Instant)>,
    misled: Option<Instant>,
}

impl Floor {
    /// From the microphone's Ears.
    pub fn claim(&self, speech_since: Duration) {
        let mut shared = self.shared();
        if shared.replying_since.is_some_and(|reply| reply < speech_since)
            && shared.misled.is_none_or(|at| at.elapsed() > DISTRUST)
        {
            shared.claimed.get_or_insert_with(|| (speech_since, Instant::now()));
        }
    }

    pub fn is_replying(&self) -> bool {
        self.shared().replying_since.is_some()
    }

    pub fn is_claimed(&self) -> bool {
        self.shared().claimed.is_some_and(|(_, at)| at.elapsed() < LONGEST_PAUSE)
    }

    /// From the Bridge, once it has acted on all speech that began before `heard_until`.
    pub fn follow(&self, replying_since: Option<Duration>, heard_until: Duration) {
        let mut shared = self.shared();
        if std::mem::replace(&mut shared.replying_since, replying_since) != replying_since {
            shared.claimed = None;
        } else if shared.claimed.take_if(|(since, _)| heard_until >= *since + CONFIRMED_SPEECH / 2).is_some()
        {
            shared.misled = Some(Instant::now());
        }
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.0.lock()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second(second: u64) -> Duration {
        Duration::from_secs(second)
    }

    #[test]
    fn a_pause_for_nothing_ends_when_the_words_are_in_and_is_not_repeated() {
        let floor = Floor::default();
        floor.follow(Some(second(10)), second(9));
        floor.claim(second(9));
        assert!(!floor.is_claimed(), "that speech began before the reply");
        floor.claim(second(11));
        floor.follow(Some(second(10)), second(11));
        assert!(floor.is_claimed());
        floor.follow(Some(second(10)), second(12));
        floor.claim(second(13));
        assert!(!floor.is_claimed());
    }

    #[test]
    fn a_pause_that_ended_its_reply_leaves_the_next_one_free_and_interruptible() {
        let floor = Floor::default();
        floor.follow(Some(second(10)), second(9));
        floor.claim(second(11));
        floor.follow(None, second(12));
        floor.follow(Some(second(14)), second(14));
        assert!(!floor.is_claimed());
        floor.claim(second(15));
        assert!(floor.is_claimed());
    }
}
