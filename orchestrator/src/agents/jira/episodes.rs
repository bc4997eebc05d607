//! Grouping sentences into episodes, each the talk about one problem that still stands.

use crate::talk::{Chain, Kind, LABELS, Scores, TalkModel};

/// After this many seconds, talk starts afresh.
const LONGEST_SILENCE: i64 = 300;
/// Takes a label out of the running, and keeps the arithmetic finite.
const RULED_OUT: f32 = -40.0;
/// A sentence at least this likely to be about a problem can be the heart of an episode.
const LIKELY: f32 = 0.4;
/// A sentence is quoted if it is at least this likely to be about the same problem as the heart.
const KEPT: f32 = 0.55;
/// A problem is fully described in this many sentences.
const FULL: f32 = 6.0;
const MOST_SENTENCES: usize = 30;

pub(super) struct Sentence<'a> {
    pub text: &'a str,
    pub embedding: &'a crate::Embedding,
    /// When it was said.
    pub second: i64,
}

pub(super) struct Episode {
    /// Never empty.
    pub sentences: Vec<usize>,
    /// The sentence that is likeliest to be about it.
    pub surest: usize,
    /// How many sentences it likely has, up to `FULL`, and less if it may be no problem at all.
    pub weight: f32,
}

/// In the order said. `leaning` adds to a sentence's log odds of being about a problem.
pub(super) fn episodes(all: &[Sentence], leaning: impl Fn(usize) -> f32) -> Vec<Episode> {
    let model = TalkModel::trained();
    let said: Vec<_> = all.iter().map(|sentence| (sentence.text, sentence.embedding)).collect();
    let mut scores: Vec<Scores> =
        model.features(&said).iter().map(|features| model.scores(features)).collect();
    for (at, scores) in scores.iter_mut().enumerate() {
        let follows_silence = at > 0 && all[at].second - all[at - 1].second > LONGEST_SILENCE;
        for (score, label) in scores.iter_mut().zip(LABELS) {
            if follows_silence && !label.starts_afresh() {
                *score += RULED_OUT;
            } else if label.0 == Kind::Problem {
                *score += leaning(at);
            }
        }
    }
    let same = Chain::new(&scores, &model.transitions).same_problem();
    let sizes: Vec<f32> = same.iter().map(|chances| chances.iter().sum()).collect();
    let mut hearts: Vec<usize> = (0..all.len()).filter(|at| same[*at][*at] >= LIKELY).collect();
    let mut episodes = Vec::new();
    while let Some(heart) = hearts.iter().copied().max_by(|a, b| sizes[*a].total_cmp(&sizes[*b])) {
        let chances = &same[heart];
        let kept = (0..all.len()).filter(|at| chances[*at] >= KEPT * chances[heart]);
        let surest = kept.clone().max_by(|a, b| same[*a][*a].total_cmp(&same[*b][*b])).unwrap_or(heart);
        let weight = sizes[heart].min(FULL * chances[heart]);
        episodes.push(Episode { sentences: kept.take(MOST_SENTENCES).collect(), surest, weight });
        // A sentence that mostly goes with this heart starts no episode of its own.
        hearts.retain(|other| chances[*other] < same[*other][*other] / 2.0);
    }
    episodes.sort_by_key(|episode| episode.sentences.last().copied());
    episodes
}
