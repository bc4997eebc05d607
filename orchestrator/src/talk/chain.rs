//! The chances of labels, given the whole conversation: the forward-backward algorithm.

use std::array::from_fn;

use super::{Kind, LABELS, Scores};

type Odds = [f64; LABELS.len()];

/// The odds that listening began in the middle of a topic.
const JOINED_LATE: f64 = 1e-3;
const NEGLIGIBLE: f64 = 1e-3;

pub struct Chain {
    transitions: Vec<Odds>,
    /// Each sentence's own odds, scaled so that its `forward` sums to one.
    own: Vec<Odds>,
    forward: Vec<Odds>,
    backward: Vec<Odds>,
}

fn dot(a: &Odds, b: &Odds) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn times(a: &Odds, b: &Odds) -> Odds {
    from_fn(|label| a[label] * b[label])
}

fn only_problems(odds: &Odds) -> Odds {
    from_fn(|label| if LABELS[label].0 == Kind::Problem { odds[label] } else { 0.0 })
}

impl Chain {
    pub fn new(sentences: &[Scores], transitions: &[Scores]) -> Self {
        let odds = |score: f32| f64::from(score).exp();
        let allowed = |(before, scores): (_, &Scores)| {
            from_fn(|label| if LABELS[label].may_follow(before) { odds(scores[label]) } else { 0.0 })
        };
        let mut chain = Self {
            transitions: LABELS.into_iter().zip(transitions).map(allowed).collect(),
            own: Vec::new(),
            forward: Vec::new(),
            backward: vec![[1.0; LABELS.len()]; sentences.len()],
        };
        let mut expected = LABELS.map(|label| if label.starts_afresh() { 1.0 } else { JOINED_LATE });
        for scores in sentences {
            let own = scores.map(odds);
            let total = dot(&expected, &own);
            let own = own.map(|odds| odds / total);
            let forward = times(&expected, &own);
            expected = chain.next(&forward);
            chain.own.push(own);
            chain.forward.push(forward);
        }
        for at in (1..sentences.len()).rev() {
            let ahead = times(&chain.own[at], &chain.backward[at]);
            chain.backward[at - 1] = from_fn(|label| dot(&chain.transitions[label], &ahead));
        }
        chain
    }

    fn next(&self, odds: &Odds) -> Odds {
        from_fn(|label| odds.iter().zip(&self.transitions).map(|(odds, row)| odds * row[label]).sum())
    }

    /// The chance of each label for one sentence.
    pub fn chances(&self, at: usize) -> Scores {
        times(&self.forward[at], &self.backward[at]).map(|chance| chance as f32)
    }

    /// The chance of each label for one sentence, together with `before` for the one before it.
    pub fn chances_after(&self, before: usize, at: usize) -> Scores {
        let ahead = times(&self.transitions[before], &times(&self.own[at], &self.backward[at]));
        ahead.map(|odds| (self.forward[at - 1][before] * odds) as f32)
    }

    /// For each two sentences, the chance that they are about one and the same problem.
    pub(crate) fn same_problem(&self) -> Vec<Vec<f32>> {
        let count = self.own.len();
        let goes_on = LABELS.map(|label| f64::from(!label.starts_afresh()));
        let mut chances = vec![vec![0.0; count]; count];
        for (first, forward) in self.forward.iter().enumerate() {
            let mut unbroken = only_problems(forward);
            for (last, backward) in self.backward.iter().enumerate().skip(first) {
                if last > first {
                    unbroken = times(&times(&self.next(&unbroken), &goes_on), &self.own[last]);
                }
                if dot(&unbroken, backward) < NEGLIGIBLE {
                    break;
                }
                let chance = dot(&only_problems(&unbroken), backward) as f32;
                (chances[first][last], chances[last][first]) = (chance, chance);
            }
        }
        chances
    }
}
