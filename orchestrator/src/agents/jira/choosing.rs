//! Choosing the episode that an instruction means.

use serde::{Deserialize, Serialize};

use super::{
    episodes::{Episode, episodes},
    talk::Sentence,
};
use crate::{judgement::similarity, text::stems};

/// How well talk must fit a named subject to be about it, and to be so beyond doubt.
const FITS: f32 = 0.25;
const FITS_CLOSELY: f32 = 0.55;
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

/// `subject` is the instruction's telling words and their embedding. `is_problem` says that the
/// instruction calls it a bug or the like.
pub(super) fn choose(all: &[Sentence], subject: Option<(&str, &[f32])>, is_problem: bool) -> Picked {
    let episodes = episodes(all);
    // "That bug" is the latest one that was described at any length.
    let heaviest = episodes.iter().map(Episode::weight).fold(0.0, f32::max);
    let described = episodes.iter().filter(|episode| episode.weight() >= (0.7 * heaviest).max(0.5));
    let latest = described.max_by_key(|episode| episode.last()).map(|episode| episode.widened(|_| false));
    let Some((words, embedding)) = subject else {
        return Picked { sentences: latest.unwrap_or_default(), fit: Fit::Loose };
    };
    let wanted = stems(words);
    let share_said = |members: &[usize]| {
        let said = || members.iter().flat_map(|index| &all[*index].stems);
        let is_said = |word: &&String| said().any(|stem| strsim::jaro_winkler(stem, word) > 0.92);
        wanted.iter().filter(is_said).count() as f32 / wanted.len().max(1) as f32
    };
    let fit = |members: &[usize]| {
        let meaning =
            members.iter().map(|index| similarity(&all[*index].embedding, embedding)).fold(0.0, f32::max);
        meaning + 0.3 * share_said(members)
    };
    let fitting = episodes.iter().filter_map(|episode| {
        let members = episode.widened(|index| share_said(&[index]) > 0.0);
        // A bug is often named just before it is described. An idea that is named there is another matter.
        let fit = if is_problem {
            fit(&members)
        } else {
            fit(&members).min(fit(&episode.widened(|_| false)) + 0.3)
        };
        (fit >= FITS).then(|| (fit + 0.12 * episode.weight(), fit, members))
    });
    // A ticket may be for work that is no problem, such as a feature.
    let on_subject: Vec<usize> = (0..all.len()).filter(|index| fit(&[*index]) >= FITS_CLOSELY).collect();
    match fitting.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, fits, sentences)) if fits >= 0.6 * fit(&on_subject) => {
            Picked { sentences, fit: if fits >= FITS_CLOSELY { Fit::Close } else { Fit::Loose } }
        }
        _ if on_subject.is_empty() => Picked { sentences: latest.unwrap_or_default(), fit: Fit::None },
        _ => Picked {
            sentences: on_subject[on_subject.len().saturating_sub(MOST_ON_SUBJECT)..].into(),
            fit: Fit::Close,
        },
    }
}
