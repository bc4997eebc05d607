//! What a Bridge tells the program that runs it.

use std::{collections::HashMap, fmt, path::PathBuf, sync::Arc, time::Duration};

use jarvis_audio::{DeviceError, DeviceKind};
use jarvis_protocol::{
    Message, MessageId, Outcome, PanelEvent, Period, Refusal, Session, SessionStatus, Timestamp,
};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::mpsc::{self, error::TrySendError};

const UNREAD_EVENTS: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum BridgeEvent {
    Status(Status),
    /// For a panel to show. Only a Bridge with a `Desk` sends these.
    Panel(PanelEvent),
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
pub(crate) struct Reporter {
    events: mpsc::Sender<BridgeEvent>,
    has_panel: bool,
    devices: Arc<Mutex<Devices>>,
}

/// What the devices' threads know, for the Bridge actor to read.
#[derive(Default)]
struct Devices {
    /// The name or the fault of each that is not closed on purpose.
    states: HashMap<DeviceKind, Result<String, DeviceError>>,
    microphone_gaps: Vec<Period>,
}

impl Reporter {
    pub fn new(has_panel: bool) -> (Self, mpsc::Receiver<BridgeEvent>) {
        let (events, receiver) = mpsc::channel(UNREAD_EVENTS);
        (Self { events, has_panel, devices: Arc::default() }, receiver)
    }

    pub fn send(&self, event: BridgeEvent) {
        if let Err(TrySendError::Full(last @ (BridgeEvent::Finished | BridgeEvent::Failed(_)))) =
            self.events.try_send(event)
        {
            let sender = self.events.clone();
            tokio::spawn(async move { sender.send(last).await });
        }
    }

    pub fn status(&self, status: Status) {
        self.send(BridgeEvent::Status(status));
    }

    pub fn panel(&self, event: PanelEvent) {
        if self.has_panel {
            self.send(BridgeEvent::Panel(event));
        }
    }

    pub fn alert(&self, title: impl Into<String>, text: impl Into<String>) {
        self.panel(PanelEvent::Alert { title: title.into(), text: text.into() });
    }

    /// For a gap that has just ended.
    pub fn gap(&self, kind: DeviceKind, length: Duration) {
        if kind == DeviceKind::Microphone {
            let until = Timestamp::now();
            let since = until.saturating_sub(length).unwrap_or(until);
            self.devices().microphone_gaps.push(Period { since, until });
        }
        self.status(Status::Gap { kind, length });
    }

    pub fn take_gaps(&self) -> Vec<Period> {
        std::mem::take(&mut self.devices().microphone_gaps)
    }

    pub fn device(&self, kind: DeviceKind) -> Option<Result<String, DeviceError>> {
        self.devices().states.get(&kind).cloned()
    }

    fn devices(&self) -> MutexGuard<'_, Devices> {
        self.devices.lock()
    }
}

/// Reports a device's state once for each change, however often it is tried.
pub(crate) struct DeviceStatus {
    kind: DeviceKind,
    reporter: Reporter,
    working: Option<bool>,
}

impl DeviceStatus {
    pub fn new(kind: DeviceKind, reporter: Reporter) -> Self {
        Self { kind, reporter, working: None }
    }

    pub fn ready(&mut self, name: &str) {
        self.reporter.devices().states.insert(self.kind, Ok(name.to_owned()));
        if self.working.replace(true) != Some(true) {
            self.reporter.status(Status::DeviceReady { kind: self.kind, name: name.to_owned() });
        }
    }

    pub fn failed(&mut self, error: DeviceError) {
        self.reporter.devices().states.insert(self.kind, Err(error.clone()));
        match self.working.replace(false) {
            None => self.reporter.status(Status::DeviceMissing(error)),
            Some(true) => self.reporter.status(Status::DeviceLost(error)),
            Some(false) => {}
        }
    }

    /// On purpose.
    pub fn closed(&mut self) {
        self.reporter.devices().states.remove(&self.kind);
        self.working = None;
    }

    pub fn is_working(&self) -> bool {
        self.working == Some(true)
    }
}
