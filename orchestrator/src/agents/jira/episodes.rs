//! Grouping sentences into episodes, each the talk about one problem, and choosing one.

use super::{picking::Picked, talk::Chances};
use crate::{
    judgement::similarity,
    text::{pattern, stems},
};

/// A sentence at least this likely to be about a problem can carry an episode by itself.
const SEED: f32 = 0.5;
/// An episode ends after this many sentences, or seconds, about something else.
const LONGEST_DIGRESSION: usize = 7;
const LONGEST_SILENCE: i64 = 300;
/// How well talk must fit a named subject to be about it, and to be so beyond doubt.
const FITS: f32 = 0.25;
const FITS_CLOSELY: f32 = 0.55;
const MOST_PICKED: usize = 14;

pub(super) struct Sentence<'a> {
    second: i64,
    embedding: &'a [f32],
    stems: Vec<String>,
    chances: Chances,
    /// "There is another bug".
    opens_another: bool,
    /// "That is fixed now".
    resolves: bool,
}

impl<'a> Sentence<'a> {
    pub fn new(text: &str, second: i64, embedding: &'a [f32], chances: Chances) -> Self {
        let opens_another = pattern!(
            r"(?i)\b(?:another|different|separate|second|other|new|bigger|real) (?:bug|issue|problem|one|thing)\b|\b(?:separately|unrelated)\b"
        );
        let resolved = pattern!(
            r"(?i)\b(?:fixed|resolved|solved|patched|sorted out|(?:is|are|it's) gone now|the fix (?:went|shipped|landed|is))\b"
        );
        let unresolved = pattern!(
            r"(?i)\b(?:not|never|isn't|wasn't|hasn't|haven't|thought|be|get|unless|until|but|still|again)\b|\?"
        );
        Self {
            second,
            embedding,
            stems: stems(text),
            chances,
            opens_another: opens_another.is_match(text),
            resolves: resolved.is_match(text) && !unresolved.is_match(text),
        }
    }
}

#[derive(Default)]
struct Episode {
    members: Vec<usize>,
    resolved: bool,
}

pub(super) fn pick(sentences: &[Sentence], subject: Option<(&str, &[f32])>) -> Picked {
    let episodes = episodes(sentences);
    let weight = |episode: &Episode| {
        let mass: f32 = episode.members.iter().map(|index| sentences[*index].chances.problem).sum();
        mass.min(3.0) * if episode.resolved { 0.3 } else { 1.0 }
    };
    let Some((words, embedding)) = subject else {
        // "That bug" is the latest one that was described at any length.
        let heaviest = episodes.iter().map(weight).fold(0.0, f32::max);
        let latest = episodes.iter().rfind(|episode| weight(episode) >= (0.6 * heaviest).max(0.6));
        return Picked {
            sentences: latest.map(|episode| episode.members.clone()).unwrap_or_default(),
            closely: false,
        };
    };
    let wanted = stems(words);
    let fit = |members: &[usize]| {
        let members = || members.iter().map(|index| &sentences[*index]);
        let is_said = |word: &&String| {
            members().flat_map(|sentence| &sentence.stems).any(|stem| strsim::jaro_winkler(stem, word) > 0.92)
        };
        let meaning = members().map(|sentence| similarity(sentence.embedding, embedding)).fold(0.0, f32::max);
        meaning + 0.3 * wanted.iter().filter(is_said).count() as f32 / wanted.len().max(1) as f32
    };
    let merit = |episode: &Episode| fit(&episode.members) + 0.12 * weight(episode);
    let best = episodes
        .iter()
        .filter(|episode| fit(&episode.members) >= FITS)
        .max_by(|a, b| merit(a).total_cmp(&merit(b)));
    // A ticket may be for work that is no problem, such as a feature.
    let on_subject: Vec<usize> =
        (0..sentences.len()).filter(|index| fit(&[*index]) >= FITS_CLOSELY).collect();
    match best {
        Some(episode) if on_subject.is_empty() || fit(&episode.members) >= 0.6 * fit(&on_subject) => {
            Picked { sentences: episode.members.clone(), closely: fit(&episode.members) >= FITS_CLOSELY }
        }
        _ => Picked {
            closely: !on_subject.is_empty(),
            sentences: on_subject[on_subject.len().saturating_sub(MOST_PICKED)..].into(),
        },
    }
}

fn episodes(sentences: &[Sentence]) -> Vec<Episode> {
    let mut episodes: Vec<Episode> = Vec::new();
    let mut is_open = false;
    for (index, sentence) in sentences.iter().enumerate() {
        if let Some(last) = episodes.last().and_then(|episode| episode.members.last()) {
            is_open &= index - last <= LONGEST_DIGRESSION
                && sentence.second - sentences[*last].second <= LONGEST_SILENCE;
        }
        is_open &= !sentence.opens_another;
        if sentence.chances.problem >= SEED {
            if !is_open {
                episodes.push(Episode::default());
            }
            is_open = true;
            episodes.last_mut().into_iter().for_each(|episode| episode.members.push(index));
        }
        if let Some(episode) = episodes.last_mut().filter(|_| is_open && sentence.resolves) {
            episode.resolved = true;
            is_open = false;
        }
    }
    let seeds: Vec<usize> = episodes.iter().flat_map(|episode| episode.members.clone()).collect();
    for episode in &mut episodes {
        let (first, last) = (episode.members[0], episode.members[episode.members.len() - 1]);
        let nearby = first.saturating_sub(2)..(last + 4).min(sentences.len());
        let belongs = |index: &usize| {
            let sentence = &sentences[*index];
            let kinship = episode
                .members
                .iter()
                .map(|member| similarity(sentences[*member].embedding, sentence.embedding));
            !seeds.contains(index)
                && !sentence.resolves
                && sentence.chances.problem + kinship.fold(0.0, f32::max) - sentence.chances.social >= 0.55
        };
        let attached: Vec<usize> = nearby.filter(belongs).collect();
        episode.members.extend(attached);
        episode.members.sort_unstable();
        episode.members.truncate(MOST_PICKED);
    }
    episodes
}
