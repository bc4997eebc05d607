//! Reading a request about tickets: its project, key, priority and subject, as typed or as transcribed.

use crate::text::{self, capitalised, is_function_word, is_listed, pattern, sentences};

/// Words that say what to do with a ticket, and nothing of what it is about.
const COMMAND_WORDS: &str = "add already another backlog board brought bug bugs called capture catch create created \
    creating described describing did discussed discussing earlier file filed find found go ahead hear heard issue issues \
    jira key last list log look make mention mentioned mentioning need new open problem problems project put raise \
    raised report reported said saying search show standard story take talked talking task template ticket tickets told \
    track turn use using usual want write explained explaining anything everything something check whether status exists \
    anyone mine recent latest";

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
    let cut = |key: String, start: usize, end: usize| {
        (Some(key), format!("{} {}", &request[..start], &request[end..]))
    };
    let stated = pattern!(
        r"(?i)\b(?:(?:in|to|under|for|on) )?(?:the )?project(?:'s|s)?(?: key| name| code)?\b[ ,:=]*(?:(?:is|should be|will be|called|named)\b[ ,:]*)?"
    );
    let before = pattern!(
        r"(?i)\b(?:in|into|to|under|for|on|use) (?:the |our )?([\w .-]{2,20}?),? (?:project|board)\b"
    );
    for found in before.captures_iter(request) {
        let (whole, name) = (found.get_match(), &found[1]);
        if let Some((key, _)) = leading_key(name).filter(|(_, end)| name[*end..].trim_matches('.').is_empty())
        {
            return cut(key, whole.start(), whole.end());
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
    (None, request.to_owned())
}

/// The project in an answer to "which project?".
pub(super) fn answered_project(answer: &str) -> Option<String> {
    let bare = pattern!(r"^(?:(?i:um|uh|oh|it's|it is|use|put it|in|under|the)\b[ ,]*)*").replace(answer, "");
    split_project(answer).0.or_else(|| {
        let (key, end) = leading_key(&bare)?;
        text::content_words(&bare[end..]).iter().all(|word| word == "project").then_some(key)
    })
}

/// A ticket's key, such as "JX-412", "jx-412" or "JX 412", and the request without it.
pub(super) fn split_key(request: &str) -> (Option<String>, String) {
    match pattern!(r"\b(?:([A-Za-z][A-Za-z0-9]{1,9})-|([A-Z]{2,10}) ?)(\d{1,7})\b").captures(request) {
        Some(found) => {
            let project = found.get(1).or(found.get(2)).map_or("", |project| project.as_str());
            (Some(format!("{}-{}", project.to_uppercase(), &found[3])), request.replacen(&found[0], "it", 1))
        }
        None => (None, request.to_owned()),
    }
}

/// One of Jira's default priorities.
pub(super) fn priority(request: &str) -> Option<String> {
    let found = pattern!(
        r"(?i)\b(highest|high|medium|low|lowest|top)[ -]priority|priority\b[^.,]{0,24}?\b(highest|high|medium|low|lowest)\b|\b(?:it|that|it's|to|as|an) (urgent)\b"
    )
    .captures(request)?;
    Some(match found.iter().skip(1).flatten().next()?.as_str().to_lowercase().as_str() {
        "top" | "urgent" => "Highest".into(),
        level => capitalised(level),
    })
}

pub(super) fn issue_type(request: &str) -> Option<String> {
    let found = pattern!(
        r"(?i)\b(?:create|make|file|open|add|change|turn)(?: (?:it|that|this|the type))?(?: (?:to|into))?(?: an?)?(?: (?:new|jira|user))* (task|story|bug|epic)\b"
    )
    .captures(request)?;
    Some(capitalised(&found[1].to_lowercase()))
}

pub(super) fn assignee(request: &str) -> Option<String> {
    let found = pattern!(r"\b(?i:(?:re)?assign(?:ed|ee)?\b[^.,]{0,20}? to) ([\w@.'-]*\w(?: \p{Lu}[\w'-]*)?)")
        .captures(request)?;
    Some(found[1].to_owned())
}

/// Whether the words themselves ask for a ticket, as opposed to asking about one or ruling one out.
pub(super) fn asks_for_a_ticket(request: &str) -> bool {
    sentences(request).into_iter().any(|sentence| {
        let Some(noun) = pattern!(r"(?i)\b(?:tickets?|jira|issue|bug|task|story|backlog)\b").find(sentence) else {
            return false;
        };
        !pattern!(r"(?i)\b(?:don't|do not|not|no|never|without|should|shall|how|why|whether|if|did (?:you|he|she|we) (?:create|file|make|open))\b")
            .is_match(&sentence[..noun.start()])
    })
}

/// What a request says about the ticket's subject.
#[derive(Debug)]
pub(super) struct Subject {
    /// Its telling words, such as "login" in "a ticket for the login bug".
    pub words: Vec<String>,
    /// Whether it points at something said before, as "that" or "the bug he described" do.
    pub points_back: bool,
    /// What follows "a ticket for", which may be the whole description.
    pub statement: String,
}

/// `request` has had its project taken out.
pub(super) fn subject(request: &str) -> Subject {
    let asides = pattern!(
        r"(?i)\b(?:did you (?:get|catch|hear) (?:all )?(?:of )?that|(?:and )?(?:use|using|with) (?:\w+ ){0,3}template|(?:(?:with|as|at|make it) )?\w+[ -]priority|(?:and )?assign (?:it|that) to \w+)\b[?.,]?"
    );
    let request = text::one_line(&asides.replace_all(request, ""));
    let told = pattern!(
        r"(?i)\b\w+(?:'s| is| was| has)? (?:just )?(?:described|describing|mentioned|found|reported|raised|explained|noticed|discussed|brought up|told \w+|talk\w+ about|said)\b"
    );
    let points_back = told.is_match(&request) || pattern!(r"(?i)\b(?:that|this)(?: \w+ (?:bug|issue|problem))?(?: (?:bug|issue|problem|one|in|as|into|please)\b|\W*$|[.,?])").is_match(&request);
    let statement = pattern!(r"(?i)^.*?\b(?:ticket|issue|bug report|bug|task|story)\b[\s,.:;-]*(?:(?:for|about|on|saying|that says|that|to|because)\b[\s,.:…-]*)*")
        .replace(&request, "");
    let statement =
        statement.trim_matches(|character: char| character.is_whitespace() || ",.:;".contains(character));
    let mut words = text::content_words(&told.replace_all(&request, ""));
    words.retain(|word| !is_listed(COMMAND_WORDS, word));
    Subject { words, points_back, statement: statement.to_owned() }
}
