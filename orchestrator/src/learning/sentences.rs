//! Talk as whole sentences, without the noises of speech.

use std::ops::RangeInclusive;

use super::voices::is_same_voice;
use crate::{
    Remembered,
    text::{capitalised, pattern, sentences, without_openers},
};

/// Talk with no full stops is not joined beyond this.
const JOINED_CHARS: usize = 240;

#[derive(Clone, Debug)]
pub(crate) struct Sentence {
    pub text: String,
    /// Captions break a sentence over several lines.
    pub lines: RangeInclusive<usize>,
}

impl Sentence {
    pub fn line(&self) -> usize {
        *self.lines.start()
    }

    pub fn gist(&self) -> String {
        capitalised(without_openers(&self.text))
    }
}

pub(crate) fn sentences_of(lines: &[Remembered]) -> Vec<Sentence> {
    let mut all: Vec<Sentence> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        for text in sentences(&line.text).into_iter().map(tidied).filter(|text| !text.is_empty()) {
            let goes_on = |last: &&mut Sentence| {
                last.lines.end() + 1 == at
                    && is_same_voice(&lines[at - 1], line)
                    && !last.text.ends_with(['.', '!', '?'])
                    // A line of filler is never distilled, so no sentence may start in one.
                    && !last.gist().is_empty()
                    && text.starts_with(char::is_lowercase)
                    && last.text.len() + text.len() <= JOINED_CHARS
            };
            match all.last_mut().filter(goes_on) {
                Some(last) => {
                    *last = Sentence { text: format!("{} {text}", last.text), lines: last.line()..=at }
                }
                None => all.push(Sentence { text, lines: at..=at }),
            }
        }
    }
    all
}

/// Drops "um", "[inaudible]" and stutters: "we, uh, we can can go" is "we can go".
fn tidied(sentence: &str) -> String {
    let noises =
        pattern!(r"(?:,\s*)?\b(?:[Uu][hm]+|[Ee]rm?|[Mm]m+-hmm|[Hh]m+|[Mm]mm+)(?:[,\s]+|(\.?)$)|\[[a-z ]+\]");
    let text = noises.replace_all(sentence, "$1 ").replace('’', "'");
    let mut kept: Vec<&str> = Vec::new();
    for word in text.split_whitespace() {
        kept.push(word);
        let end = kept.len();
        // "Twenty twenty" and "5 5" are no stutters.
        let is_same = |(one, other): (&&str, &&str)| {
            one.trim_end_matches(',').eq_ignore_ascii_case(other.trim_end_matches(','))
                && !super::values::is_number(one)
        };
        let repeats = |n: &usize| kept[end - 2 * n..end - n].iter().zip(&kept[end - n..]).all(is_same);
        if let Some(length) = (1..=(end / 2).min(3)).find(repeats) {
            kept.drain(end - 2 * length..end - length);
        }
    }
    let text = pattern!(r"[,\s]+([.?!])$").replace(&kept.join(" "), "$1").into_owned();
    if text.chars().any(char::is_alphanumeric) { text } else { String::new() }
}
