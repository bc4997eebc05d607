//! Whether the name calls Jarvis ("Create a ticket, Jarvis") or speaks of it ("I told Jarvis").
//!
//! A name that calls stands outside the sentence's grammar. A name spoken of is the object of the word before
//! it or the subject of the verb after it. Commas help, but Whisper often leaves them out.

use super::{Word, lexicon::*};

pub fn addresses(words: &[Word], name: usize) -> bool {
    let sentence_start = words[..name].iter().rposition(Word::ends_sentence).map_or(0, |end| end + 1);
    let before = &words[sentence_start..name];
    let rest = &words[name + 1..];
    let after = match rest.iter().position(Word::ends_sentence) {
        _ if words[name].ends_sentence() => &[],
        Some(end) => &rest[..=end],
        None => rest,
    };
    // The commas in "Our assistant, Jarvis, takes the notes" do not set off a call.
    let in_apposition = before.first().is_some_and(|word| word.is(DETERMINERS)) && before.len() <= 4;
    if is_subject(after, words[name].ends_phrase() && !in_apposition) {
        return false;
    }
    let phrase = &before[before.iter().rposition(Word::ends_phrase).map_or(0, |end| end + 1)..];
    if phrase
        .iter()
        .all(|word| word.is(OPENERS) || word.is(ANSWERS) || word.is("and but then thanks thank you"))
    {
        return true;
    }
    let in_request = is_request(before) || is_request(phrase);
    if is_object(phrase) {
        // In "Create a ticket for Jarvis the login bug" the preposition has another object.
        let has_own_object = rest.first().is_some_and(|next| next.is(DETERMINERS))
            && !phrase.last().is_some_and(|previous| previous.is(TAKE_A_PERSON));
        return in_request && has_own_object && !after.is_empty();
    }
    // Whisper puts quotes around a word that interrupts.
    let set_off = words[name].ends_phrase() || words[name].mark.contains(['"', '”']);
    in_request || after.is_empty() || set_off || is_request(after)
}

/// A command, a question, or a wish such as "I need".
pub fn is_request(words: &[Word]) -> bool {
    let start = words.iter().take_while(|word| word.is(OPENERS) || word.is("and then also just")).count();
    match &words[start..] {
        [] => false,
        [first, ..] if first.is(COMMANDS) || first.is(QUESTION_WORDS) => true,
        [first, second, ..] if first.is(AUXILIARIES) => {
            second.is(SUBJECTS) || second.is(DETERMINERS) || second.is("it")
        }
        [first, second, ..] if first.is("i we i'd we'd") => second.is("need want like would"),
        _ => words[..start].iter().any(|word| word.is("please")),
    }
}

fn is_subject(after: &[Word], set_off: bool) -> bool {
    let asks = after.last().is_some_and(|word| word.mark.contains('?'));
    match &after[after.iter().take_while(|word| word.is(ADVERBS)).count()..] {
        [] => false,
        [verb, ..] if verb.is("do have") => false,
        [verb, rest @ ..] if verb.is(AUXILIARIES) => {
            let inverted = rest.first().is_some_and(|next| {
                next.is(SUBJECTS) || asks || (set_off && (next.is(DETERMINERS) || next.is("it")))
            });
            !inverted
        }
        _ if set_off => false,
        [first, ..] if first.is(COMMANDS) || first.is(QUESTION_WORDS) || first.is(ANSWERS) => false,
        [first, second, ..] if first.is("and or") => !second.is(COMMANDS) && !second.is("then also please"),
        [verb, ..] if is_inflected(verb) => true,
        // "Jarvis integration is broken".
        [noun, verb, ..] => {
            verb.is("is was has isn't") && !noun.is(SUBJECTS) && !noun.is(DETERMINERS) && !noun.is("it")
        }
        [_] => false,
    }
}

fn is_object(phrase: &[Word]) -> bool {
    let [earlier @ .., previous] = phrase else { return false };
    if previous.is("it that this me us you them him please again up") {
        // "I heard that Jarvis…" has a verb after the name, which `is_subject` has looked for.
        return false;
    }
    let is_verb = earlier.last().is_some_and(|word| word.is(SUBJECTS) || word.is(MODALS));
    // "Report" is a verb in "report Jarvis", and a noun in "open the report Jarvis".
    let in_noun_phrase = earlier.iter().rev().take(3).any(|word| word.is(DETERMINERS));
    [PREPOSITIONS, DETERMINERS, CONJUNCTIONS, AUXILIARIES, QUESTION_WORDS]
        .iter()
        .any(|class| previous.is(class))
        || previous.is(TAKE_A_PERSON) && !(in_noun_phrase && previous.is("call name word project show"))
        || previous.is(COMMANDS) && !in_noun_phrase
        || is_verb && !has_object_already(earlier)
        || previous.plain.ends_with("ed") && !is_request(phrase)
        || previous.plain.ends_with("ing") && earlier.last().is_some_and(|word| word.is(AUXILIARIES))
}

/// Whether the verb after `earlier` has had its object: "what did we decide", "the bug he described".
fn has_object_already(earlier: &[Word]) -> bool {
    let [start @ .., subject] = earlier else { return false };
    let describes = start.iter().rev().skip(1).take(2).any(|word| word.is(DETERMINERS));
    subject.is(SUBJECTS) && (describes || start.first().is_some_and(|word| word.is("what which")))
}

/// "Crashed", "keeps", "said": a verb with a subject before it.
fn is_inflected(word: &Word) -> bool {
    let plain = word.plain.as_str();
    let past = plain.ends_with("ed") && !plain.ends_with("eed");
    let present = plain.ends_with('s') && !["ss", "us", "is", "'s"].iter().any(|end| plain.ends_with(end));
    word.is(IRREGULAR_PASTS) || (plain.len() > 3 && (past || present) && !word.is(PREPOSITIONS))
}
