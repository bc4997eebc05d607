//! A create whose outcome is unknown. It is never sent again unasked: Jarvis looks for its marker.

use jarvis_protocol::*;
use jiff::SignedDuration;

use super::tools::{self, CREATE, Ticket, marker_of, quoted, was_refused};
use crate::{
    agents::Run,
    script::{Flow, Script},
    state::Call,
};

/// Search lags behind writes, so finding nothing proves nothing. These are the waits between looks.
const LOOK_AGAIN: [SignedDuration; 3] =
    [SignedDuration::from_secs(20), SignedDuration::from_mins(2), SignedDuration::from_mins(10)];
/// How long a new ticket gets a warning that it may repeat one in doubt.
const DOUBT_LASTS: SignedDuration = SignedDuration::from_hours(24);

pub(super) fn look_for(script: &mut Script, step: &str, marker: &str) -> Flow<Option<Ticket>> {
    let found = tools::find(script, step, &format!("labels = {}", quoted(marker)), 1)?;
    Ok(found.unwrap_or_default().into_iter().next())
}

/// Says that the outcome is unknown, and reports the ticket if it turns up later.
pub(super) fn keep_looking(script: &mut Script, marker: &str, result: &ToolResult) -> Run {
    let cause = tools::cause(result);
    script.say("unsure", format!("I'm not sure whether the ticket was created. {cause} I can't find it yet, and I won't send it again unless you ask."))?;
    for (round, wait) in LOOK_AGAIN.into_iter().enumerate() {
        script.sleep(&format!("wait/{round}"), wait)?;
        if let Some(ticket) = look_for(script, &format!("look/{round}"), marker)? {
            let whereabouts = ticket.whereabouts(script);
            return script.finish(format!(
                "The ticket I wasn't sure about was created, as {}.{whereabouts}",
                ticket.key
            ));
        }
    }
    script.end(Outcome::Failed)
}

/// What to say before creating, if the Member's last attempt is still in doubt.
pub(super) fn duplicate_warning(script: &mut Script, calls: &[ToolCall]) -> Flow<Option<String>> {
    let was_sent = |call: &&ToolCall| {
        let started =
            !matches!(call.status, CallStatus::Planned | CallStatus::Approved | CallStatus::Declined);
        call.tool == CREATE && started && !call.result.as_ref().is_some_and(was_refused)
    };
    let Some((last, marker)) =
        calls.iter().rfind(was_sent).and_then(|call| Some((call, marker_of(&call.arguments)?)))
    else {
        return Ok(None);
    };
    let settled = calls
        .iter()
        .any(|call| marker_of(&call.arguments) == Some(marker) && Ticket::left_by(call).is_some());
    if settled || script.instruction().time.duration_since(last.planned_at) > DOUBT_LASTS {
        return Ok(None);
    }
    script.rely_on([last.planned]);
    Ok(Some(match look_for(script, "earlier", marker)? {
        Some(ticket) => {
            format!("Your last ticket was created after all, as {}, so this may be a duplicate.", ticket.key)
        }
        None => "I'm still not sure whether your last ticket was created, so this may be a duplicate.".into(),
    }))
}

/// What to say when a write succeeds after its turn was cancelled.
pub(crate) fn late_success(call: &Call, result: &ToolResult) -> Option<String> {
    let verb = if call.tool == CREATE { "created" } else { "changed" };
    Some(format!("Ticket {} was {verb} before I could stop it.", Ticket::written(result)?.key))
}
