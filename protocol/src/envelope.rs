//! What a Connection and the Core say to each other, over a WebSocket or inside one process.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{limits::*, *};

pub const PROTOCOL_VERSION: u32 = 1;

/// The ids are `null` until `welcome` has given them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{E}Envelope")]
pub struct Envelope<E> {
    /// On the wire, the fields `event` and `payload`.
    #[serde(flatten)]
    pub event: E,
    pub session: Option<SessionId>,
    pub connection: Option<ConnectionId>,
    pub user: Option<UserId>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", content = "payload", rename_all = "snake_case")]
pub enum ClientEvent {
    /// The first event, and only the first.
    Hello(Hello),
    Input(Input),
    /// Ends the sender's running turn, queued instructions and open question.
    Cancel,
    /// Speech was stopped after the first `spoken_chars` characters of the reply's text.
    Interrupted {
        reply: MessageId,
        spoken_chars: usize,
    },
    SetStatus {
        status: SessionStatus,
    },
    /// The answer to a `tool_call`.
    ToolResult {
        call: CallId,
        result: ToolResult,
    },
    /// How a code run on this device stands. Sending it again is safe.
    Report {
        report: ReportId,
        run: Box<CodeRun>,
    },
    /// While any Connection of a Member is in a call, their Notices wait. It lapses with the Connection.
    InCall {
        in_call: bool,
    },
    /// What the next `input` will be, unless its speaker goes on. A local model may start on the reply, of which
    /// nothing is stored, shown or done until that input comes. `null` takes the guess back.
    Guess {
        input: Option<Input>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hello {
    pub protocol: u32,
    pub connector_type: String,
    pub link_id: String,
    pub capabilities: Vec<String>,
    /// What the Core may call on this Connection, for its own User, while it lasts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolSchema>,
    pub join: Join,
    /// Messages after this one are sent again. With none, the stream starts now.
    pub cursor: Option<Seq>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Join {
    Session(SessionId),
    /// The User's most recent active Session of this type, or a new one. For `BACKGROUND`, today's.
    Latest(SessionType),
    /// A new Session. A User has one `BACKGROUND` Session a day, so for that type this is `Latest`.
    New(SessionType),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// Chosen by the sender. Sending it again is safe: it is acknowledged, and nothing else happens.
    pub id: MessageId,
    /// Everything that was said, the wake word included.
    pub text: String,
    pub level: Level,
    pub link_type: LinkType,
    pub speaker: Option<String>,
    pub capture: Option<Capture>,
}

impl Input {
    pub fn typed(text: impl Into<String>) -> Self {
        Self {
            id: MessageId::generate(),
            text: text.into(),
            level: Level::Instruction,
            link_type: LinkType::Chat,
            speaker: None,
            capture: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", content = "payload", rename_all = "snake_case")]
pub enum ServerEvent {
    /// The first event. `question` is one that still waits for this User's answer.
    Welcome {
        session: Session,
        question: Option<Box<Message>>,
    },
    /// The input is committed.
    Accepted {
        input: MessageId,
        seq: Seq,
    },
    /// Every Message of the Session, once and in order, the Connection's own inputs included.
    Message(Box<Message>),
    /// The next piece of a reply. The Message with the id `reply` follows, and starts with the
    /// pieces joined, unless the turn is cancelled or fails.
    Token {
        reply: MessageId,
        text: String,
        link_type: LinkType,
        /// As on the Message.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        device: Option<String>,
    },
    ReplyCut {
        reply: MessageId,
        spoken_chars: usize,
    },
    /// The Core has nothing more to do for this input. Follows every input but `BACKGROUND` ones.
    Handled {
        input: MessageId,
        outcome: Outcome,
    },
    StatusChanged {
        status: SessionStatus,
    },
    /// Asks this Connection alone to run one of its tools.
    ToolCall(Box<ToolRequest>),
    /// The call is no longer wanted. Its `tool_result` still is.
    ToolCancelled {
        call: CallId,
    },
    /// The `report` is committed.
    Reported {
        report: ReportId,
    },
    /// Names that speech recognition should expect, most wanted first. Each list replaces the last.
    /// Only a Connection with a microphone gets it, and must not store it: a term can be forgotten.
    Vocabulary {
        terms: Vec<String>,
    },
    /// The capabilities and tools that its User has switched off. Each list replaces the last.
    /// Only a Connection that has a microphone, speech or tools gets it.
    Withheld {
        capabilities: Vec<String>,
    },
    Error(Refusal),
}

/// The one shape of an error, in REST and on the WebSocket.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub code: ErrorCode,
    /// The cause, and the remedy.
    pub message: String,
    /// The input that was refused, if it was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<MessageId>,
}

impl Refusal {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), input: None }
    }

    pub fn unavailable(cause: impl ToString) -> Self {
        Self::new(ErrorCode::Unavailable, cause.to_string())
    }

    pub fn of_input(self, input: MessageId) -> Self {
        Self { input: Some(input), ..self }
    }
}

impl ClientEvent {
    /// Checks what the types cannot: versions, sizes and ordering.
    pub fn validate(&self) -> Result<(), Refusal> {
        match self {
            Self::Hello(hello) => hello.validate(),
            Self::Input(input) => input.validate().map_err(|refusal| refusal.of_input(input.id)),
            Self::Guess { input } => input.iter().try_for_each(Input::validate),
            Self::ToolResult { result, .. } => check_size("a tool's result", result, TOOL_RESULT_BYTES),
            Self::Report { run, .. } => check_size("a report", run, TEXT_BYTES),
            Self::Cancel | Self::Interrupted { .. } | Self::SetStatus { .. } | Self::InCall { .. } => Ok(()),
        }
    }
}

impl Hello {
    pub fn validate(&self) -> Result<(), Refusal> {
        if self.protocol != PROTOCOL_VERSION {
            let message = format!(
                "this Core speaks protocol {PROTOCOL_VERSION}, not {}; update the older side",
                self.protocol
            );
            return Err(Refusal::new(ErrorCode::ProtocolMismatch, message));
        }
        if self.capabilities.len() > CAPABILITIES {
            let message = format!("a Connection may declare at most {CAPABILITIES} capabilities");
            return Err(Refusal::new(ErrorCode::TooLarge, message));
        }
        if self.tools.len() > TOOLS {
            let message = format!("a Connection may register at most {TOOLS} tools");
            return Err(Refusal::new(ErrorCode::TooLarge, message));
        }
        for (index, tool) in self.tools.iter().enumerate() {
            check_text("a tool's name", &tool.name, NAME_BYTES)?;
            check_size("a tool's description and schema", tool, TOOL_SCHEMA_BYTES)?;
            if self.tools[..index].iter().any(|earlier| earlier.name == tool.name) {
                let message = format!("two tools are called `{}`; rename one", tool.name);
                return Err(Refusal::new(ErrorCode::Malformed, message));
            }
        }
        check_text("connector_type", &self.connector_type, NAME_BYTES)?;
        check_text("link_id", &self.link_id, NAME_BYTES)?;
        self.capabilities.iter().try_for_each(|name| check_text("a capability", name, NAME_BYTES))
    }
}

impl ImportedLine {
    pub fn validate(&self) -> Result<(), Refusal> {
        check_text("the text", &self.text, TEXT_BYTES)?;
        self.speaker.iter().try_for_each(|speaker| check_text("speaker", speaker, NAME_BYTES))?;
        self.id.iter().try_for_each(|id| check_text("id", id, NAME_BYTES))
    }
}

impl Input {
    fn validate(&self) -> Result<(), Refusal> {
        check_text("the text", &self.text, TEXT_BYTES)?;
        if let Some(speaker) = &self.speaker {
            check_text("speaker", speaker, NAME_BYTES)?;
        }
        match &self.capture {
            Some(capture) if capture.end < capture.start => {
                Err(Refusal::new(ErrorCode::Malformed, "the capture ends before it starts"))
            }
            Some(capture) => check_text("device", &capture.device, NAME_BYTES),
            None => Ok(()),
        }
    }
}

fn check_size(what: &str, value: &impl Serialize, limit: usize) -> Result<(), Refusal> {
    let bytes = serde_json::to_vec(value).map_or(usize::MAX, |json| json.len());
    if bytes > limit {
        let message = format!("{what} is {bytes} bytes of JSON, and the limit is {limit}; send less");
        return Err(Refusal::new(ErrorCode::TooLarge, message));
    }
    Ok(())
}

fn check_text(what: &str, text: &str, limit: usize) -> Result<(), Refusal> {
    if text.len() > limit {
        let message = format!("{what} is {} bytes, and the limit is {limit}; send less", text.len());
        Err(Refusal::new(ErrorCode::TooLarge, message))
    } else if text.trim().is_empty() {
        Err(Refusal::new(ErrorCode::Malformed, format!("{what} is empty")))
    } else if text.contains('\0') {
        // PostgreSQL cannot store it.
        Err(Refusal::new(ErrorCode::Malformed, format!("{what} holds a NUL character; remove it")))
    } else {
        Ok(())
    }
}
