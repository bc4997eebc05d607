//! Whether the name was said, from two witnesses: the wake word classifier and the transcript.
//!
//! The surer one is, the less is asked of the other.

use std::{ops::Range, sync::LazyLock, time::Duration};

use regex::Regex;

use super::{NAME, Word, address, lexicon::NEAR_MISSES, words_of};
use crate::Transcript;

/// The wake score that a word needs, by how much it sounds like the name.
const FOR_THE_SAME_SOUND: f32 = 0.05;
const FOR_A_LIKE_SOUND: f32 = 0.8;
const FOR_ANY_SOUND: f32 = 0.99;
const FOR_A_NEAR_MISS: f32 = 0.9999;
const LIKE_SPELLING: f64 = 0.5;
/// The score at which a transcript without the name is doubted.
const FOR_A_SECOND_LOOK: f32 = 0.5;
/// Speech no longer than this has room for the name and nothing else.
const ONE_WORD: Duration = Duration::from_millis(1300);

/// The name's sounds, however spelt: a soft j or ch, an open vowel, v or its neighbours, a weak vowel, s.
static SAME_SOUND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^((d?j|t?ch|zh)[aeou]+h?r* ?v|(j|ch|sh|g|d)[aeo]+r ?[vfb])[aeiouy]+(s+e?|z+|ce)$")
});
/// Its rhythm with other consonants ("drivers", "Jobbess"), or its start with another end ("job is", "Jarvin").
static LIKE_SOUND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^[^aeiou ]{0,3}[aeiouy]+h?[rlw]*(v|f|b|ph|w)+[aeiouy]+r?(s+[eht]?|z+|ce|ge|tch|x)$",
        r"|^(d?j|ch)[aeo]+r?[vb]e? (is|us|this)$|^(j|ch)[ae]r[vb]\w*$|^(j|ch)ar+[aiou]+s$",
    ))
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The text with the name spelt "Jarvis" wherever it was heard, and whether it addresses Jarvis.
pub fn settle_name(transcript: &Transcript, own_wake_word: Option<&str>) -> (String, bool) {
    if let Some(wake_word) = own_wake_word {
        return settle_own_name(transcript, wake_word);
    }
    let mut text = transcript.text.clone();
    for place in places_of_name(transcript).into_iter().rev() {
        text.replace_range(place, "Jarvis");
    }
    let words = words_of(&text);
    let addressed = (0..words.len()).any(|index| words[index].is_name() && address::addresses(&words, index));
    (text.trim().into(), addressed)
}

/// A wake word of the user's choice is written "Jarvis" where it calls Jarvis, since that is the one name
/// that the rest of hearing, and the Core, know. A classifier that was trained on little only excuses a spelling.
fn settle_own_name(Transcript { text, wake, .. }: &Transcript, wake_word: &str) -> (String, bool) {
    let mut words = words_of(text);
    let likeness = |word: &Word| strsim::normalized_levenshtein(&word.plain, wake_word);
    let likest = words.iter_mut().max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
    if let Some(word) =
        likest.filter(|word| wake.score >= FOR_A_LIKE_SOUND && likeness(word) >= LIKE_SPELLING)
    {
        word.plain = wake_word.into();
    }
    let calls = |index: &usize| words[*index].plain == wake_word && address::addresses(&words, *index);
    let (mut text, mut addressed) = (text.to_owned(), false);
    for index in (0..words.len()).rev().filter(calls) {
        text.replace_range(words[index].place.clone(), "Jarvis");
        addressed = true;
    }
    (text.trim().into(), addressed)
}

/// Whether the classifier heard a name that the transcript lacks.
pub fn name_is_missing(transcript: &Transcript) -> bool {
    transcript.wake.score >= FOR_A_SECOND_LOOK
        && places_of_name(transcript).is_empty()
        && !has_possessive(&words_of(&transcript.text))
}

