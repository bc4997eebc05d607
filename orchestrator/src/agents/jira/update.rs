//! Changing a ticket: the one that is named, or else the Member's last.

use jarvis_protocol::*;
use serde_json::{Map, Value, json};

use super::{
    draft::Draft,
    edit::{self, Edit},
    request::split_key,
    tools::{self, Ticket, UPDATE, quoted},
};
use crate::{
    agents::Run,
    policy::Nature,
    script::{CallEnd, CallRequest, Flow, Script},
    text::pattern,
};

pub(crate) fn update(script: &mut Script) -> Run {
    let (key, change) = target(script)?;
    let mut edits =
        if names_no_change(&change) { Vec::new() } else { edit::read(script, "change", &change)? };
    if edits.is_empty() {
        let answer =
            script.ask_for("what", format!("What should I change in {key}?"), Expects::Description)?;
        edits = edit::read(script, "what", &answer)?;
    }
    if edits.is_empty() {
        return script.fail(
            "I didn't follow. I can change a ticket's title, priority, assignee or type, or add a note.",
        );
    }
    let fields = fields(script, &key, &edits)?;
    let proposal = edits.iter().map(Edit::proposal).collect::<Vec<_>>().join(" and ");
    let arguments = json!({ "issue_key": key, "fields": Value::Object(fields).to_string() });
    let question = format!("In {key}, shall I {proposal}?");
    let call =
        CallRequest::new(&script.settings.ticket_server.name, UPDATE, arguments, Nature::Write, question);
    let result = match script.call("update", call)? {
        CallEnd::Ran(result) => result,
        CallEnd::Denied => return script.fail(format!("I didn't change {key}. {}", tools::denied(UPDATE))),
        CallEnd::Declined(_) => return script.leave_it(),
    };
    match Ticket::written(&result) {
        Some(ticket) => match edits.iter().find(|edit| !took_effect(edit, &ticket)) {
            Some(edit) => {
                script.fail(format!("Jira took the request for {key}, but did not {}.", edit.proposal()))
            }
            None => {
                script.finish(format!("Done. Ticket {} updated.{}", ticket.key, ticket.whereabouts(script)))
            }
        },
        None if tools::was_refused(&result) => {
            script.fail(format!("I couldn't change {key}. {}", tools::cause(&result)))
        }
        None => script.fail(format!(
            "I'm not sure whether {key} was changed. {} Please check it.",
            tools::cause(&result)
        )),
    }
}

/// The ticket's key, and the rest of the request.
fn target(script: &mut Script) -> Flow<(String, String)> {
    let request = script.request();
    // A key further on is part of the new text, as in "change that to say HTTP 500".
    let new_text =
        pattern!(r"(?i)\b(?:say|saying|title to|(?:that|it) to|(?:add|mention|note) that|call it)\b")
            .find(&request);
    let (head, tail) = request.split_at(new_text.map_or(request.len(), |found| found.start()));
    if let (Some(key), head) = split_key(head) {
        return Ok((key, head + tail));
    }
    let context = script.context(tools::past_calls())?;
    if let Some(ticket) = tools::last_ticket(script, &context.calls) {
        return Ok((ticket.key, request));
    }
    let answer = script.ask_for("which", "Which ticket do you mean?", Expects::Name)?;
    match split_key(&answer).0.or_else(|| split_key(&answer.to_uppercase()).0) {
        Some(key) => Ok((key, request)),
        None => script.fail("I need the ticket's key, such as ABC-12. Nothing was changed."),
    }
}

fn names_no_change(change: &str) -> bool {
    pattern!(r"(?i)^\W*(?:(?:please|can|could|you|change|update|edit|amend|that|it|this|the|last|ticket|issue)\b\W*)*$")
        .is_match(change)
}

fn fields(script: &mut Script, key: &str, edits: &[Edit]) -> Flow<Map<String, Value>> {
    // Read first, so that what others wrote since is kept.
    let before = match tools::find(script, "read", &format!("key = {}", quoted(key)), 1)?
        .map(|mut found| found.pop())
    {
        Ok(Some(ticket)) => {
            Some(Draft { title: ticket.summary, description: ticket.description.unwrap_or_default() })
        }
        Ok(None) => None,
        Err(cause) => return script.fail(format!("I couldn't read {key}, so nothing was changed. {cause}")),
    };
    let mut fields = Map::new();
    for edit in edits {
        match (edit, &before) {
            (Edit::Priority(priority), _) => drop(fields.insert("priority".into(), json!(priority))),
            (Edit::Assignee(assignee), _) => drop(fields.insert("assignee".into(), json!(assignee))),
            (Edit::IssueType(name), _) => drop(fields.insert("issuetype".into(), json!({ "name": name }))),
            (_, None) => return script.fail(format!("I can't find {key}, so nothing was changed.")),
            (edit, Some(before)) => {
                let mut after = before.clone();
                edit.rewrite(&mut after);
                let changed = [
                    ("summary", &before.title, after.title),
                    ("description", &before.description, after.description),
                ];
                fields.extend(
                    changed
                        .into_iter()
                        .filter(|(_, old, new)| *old != new)
                        .map(|(name, _, new)| (name.into(), json!(new))),
                );
                if fields.is_empty() {
                    return script.fail(format!("It would change nothing in {key} to {}.", edit.proposal()));
                }
            }
        }
    }
    Ok(fields)
}

/// The server drops a field that Jira does not know, and still reports success.
fn took_effect(edit: &Edit, ticket: &Ticket) -> bool {
    let is =
        |actual: Option<&str>, wanted: &str| actual.is_some_and(|actual| actual.eq_ignore_ascii_case(wanted));
    match edit {
        Edit::Priority(priority) => is(ticket.priority(), priority),
        Edit::IssueType(issue_type) => is(ticket.issue_type(), issue_type),
        Edit::Assignee(_) => ticket.assignee().is_some(),
        Edit::Title(_) | Edit::Note(_) | Edit::Replace { .. } => true,
    }
}
