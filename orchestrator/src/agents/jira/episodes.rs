//! Grouping sentences into episodes, each the talk about one problem.
//!
//! Sentences that follow each other form runs, and a run joins an earlier episode across a digression if
//! it picks the thread up again. People rarely name their subject twice, so nearness and words such as
//! "it" count beside similarity. The weights were set on the tuning meetings of `scripts/bench tickets`.

use super::talk::Sentence;
use crate::judgement::similarity;

/// A sentence at least this likely to be about a problem is in some episode.
const SEED: f32 = 0.5;
/// An episode is over after this many sentences, or seconds, about something else.
const LONGEST_DIGRESSION: usize = 10;
const LONGEST_SILENCE: i64 = 300;
/// The `mass` at which a problem has been described, and not only mentioned.
const DESCRIBED: f32 = 2.0;
const MOST_SENTENCES: usize = 16;

pub(super) struct Episode<'a> {
    all: &'a [Sentence],
    /// Never empty.
    members: Vec<usize>,
    /// Someone said that it is fixed, or needs nothing done.
    is_settled: bool,
    /// It came after words such as "another bug".
    is_another: bool,
}

pub(super) fn episodes(all: &[Sentence]) -> Vec<Episode<'_>> {
    let mut episodes: Vec<Episode> = Vec::new();
    for run in runs(all) {
        let links = episodes.iter_mut().filter_map(|episode| Some((episode.link_to(&run)?, episode)));
        match links.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, episode)) => episode.members.extend(run.members),
            None => episodes.push(run),
        }
    }
    episodes
}

fn runs(all: &[Sentence]) -> Vec<Episode<'_>> {
    let mut runs: Vec<Episode> = Vec::new();
    let (mut is_open, mut is_another) = (false, false);
    for (index, sentence) in all.iter().enumerate() {
        is_another |= sentence.opens_another;
        let mut open = runs.last_mut().filter(|_| is_open && !is_another);
        if sentence.settles {
            if let Some(run) = open.filter(|run| index - run.last() <= 3) {
                run.is_settled = run.mass() < 1.5 || run.kinship(index) >= 0.3;
            }
            is_open = false;
        } else if let Some(run) = open.take_if(|run| run.is_described_by(index)) {
            run.members.push(index);
        } else if sentence.problem >= SEED {
            match open.filter(|run| run.is_extended_by(index)) {
                Some(run) => run.members.push(index),
                None => runs.push(Episode { all, members: vec![index], is_settled: false, is_another }),
            }
            (is_open, is_another) = (true, false);
        }
    }
    runs
}

fn bonus(applies: bool, amount: f32) -> f32 {
    if applies { amount } else { 0.0 }
}

impl Episode<'_> {
    pub fn last(&self) -> usize {
        self.members[self.members.len() - 1]
    }

    /// How much of a problem that still stands was described, up to three sentences' worth.
    pub fn weight(&self) -> f32 {
        self.mass().min(3.0) * if self.is_settled { 0.3 } else { 1.0 }
    }

    /// Its sentences, with the less certain ones around them that are like them or that `names_subject`.
    pub fn widened(&self, names_subject: impl Fn(usize) -> bool) -> Vec<usize> {
        let belongs = |index: &usize| {
            let Sentence { problem, social, settles, is_supposed, .. } = self.all[*index];
            let is_within =
                *index > self.members[0] && self.members.iter().any(|member| member.abs_diff(*index) == 1);
            let likeness = 1.5 * problem + self.kinship(*index) - 0.7 * social + bonus(is_within, 0.25)
                - bonus(is_supposed, 0.2);
            problem < SEED && !settles && (likeness >= 0.85 || (social < 0.8 && names_subject(*index)))
        };
        let nearby = self.members[0].saturating_sub(2)..(self.last() + 3).min(self.all.len());
        let mut members: Vec<usize> =
            nearby.filter(|index| self.members.contains(index) || belongs(index)).collect();
        members.truncate(MOST_SENTENCES);
        members
    }

    fn sentences(&self) -> impl Iterator<Item = &Sentence> {
        self.members.iter().map(|member| &self.all[*member])
    }

    fn mass(&self) -> f32 {
        self.sentences().map(Sentence::substance).sum()
    }

    fn peak(&self) -> f32 {
        self.sentences().map(Sentence::substance).fold(0.0, f32::max)
    }

    fn kinship(&self, index: usize) -> f32 {
        self.sentences().map(|member| similarity(&member.topic, &self.all[index].topic)).fold(-1.0, f32::max)
    }

    /// The sentences between this episode and a later one, unless that is too long after.
    fn gap_to(&self, index: usize) -> Option<usize> {
        let (gap, silence) = (index - self.last() - 1, self.all[index].second - self.all[self.last()].second);
        (gap <= LONGEST_DIGRESSION && silence <= LONGEST_SILENCE).then_some(gap)
    }

    fn is_only_introduced(&self) -> bool {
        self.mass() < 1.5 && self.sentences().any(|sentence| sentence.introduces)
    }

    /// What comes straight after "I found a bug" is the bug, even if it hardly sounds like one.
    fn is_described_by(&self, index: usize) -> bool {
        self.is_only_introduced() && self.gap_to(index) == Some(0) && self.all[index].problem >= SEED / 2.0
    }

    fn is_extended_by(&self, index: usize) -> bool {
        let (sentence, Some(gap @ 0..=1)) = (&self.all[index], self.gap_to(index)) else { return false };
        let certainty = if sentence.is_question { sentence.problem } else { sentence.substance() };
        let cues = bonus(gap == 0, 0.15) + bonus(sentence.continues, 0.18) - bonus(sentence.introduces, 0.25);
        self.kinship(index) + 0.3 * certainty + cues >= 0.48
    }

    /// How surely a later run resumes this episode, if it does.
    fn link_to(&self, run: &Self) -> Option<f32> {
        let first = &self.all[run.members[0]];
        let gap =
            self.gap_to(run.members[0]).filter(|_| !self.is_settled && !run.is_settled && !run.is_another)?;
        let resumes = first.continues || first.is_question;
        let both_stand_alone = !resumes && self.mass().min(run.mass()) >= DESCRIBED;
        let cues = bonus(resumes, 0.18) + bonus(self.is_only_introduced(), 0.15)
            - bonus(first.introduces, 0.25)
            - bonus(both_stand_alone, 0.3);
        let kinship = run.members.iter().map(|member| self.kinship(*member)).fold(-1.0, f32::max);
        Some(kinship + 0.3 * run.peak() + 0.2 * self.peak() + cues - 0.015 * gap as f32)
            .filter(|link| *link >= 0.6)
    }
}
