//! Finding tickets. Their text is only ever listed: no model reads it on the way.

use jarvis_protocol::Expects;

use super::{
    project::split_project,
    request::{split_key, subject},
    tools::{self, Ticket, quoted},
};
use crate::{
    agents::Run,
    script::{Flow, Script},
    text::{closed, one_line, pattern, shortened},
};

const SPOKEN_RESULTS: usize = 3;
const WRITTEN_RESULTS: usize = 10;
const MOST_WORDS: usize = 8;

pub(crate) fn search(script: &mut Script) -> Run {
    let jql = query(script)?;
    let most = if script.is_spoken() { SPOKEN_RESULTS } else { WRITTEN_RESULTS };
    let tickets = match tools::find(script, "search", &jql, most + 1)? {
        Ok(tickets) => tickets,
        Err(cause) => return script.fail(format!("I couldn't search the tickets. {cause}")),
    };
    let mut reply = match tickets.len() {
        0 => "I found no matching ticket.".to_owned(),
        1 => "I found one ticket.".to_owned(),
        count if count > most => format!("Here are the latest {most}; there are more."),
        count => format!("I found {count} tickets."),
    };
    let separator = if script.is_spoken() { " " } else { "\n- " };
    reply.extend(tickets.iter().take(most).map(|ticket| format!("{separator}{}", describe(ticket))));
    script.finish(reply)
}

fn describe(ticket: &Ticket) -> String {
    let assignee = ticket.assignee().map(|name| format!(", assigned to {name}")).unwrap_or_default();
    let status = ticket.status().map(|status| format!(", {status}")).unwrap_or_default();
    closed(&format!("{}{status}{assignee}: {}", ticket.key, shortened(&one_line(&ticket.summary), 160)))
}

fn query(script: &mut Script) -> Flow<String> {
    let request = script.request();
    if let Some(jql) = query_of(&request) {
        return Ok(jql);
    }
    let context = script.context(tools::past_calls())?;
    let last = tools::last_ticket(script, &context.calls).map(|ticket| ticket.key);
    let wants_many = pattern!(r"(?i)\b(?:tickets|issues|bugs)\b").is_match(&request);
    let wants_last = pattern!(r"(?i)\b(?:the|that|last|latest) (?:ticket|issue)\b").is_match(&request);
    let project =
        script.settings.tickets.project.as_deref().or(last.as_deref().and_then(|key| key.split('-').next()));
    match (&last, project) {
        (Some(key), _) if wants_last => Ok(format!("key = {}", quoted(key))),
        (_, Some(project)) if wants_many => {
            Ok(format!("project = {} ORDER BY updated DESC", quoted(project)))
        }
        _ => {
            let answer = script.ask_for(
                "what",
                "What should I look for, or in which project?",
                Expects::Description,
            )?;
            let is_project = pattern!(r"^[A-Z]{2,10}\W*$").is_match(&answer);
            query_of(&if is_project { format!("project {answer}") } else { answer })
                .map_or_else(|| script.fail("I didn't catch what to look for."), Ok)
        }
    }
}

/// Only letters and digits reach `text ~`, whose own syntax gives marks a meaning.
fn query_of(request: &str) -> Option<String> {
    if let (Some(key), _) = split_key(request) {
        return Some(format!("key = {}", quoted(&key)));
    }
    let (project, rest) = split_project(request);
    let mut words = subject(&rest).words;
    words.retain(|word| word.chars().all(char::is_alphanumeric) && word != "assigned");
    words.truncate(MOST_WORDS);
    let text = (!words.is_empty()).then(|| format!("text ~ {}", quoted(&words.join(" "))));
    let clauses: Vec<String> =
        project.map(|key| format!("project = {}", quoted(&key))).into_iter().chain(text).collect();
    (!clauses.is_empty()).then(|| format!("{} ORDER BY updated DESC", clauses.join(" AND ")))
}
