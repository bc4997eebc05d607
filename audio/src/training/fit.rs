//! Gradient descent on the windows that decide a wake: the best one with the name, the worst one without.

use std::f32::consts::PI;

use fastrand::Rng;

use super::examples::Example;
use crate::{Embedding, WakeClassifier};

const INPUTS: usize = WakeClassifier::INPUTS;
const UNIT: usize = WakeClassifier::UNIT;
const HIDDEN_UNITS: usize = 64;
const BATCH: usize = 32;
const LEARNING_RATE: f32 = 1.5e-3;
const WEIGHT_DECAY: f32 = 0.1;
/// The share of inputs blanked in each step, which keeps a few hundred speakers from being memorised.
const DROPOUT: f32 = 0.2;

pub fn fit(examples: &[Example], epochs: usize, seed: u64) -> WakeClassifier {
    let mut rng = Rng::with_seed(seed);
    let scale = Scale::of(examples);
    let mut examples: Vec<Example> = examples.iter().map(|example| scale.apply(example)).collect();
    let size = HIDDEN_UNITS * UNIT + 1;
    let mut classifier = WakeClassifier { parameters: (0..size).map(|_| (rng.f32() - 0.5) * 0.08).collect() };
    let mut adam = Adam { mean: vec![0.0; size], square: vec![0.0; size], steps: 0 };
    for epoch in 0..epochs {
        let rate = LEARNING_RATE * (1.0 + (PI * epoch as f32 / epochs as f32).cos()) / 2.0;
        let mut loss = 0.0;
        rng.shuffle(&mut examples);
        for batch in examples.chunks(BATCH) {
            let mut gradient = vec![0.0; size];
            for example in batch {
                for (window, label) in deciding_windows(&classifier, example, &mut rng) {
                    loss += backpropagate(&classifier, window, label, &mut gradient, &mut rng);
                }
            }
            adam.step(&mut classifier.parameters, &gradient, rate);
        }
        tracing::info!("Epoch {} of {epochs}: loss {:.4}", epoch + 1, loss / examples.len() as f32);
    }
    scale.fold_into(&mut classifier);
    classifier
}

fn deciding_windows<'a>(
    classifier: &WakeClassifier,
    example: &'a Example,
    rng: &mut Rng,
) -> Vec<(&'a [f32], f32)> {
    let windows: Vec<&[f32]> = example.windows().collect();
    let best = |among: &[usize]| {
        let logits = among.iter().map(|&at| (classifier.logit(classifier.hidden(windows[at])), at));
        logits.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, at)| at)
    };
    let wanted: Vec<usize> = example.wanted.clone().collect();
    let unwanted: Vec<usize> = (0..windows.len()).filter(|at| !example.free.contains(at)).collect();
    let positive = best(&wanted).map(|at| (windows[at], 1.0));
    let negatives = best(&unwanted).into_iter().chain(rng.choice(&unwanted).copied());
    negatives.map(|at| (windows[at], 0.0)).chain(positive).collect()
}

/// Adds the gradient of the cross-entropy, and returns that loss.
fn backpropagate(
    classifier: &WakeClassifier,
    window: &[f32],
    label: f32,
    gradient: &mut [f32],
    rng: &mut Rng,
) -> f32 {
    let inputs: Vec<f32> =
        window.iter().map(|value| if rng.f32() < DROPOUT { 0.0 } else { value / (1.0 - DROPOUT) }).collect();
    let hidden: Vec<f32> = classifier.hidden(&inputs).collect();
    let error = 1.0 / (1.0 + (-classifier.logit(hidden.iter().copied())).exp()) - label;
    let units = classifier.parameters.chunks_exact(UNIT).zip(gradient.chunks_exact_mut(UNIT));
    for ((unit, slopes), activation) in units.zip(hidden).filter(|(_, activation)| *activation > 0.0) {
        let passed_back = error * unit[INPUTS + 1];
        slopes.iter_mut().zip(&inputs).for_each(|(slope, input)| *slope += passed_back * input);
        slopes[INPUTS] += passed_back;
        slopes[INPUTS + 1] += error * activation;
    }
    gradient[HIDDEN_UNITS * UNIT] += error;
    -(1.0 - error.abs()).max(1e-7).ln()
}

struct Adam {
    mean: Vec<f32>,
    square: Vec<f32>,
    steps: i32,
}

impl Adam {
    fn step(&mut self, parameters: &mut [f32], gradient: &[f32], rate: f32) {
        self.steps += 1;
        let warm_up = (1.0 - 0.999f32.powi(self.steps)).sqrt() / (1.0 - 0.9f32.powi(self.steps));
        let moments = self.mean.iter_mut().zip(&mut self.square);
        for ((parameter, slope), (mean, square)) in parameters.iter_mut().zip(gradient).zip(moments) {
            *mean = 0.9 * *mean + 0.1 * slope;
            *square = 0.999 * *square + 0.001 * slope * slope;
            *parameter -= rate * (warm_up * *mean / (square.sqrt() + 1e-6) + WEIGHT_DECAY * *parameter);
        }
    }
}

/// Training wants inputs of mean 0 and deviation 1. The finished classifier takes them raw.
struct Scale {
    mean: Embedding,
    deviation: Embedding,
}

impl Scale {
    fn of(examples: &[Example]) -> Self {
        let all: Vec<&Embedding> = examples.iter().flat_map(|example| &example.embeddings).collect();
        let average = |value: &dyn Fn(&Embedding) -> f32| {
            (all.iter().map(|embedding| f64::from(value(embedding))).sum::<f64>() / all.len() as f64) as f32
        };
        let mean: Embedding = std::array::from_fn(|at| average(&|embedding| embedding[at]));
        let variance = |at: usize| average(&|embedding| (embedding[at] - mean[at]).powi(2));
        Self { mean, deviation: std::array::from_fn(|at| variance(at).sqrt().max(1e-3)) }
    }

    fn apply(&self, example: &Example) -> Example {
        let scaled =
            |raw: &Embedding| std::array::from_fn(|at| (raw[at] - self.mean[at]) / self.deviation[at]);
        Example {
            embeddings: example.embeddings.iter().map(scaled).collect(),
            wanted: example.wanted.clone(),
            free: example.free.clone(),
        }
    }

    fn fold_into(&self, classifier: &mut WakeClassifier) {
        for unit in classifier.parameters.chunks_exact_mut(UNIT) {
            for input in 0..INPUTS {
                let at = input % self.mean.len();
                unit[input] /= self.deviation[at];
                unit[INPUTS] -= unit[input] * self.mean[at];
            }
        }
    }
}
