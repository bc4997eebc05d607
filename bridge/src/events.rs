//! What a Bridge tells the program that runs it.

use std::{fmt, path::PathBuf, time::Duration};

use jarvis_audio::{DeviceError, DeviceKind};
use jarvis_protocol::{Message, MessageId, Outcome, Refusal, Session, SessionStatus};
use tokio::sync::mpsc::{self, error::TrySendError};

const UNREAD_EVENTS: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum BridgeEvent {
    Status(Status),
    /// Every Message of the Session, the Bridge's own inputs included.
    Message(Box<Message>),
    /// The next piece of a reply, whose Message follows.
    Token {
        reply: MessageId,
        text: String,
    },
    /// The Session was paused, resumed or ended.
    StatusChanged(SessionStatus),
    /// A question that was already open when the Bridge joined. It is asked again.
    Question(Box<Message>),
    /// The Core has nothing more to do for one of this Bridge's inputs.
    Handled {
        input: MessageId,
        outcome: Outcome,
    },
    /// An error from the Core. If it names an input, that input has been dropped.
    Error(Refusal),
    /// The other files go on.
    FileFailed {
        file: PathBuf,
        error: String,
    },
    /// Every file has been heard, acknowledged, handled and answered.
    Finished,
    /// The Core will not have this Bridge, and dialling again would not help. Stop it.
    Failed(Refusal),
}

/// Each is sent when it changes, and prints as one line for the user.
#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    /// Only the wake word gets Jarvis's attention. A Bridge starts so.
    Passive,
    /// Jarvis has heard its name, or has just replied, and takes what is said next as meant for it.
    Listening,
    Joined(Session),
    /// The Bridge keeps what it hears, and dials again.
    Unlinked {
        cause: String,
    },
    /// For the first time, or again.
    DeviceReady {
        kind: DeviceKind,
        name: String,
    },
    /// It has never worked. The Bridge keeps looking for it.
    DeviceMissing(DeviceError),
    /// It did work. The Bridge keeps looking for it.
    DeviceLost(DeviceError),
    /// Audio that was not heard.
    Gap {
        kind: DeviceKind,
        length: Duration,
    },
    /// Something was not transcribed, spoken or kept: the cause and the remedy.
    Trouble(String),
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passive => write!(formatter, "PASSIVE"),
            Self::Listening => write!(formatter, "LISTENING"),
            Self::Joined(session) => write!(formatter, "joined the {} Session {}", session.kind, session.id),
            Self::Unlinked { cause } => {
                write!(formatter, "no link to the Core ({cause}); keeping what is heard until it is back")
            }
            Self::DeviceReady { kind, name } => write!(formatter, "{kind}: {name}"),
            Self::DeviceMissing(error) => write!(formatter, "{error}"),
            Self::DeviceLost(DeviceError { kind, cause, remedy }) => {
                write!(formatter, "lost the {kind}: {cause}; if it does not come back, {remedy}")
            }
            Self::Gap { kind, length } => write!(
                formatter,
                "missed {:.1} s from the {kind}, because the computer was asleep or too busy",
                length.as_secs_f32()
            ),
            Self::Trouble(message) => write!(formatter, "{message}"),
        }
    }
}

/// Never waits, so a reader that has stalled cannot stall the Bridge.
#[derive(Clone)]
pub(crate) struct Reporter(mpsc::Sender<BridgeEvent>);

impl Reporter {
    pub fn new() -> (Self, mpsc::Receiver<BridgeEvent>) {
        let (sender, receiver) = mpsc::channel(UNREAD_EVENTS);
        (Self(sender), receiver)
    }

    pub fn send(&self, event: BridgeEvent) {
        if let Err(TrySendError::Full(last @ (BridgeEvent::Finished | BridgeEvent::Failed(_)))) =
            self.0.try_send(event)
        {
            let sender = self.0.clone();
            tokio::spawn(async move { sender.send(last).await });
        }
    }

    pub fn status(&self, status: Status) {
        self.send(BridgeEvent::Status(status));
    }
}

/// Reports a device's state once for each change, however often it is tried.
pub(crate) struct DeviceStatus {
    reporter: Reporter,
    working: Option<bool>,
}

impl DeviceStatus {
    pub fn new(reporter: Reporter) -> Self {
        Self { reporter, working: None }
    }

    pub fn ready(&mut self, kind: DeviceKind, name: &str) {
        if self.working.replace(true) != Some(true) {
            self.reporter.status(Status::DeviceReady { kind, name: name.to_owned() });
        }
    }

    pub fn failed(&mut self, error: DeviceError) {
        match self.working.replace(false) {
            None => self.reporter.status(Status::DeviceMissing(error)),
            Some(true) => self.reporter.status(Status::DeviceLost(error)),
            Some(false) => {}
        }
    }

    pub fn is_working(&self) -> bool {
        self.working == Some(true)
    }
}
