//! How much the last second or so sounds like the wake word.

mod classifier;
mod front_end;

use std::{path::Path, time::Duration};

pub use classifier::WakeClassifier;
pub use front_end::{Embedding, WakeFrontEnd};
use ort::environment::Environment;

use super::{SAMPLE_RATE, duration_of};

/// A score peaks up to this long after the word has ended.
const LAG: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WakeScore {
    /// From 0 to 1.
    pub score: f32,
    /// When it was reached, which is about when the word ended.
    pub at: Duration,
}

pub(super) struct WakeScorer {
    front_end: WakeFrontEnd,
    classifier: WakeClassifier,
    window: Vec<Embedding>,
    scores: Vec<WakeScore>,
}

impl WakeScorer {
    pub fn load(
        environment: &Environment,
        folder: &Path,
        classifier: WakeClassifier,
    ) -> anyhow::Result<Self> {
        let front_end = WakeFrontEnd::load(environment, folder)?;
        let window = vec![front_end.silence(); WakeClassifier::WINDOW];
        Ok(Self { front_end, classifier, window, scores: Vec::new() })
    }

    pub fn reset(&mut self) {
        self.front_end.reset();
        self.window.fill(self.front_end.silence());
        self.scores.clear();
    }

    pub fn feed(&mut self, mut at: Duration, samples: &[f32]) -> anyhow::Result<()> {
        for piece in samples.chunks(WakeFrontEnd::STEP) {
            at += duration_of(piece.len());
            for embedding in self.front_end.feed(piece)? {
                self.window.remove(0);
                self.window.push(embedding);
                self.scores.push(WakeScore { score: self.classifier.score(self.window.as_flattened()), at });
            }
        }
        Ok(())
    }

    /// The best score of the speech that ended at `end`. Later scores stay for the speech that follows.
    pub fn take_peak(&mut self, end: Duration) -> WakeScore {
        let peak = self.peak(end);
        self.scores.retain(|score| score.at > end);
        peak
    }

    pub fn peak(&self, end: Duration) -> WakeScore {
        let due = self.scores.iter().filter(|score| score.at <= end + LAG);
        due.copied().max_by(|a, b| a.score.total_cmp(&b.score)).unwrap_or_default()
    }

    /// As `take_peak`, but first adds the silence that audio cut off at `now` lacks.
    pub fn finish(&mut self, now: Duration, end: Duration) -> anyhow::Result<WakeScore> {
        let missing = (end + LAG).saturating_sub(now).as_secs_f32() * SAMPLE_RATE as f32;
        self.feed(now, &vec![0.0; missing as usize])?;
        Ok(self.take_peak(end))
    }
}
