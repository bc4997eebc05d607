//! Which project a ticket goes in. Keys are what speech recognition gets wrong most.

use jarvis_protocol::{Expects, LinkType};

use super::request::COMMAND_WORDS;
use crate::{
    script::{Flow, Script},
    text::{self, is_function_word, is_listed, pattern},
};

const LETTER_NAMES: [(&str, char); 22] = [
    ("ay", 'A'),
    ("bee", 'B'),
    ("cee", 'C'),
    ("see", 'C'),
    ("dee", 'D'),
    ("ef", 'F'),
    ("gee", 'G'),
    ("aitch", 'H'),
    ("jay", 'J'),
    ("kay", 'K'),
    ("el", 'L'),
    ("em", 'M'),
    ("en", 'N'),
    ("pee", 'P'),
    ("cue", 'Q'),
    ("queue", 'Q'),
    ("ess", 'S'),
    ("tee", 'T'),
    ("vee", 'V'),
    ("ex", 'X'),
    ("zed", 'Z'),
    ("zee", 'Z'),
];

fn letter(word: &str) -> Option<char> {
    let word = word.to_lowercase();
    let named = LETTER_NAMES.iter().find(|(name, _)| *name == word).map(|(_, letter)| *letter);
    named.or_else(|| {
        word.parse::<char>().ok().filter(char::is_ascii_alphabetic).map(|one| one.to_ascii_uppercase())
    })
}

/// The key that `text` starts with: "JX", "J.X.", "jay ex" or "mobile". Gives the bytes that it took too.
fn leading_key(text: &str) -> Option<(String, usize)> {
    let spelt = pattern!(r"[A-Za-z0-9_']+")
        .find_iter(text)
        .map_while(|word| Some((letter(word.as_str())?, word.end())));
    let (letters, ends): (String, Vec<usize>) = spelt.unzip();
    if let [_, .., end] = ends[..] {
        return Some((letters, end));
    }
    let word = pattern!(r"^\W*([A-Za-z][A-Za-z0-9_]{1,19})\b").captures(text)?.get(1)?;
    let (lower, upper) = (word.as_str().to_lowercase(), word.as_str().to_uppercase());
    let is_ordinary =
        is_function_word(&lower) || is_listed(COMMAND_WORDS, &lower) || is_listed("same other", &lower);
    (word.as_str() == upper || !is_ordinary).then_some((upper, word.end()))
}

/// The project that a request names, and the request without those words.
pub(super) fn split_project(request: &str) -> (Option<String>, String) {
    let request = &*pattern!(r"([Pp]roject)([A-Z]{2})").replace(request, "$1 $2");
    let cut = |key: String, start: usize, end: usize| {
        (Some(key), format!("{} {}", &request[..start], &request[end..]))
    };
    let stated = pattern!(
        r"(?i)\b(?:(?:in|to|under|for|on) )?(?:the )?project(?:'s|s)?(?: key| name| code)?\b[ ,:=]*(?:(?:is|as|should be|will be|called|named)\b[ ,:]*)?(?-i:(?:a|uh|um),? )?"
    );
    for preposition in pattern!(r"(?i)\b(?:in|into|to|under|for|on|use) (?:the |our )?").find_iter(request) {
        let rest = &request[preposition.end()..];
        if let Some((key, end)) = leading_key(rest)
            && let Some(noun) = pattern!(r"(?i)^[.,]? (?:project|board)\b").find(&rest[end..])
        {
            return cut(key, preposition.start(), preposition.end() + end + noun.end());
        }
    }
    for found in stated.find_iter(request) {
        let rest = &request[found.end()..];
        // "The project page is blank" names no project: a key in ordinary letters must end its clause.
        if let Some((key, end)) = leading_key(rest).filter(|_| !rest.starts_with(['.', '?', '!']))
            && (!rest[..end].chars().any(char::is_lowercase)
                || pattern!(r"(?i)^\s*(?:$|[,.;:!?]|(?:and|for|about|with|use|using|please|that)\b)")
                    .is_match(&rest[end..]))
        {
            return cut(key, found.start(), found.end() + end);
        }
    }
    // "In JX" counts only beside the ticket or at the end, since "crashes in IE" describes the bug.
    let bare = pattern!(
        r"(?:(?i:ticket|issue|bug|task|story|it|that|this|described|mentioned)s?|^|,) ?\b((?i:in|into|under) ((?:[A-Z][. -]?){2,10}\b|[A-Z][A-Z0-9]{1,9}\b))"
    );
    for found in bare.captures_iter(request) {
        if let (Some(whole), Some((key, _))) =
            (found.get(1), leading_key(&found[2]).filter(|(key, _)| key != "JIRA"))
        {
            return cut(key, whole.start(), whole.end());
        }
    }
    let leading =
        pattern!(r"\ban? ([A-Z]{2,10}) (?:ticket|issue)\b").captures(request).and_then(|found| found.get(1));
    if let Some(key) = leading.filter(|key| key.as_str() != "JIRA") {
        return cut(key.as_str().into(), key.start(), key.end());
    }
    // A typed key may be in small letters. With no vowel, it is no word.
    match pattern!(r"\b(?:in|under) ([b-df-hj-np-tv-xz]{2,5})[.!]?\s*$").captures(request) {
        Some(found) => cut(found[1].to_uppercase(), found.get_match().start(), request.len()),
        None => (None, request.to_owned()),
    }
}

