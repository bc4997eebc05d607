//! What Whisper takes next. Words for Jarvis go first, a call waits for a live turn, and overheard speech that has
//! piled up is heard a whole window at a time.

use std::{
    collections::VecDeque,
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    time::Duration,
};

use jarvis_audio::{Segment, Timeline, duration_of};
use jarvis_protocol::Track;

use crate::{
    audience::Audience,
    transcriber::{Heard, Job},
};

/// A call's speech gives the cores to a turn for this long at most.
const YIELDS_FOR: Duration = Duration::from_secs(12);
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// Joined speech makes one line, where each voice had its own. So only what has waited this long is joined.
const JOINED_AFTER: Duration = Duration::from_secs(8);
const WINDOW: Duration = Duration::from_secs(28);
const WIDEST_GAP: Duration = Duration::from_secs(3);
/// The least wake score that can make a name of a word that is spelt otherwise.
const MAY_BE_THE_NAME: f32 = 0.05;
const BEHIND: Duration = Duration::from_secs(20);
const CAUGHT_UP: Duration = Duration::from_secs(3);

pub(crate) type Queue = Sender<(Track, Job)>;

pub(crate) struct Backlog {
    arriving: Receiver<(Track, Job)>,
    waiting: VecDeque<(Track, Job)>,
    /// `None` for files, which are never late.
    live: Option<Timeline>,
    audience: Audience,
    may_join: bool,
    is_behind: bool,
}

impl Backlog {
    pub fn new(live: Option<Timeline>, audience: Audience, may_join: bool) -> (Queue, Self) {
        let (queue, arriving) = mpsc::channel();
        (queue, Self { arriving, waiting: VecDeque::new(), live, audience, may_join, is_behind: false })
    }

    /// `None` once every `Queue` has been dropped.
    pub fn next(&mut self) -> Option<(Track, Job)> {
        loop {
            self.waiting.extend(self.arriving.try_iter());
            // So that "stop" does not wait behind a call.
            let microphone = self.waiting.iter().position(|(track, _)| *track == Track::Microphone);
            if microphone.is_none() && self.yields_to_a_turn() {
                match self.arriving.recv_timeout(LOOK_EVERY) {
                    Err(RecvTimeoutError::Disconnected) => return None,
                    arrived => self.waiting.extend(arrived),
                }
                continue;
            }
            let mut next =
                self.waiting.remove(microphone.unwrap_or(0)).or_else(|| self.arriving.recv().ok())?;
            if let (_, Job::Transcribe { segment, head_start: None, .. }) = &mut next {
                self.fill_window(segment);
            }
            return Some(next);
        }
    }

    pub fn has_speech(&self) -> bool {
        self.waiting.iter().any(|(_, job)| matches!(job, Job::Transcribe { .. } | Job::HeadStart { .. }))
    }

    /// What the user should be told, now that this segment has its turn.
    pub fn news(&mut self, segment: &Segment) -> Option<String> {
        let waited = self.waited(segment);
        let is_behind = waited > if self.is_behind { CAUGHT_UP } else { BEHIND };
        (std::mem::replace(&mut self.is_behind, is_behind) != is_behind).then(|| match is_behind {
            true => format!(
                "transcription is {} seconds behind; if that lasts, choose a smaller speech model",
                waited.as_secs()
            ),
            false => "transcription has caught up".into(),
        })
    }

    fn waited(&self, segment: &Segment) -> Duration {
        self.live.map_or(Duration::ZERO, |timeline| timeline.now().saturating_sub(segment.end))
    }

    fn yields_to_a_turn(&self) -> bool {
        matches!(self.waiting.front(), Some((_, Job::Transcribe { segment, .. }))
            if self.audience.is_turn_live() && self.waited(segment) < YIELDS_FOR)
    }

    fn is_overheard(&self, segment: &Segment) -> bool {
        segment.track == Track::Loopback
            || segment.wake.score < MAY_BE_THE_NAME && self.audience.expected().is_zero()
    }