/// Puts the name back, if `second_look`, the words at the score's peak transcribed alone, bears it out.
pub fn restore_name(transcript: &mut Transcript, second_look: &str) {
    let (words, looked) = (words_of(&transcript.text), words_of(second_look));
    let misheard = nearest_to_peak(transcript, runs_that_sound(&words, |sound| LIKE_SOUND.is_match(sound)));
    // A like word that both looks agree on is what was said.
    let is_new = |sound: &str| runs_that_sound(&words, |written| written == sound).is_empty();
    let sure = transcript.wake.score >= if misheard.is_some() { FOR_A_NEAR_MISS } else { FOR_A_LIKE_SOUND };
    let confirms = |sound: &str| {
        (SAME_SOUND.is_match(sound) && !is_near_miss(sound))
            || (sure && LIKE_SOUND.is_match(sound) && is_new(sound))
    };
    // The transcript skipped whatever was said at the peak, so the classifier is the only witness left.
    let skipped = (1..=3).contains(&looked.len())
        && looked.iter().all(|word| word.plain.len() < 3 || is_new(&sound_of(word)))
        && looked.iter().any(|word| word.plain.len() >= 3);
    let unopposed = skipped && misheard.is_none() && transcript.wake.score >= FOR_ANY_SOUND;
    if !unopposed && runs_that_sound(&looked, confirms).is_empty() {
        return;
    }
    match misheard {
        Some(misheard) => transcript.text.replace_range(misheard, "Jarvis"),
        // Whisper leaves out what a sentence's grammar does not need, so a name left out was a call.
        None if transcript.wake.at + ONE_WORD / 4 >= transcript.end => transcript.text.push_str(" Jarvis."),
        None => transcript.text.insert_str(0, "Jarvis, "),
    }
}

/// Whether a wake score could make the name of any of these words.
pub fn sounds_like_the_name(text: &str) -> bool {
    !runs_that_sound(&words_of(text), |sound| SAME_SOUND.is_match(sound) || LIKE_SOUND.is_match(sound))
        .is_empty()
}

fn places_of_name(transcript: &Transcript) -> Vec<Range<usize>> {
    let words = words_of(&transcript.text);
    // A possessive explains the score, and calls nobody.
    let score = if has_possessive(&words) { 0.0 } else { transcript.wake.score };
    let same = |sound: &str| {
        let needed = if is_near_miss(sound) { FOR_A_LIKE_SOUND } else { FOR_THE_SAME_SOUND };
        sound == NAME || (score >= needed && SAME_SOUND.is_match(sound))
    };
    let found = runs_that_sound(&words, same);
    if !found.is_empty() {
        return found;
    }
    let alone = transcript.end.saturating_sub(transcript.start) <= ONE_WORD && words.len() <= 3;
    let like = |sound: &str| {
        // "The job is done" is English, and "job is" with nothing else is not.
        let plausible = is_near_miss(sound) || (sound.contains(' ') && !alone);
        LIKE_SOUND.is_match(sound) && score >= if plausible { FOR_A_NEAR_MISS } else { FOR_A_LIKE_SOUND }
    };
    let unexplained = alone && score >= FOR_ANY_SOUND && runs_that_sound(&words, is_near_miss).is_empty();
    let whole = unexplained.then_some(0..transcript.text.len());
    nearest_to_peak(transcript, runs_that_sound(&words, like)).or(whole).into_iter().collect()
}

/// Whisper gives no times for words, so they are taken as evenly paced.
fn nearest_to_peak(transcript: &Transcript, places: Vec<Range<usize>>) -> Option<Range<usize>> {
    let peak = transcript.wake.at.saturating_sub(transcript.start).as_secs_f32();
    let length = transcript.end.saturating_sub(transcript.start).as_secs_f32();
    let seconds_off =
        |place: &Range<usize>| (place.end as f32 / transcript.text.len() as f32 * length - peak).abs();
    let near = places.into_iter().filter(|place| seconds_off(place) <= 1.0 + length / 10.0);
    near.min_by(|a, b| seconds_off(a).total_cmp(&seconds_off(b)))
}

fn is_near_miss(sound: &str) -> bool {
    NEAR_MISSES.split_whitespace().any(|word| word == sound)
}

fn has_possessive(words: &[Word]) -> bool {
    words.len() > 1 && words.iter().any(|word| word.plain == "jarvis's")
}

fn sound_of(word: &Word) -> String {
    word.plain.replace('\'', "")
}

/// Words, or pairs of words such as "jar vis", that pass the test.
fn runs_that_sound(words: &[Word], test: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let passes = |run: &[Word]| test(&run.iter().map(sound_of).collect::<Vec<_>>().join(" "));
    let mut places = Vec::new();
    let mut rest = words;
    while let [first, ..] = rest {
        let longest = if first.ends_phrase() { 1 } else { rest.len().min(2) };
        let length = (1..=longest).rev().find(|&length| passes(&rest[..length]));
        places.extend(length.map(|length| first.place.start..rest[length - 1].place.end));
        rest = &rest[length.unwrap_or(1)..];
    }
    places
}
