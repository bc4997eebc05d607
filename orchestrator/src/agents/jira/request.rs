//! Reading a request about tickets: its key, priority and subject, as typed or as transcribed.

use crate::routing::is_about_admission;
use crate::text::{self, capitalised, is_listed, pattern, sentences};

/// Words that say what to do with a ticket, and nothing of what it is about.
pub(super) const COMMAND_WORDS: &str = "add already under another backlog board brought bug bugs called capture catch create created \
    creating described describing did discussed discussing earlier file filed find found go ahead hear heard issue issues \
    jira key last list log look make mention mentioned mentioning need new open problem problems project put raise \
    raised report reported said saying search show standard story take talked talking task template ticket tickets told \
    track turn use using usual want write explained explaining anything everything something check whether status exists \
    anyone mine recent latest";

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
    let verb = pattern!(
        r"(?i)\b(?:creat\w+|make|made|file[dr]?|open|raise|log|write|put|add|turn|track|report|new (?:jira )?(?:ticket|issue|bug|task)|need an? (?:jira )?(?:ticket|issue) (?:for|about))\b"
    );
    let hedge = pattern!(
        r"(?i)^(?:is|are|was|has|have|who|what|when|which)\b|\b(?:don't|do not|not|never|without|should|shall|how|why|whether|if|did \w+ $)"
    );
    let commands =
        |sentence: &str| verb.find(sentence).is_some_and(|verb| !hedge.is_match(&sentence[..verb.start()]));
    pattern!(r"(?i)(?:tickets?|\b(?:jira|issue|bug|task|story|backlog))\b").is_match(request)
        && !is_about_admission(request)
        && sentences(request).into_iter().any(commands)
}

/// What a request says about the ticket's subject.
#[derive(Debug)]
pub(super) struct Subject {
    /// Its telling words, such as "login" in "a ticket for the login bug".
    pub words: Vec<String>,
    /// Whether it points at something said before, as "that" or "the bug he described" do.
    pub points_back: bool,
    /// Whether the words surely name it. Beside "he described" they may only be "the bug", misheard.
    pub is_named: bool,
    /// Whether it is called a bug or the like, as a feature would not be.
    pub is_problem: bool,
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
        r"(?ix)
        \b\w+(?:'s|\ is|\ was|\ has)?\ (?:just\ )?
            (?:describ\w+|mentioned|found|reported|raised|explained|noticed|discussed|brought\ up|told\ \w+|talk\w+\ about|said)\b
        | \b(?:bug|issue|problem|what)\ (?:that\ )?(?:he|she)\ (?:just\ )?\w+"
    );
    let points_back = told.is_match(&request) || pattern!(r"(?i)\b(?:that|this)(?: \w+ (?:bug|issue|problem))?(?: (?:bug|issue|problem|one|in|as|into|please)\b|\W*$|[.,?])").is_match(&request);
    let statement = pattern!(r"(?i)^.*?\b(?:ticket|issue|bug report|bug|task|story)\b[\s,.:;-]*(?:(?:for|about|on|saying|that says|that|to|because)\b[\s,.:…-]*)*")
        .replace(&request, "");
    let statement =
        statement.trim_matches(|character: char| character.is_whitespace() || ",.:;".contains(character));
    // "Jira" is transcribed in many ways.
    let jira = pattern!(r"(?i)\b(?:[gj][aeiu]{1,2}r+(?:a|ah|o)|\w+ticket)\b");
    let mut words = text::content_words(&jira.replace_all(&told.replace_all(&request, ""), ""));
    words.retain(|word| !is_listed(COMMAND_WORDS, word));
    let names = pattern!(
        r"(?i)\b(?:the|that|this) (?:[\w-]+ ){1,3}(?:bug|issue|problem)\b|\b(?:bug|issue|problem) (?:with|about|where)\b"
    );
    let is_named = !told.is_match(&request) || names.is_match(&request);
    let is_problem =
        pattern!(r"(?i)\b(?:bug|problem|error|crash|glitch|complaint)|\w\w\w issue\b").is_match(&request);
    Subject { words, is_named, is_problem, points_back, statement: statement.to_owned() }
}
