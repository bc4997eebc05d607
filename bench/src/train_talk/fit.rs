//! Fitting the weights by maximum likelihood, with Adam and dropout.

use fastrand::Rng;
use jarvis_orchestrator::talk::{
    CONTEXT_FEATURES, Chain, Features, Kind::*, LABELS, Label, Place::*, Scores, TalkModel,
};

const MEETINGS_PER_STEP: usize = 8;
const LONE_SENTENCES_PER_STEP: usize = 40;
/// At the start. It falls evenly to zero.
const LEARNING_RATE: f32 = 0.02;
const WEIGHT_DECAY: f32 = 0.02;
const DROPOUT: f32 = 0.5;
/// Transitions have no feature value to scale them, and would otherwise learn too slowly.
const TRANSITION_SCALE: f32 = 3.0;

pub struct Example {
    pub features: Vec<Features>,
    pub labels: Vec<usize>,
}

/// Returns the last epoch's loss per sentence. `epoch` gives that epoch's meetings.
pub fn fit(
    model: &mut TalkModel,
    epoch: impl Fn(&TalkModel, &mut Rng) -> Vec<Example>,
    alone: &Example,
    epochs: usize,
    rng: &mut Rng,
) -> f32 {
    model.weights = vec![Scores::default(); model.feature_count()];
    model.transitions = vec![Scores::default(); LABELS.len()];
    let mut weights = Learner::new(model.weights.len(), shared_parts());
    let mut transitions = Learner::new(LABELS.len(), own_parts(TRANSITION_SCALE).collect());
    let mut loss = 0.0;
    for round in 0..epochs {
        let mut meetings = epoch(model, rng);
        rng.shuffle(&mut meetings);
        let steps = meetings.len().div_ceil(MEETINGS_PER_STEP);
        loss = 0.0;
        for (step, batch) in meetings.chunks(MEETINGS_PER_STEP).enumerate() {
            for meeting in batch {
                loss += learn_meeting(model, meeting, &mut weights, &mut transitions, rng);
            }
            for _ in 0..LONE_SENTENCES_PER_STEP {
                let at = rng.usize(..alone.labels.len());
                learn_alone(model, &alone.features[at], LABELS[alone.labels[at]], &mut weights, rng);
            }
            let rate = LEARNING_RATE * (1.0 - (round * steps + step) as f32 / (epochs * steps) as f32);
            weights.step(rate, &mut model.weights);
            transitions.step(rate, &mut model.transitions);
        }
        loss /= meetings.iter().map(|meeting| meeting.labels.len()).sum::<usize>() as f32;
    }
    loss
}

fn learn_meeting(
    model: &TalkModel,
    meeting: &Example,
    weights: &mut Learner,
    transitions: &mut Learner,
    rng: &mut Rng,
) -> f32 {
    let features: Vec<Features> = meeting.features.iter().map(|features| thinned(features, rng)).collect();
    let scores: Vec<Scores> = features.iter().map(|features| model.scores(features)).collect();
    let chain = Chain::new(&scores, &model.transitions);
    let mut loss = 0.0;
    for (at, label) in meeting.labels.iter().copied().enumerate() {
        let mut error = chain.chances(at);
        loss -= error[label].max(f32::MIN_POSITIVE).ln();
        error[label] -= 1.0;
        weights.add(&features[at], &error);
        for before in (0..LABELS.len()).filter(|_| at > 0) {
            let mut error = chain.chances_after(before, at);
            error[label] -= f32::from(before == meeting.labels[at - 1]);
            transitions.add(&[(before, 1.0)], &error);
        }
    }
    loss
}

/// A sentence with no context teaches its kind, and nothing of places or neighbours.
fn learn_alone(model: &TalkModel, features: &Features, label: Label, weights: &mut Learner, rng: &mut Rng) {
    let mut features = thinned(features, rng);
    features.retain(|(feature, _)| *feature >= CONTEXT_FEATURES);
    let scores = model.scores(&features);
    let is_rival = |at: usize| matches!(LABELS[at].0, Social | Work | Problem);
    let odds: Scores = std::array::from_fn(|at| f32::from(is_rival(at)) * scores[at].exp());
    let right: Scores = std::array::from_fn(|at| f32::from(LABELS[at].0 == label.0) * odds[at]);
    let (total, right_total) = (odds.iter().sum::<f32>(), right.iter().sum::<f32>());
    weights.add(&features, &std::array::from_fn(|at| odds[at] / total - right[at] / right_total));
}

fn thinned(features: &Features, rng: &mut Rng) -> Features {
    let kept = features.iter().filter_map(|&(feature, value)| match feature {
        ..CONTEXT_FEATURES => Some((feature, value)),
        _ => (rng.f32() >= DROPOUT).then_some((feature, value / (1.0 - DROPOUT))),
    });
    kept.collect()
}

fn part(size: f32, applies: impl Fn(Label) -> bool) -> Scores {
    LABELS.map(|label| size * f32::from(applies(label)))
}

fn own_parts(size: f32) -> impl Iterator<Item = Scores> {
    LABELS.into_iter().map(move |own| part(size, |label| label == own))
}

/// A label's weight is a sum of parts, most of them shared with its kind or place, so rare labels learn too.
fn shared_parts() -> Vec<Scores> {
    let kinds = [
        (1.0, &[Social, Aside][..]),
        (1.0, &[Work]),
        (1.0, &[Settled]),
        (1.0, &[Problem]),
        (0.7, &[Aside]),
        (0.7, &[Settled, Problem]),
    ];
    let kinds = kinds.map(|(size, kinds)| part(size, |label| kinds.contains(&label.0)));
    let places = [Opening, Middle, Closing].map(|place| part(1.0, |label| label.1 == place));
    kinds.into_iter().chain(places).chain(own_parts(0.4)).collect()
}

/// Learns rows of scores, each as a weighted sum of `parts`.
struct Learner {
    parts: Vec<Scores>,
    gradient: Vec<Scores>,
    /// For each row and part: its weight, and the running means of its gradient and of that squared.
    state: Vec<Vec<[f32; 3]>>,
    steps: i32,
}

impl Learner {
    fn new(rows: usize, parts: Vec<Scores>) -> Self {
        let state = vec![vec![[0.0; 3]; parts.len()]; rows];
        Self { parts, gradient: vec![Scores::default(); rows], state, steps: 0 }
    }

    fn add(&mut self, features: &[(usize, f32)], error: &Scores) {
        for (row, value) in features {
            self.gradient[*row].iter_mut().zip(error).for_each(|(sum, error)| *sum += value * error);
        }
    }

    fn step(&mut self, rate: f32, rows: &mut [Scores]) {
        self.steps += 1;
        let (mean_share, square_share) = (1.0 - 0.9_f32.powi(self.steps), 1.0 - 0.99_f32.powi(self.steps));
        for ((row, gradient), state) in rows.iter_mut().zip(&mut self.gradient).zip(&mut self.state) {
            let gradient = std::mem::take(gradient);
            *row = Scores::default();
            for (part, [weight, mean, square]) in self.parts.iter().zip(state) {
                let slope: f32 = part.iter().zip(&gradient).map(|(size, slope)| size * slope).sum();
                *mean = 0.9 * *mean + 0.1 * slope;
                *square = 0.99 * *square + 0.01 * slope * slope;
                let change = *mean / mean_share / ((*square / square_share).sqrt() + 1e-3);
                *weight -= rate * (change + WEIGHT_DECAY * *weight);
                row.iter_mut().zip(part).for_each(|(score, size)| *score += size * *weight);
            }
        }
    }
}
