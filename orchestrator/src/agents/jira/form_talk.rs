//! What one sentence does in the team's talk about the form of its tickets.

use super::{
    headings::{self, is_usual},
    markings,
};
use crate::text::{pattern, roots};

pub(super) fn names_the_form(sentence: &str) -> bool {
    const TICKETS: &str =
        r"(?:tickets?|bugs?|bug\ reports?|issues?|stor(?:y|ies)|tasks?|epics?|defects?|jiras?)";
    const FORM: &str = r"(?:templates?|format|structure|layout|sections|headings|shape|convention|standard)";
    pattern!(&format!(
        r"(?ix)
        \b(?:our|the|standard|usual|new|old|current|team|a|one|same)\ template\b
        | \b{TICKETS}\ {FORM}\b | \b{FORM}\ (?:\w+\ )?(?:for|of|in|on)\ (?:\w+\ ){{0,3}}{TICKETS}\b
        | \b(?:format|structure|standardi[sz]e|lay\ out|how\ we\ (?:write|file))\ (?:\w+\ ){{0,3}}{TICKETS}\b
        | \b(?:(?:every|each|all|any|new|our)\ (?:\w+\ ){{0,2}}{TICKETS}|tickets|bug\ reports|bugs)\ (?:(?:we|you|that)\ \w+\ |from\ now\ on,?\ |going\ forward,?\ )?
            (?:(?:should|must|will|always|also|now|to|ought|has|have|needs?)\ )*(?:gets?|has|have|needs?|includes?|contains?|follows?|uses?|lists?|carr(?:y|ies)|starts?|covers?|says?|answers?|states?|mentions?|describes?|spells?\ out|comes?\ with|looks?\ (?:like|the\ same)|be\ (?:written|structured|split))\b
        | \b(?:from\ now\ on|going\ forward|in\ (?:the\ )?future|always|whenever|every\ time)\b.*\b(?:fil(?:e|es|ing)|writ(?:e|es|ing)|rais(?:e|es|ing)|log|opens?|report)\ (?:\w+\ ){{0,2}}{TICKETS}\b
        | \b(?:when\ (?:you|we)\ (?:file|write|raise|log|open|report)(?:\ up)?\ an?|(?:for|in|on)\ (?:every|each|all|our|new)|for)\ (?:\w+\ )?{TICKETS}\b.*\b(?:always|from\ now\ on|going\ forward|let's|include|put|{FORM})\b
        | \bno\ {TICKETS}\b.*\bwithout\b | \bas\ (?:the|our|its)\ (?:sections|headings)\b
        | \bkeep\ (?:our\ )?{TICKETS}\ (?:simple|short|uniform)\b
        | \b(?:in|on|to|for)\ (?:every|each|all(?:\ our)?)\ (?:\w+\ )?{TICKETS}\b"
    ))
    .is_match(sentence)
}

pub(super) fn calls_it_a_section(sentence: &str) -> bool {
    pattern!(r"(?i)\b(?:section|heading|field)\b").is_match(sentence)
}

/// Whether it would be about the form, if tickets are the subject.
pub(super) fn speaks_of_form(sentence: &str) -> bool {
    let says_so = pattern!(
        r"(?ix)\b(?:head(?:ing|er)s?|sections?|consists?\ of|(?:two|three|four|five|six|\d|these|following|same)\ (?:\w+\ )?(?:sections|parts|things)|standardi[sz]\w+|consistent(?:ly)?|house\ style
            |(?:write|file|do)\ (?:\w+\ ){1,3}(?:the\ same\ way|like\ this)|(?:a|one|same|common|fixed|standard|proper)\ (?:format|structure|layout|shape))\b"
    );
    says_so.is_match(sentence)
        || markings::may_be_in(sentence)
            && lays_down_a_rule(sentence)
            && pattern!(r"(?i)\b(?:always|all|from now)\b").is_match(sentence)
}

