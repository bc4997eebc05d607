//! What the model sees of a sentence: how it sits among its neighbours, its wording and its meaning.
//!
//! Any change here needs `scripts/bench train-talk`.

use std::{collections::BTreeSet, ops::Range};

use super::TalkModel;
use crate::{
    Embedding,
    judgement::similarity,
    text::{pattern, stems, words},
};

/// Rows of the model's weights, each with its value.
pub type Features = Vec<(usize, f32)>;

/// The first rows are about a sentence's neighbours, and the rest about itself.
pub const CONTEXT_FEATURES: usize = 15;
const CUES: usize = 4;
/// Beside an embedding of unit length. A smaller value makes training lean less on the feature.
const CUE_VALUE: f32 = 0.3;
const TERM_VALUE: f32 = 0.2;

/// Words, with the first and last marked, and their endings. An embedding loses "only", "was" and "anyway".
pub fn terms(text: &str) -> BTreeSet<String> {
    let words = words(text);
    let endings = ["ed", "ng", "ly"].into_iter().filter(|end| words.iter().any(|word| word.ends_with(end)));
    let mut terms: BTreeSet<String> = endings.map(|end| format!("-{end}")).collect();
    terms.extend(words.first().map(|word| format!("^{word}")));
    terms.extend(words.last().map(|word| format!("{word}$")));
    terms.extend(text.ends_with('?').then(|| "?".to_owned()));
    terms.extend(words);
    terms
}

/// Families of wordings, each too rare to be learned singly.
fn cues(text: &str) -> [bool; CUES] {
    let names_a_fault = pattern!(r"(?i)\b(?:bugs?|fail(?:s|ing)|crash\w*|errors?|broken|freezes|hangs)\b");
    let introduces = pattern!(
        r"(?i)\b(?:found|noticed|ran into|spotted|reported|complaints?|telling us|bad news|worries|a bug|a problem|an issue|something (?:odd|weird|strange|nasty))\b"
    );
    let moves_on = pattern!(
        r"(?ix)
        \b(?:another|different|separate|second|other|new|bigger|real|open)\ (?:bug|issue|problem|worry)\b
        | \b(?:second|other)\ thing\b | \bthe\ (?:open|real|bigger)\ one\b | \b(?:separately|unrelated)\b
        | \b(?:mov(?:e|ing)\ on|next\ (?:topic|item|up)|is\ next|anything\ else)\b | ^on\ to\b"
    );
    let settles = pattern!(
        r"(?ix)\b(?:
            fixed|repaired|resolved|solved|patched|sorted\ (?:it\ |that\ )?out|(?:is|are|it's)\ gone\ now|the\ fix|closed\ (?:it|the\ ticket)
            |already\ (?:has\ it|filed|tracked|closed)|has\ a\ ticket|been\ filed|is\ on\ it|cosmetic|false\ alarm|(?:works?|working|fine)\ now
        )\b"
    );
    let unsettles =
        pattern!(r"(?i)\b(?:not|never|thought|be|get|unless|until|still|since|after|when|need\w*)\b|n't|\?");
    let settles = settles.is_match(text) && !unsettles.is_match(text);
    [names_a_fault.is_match(text), introduces.is_match(text), moves_on.is_match(text), settles]
}

struct Sentence<'a> {
    text: &'a str,
    stems: Vec<String>,
    centred: Vec<f32>,
    length: f32,
}

/// Whether the subject holds or changes just before a sentence, and just after it.
fn context(all: &[Sentence], at: usize) -> [f32; CONTEXT_FEATURES] {
    let before = |count: usize| at.saturating_sub(count)..at;
    let after = |count: usize| at + 1..all.len().min(at + 1 + count);
    let likeness = |left: Range<usize>, right: Range<usize>| -> Vec<f32> {
        let pairs = all[left].iter().flat_map(|a| all[right.clone()].iter().map(move |b| (a, b)));
        pairs.map(|(a, b)| similarity(&a.centred, &b.centred) / (a.length * b.length)).collect()
    };
    let to = |others: Range<usize>| likeness(at..at + 1, others);
    let across_start = likeness(before(4), at..after(3).end);
    let across_end = likeness(before(3).start..at + 1, after(4));
    // The factors bring all to about the same spread.
    let most = |values: &[f32]| 2.0 * values.iter().copied().reduce(f32::max).unwrap_or(0.0);
    let mean = |values: &[f32]| 6.0 * values.iter().sum::<f32>() / values.len().max(1) as f32;
    let flag = |holds: bool| 0.6 * f32::from(holds);
    let shares_a_stem = |others: Range<usize>| {
        flag(all[others].iter().flat_map(|other| &other.stems).any(|stem| all[at].stems.contains(stem)))
    };
    [
        most(&to(before(1))),
        most(&to(after(1))),
        most(&to(before(4))),
        most(&to(after(4))),
        mean(&to(before(8))),
        mean(&to(after(8))),
        most(&across_start),
        mean(&across_start),
        most(&across_end),
        mean(&across_end),
        shares_a_stem(before(4)),
        shares_a_stem(after(4)),
        flag(all[before(1)].iter().any(|previous| previous.text.ends_with('?'))),
        0.6 * (words(all[at].text).len().clamp(1, 32) as f32 / 8.0).ln(),
        // The bias.
        3.0,
    ]
}

impl TalkModel {
    pub fn feature_count(&self) -> usize {
        CONTEXT_FEATURES + CUES + self.centre.len() + self.terms.len()
    }

    /// `said` is a conversation's sentences, in order.
    pub fn features(&self, said: &[(&str, &Embedding)]) -> Vec<Features> {
        let sentences = said.iter().map(|(text, embedding)| {
            let centred: Vec<f32> =
                embedding.iter().zip(&self.centre).map(|(own, mean)| own - mean).collect();
            let length = similarity(&centred, &centred).sqrt().max(f32::EPSILON);
            Sentence { text, stems: stems(text), centred, length }
        });
        let all: Vec<Sentence> = sentences.collect();
        let first_term = self.feature_count() - self.terms.len();
        let features = all.iter().enumerate().map(|(at, Sentence { text, centred, .. })| {
            let cues = cues(text).map(|holds| CUE_VALUE * f32::from(holds));
            let dense = context(&all, at).into_iter().chain(cues).chain(centred.iter().copied());
            let known = terms(text).into_iter().filter_map(|term| self.terms.binary_search(&term).ok());
            dense.enumerate().chain(known.map(|term| (first_term + term, TERM_VALUE))).collect()
        });
        features.collect()
    }
}
