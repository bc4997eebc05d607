//! What a Member wants changed in a ticket or a draft.

use regex::{NoExpand, RegexBuilder};
use serde::Deserialize;
use serde_json::json;

use super::{draft::Draft, request, template::as_text};
use crate::{
    agents::prompt::{structured, text_of_at_most},
    script::{Flow, Script},
    text::{capitalised, closed, content_words, pattern, shortened, words},
};

/// Jira's limit for a summary.
const TITLE_CHARS: usize = 255;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "field", content = "value", rename_all = "snake_case")]
pub(super) enum Edit {
    Title(String),
    Priority(String),
    Assignee(String),
    IssueType(String),
    /// Added to the description.
    Note(String),
    Replace {
        old: String,
        new: String,
    },
}

/// An answer or a dictated value, without the words and marks around it.
pub(super) fn bare_value(text: &str) -> String {
    let text = pattern!(r"(?i)^(?:it's|it is|it should be|use|make it|say)\s+").replace(text.trim(), "");
    text.trim_matches(|character: char| character.is_whitespace() || ".,?!:\"“”".contains(character))
        .to_owned()
}

/// The usual wordings are read directly, so that dictated text is kept to the letter.
pub(super) fn read(script: &mut Script, step: &str, change: &str) -> Flow<Vec<Edit>> {
    let plain = plain_edits(change);
    if !plain.is_empty() {
        return Ok(plain);
    }
    let fields = ["title", "priority", "assignee", "note"];
    let properties =
        json!({ "field": { "type": "string", "enum": fields }, "value": text_of_at_most(TITLE_CHARS) });
    let shown = [
        ("Give that one to Noor.", r#"{"field":"assignee","value":"Noor"}"#),
        (
            "It should also cover that tablets are affected.",
            r#"{"field":"note","value":"Tablets are affected."}"#,
        ),
    ];
    let system =
        "Say which field of the ticket the request changes, and the new value in the request's own words.";
    let prompt = structured(system, &shown, shortened(change, 600), properties, 120);
    match script.generate::<Edit>(&format!("{step}/edit"), prompt)? {
        Ok(edit) => Ok(Vec::from_iter(edit.is_taken_from(change).then_some(edit))),
        Err(cause) => {
            script.fail(format!("I couldn't work out the change, so nothing was changed. {}", closed(&cause)))
        }
    }
}

fn plain_edits(change: &str) -> Vec<Edit> {
    let title = pattern!(
        r"(?is)\b(?:(?:title|summary)\b.{0,24}?\b(?:to say|to|should be)|rename\b.{0,24}?\bto|call (?:it|that))\b(.+)"
    );
    let note = pattern!(
        r"(?is)\b(?:add|mention|note|include)\b(?: a (?:note|comment|line))?(?: (?:to|in|on) (?:it|that|the \w+))?(?: that| saying|:|,) (.+)"
    );
    let replace = pattern!(r"(?is)\breplace (?<old>.{1,80}?) with (?<new>.+)");
    let instead = pattern!(
        r"(?is)(?:\bto say|\bshould (?:say|be)|\bto|\bit's|\bit is|\bsay) (?<new>.{1,80}?),? (?:instead of|rather than|not) (?<old>.{1,80})$"
    );
    if let Some(found) = title.captures(change) {
        return vec![Edit::Title(capitalised(&bare_value(&found[1])))];
    }
    if let Some(found) = note.captures(change) {
        return vec![Edit::Note(found[1].to_owned())];
    }
    let fields = [
        request::priority(change).map(Edit::Priority),
        request::assignee(change).map(Edit::Assignee),
        request::issue_type(change).map(Edit::IssueType),
    ];
    let mut edits: Vec<Edit> = fields.into_iter().flatten().collect();
    if let Some(found) =
        replace.captures(change).or_else(|| instead.captures(change)).filter(|_| edits.is_empty())
    {
        edits.push(Edit::Replace { old: bare_value(&found["old"]), new: bare_value(&found["new"]) });
    }
    edits
}

impl Edit {
    /// A small model makes up a value when the request has none.
    fn is_taken_from(&self, change: &str) -> bool {
        let (Self::Title(value) | Self::Priority(value) | Self::Assignee(value) | Self::Note(value)) = self
        else {
            return false;
        };
        let (said, value) = (words(change), content_words(value));
        !value.is_empty() && value.iter().all(|word| said.contains(word))
    }

    /// Applies an edit of the title or description. Quoted speech is a record, and is never rewritten.
    pub fn rewrite(&self, draft: &mut Draft) {
        match self {
            Self::Title(title) => draft.title = shortened(&crate::text::one_line(title), TITLE_CHARS),
            Self::Note(note) => {
                let note = as_text(&closed(&capitalised(note)));
                draft.description = format!("{}\n\n{note}", draft.description).trim_start().to_owned();
            }
            Self::Replace { old, new } => {
                let whole_words = format!(r"\b{{start-half}}{}\b{{end-half}}", regex::escape(old));
                let Some(old) = RegexBuilder::new(&whole_words)
                    .case_insensitive(true)
                    .build()
                    .ok()
                    .filter(|_| !old.is_empty())
                else {
                    return;
                };
                draft.title = old.replace_all(&draft.title, NoExpand(new)).into_owned();
                let rewrite_line = |line: &str| {
                    let is_quote = line.starts_with('>') || line.starts_with("bq.");
                    if is_quote {
                        line.to_owned()
                    } else {
                        old.replace_all(line, NoExpand(&as_text(new))).into_owned()
                    }
                };
                draft.description = draft.description.split_inclusive('\n').map(rewrite_line).collect();
            }
            Self::Priority(_) | Self::Assignee(_) | Self::IssueType(_) => {}
        }
    }

    /// Completes "Shall I …?".
    pub fn proposal(&self) -> String {
        match self {
            Self::Title(title) => format!("change the title to \"{title}\""),
            Self::Priority(priority) => format!("set the priority to {priority}"),
            Self::Assignee(assignee) => format!("assign it to {assignee}"),
            Self::IssueType(issue_type) => format!("change the type to {issue_type}"),
            Self::Note(note) => format!("add \"{}\"", closed(&capitalised(note))),
            Self::Replace { old, new } => format!("replace \"{old}\" with \"{new}\""),
        }
    }
}
