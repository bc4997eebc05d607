//! Who is waiting on hearing, and what is made only for someone who watches: the input level, and previews.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jarvis_audio::{AbortHandle, Listener, SAMPLE_RATE};
use jarvis_protocol::{PanelEvent, Track};
use parking_lot::{Mutex, MutexGuard};

use crate::events::Reporter;

const LEVEL_EVERY: Duration = Duration::from_millis(100);
/// The meter's range, below full scale.
const DECIBELS: f32 = 60.0;
const PREVIEW_EVERY: Duration = Duration::from_millis(500);
/// With the margin before it, this holds a word or two.
const SHORTEST_PREVIEW: usize = SAMPLE_RATE as usize;
/// After this the speaker may have stopped, and the preview would be in the way of the real transcript.
const PREVIEW_KEEPS: Duration = Duration::from_millis(200);
/// For this long after the user has spoken, an instruction may be on its way.
const USER_HAS_THE_FLOOR: Duration = Duration::from_secs(4);

/// Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Audience(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    is_watching: bool,
    user_spoke: Option<Instant>,
    expected: Duration,
    is_turn_live: bool,
    /// Of every preview offered since a segment last ended.
    unwanted: AbortHandle,
}

impl Audience {
    pub fn set_watching(&self, is_watching: bool) {
        self.shared().is_watching = is_watching;
    }

    pub fn is_watching(&self) -> bool {
        self.shared().is_watching
    }

    /// Speech up to this long is likely to be for Jarvis, even without its name.
    pub fn expected(&self) -> Duration {
        self.shared().expected
    }

    pub fn expect(&self, longest: Duration) {
        self.shared().expected = longest;
    }

    /// Whether the Core is at work on an instruction, and nothing that the user has said waits for a call's words.
    pub fn is_turn_live(&self) -> bool {
        self.shared().is_turn_live
    }

    pub fn set_turn_live(&self, is_turn_live: bool) {
        self.shared().is_turn_live = is_turn_live;
    }

    /// Gives up all previews, since a finished segment needs Whisper.
    pub fn make_way(&self) {
        std::mem::take(&mut self.shared().unwanted).abort();
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.0.lock()
    }
}

pub(crate) struct Preview {
    pub samples: Vec<f32>,
    pub unwanted: AbortHandle,
    offered: Instant,
}

impl Preview {
    pub fn is_fresh(&self) -> bool {
        !self.unwanted.is_aborted() && self.offered.elapsed() < PREVIEW_KEEPS
    }
}

/// One track's part, on its Ears' thread.
pub(crate) struct Meter {
    track: Track,
    audience: Audience,
    reporter: Reporter,
    level: f32,
    level_sent: Instant,
    previewed: Instant,
}

impl Meter {
    pub fn new(track: Track, audience: Audience, reporter: Reporter) -> Self {
        Self { track, audience, reporter, level: 0.0, level_sent: Instant::now(), previewed: Instant::now() }
    }

    pub fn measure(&mut self, samples: &[f32]) {
        if self.level_sent.elapsed() >= LEVEL_EVERY && self.audience.is_watching() {
            let power = samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len() as f32;
            let level = 1.0 + 10.0 * power.log10() / DECIBELS;
            self.show(if level > 0.0 { level.min(1.0) } else { 0.0 });
        }
    }

    /// Silence is said once.
    pub fn show(&mut self, level: f32) {
        if std::mem::replace(&mut self.level, level) > 0.0 || level > 0.0 {
            self.level_sent = Instant::now();
            self.reporter.panel(PanelEvent::Level { track: self.track, level });
        }
    }

    pub fn preview(&mut self, listener: &Listener) -> Option<Preview> {
        let (samples, mut shared) = (listener.speech_so_far()?, self.audience.shared());
        if self.track == Track::Microphone {
            shared.user_spoke = Some(Instant::now());
        } else if shared.user_spoke.is_some_and(|at| at.elapsed() < USER_HAS_THE_FLOOR) {
            return None;
        }
        let is_due = samples.len() >= SHORTEST_PREVIEW && self.previewed.elapsed() >= PREVIEW_EVERY;
        (shared.is_watching && is_due).then(|| {
            self.previewed = Instant::now();
            Preview { samples: samples.to_vec(), unwanted: shared.unwanted.clone(), offered: self.previewed }
        })
    }
}
