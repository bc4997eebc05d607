//! Telling, with no model, that words point at what the screen shows.

use crate::{
    agents::memory::without_preface,
    text::{pattern, sentences},
};

/// A longer request brings its own matter.
const LONGEST_REQUEST: usize = 240;

pub(super) fn points_at_the_screen(request: &str) -> bool {
    let brings_its_matter =
        request.len() > LONGEST_REQUEST || request.contains(['\n', '`']) || request.contains(": ");
    let request = pattern!(
        r"(?ix)\b(?:this|these)\ (?:morning|afternoon|evening|days?|week(?:end)?|month|year|quarter|sprint|time|way
            | meeting|call|session|conversation|chat|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
    )
    .replace_all(request, "");
    let points = pattern!(
        r"(?ix)\b(?:this|these|here|(?:on|at)\ (?:my|the)\ screen|my\ (?:screen|terminal)|am\ i\ looking\ at
            | (?:that|the)\ (?:error|warning|exception|traceback|stack\ ?trace|dialog|popup)s?(?:\ message)?(?:\W*$|\ (?:mean|say|about))
            | what\ went\ wrong)"
    );
    let is_a_whole_word = |found: regex::Match| !request[found.end()..].starts_with(char::is_alphabetic);
    !brings_its_matter && points.find_iter(&request).any(is_a_whole_word)
}

pub(super) fn is_a_question_about_what_shows(request: &str) -> bool {
    let asks = pattern!(
        r"(?ix)^(?:(?:tell\ me|do\ you\ know|any\ idea),?\ )?
            (?:what|why|how|where|explain|describe|summari[sz]e|translate|help\ me|(?:is|are|does)\ (?:this|these|there\ anything))\b"
    );
    // These are for a tracker, a chat or a repository, whatever they point at.
    let is_for_a_tool = pattern!(r"(?i)\b(?:tickets?|issues?|jira|branch(?:es)?|assigned)\b");
    points_at_the_screen(request)
        && !is_for_a_tool.is_match(request)
        && sentences(request).last().is_some_and(|last| asks.is_match(&without_preface(last)))
}

pub(super) fn names_an_error_that_shows(request: &str) -> bool {
    let names = pattern!(
        r"(?i)\bthis (?:\w+ )?(?:error|warning|exception|traceback|stack ?trace|failure|panic)\b|\bon (?:my|the) screen\b"
    );
    points_at_the_screen(request) && names.is_match(request)
}
