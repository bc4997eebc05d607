//! Grouping sentences into episodes, each the talk about one problem.
//!
//! Sentences that are surely about a problem mark out an episode. Small talk only interrupts it, while
//! other work ends it. Then each sentence in or beside it is kept or not, by how it sits among the sure
//! ones. The weights were fitted on model-written meetings, not the benchmark's held-out ones.

use super::talk::Sentence;
use crate::judgement::similarity;

/// A sentence at least this likely to be about a problem marks out an episode.
const SURE: f32 = 0.6;
/// An episode is over after about this many sentences of other work, or this many seconds.
const LONGEST_DIGRESSION: f32 = 3.0;
const LONGEST_SILENCE: i64 = 300;
/// How far an episode reaches past its sure sentences, and how far back "that is fixed" does.
const REACH: usize = 3;
const KEPT: f32 = 0.5;
const MOST_SENTENCES: usize = 20;

pub(super) struct Episode<'a> {
    all: &'a [Sentence],
    /// Never empty.
    sure: Vec<usize>,
    /// Someone said that it is fixed, or needs nothing done.
    is_settled: bool,
}

pub(super) fn episodes(all: &[Sentence]) -> Vec<Episode<'_>> {
    let mut episodes: Vec<Episode> = Vec::new();
    let (mut is_open, mut digression) = (false, 0.0);
    for (index, sentence) in all.iter().enumerate() {
        let open = episodes.last_mut().filter(|_| is_open);
        if sentence.settles {
            open.into_iter().for_each(|episode| episode.settle(index));
            is_open = false;
        } else if sentence.problem >= SURE {
            match open.filter(|episode| !sentence.moves_on && episode.goes_on_with(index, digression)) {
                Some(episode) => episode.sure.push(index),
                None => episodes.push(Episode { all, sure: vec![index], is_settled: false }),
            }
            (is_open, digression) = (true, 0.0);
        } else {
            is_open &= !sentence.moves_on;
            digression +=
                0.1 + (1.0 - sentence.problem / SURE) * if sentence.social > 0.5 { 0.1 } else { 1.0 };
        }
    }
    episodes
}

fn bonus(applies: bool, amount: f32) -> f32 {
    if applies { amount } else { 0.0 }
}

impl Episode<'_> {
    fn last(&self) -> usize {
        self.sure[self.sure.len() - 1]
    }

    /// How much of a problem that still stands was described, up to four sentences' worth.
    pub fn weight(&self) -> f32 {
        let mass: f32 = self.sure.iter().map(|index| self.all[*index].substance()).sum();
        mass.min(4.0) * if self.is_settled { 0.3 } else { 1.0 }
    }

    /// The sentences to quote. `names_subject` says whether one is about what the instruction named.
    pub fn sentences(&self, names_subject: impl Fn(usize) -> bool) -> Vec<usize> {
        let is_barrier = |index: &usize| self.all[*index].settles || self.all[*index].moves_on;
        let (first, last) = (self.sure[0], self.last());
        let start =
            (first.saturating_sub(REACH)..=first).rfind(is_barrier).unwrap_or(first.saturating_sub(REACH));
        let end = (last + 1..self.all.len())
            .take(REACH)
            .find(is_barrier)
            .unwrap_or(self.all.len().min(last + 1 + REACH));
        let is_kept = |index: &usize| {
            self.sure == [*index] || self.belonging(*index) + bonus(names_subject(*index), 0.5) >= KEPT
        };
        let kept = (start..end).filter(|index| !self.all[*index].settles).filter(is_kept);
        let kept: Vec<usize> = kept.take(MOST_SENTENCES).collect();
        if kept.is_empty() { self.sure.clone() } else { kept }
    }

    fn belonging(&self, index: usize) -> f32 {
        let Sentence { problem, social, is_supposed, is_question, continues, .. } = self.all[index];
        let (first, last, kinship) = (self.sure[0], self.last(), self.kinship(index));
        if (social > 0.85 || (problem < 0.05 && !is_question)) && kinship < 0.3 {
            return 0.0;
        }
        let neighbours = self.sure.iter().filter(|sure| sure.abs_diff(index) == 1).count();
        // An interruption does not put what follows it further off.
        let since = self.all.get(last + 1..=index).unwrap_or_default();
        let outside =
            first.saturating_sub(index) + since.iter().filter(|between| between.social < 0.85).count();
        let place = bonus(first < index && index < last, 0.25) + 0.2 * (neighbours as f32 - outside as f32);
        let place = place + bonus(continues && index > last, 0.15);
        problem + 1.2 * kinship - 0.2 * social + place - bonus(is_supposed, 0.1) - bonus(is_question, 0.15)
    }

    /// How like the nearest other sure sentence one is.
    fn kinship(&self, index: usize) -> f32 {
        let others = self.sure.iter().filter(|sure| **sure != index);
        others.map(|sure| similarity(&self.all[*sure].topic, &self.all[index].topic)).fold(-1.0, f32::max)
    }

    /// People rarely name their subject twice, so words such as "it" count beside similarity.
    fn goes_on_with(&self, index: usize, digression: f32) -> bool {
        let sentence = &self.all[index];
        let ties = 1.5 * self.kinship(index) + 0.5 * sentence.problem + bonus(sentence.continues, 0.7);
        let starts_afresh = bonus(sentence.introduces && self.sure.len() > 2, 2.0);
        sentence.second - self.all[self.last()].second <= LONGEST_SILENCE
            && digression + starts_afresh - ties <= LONGEST_DIGRESSION
    }

    /// "That is fixed" is about a whole episode if it was brief, and otherwise about an aside at its end.
    fn settle(&mut self, index: usize) {
        let is_recent = |sure: &usize| index - sure <= REACH;
        if self.sure.iter().map(|sure| self.all[*sure].problem).sum::<f32>() < 2.0 {
            self.is_settled = is_recent(&self.last());
        } else if !is_recent(&self.sure[0]) {
            self.sure.retain(|sure| !is_recent(sure));
        }
    }
}
