//! A reply pauses as soon as someone talks over it. Their words, a second or two later, end it or let it go on.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};

/// As much of a clear voice as is in "stop".
pub(crate) const CONFIRMED_SPEECH: Duration = Duration::from_millis(150);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// A reply's echo may arrive this long after its end.
const ECHO_TAIL: Duration = Duration::from_millis(700);
/// Two pauses for nothing within this time allow no third. An echo, or other people, would otherwise break up every reply.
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
    replied: Option<Instant>,
    /// The last two pauses for nothing, the older first.
    misled: [Option<Instant>; 2],
}

impl Floor {
    /// From the microphone's Ears.
    pub fn claim(&self, speech_since: Duration) {
        let mut shared = self.shared();
        if shared.replying_since.is_some_and(|reply| reply < speech_since)
            && shared.misled[0].is_none_or(|at| at.elapsed() > DISTRUST)
        {
            shared.claimed.get_or_insert_with(|| (speech_since, Instant::now()));
        }
    }

    /// Whether the microphone may hear a reply.
    pub fn may_echo(&self) -> bool {
        let shared = self.shared();
        shared.replying_since.is_some() || shared.replied.is_some_and(|at| at.elapsed() < ECHO_TAIL)
    }

    pub fn is_claimed(&self) -> bool {
        self.shared().claimed.is_some_and(|(_, at)| at.elapsed() < LONGEST_PAUSE)
    }

    /// From the Bridge, once it has acted on all speech that began before `heard_until`.
    pub fn follow(&self, replying_since: Option<Duration>, heard_until: Duration) {
        let mut shared = self.shared();
        if std::mem::replace(&mut shared.replying_since, replying_since) != replying_since {
            (shared.claimed, shared.replied) = (None, Some(Instant::now()));
        } else if shared.claimed.take_if(|(since, _)| heard_until >= *since + CONFIRMED_SPEECH / 2).is_some()
        {
            shared.misled = [shared.misled[1], Some(Instant::now())];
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
    fn a_pause_for_nothing_ends_when_the_words_are_in_and_is_repeated_only_once() {
        let floor = Floor::default();
        floor.follow(Some(second(10)), second(9));
        floor.claim(second(9));
        assert!(!floor.is_claimed(), "that speech began before the reply");
        floor.claim(second(11));
        floor.follow(Some(second(10)), second(11));
        assert!(floor.is_claimed());
        floor.follow(Some(second(10)), second(12));
        assert!(!floor.is_claimed());
        floor.claim(second(13));
        assert!(floor.is_claimed());
        floor.follow(Some(second(10)), second(14));
        floor.claim(second(15));
        assert!(!floor.is_claimed());
    }

    #[test]
    fn an_echo_outlasts_its_reply() {
        let floor = Floor::default();
        floor.follow(None, second(9));
        assert!(!floor.may_echo());
        floor.follow(Some(second(10)), second(9));
        floor.follow(None, second(12));
        assert!(floor.may_echo());
        std::thread::sleep(ECHO_TAIL);
        assert!(!floor.may_echo());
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
