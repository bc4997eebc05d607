//! A ticket for one item of a Recap: `Create a ticket for this item: "…"`.
//!
//! The quoted words may be anybody's. They are the ticket's matter, and name no project, assignee or step.

use super::create::create_for;
use crate::{
    Line,
    script::{Flow, Script},
    text::{content_words, pattern, sentences, stems},
};

/// Takes the turn over if the instruction has that form.
pub(crate) fn run_if_asked(script: &mut Script) -> Flow<()> {
    let form = pattern!(r#"(?is)^\W*(?:jarvis\W+)?create a ticket for this item: *["“](.*\w.*)["”]\W*$"#);
    let Some(found) = form.captures(&script.instruction().text) else { return Ok(()) };
    script.agent = "jira".into();
    let outcome = script.part(0, "Create a task.", |script| create_for(script, Some(&found[1])))?;
    script.end(outcome)
}

/// With the speaker and time of the line that it was said in, if that is among the `overheard`.
pub(super) fn evidence(script: &Script, item: &str, overheard: &[Line]) -> Vec<Line> {
    // A request and its "sure" are one item, and a draft passes over questions.
    let mut said: Vec<&str> = item.split(['—', '…']).flat_map(sentences).collect();
    said.retain(|sentence| content_words(sentence).len() > 1);
    let line = |sentence: &str| {
        let words = stems(sentence);
        let has_them = |line: &&Line| {
            let heard = stems(&line.text);
            !words.is_empty() && words.iter().all(|word| heard.contains(word))
        };
        let source = overheard.iter().rfind(has_them).cloned().unwrap_or_else(|| script.instruction().into());
        let text = sentence.strip_suffix('?').map_or_else(|| sentence.into(), |text| format!("{text}."));
        Line { text, ..source }
    };
    if said.is_empty() { vec![line(item)] } else { said.into_iter().map(line).collect() }
}