/// The project in an answer to "which project?".
fn answered_project(answer: &str) -> Option<String> {
    let bare = pattern!(r"^(?:(?i:um|uh|oh|it's|it is|use|put it|in|under|the)\b[ ,]*)*").replace(answer, "");
    split_project(answer).0.or_else(|| {
        let (key, end) = leading_key(&bare)?;
        text::content_words(&bare[end..]).iter().all(|word| word == "project").then_some(key)
    })
}

/// The project that was named, or else the default, or else the one that the Member gives when asked.
pub(super) fn choose(script: &mut Script, named: Option<String>) -> Flow<String> {
    let settings = &script.settings.tickets;
    let was_spoken = script.instruction().link_type == LinkType::Voice;
    let known = if was_spoken { settings.projects.as_slice() } else { &[] };
    if let Some(key) =
        named.as_ref().and_then(|heard| known_as(heard, known)).or_else(|| known_in(&script.request(), known))
    {
        return Ok(key);
    }
    let question = match (named, &settings.project) {
        (Some(heard), _) => format!("I don't know a project {heard}. Which project should it go in?"),
        (None, Some(key)) => return Ok(key.to_uppercase()),
        (None, None) => "Which project should it go in?".into(),
    };
    ask(script, "project", &question)
}

pub(super) fn ask(script: &mut Script, step: &str, question: &str) -> Flow<String> {
    let again = (format!("{step}/again"), "What is the project's key, letter by letter?");
    for (step, question) in [(step.to_owned(), question), again] {
        let answered = answered_project(&script.ask_for(&step, question, Expects::Name)?);
        let was_spoken = script.answer(&step).is_some_and(|answer| answer.link_type == LinkType::Voice);
        let known = if was_spoken { script.settings.tickets.projects.as_slice() } else { &[] };
        if let Some(key) = answered.and_then(|heard| known_as(&heard, known)) {
            return Ok(key);
        }
    }
    script.fail("I didn't catch the project, so nothing was created.")
}

/// A known key in a sentence too garbled to parse: in pieces after "project", or in a key's place.
fn known_in(request: &str, known: &[String]) -> Option<String> {
    let is_known = |key: &String| known.iter().any(|known| known.eq_ignore_ascii_case(key));
    let after = pattern!(r"(?i)\bproject\W+(?:is\W+)?([\w -]+)")
        .captures(request)
        .map(|found| text::words(&found[1]));
    let pieces = after
        .iter()
        .flat_map(|words| (2..=words.len().min(3)).map(|count| words[..count].concat().to_uppercase()));
    let joined = pieces.filter_map(|heard| known_as(&heard, known)).filter(is_known);
    let words = text::words(request);
    let placed = words.windows(2).filter_map(|pair| match (pair[0].as_str(), pair[1].as_str()) {
        ("in" | "into" | "under" | "project", key) | (key, "ticket" | "project") => Some(key.to_uppercase()),
        _ => None,
    });
    joined.chain(placed.filter(is_known)).next()
}

/// The one known key that `heard` can be a mishearing of. With none known, any key is taken as heard.
fn known_as(heard: &str, known: &[String]) -> Option<String> {
    if known.is_empty() {
        return Some(heard.to_owned());
    }
    let mut ranked: Vec<(usize, String)> =
        known.iter().map(|key| key.to_uppercase()).map(|key| (distance(heard, &key), key)).collect();
    ranked.sort();
    ranked.dedup();
    let (nearest, key) = ranked.first()?;
    let is_clear = ranked.get(1).is_none_or(|(next, _)| next > nearest);
    (*nearest <= 1 + key.len().div_ceil(2) && is_clear).then(|| key.clone())
}

/// Consonants are heard better than vowels, so a wrong one counts three times.
fn distance(heard: &str, key: &str) -> usize {
    let consonants = |word: &str| {
        let mut kept: Vec<char> =
            word.replace("PH", "F").replace(['C', 'Q'], "K").replace('Z', "S").chars().collect();
        kept.retain(|letter| !"AEIOUYH0123456789".contains(*letter));
        kept.dedup();
        kept
    };
    strsim::levenshtein(heard, key) + 2 * strsim::generic_levenshtein(&consonants(heard), &consonants(key))
}
