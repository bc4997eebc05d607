//! Reading one frame from a Connection, and saying exactly what is wrong with a bad one.

use jarvis_protocol::*;
use serde_json::Value;

/// Error messages quote the frame, and are cut to this.
const CAUSE_CHARS: usize = 300;

/// Whose socket this is. The Session and Connection are known from `welcome` on.
#[derive(Clone, Copy)]
pub struct Ids {
    pub session: Option<SessionId>,
    pub connection: Option<ConnectionId>,
    pub user: UserId,
}

impl Ids {
    pub fn error(self, refusal: Refusal) -> Envelope<ServerEvent> {
        let Self { session, connection, user } = self;
        Envelope {
            event: ServerEvent::Error(refusal),
            session,
            connection,
            user: Some(user),
            time: Timestamp::now(),
        }
    }

    fn admit<E>(self, envelope: &Envelope<E>) -> bool {
        envelope.session.is_none_or(|id| Some(id) == self.session)
            && envelope.connection.is_none_or(|id| Some(id) == self.connection)
            && envelope.user.is_none_or(|id| id == self.user)
    }
}

pub fn decode(frame: &str, ids: Ids) -> Result<ClientEvent, Refusal> {
    check(frame, ids).map_err(|refusal| explain(frame, refusal))
}

fn check(frame: &str, ids: Ids) -> Result<ClientEvent, Refusal> {
    let envelope: Envelope<ClientEvent> = serde_json::from_str(frame).map_err(|error| {
        let cause: String = error.to_string().chars().take(CAUSE_CHARS).collect();
        let remedy = "send a JSON object with `event`, `payload` and `time`, as in docs/api.md";
        Refusal::new(ErrorCode::Malformed, format!("the frame is not an envelope: {cause}; {remedy}"))
    })?;
    if !ids.admit(&envelope) {
        let message =
            "the envelope names another Session, Connection or User; send the ids of `welcome`, or null";
        return Err(Refusal::new(ErrorCode::Unauthorized, message));
    }
    envelope.event.validate()?;
    Ok(envelope.event)
}

/// Adds what a refused frame still tells: which input it was, or that it speaks another protocol.
fn explain(frame: &str, refusal: Refusal) -> Refusal {
    let frame: Value = serde_json::from_str(frame).unwrap_or_default();
    let payload = &frame["payload"];
    match (frame["event"].as_str(), payload["protocol"].as_u64()) {
        (Some("input"), _) => {
            Refusal { input: payload["id"].as_str().and_then(|id| id.parse().ok()), ..refusal }
        }
        (Some("hello"), Some(theirs)) if theirs != u64::from(PROTOCOL_VERSION) => Refusal::new(
            ErrorCode::ProtocolMismatch,
            format!("this Core speaks protocol {PROTOCOL_VERSION}, not {theirs}; update the older side"),
        ),
        _ => refusal,
    }
}
