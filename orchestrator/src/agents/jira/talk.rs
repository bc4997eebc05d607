//! What kind of talk a sentence is: a problem, other work, or small talk.
//!
//! A softmax regression over embeddings, fitted to the example phrases each time. That takes a few
//! milliseconds, and works with whichever embedding model is in use.

use crate::{Embedding, judgement::similarity};

const EXAMPLES: [&str; 3] = [
    include_str!("../../../phrases/talk/problem.txt"),
    include_str!("../../../phrases/talk/work.txt"),
    include_str!("../../../phrases/talk/social.txt"),
];
const ROUNDS: usize = 80;
const LEARNING_RATE: f32 = 8.0;
const MOMENTUM: f32 = 0.9;
const WEIGHT_DECAY: f32 = 2e-4;

pub(super) fn examples() -> impl Iterator<Item = (usize, &'static str)> {
    EXAMPLES
        .into_iter()
        .enumerate()
        .flat_map(|(kind, phrases)| phrases.lines().map(move |phrase| (kind, phrase)))
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Chances {
    pub problem: f32,
    pub social: f32,
}

pub(super) struct TalkModel([Vec<f32>; 3]);

impl TalkModel {
    /// `embeddings` are those of `examples`.
    pub fn fit(embeddings: &[Embedding]) -> Self {
        let zeros = || std::array::from_fn(|_| vec![0.0; embeddings.first().map_or(0, |first| first.len())]);
        let kinds: Vec<usize> = examples().map(|(kind, _)| kind).collect();
        let (mut model, mut velocity) = (Self(zeros()), zeros());
        for _ in 0..ROUNDS {
            velocity.iter_mut().flatten().for_each(|speed| *speed *= MOMENTUM);
            for (embedding, kind) in embeddings.iter().zip(&kinds) {
                for (candidate, chance) in model.softmax(embedding).into_iter().enumerate() {
                    let error = (f32::from(candidate == *kind) - chance) / kinds.len() as f32;
                    velocity[candidate]
                        .iter_mut()
                        .zip(embedding.iter())
                        .for_each(|(speed, value)| *speed += error * value);
                }
            }
            for (weight, speed) in model.0.iter_mut().flatten().zip(velocity.iter_mut().flatten()) {
                *speed -= WEIGHT_DECAY * *weight;
                *weight += LEARNING_RATE * *speed;
            }
        }
        model
    }

    pub fn chances(&self, embedding: &[f32]) -> Chances {
        let [problem, _, social] = self.softmax(embedding);
        Chances { problem, social }
    }

    fn softmax(&self, embedding: &[f32]) -> [f32; 3] {
        let odds = self.0.each_ref().map(|weights| similarity(weights, embedding).exp());
        odds.map(|odd| odd / odds.iter().sum::<f32>())
    }
}