    fn fill_window(&mut self, segment: &mut Segment) {
        if !self.may_join || self.waited(segment) < JOINED_AFTER || !self.is_overheard(segment) {
            return;
        }
        let own = segment.track;
        let is_only_a_note =
            |job: &Job| matches!(job, Job::Preview(_) | Job::Pass(Heard::Settled(_) | Heard::Began));
        while let Some(at) =
            self.waiting.iter().position(|(track, job)| *track == own && !is_only_a_note(job))
            && let (_, Job::Transcribe { segment: next, head_start: None, .. }) = &self.waiting[at]
            && self.is_overheard(next)
            && next.start.saturating_sub(segment.end) <= WIDEST_GAP
            && duration_of(segment.samples.len() + next.samples.len()) <= WINDOW
        {
            segment.samples.extend(&next.samples);
            segment.clear_voice += next.clear_voice;
            segment.end = next.end;
            let mut places = 0..;
            self.waiting.retain(|(track, _)| places.next() > Some(at) || *track != own);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{sync::Arc, thread, time::Instant};

    use jarvis_audio::{SAMPLE_RATE, WakeScore};
    use tokio::sync::Semaphore;

    use super::*;

    fn speak(queue: &Queue, track: Track, seconds: std::ops::Range<u64>, score: f32) {
        let (start, end) = (Duration::from_secs(seconds.start), Duration::from_secs(seconds.end));
        let segment = Segment {
            track,
            start,
            end,
            samples: vec![0.1; seconds.count() * SAMPLE_RATE as usize],
            samples_start: start,
            clear_voice: end - start,
            wake: WakeScore { score, at: end },
            has_own_name: false,
            voiced_frames: 0..0,
        };
        let place = Arc::new(Semaphore::new(1)).try_acquire_owned().unwrap();
        queue.send((track, Job::Pass(Heard::Settled(start)))).unwrap();
        queue
            .send((track, Job::Transcribe { segment, head_start: None, device: String::new(), place }))
            .unwrap();
    }

    fn next_speech(backlog: &mut Backlog) -> Option<(Track, u64, u64)> {
        std::iter::from_fn(|| backlog.next()).find_map(|(track, job)| match job {
            Job::Transcribe { segment, .. } => Some((track, segment.start.as_secs(), segment.end.as_secs())),
            _ => None,
        })
    }

    fn at_second(now: u64, audience: &Audience) -> (Queue, Backlog) {
        let timeline = Timeline::started_at(Instant::now() - Duration::from_secs(now));
        Backlog::new(Some(timeline), audience.clone(), true)
    }

    #[test]
    fn late_talk_fills_windows_but_the_name_and_fresh_talk_stand_alone() {
        let (queue, mut backlog) = at_second(60, &Audience::default());
        for (seconds, score) in
            [(0..10, 0.0), (11..21, 0.0), (22..32, 0.0), (33..35, 0.9), (54..56, 0.0), (57..59, 0.0)]
        {
            speak(&queue, Track::Microphone, seconds, score);
        }
        drop(queue);
        let heard = Vec::from_iter(
            std::iter::from_fn(|| next_speech(&mut backlog)).map(|(_, start, end)| start..end),
        );
        assert_eq!(heard, [0..21, 22..32, 33..35, 54..56, 57..59]);
    }

    #[test]
    fn a_call_waits_for_a_live_turn_and_the_microphone_does_not() {
        let audience = Audience::default();
        audience.set_turn_live(true);
        let (queue, mut backlog) = at_second(4, &audience);
        speak(&queue, Track::Loopback, 0..2, 0.0);
        let taking = thread::spawn(move || (next_speech(&mut backlog), backlog));
        thread::sleep(4 * LOOK_EVERY);
        speak(&queue, Track::Microphone, 3..4, 0.0);
        let (first, mut backlog) = taking.join().unwrap();
        assert_eq!(first, Some((Track::Microphone, 3, 4)));
        audience.set_turn_live(false);
        assert_eq!(next_speech(&mut backlog), Some((Track::Loopback, 0, 2)));
    }
}
