//! The closed sets of the product's vocabulary. Each has one spelling, in JSON, SQL and on screen.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, thiserror::Error)]
#[error("`{found}` is not one of {expected}")]
pub struct UnknownWord {
    found: String,
    expected: String,
}

macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $word:literal,)+ })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $name {
            $($(#[$note])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl FromStr for $name {
            type Err = UnknownWord;

            fn from_str(text: &str) -> Result<Self, UnknownWord> {
                match text {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(UnknownWord { found: text.to_owned(), expected: [$($word),+].join(", ") }),
                }
            }
        }
    )+};
}

words! {
    MemberRole {
        Owner = "owner",
        Admin = "admin",
        Member = "member",
    }
    SessionType {
        /// Spoken, with short replies.
        Call = "CALL",
        /// Typed, with full replies.
        Chat = "CHAT",
        /// Records; no reply and no tool until the wake word.
        Background = "BACKGROUND",
        /// Side by side: each turn has the active window, and the screen if that is allowed.
        Copilot = "COPILOT",
    }
    SessionStatus {
        Active = "ACTIVE",
        Paused = "PAUSED",
        Ended = "ENDED",
    }
    ConnectionStatus {
        Connected = "CONNECTED",
        Disconnected = "DISCONNECTED",
    }
    Role {
        User = "user",
        Assistant = "assistant",
        Tool = "tool",
        System = "system",
    }
    Level {
        /// Overheard: recorded, never acted on.
        Background = "BACKGROUND",
        /// A follow-up in a live exchange.
        Conversation = "CONVERSATION",
        /// A command given with the wake word, or typed.
        Instruction = "INSTRUCTION",
    }
    LinkType {
        Voice = "VOICE",
        Chat = "CHAT",
    }
    Track {
        Microphone = "microphone",
        /// What the computer plays, such as the other side of a call. Always `BACKGROUND`.
        Loopback = "loopback",
    }
    Policy {
        Allow = "allow",
        Ask = "ask",
        Deny = "deny",
    }
    CallStatus {
        Planned = "planned",
        Approved = "approved",
        /// Refused by policy or by the Member, or the approval expired. Nothing was sent.
        Declined = "declined",
        Started = "started",
        Succeeded = "succeeded",
        Failed = "failed",
        /// It may or may not have happened.
        Unknown = "unknown",
    }
    /// How the Core left an input.
    Outcome {
        Completed = "completed",
        /// Jarvis asked a question, and waits for the answer.
        Asked = "asked",
        /// There was nothing to do, as for a "yes" with no question open.
        Ignored = "ignored",
        /// The input was sent again, and had been dealt with before. The Messages say how.
        Repeated = "repeated",
        Cancelled = "cancelled",
        Failed = "failed",
    }
    /// Why an input that was addressed to Jarvis got no turn.
    DropReason {
        /// Its speaker said "stop", or cancelled, while it waited.
        Cancelled = "cancelled",
        /// The Session was paused or ended while it waited.
        SessionStopped = "session_stopped",
        /// It was "stop", which takes effect at once and needs no turn.
        Stop = "stop",
        /// "Thanks" or "mm-hm".
        Acknowledgement = "acknowledgement",
        /// A "yes" or "no" that came before the question was put.
        BeforeTheQuestion = "before_the_question",
        /// A "yes" to a question that asks for something else, such as a name.
        NotAnAnswer = "not_an_answer",
        /// A "yes" or "no" while the only open question is another Member's.
        AnothersQuestion = "anothers_question",
        /// It reached the Core long after it was said.
        Stale = "stale",
        /// Another of the User's devices heard the same words, and sent them first.
        HeardByAnotherDevice = "heard_by_another_device",
        /// It came from what the computer plays, which commands nothing.
        Loopback = "loopback",
    }
    MemoryKind {
        /// A line as it was said or typed. Every other kind is a fact.
        Message = "message",
        /// What a Member asked Jarvis to remember.
        Note = "note",
        Decision = "decision",
        Commitment = "commitment",
        /// How the team does something, such as the form of its tickets.
        Convention = "convention",
        /// A word of the team's vocabulary: a name, a product or a project's key.
        Term = "term",
    }
    /// How hard a search tries.
    Depth {
        /// For every turn.
        Quick = "quick",
        /// Reads the best candidates beside the query, which takes longer.
        Deep = "deep",
    }
    NodeKind {
        Core = "core",
        Bridge = "bridge",
    }
    NodeState {
        Up = "up",
        /// It hands its Sessions to other nodes, and takes no more.
        Draining = "draining",
        Unreachable = "unreachable",
    }
    ActorState {
        Starting = "starting",
        Running = "running",
        /// It waits out the delay before its next run.
        Restarting = "restarting",
        /// It failed too often, and is left stopped.
        Failed = "failed",
    }
    ErrorCode {
        Malformed = "malformed",
        TooLarge = "too_large",
        TooMany = "too_many",
        Unauthorized = "unauthorized",
        NotFound = "not_found",
        SessionPaused = "session_paused",
        SessionEnded = "session_ended",
        ProtocolMismatch = "protocol_mismatch",
        /// The same request may succeed later.
        Unavailable = "unavailable",
    }
}

impl ErrorCode {
    /// What a REST route answers with.
    pub fn http_status(self) -> u16 {
        match self {
            Self::Unauthorized => 401,
            Self::NotFound => 404,
            Self::TooLarge => 413,
            Self::TooMany => 429,
            Self::Unavailable => 503,
            Self::Malformed | Self::SessionPaused | Self::SessionEnded | Self::ProtocolMismatch => 400,
        }
    }
}