pub(super) fn lays_down_a_rule(sentence: &str) -> bool {
    pattern!(
        r"(?i)\b(?:should|must|always|let's|from (?:now|today|here)|going forward|instead|will|agreed?|rule|standard|style|needs?|want|like|propose|suggest|make it|go with|every|each|a good|how about)\b"
    )
    .is_match(sentence)
}

pub(super) fn lays_down_headings(sentence: &str) -> bool {
    let list = headings::listed(sentence);
    let usual = list.iter().filter(|heading| is_usual(heading)).count();
    lays_down_a_rule(sentence) && (usual > 1 || usual > 0 && list.len() > 2)
}

/// "Let's make that our template."
pub(super) fn adopts_what_was_said(sentence: &str) -> bool {
    let points_back = pattern!(
        r"(?i)\b(?:(?:make|use|call|be|adopt|keep) (?:that|this|those|these)|that(?:'s| is| will be| can be| should be)|those are)\b"
    );
    points_back.is_match(sentence) && headings::listed(sentence).len() < 2
}

/// A template for emails, or for stories when a bug is wanted.
pub(super) fn is_of_another_form(sentence: &str, issue_type: &str) -> bool {
    let of_other_things = pattern!(
        r"(?ix)\b(?:e-?mail|slides?|deck|pr|pull\ request|html|page|invoice|post-?mortem|docs?|document|notes|agenda|contract|helm|commit|newsletter)s?\ (?:template|format)
        | \b(?:template|format)\ (?:for|of)\ (?:the\ |our\ )?(?:e-?mail|slide|pr\b|pull|invoice|post-?mortem|doc|meeting|release|commit|newsletter|retro|stand-?up)"
    );
    let of_a_type =
        pattern!(r"(?i)\b(?:every|each|all|for|our|the) (?:user |new )?(stor|task|epic)(?:y|ies|s)?\b")
            .captures(sentence);
    let is_of_another_type =
        of_a_type.is_some_and(|found| !issue_type.to_lowercase().starts_with(&found[1].to_lowercase()));
    of_other_things.is_match(sentence)
        || is_of_another_type
            && names_the_form(sentence)
            && !pattern!(r"(?i)\b(?:bug|ticket)").is_match(sentence)
}

/// A question on another matter does so too.
pub(super) fn moves_on(sentence: &str) -> bool {
    let is_on_the_matter = pattern!(
        r"(?i)\b(?:it|that|them|else|like|think|mind|suggest|ideas?|thoughts|objections?|agree\w*|ok|okay|sound|sections?|headings?|fields?|parts|include|add|need|have)\b"
    );
    sentence.ends_with('?') && roots(sentence).len() > 1 && !is_on_the_matter.is_match(sentence)
        || pattern!(r"(?i)^\W*(?:\w+, )?(?:anyway|moving on|next (?:up|item|topic)|another thing)")
            .is_match(sentence)
}

pub(super) fn turns_down(sentence: &str) -> bool {
    pattern!(r"(?i)^\W*(?:(?:hm+|um|uh|oh|well)\W+)*(?:no[,.!]|nah\b|nope\b|let's not|please no|i disagree|i don't think so|i'd rather not|(?:that's|that is) (?:too much|overkill))")
        .is_match(sentence)
}

/// Talk of a form that is not, or is no longer, the team's.
pub(super) fn is_not_meant(sentence: &str) -> bool {
    pattern!(r"(?i)\b(?:used to|old (?:template|format|team|job|company)|(?:last|previous) (?:job|company|team)|their (?:template|format|tickets)|let's not|(?:shouldn't|should not|won't|don't|do not|never) (?:add|use|have|want|include|put)|(?:is|are) (?:broken|missing|blank|empty|wrong)|crash\w*)\b")
        .is_match(sentence)
        && !pattern!(r"(?i)\bnew (?:one|template|format) (?:is|has|will)").is_match(sentence)
}
