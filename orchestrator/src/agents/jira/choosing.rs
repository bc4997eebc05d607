//! Choosing the episode that an instruction means.

use serde::{Deserialize, Serialize};

use super::{
    episodes::{Episode, episodes},
    talk::Sentence,
};
use crate::{judgement::similarity, text::stems};

/// How well talk must fit a named subject to be about it, and to be so beyond doubt.
const FITS: f32 = 0.25;
const FITS_CLOSELY: f32 = 0.5;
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
        let is_said =
            |word: &&String| sentence.stems.iter().any(|stem| strsim::jaro_winkler(stem, word) > 0.92);
        let said = wanted.iter().filter(is_said).count() as f32 / wanted.len().max(1) as f32;
        similarity(&sentence.embedding, self.embedding) + 0.3 * said
    }
}

pub(super) fn choose(mut all: Vec<Sentence>, named: Option<Named>) -> Picked {
    let Some(named) = named else { return Picked { sentences: latest(&episodes(&all)), fit: Fit::Loose } };
    let wanted = stems(named.words);
    let fits: Vec<f32> = all.iter().map(|sentence| named.fit(&wanted, sentence)).collect();
    let is_on_subject = |index: usize| fits[index] >= FITS_CLOSELY;
    if named.is_problem {
        // The instruction says that talk of this subject is talk of a problem.
        let on_subject = all
            .iter_mut()
            .enumerate()
            .filter(|(index, sentence)| is_on_subject(*index) && sentence.social < 0.8);
        on_subject.for_each(|(_, sentence)| sentence.problem = sentence.problem.max(0.7));
    }
    let fit_of = |sentences: &[usize]| sentences.iter().map(|index| fits[*index]).fold(0.0, f32::max);
    let episodes = episodes(&all);
    let fitting = episodes.iter().filter_map(|episode| {
        let fit = fit_of(&episode.sentences(|_| false));
        (fit >= FITS).then(|| (fit + 0.1 * episode.weight(), fit, episode))
    });
    // A ticket may be for work that is no problem, such as a feature.
    let on_subject: Vec<usize> = (0..all.len()).filter(|index| is_on_subject(*index)).collect();
    match fitting.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, fit, episode)) if fit >= 0.6 * fit_of(&on_subject) => Picked {
            sentences: episode.sentences(is_on_subject),
            fit: if fit >= FITS_CLOSELY { Fit::Close } else { Fit::Loose },
        },
        _ if on_subject.is_empty() => Picked { sentences: latest(&episodes), fit: Fit::None },
        _ => Picked {
            sentences: on_subject[on_subject.len().saturating_sub(MOST_ON_SUBJECT)..].into(),
            fit: Fit::Close,
        },
    }
}

/// "That bug" is the latest one that was described at any length.
fn latest(episodes: &[Episode]) -> Vec<usize> {
    let heaviest = episodes.iter().map(Episode::weight).fold(0.0, f32::max);
    let described = episodes.iter().rfind(|episode| episode.weight() >= (0.7 * heaviest).max(0.5));
    described.map(|episode| episode.sentences(|_| false)).unwrap_or_default()
}
