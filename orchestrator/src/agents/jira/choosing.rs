//! Choosing the episode that an instruction means.

use serde::{Deserialize, Serialize};

use super::episodes::{Episode, Sentence, episodes};
use crate::{judgement::similarity, text::stems};

/// How well talk must fit a named subject to be about it, and to be so beyond doubt.
const FITS: f32 = 0.25;
const FITS_CLOSELY: f32 = 0.5;
/// The most that fitting a subject which is called a bug adds to a sentence's log odds of being about one.
const NAMED_PROBLEM: f32 = 3.0;
/// The talk model expects a problem to be discussed. If none was, this much lets a mere mention count.
const BRIEF_PROBLEM: f32 = 2.0;
const MOST_ON_SUBJECT: usize = 8;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Picked {
    pub(super) sentences: Vec<usize>,
    pub(super) fit: Fit,
}

/// How well the picked sentences fit the subject that the instruction gave.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fit {
    /// Nothing fits. The sentences, if any, are the latest problem.
    #[default]
    None,
    Loose,
    Close,
}

/// What an instruction calls its subject.
pub(super) struct Named<'a> {
    pub words: &'a str,
    pub embedding: &'a [f32],
    /// Whether it is called a bug or the like.
    pub is_problem: bool,
}

impl Named<'_> {
    /// By meaning, and by the share of its words that the sentence has.
    fn fit(&self, wanted: &[String], sentence: &Sentence) -> f32 {
        let stems = stems(sentence.text);
        let is_said = |word: &&String| stems.iter().any(|stem| strsim::jaro_winkler(stem, word) > 0.92);
        let said = wanted.iter().filter(is_said).count() as f32 / wanted.len().max(1) as f32;
        similarity(sentence.embedding, self.embedding) + 0.3 * said
    }
}

pub(super) fn choose(all: &[Sentence], named: Option<Named>) -> Picked {
    let Some(named) = named else {
        let mut found = episodes(all, |_| 0.0);
        if found.is_empty() {
            found = episodes(all, |_| BRIEF_PROBLEM);
            found.retain(|episode| episode.sentences.len() <= 2);
            found.iter_mut().for_each(|episode| episode.sentences = vec![episode.surest]);
        }
        return Picked { sentences: latest(&found, all.len()), fit: Fit::Loose };
    };
    let wanted = stems(named.words);
    let fits: Vec<f32> = all.iter().map(|sentence| named.fit(&wanted, sentence)).collect();
    let leaning = if named.is_problem { NAMED_PROBLEM } else { 0.0 };
    let episodes = episodes(all, |index| leaning * (fits[index] / 0.3 - 1.0).clamp(0.0, 1.0));
    let fit_of = |sentences: &[usize]| sentences.iter().map(|index| fits[*index]).fold(0.0, f32::max);
    let fitting = episodes.iter().filter_map(|episode| {
        let fit = fit_of(&episode.sentences);
        (fit >= FITS).then_some((fit + 0.05 * episode.weight, fit, episode))
    });
    // A ticket may be for work that is no problem, such as a feature.
    let on_subject: Vec<usize> = (0..all.len()).filter(|index| fits[*index] >= FITS_CLOSELY).collect();
    match fitting.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, fit, episode)) if fit >= 0.6 * fit_of(&on_subject) => Picked {
            sentences: episode.sentences.clone(),
            fit: if fit >= FITS_CLOSELY { Fit::Close } else { Fit::Loose },
        },
        _ if on_subject.is_empty() => Picked { sentences: latest(&episodes, all.len()), fit: Fit::None },
        _ => Picked {
            sentences: on_subject[on_subject.len().saturating_sub(MOST_ON_SUBJECT)..].into(),
            fit: Fit::Close,
        },
    }
}

/// "That bug" is the one that was just being described, or else the latest that was at any length.
fn latest(episodes: &[Episode], sentences: usize) -> Vec<usize> {
    let heaviest = episodes.iter().map(|episode| episode.weight).fold(0.0, f32::max);
    let is_current =
        |episode: &Episode| episode.sentences.contains(&(sentences - 1)) && episode.weight >= 2.0;
    let described =
        episodes.iter().rfind(|episode| is_current(episode) || episode.weight >= (0.7 * heaviest).max(0.5));
    described.map(|episode| episode.sentences.clone()).unwrap_or_default()
}
