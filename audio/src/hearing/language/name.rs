//! Whether the name was said, from two witnesses: the wake word classifier and the transcript.
//!
//! The surer one is, the less is asked of the other.

use std::{ops::Range, sync::LazyLock, time::Duration};

use regex::Regex;

use super::{NAME, Word, address, words_of};
use crate::Transcript;

/// The wake score that a word needs, by how much it sounds like the name.
const FOR_THE_SAME_SOUND: f32 = 0.05;
const FOR_A_LIKE_SOUND: f32 = 0.9;
const FOR_ANY_SOUND: f32 = 0.99;
/// Speech no longer than this has room for the name and nothing else.
const ONE_WORD: Duration = Duration::from_millis(1200);

/// The name's sounds, however spelt: a soft j or ch, an open vowel, v or its neighbours, a weak vowel, s.
static SAME_SOUND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^((d?j|t?ch|zh)[aeou]+h?r* ?v|(j|ch|sh|g)[aeo]+r ?[vfb])+[aeiouy]+(s+e?|z+|ce)$")
        .expect("the pattern is valid")
});
/// Its rhythm with other consonants: "Travis", "drivers", "service", "harvest", "garbage".
static LIKE_SOUND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[^aeiou]{0,3}[aeiouy]+h?[rlw]*(v|f|b|ph|w)+[aeiouy]*r?(s+[eht]?|z+|ce|ge|tch|x)$|^(d?j|ch)[aeo]+r?[vb]")
        .expect("the pattern is valid")
});

/// The text with the name spelt "Jarvis" wherever it was heard, and whether it addresses Jarvis.
pub fn settle_name(transcript: &Transcript) -> (String, bool) {
    let mut text = transcript.text.trim().to_owned();
    for place in places_of_name(&text, transcript).into_iter().rev() {
        text.replace_range(place, "Jarvis");
    }
    let words = words_of(&text);
    let addressed = (0..words.len()).any(|index| words[index].is_name() && address::addresses(&words, index));
    (text, addressed)
}

fn places_of_name(text: &str, transcript: &Transcript) -> Vec<Range<usize>> {
    let words = words_of(text);
    let score = transcript.wake.score;
    let alone = transcript.end.saturating_sub(transcript.start) <= ONE_WORD;
    if words.len() > 1 && words.iter().any(|word| word.plain == "jarvis's") {
        // The possessive explains the score, and calls nobody.
        return runs_that_sound(&words, |sound| sound == NAME);
    }
    let same = |sound: &str| sound == NAME || (score >= FOR_THE_SAME_SOUND && SAME_SOUND.is_match(sound));
    let found = runs_that_sound(&words, same);
    if !found.is_empty() {
        return found;
    }
    if score >= FOR_A_LIKE_SOUND {
        // Whisper gives no times for words, so take them as evenly paced.
        let elapsed = transcript.wake.at.saturating_sub(transcript.start).as_secs_f32();
        let length = transcript.end.saturating_sub(transcript.start).as_secs_f32();
        let seconds_off =
            |place: &Range<usize>| (place.end as f32 / text.len() as f32 * length - elapsed).abs();
        let nearest = runs_that_sound(&words, |sound| LIKE_SOUND.is_match(&sound.replace(' ', "")))
            .into_iter()
            .filter(|place| seconds_off(place) <= 1.0 + length / 10.0)
            .min_by(|a, b| seconds_off(a).total_cmp(&seconds_off(b)));
        if let Some(place) = nearest {
            return vec![place];
        }
    }
    (score >= FOR_ANY_SOUND && alone && words.len() <= 3).then_some(0..text.len()).into_iter().collect()
}

/// Words, or pairs of words such as "jar vis", that pass the test.
fn runs_that_sound(words: &[Word], test: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let passes = |run: &[Word]| {
        test(&run.iter().map(|word| word.plain.replace('\'', "")).collect::<Vec<_>>().join(" "))
    };
    let mut places = Vec::new();
    let mut rest = words;
    while let [first, ..] = rest {
        let longest = if first.ends_phrase() { 1 } else { rest.len().min(2) };
        let length = (1..=longest).find(|&length| passes(&rest[..length]));
        places.extend(length.map(|length| first.place.start..rest[length - 1].place.end));
        rest = &rest[length.unwrap_or(1)..];
    }
    places
}
