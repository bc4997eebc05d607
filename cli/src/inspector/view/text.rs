//! Rows and steps as text, for the screen and for plain output alike.

use jarvis_protocol::*;
use jiff::{ZonedDateTime, tz::TimeZone};

use super::tree::{Row, Subject, Tree};

/// One line that can neither drive the terminal nor reorder what is beside it.
pub fn clean(text: &str) -> String {
    let reorders = |character| matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|character: char| character.is_control() || reorders(character), " ")
}

/// Cuts from the middle, since ids made at about the same time differ only at their end.
pub fn shorten(text: &str, width: usize) -> String {
    let letters: Vec<char> = text.chars().collect();
    if letters.len() <= width {
        return text.into();
    }
    let tail = (width / 3).min(8);
    let (start, end) = (&letters[..width.saturating_sub(tail + 1)], &letters[letters.len() - tail..]);
    start.iter().chain(&['…']).chain(end).collect()
}

pub fn clock(time: Timestamp, zone: &TimeZone, format: &str) -> String {
    ZonedDateTime::new(time, zone.clone()).strftime(format).to_string()
}

pub fn duration(milliseconds: Option<u64>) -> String {
    match milliseconds {
        None => String::new(),
        Some(milliseconds @ ..1000) => format!("{milliseconds} ms"),
        Some(milliseconds @ ..100_000) => format!("{:.2} s", milliseconds as f64 / 1000.0),
        Some(milliseconds) => format!("{} min", (milliseconds as f64 / 60_000.0).round()),
    }
}

pub fn failure(row: &Row, zone: &TimeZone) -> Option<String> {
    let Failure { time, cause } = row.figures.last_failure.as_ref()?;
    Some(format!("{} ({})", clean(cause), clock(*time, zone, "%b %d %T")))
}

pub fn label(row: &Row) -> String {
    match row.subject {
        Subject::Supervisor => format!("{} ({})", clean(&row.name), row.children),
        Subject::Node(..) | Subject::Actor { .. } => clean(&row.name),
    }
}

/// What happened, why nothing did, and the words.
pub fn step_parts(step: &StepView) -> [String; 3] {
    let why = step.not_acted_on.as_ref().map(|why| format!("  not acted on: {why}"));
    let words = step.words.as_ref().map(|words| format!("  {words}"));
    [Some(step.summary.clone()), why, words].map(|part| clean(&part.unwrap_or_default()))
}

pub fn step_line(step: &StepView, zone: &TimeZone) -> String {
    let (time, took, turn) =
        (clock(step.time, zone, "%T%.3f"), duration(step.took_ms), duration(step.turn_ms));
    format!("{:>5}  {time}  {took:>8}  {turn:>8}  {}", step.seq, step_parts(step).concat())
}

pub fn tree_lines(cluster: ClusterView, zone: &TimeZone) -> Vec<String> {
    let line = |[name, state, backlog, handled, restarts, failure]: [&str; 6]| {
        format!("{name:<52} {state:<11} {backlog:>7} {handled:>9} {restarts:>8}  {failure}")
            .trim_end()
            .to_owned()
    };
    let rows = Tree::unfolded(cluster).into_iter().map(|row| {
        let name = "  ".repeat(row.depth) + &label(&row);
        let [backlog, handled, restarts] =
            [row.figures.backlog, row.figures.handled, row.figures.restarts].map(|count| count.to_string());
        line([&name, row.state, &backlog, &handled, &restarts, &failure(&row, zone).unwrap_or_default()])
    });
    [line(["NAME", "STATE", "BACKLOG", "HANDLED", "RESTARTS", "LAST FAILURE"])]
        .into_iter()
        .chain(rows)
        .collect()
}
