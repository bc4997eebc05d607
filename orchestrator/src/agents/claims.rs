//! The chat Agent has no tools, so any claim of its model to have acted is false. None gets out.

use crate::text::{pattern, sentence_spans};

const CORRECTION: &str = "I haven't done that. I can work with tickets, answer questions, and use your computer when you say exactly what to do.";
/// A claim shows within this many words of its sentence's start.
const TELLING_WORDS: usize = 9;
const HARMLESS_WORDS: usize = 3;

fn opening(sentence: &str) -> String {
    sentence.split_whitespace().take(TELLING_WORDS).collect::<Vec<_>>().join(" ").replace('’', "'")
}

fn could_become_a_claim(sentence: &str) -> bool {
    pattern!(r"(?i)^\W*(?:i|sure|okay|ok|yes|alright|certainly|done|all|it|that|the|your|a|ticket)\b")
        .is_match(sentence)
}

fn is_claim(sentence: &str) -> bool {
    let opening = opening(sentence);
    let opening = pattern!(r"(?i)\br[au]n (?:into|out|across)\b").replace_all(&opening, "met");
    could_become_a_claim(sentence)
        && pattern!(
            r"(?ix)
            ^\W*(?:(?:sure|okay|ok|yes|alright|all|it's|that's)\W+)*done\b
            | \bi(?:'ve|\ have)\ (?:(?:just|already|now|also|successfully|gone\ ahead\ and)\ )*(?:re-?)?run\b
            | \bi(?:'ve|\ have)?\ (?:(?:just|already|now|also|then|successfully|(?:went|gone)\ ahead\ and)\ )*
                (?:created|filed|opened|sent|updated|deleted|removed|scheduled|booked|assigned|merged|pushed|ordered|typed|clicked|executed
                    |(?:re-?)?ran|run\ (?:the|that|your|it)|(?:taken|took|captured)\ (?:a|the|your)\ screen\w*|set\ (?:a|an|the|your))\b
            | \bi(?:'ll|\ will)\ (?:now\ )?(?:(?:create|file|open|update)\ (?:a|an|the|that)\ (?:\w+\ )?(?:ticket|issue)|send|delete|schedule|book|remind)\b
            | \b(?:ticket|issue|email|message|reminder|timer|alarm|branch|meeting)\ (?:[a-z]+-\d+\ )?(?:(?:has\ been|is\ now|is)\ )?
                (?:successfully\ )?(?:created|filed|sent|updated|deleted|scheduled|set)\b"
        )
        .is_match(&opening)
}

/// The words up to the first that could be a claim's subject, if there are enough to be worth showing. So "The
/// capital of France is" need not wait, and "The ticket was" does.
fn harmless_start(sentence: &str) -> &str {
    let subject = pattern!(
        r"(?i)\b(?:i|done|sure|okay|ok|yes|alright|all|(?:it|that)['’]s|ticket|issue|email|message|reminder|timer|alarm|branch|meeting)\b"
    );
    let start = &sentence[..subject.find(sentence).map_or(sentence.len(), |found| found.end())];
    let is_enough = start.split_whitespace().count() >= HARMLESS_WORDS && !is_claim(start);
    if is_enough { start } else { "" }
}

/// The start of a reply still being written that is safe to show. It only ever grows.
pub(crate) fn releasable(text: &str) -> &str {
    let text = text.trim_start();
    let spans = sentence_spans(text);
    let mut end = 0;
    for (index, sentence) in spans.iter().enumerate() {
        let words = sentence.split_whitespace().count();
        let undecided = words < 2 || (could_become_a_claim(sentence) && words <= TELLING_WORDS);
        if is_claim(sentence) || (undecided && index + 1 == spans.len()) {
            end += harmless_start(sentence).len();
            break;
        }
        end += sentence.len();
    }
    text[..end].trim_end()
}

/// The whole reply, with a correction in place of its first claim and all after it.
pub(super) fn honest(text: &str) -> String {
    let spans = sentence_spans(text.trim());
    match spans.iter().position(|sentence| is_claim(sentence)) {
        Some(first) => match harmless_start(spans[first]).trim_end() {
            "" => spans[..first].concat() + CORRECTION,
            shown => format!("{}{shown}… {CORRECTION}", spans[..first].concat()),
        },
        None => spans.concat(),
    }
}
