//! Following talk from topic to topic, with a conditional random field over its sentences.
//!
//! "It has to be a pallet" is about a bug only because of what surrounds it, so sentences are labelled
//! together. This module is public for `scripts/bench train-talk`, which writes `model.json`.

mod chain;
mod features;
mod label;

use std::sync::LazyLock;

pub use chain::Chain;
pub use features::{CONTEXT_FEATURES, Features, terms};
pub use label::{Kind, LABELS, Label, Place};
use serde::{Deserialize, Serialize};

use crate::text::{content_words, sentences};

/// A number for each of `LABELS`.
pub type Scores = [f32; LABELS.len()];

/// The sentences that get a label. "Okay." and "Oh, really?" say nothing of any topic.
pub fn telling_sentences(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    sentences(text).into_iter().filter(|sentence| !content_words(sentence).is_empty())
}

#[derive(Serialize, Deserialize)]
pub struct TalkModel {
    /// The mean embedding of talk. With it taken out, two sentences are alike only in their subject.
    pub centre: Vec<f32>,
    /// The `terms` that have a weight, in order.
    pub terms: Vec<String>,
    /// A row for each feature.
    pub weights: Vec<Scores>,
    /// A row for each label, which scores the next sentence's.
    pub transitions: Vec<Scores>,
}

impl TalkModel {
    pub(crate) fn trained() -> &'static Self {
        static MODEL: LazyLock<TalkModel> = LazyLock::new(|| {
            serde_json::from_str(include_str!("model.json")).expect("the trainer wrote this constant")
        });
        &MODEL
    }

    pub fn scores(&self, features: &Features) -> Scores {
        let mut scores = Scores::default();
        for (feature, value) in features {
            scores
                .iter_mut()
                .zip(&self.weights[*feature])
                .for_each(|(score, weight)| *score += value * weight);
        }
        scores
    }
}
