//! The terminal Channel: typed input goes to a Session, and the Session's Messages are printed.

use std::{
    io::{BufRead, IsTerminal},
    time::Duration,
};

use anyhow::{Result, bail};
use jarvis_client::{Dialer, Link};
use jarvis_protocol::*;
use tokio::sync::mpsc;

use crate::printer::{Printer, printable};

const REDIALS: u32 = 5;

pub struct Terminal {
    dialer: Dialer,
    printer: Printer,
    link: Option<Link>,
    join: Join,
    cursor: Option<Seq>,
    /// Sent, and not yet handled. They are sent again if the link is lost.
    awaited: Vec<ClientEvent>,
    last_reply: Option<String>,
    capabilities: &'static [&'static str],
}

/// The Core's last word on something that was sent.
pub enum Settled {
    Handled(Outcome),
    /// Jarvis's reply, which holds the cause.
    Failed(String),
    Status(SessionStatus),
    Refused(Refusal),
}

impl Terminal {
    /// Also gives the question that is waiting for an answer, if any.
    pub async fn join(
        dialer: Dialer,
        join: Join,
        capabilities: &'static [&'static str],
        printer: Printer,
    ) -> Result<(Self, Option<Box<Message>>)> {
        let mut terminal = Self {
            dialer,
            printer,
            link: None,
            join,
            cursor: None,
            awaited: Vec::new(),
            last_reply: None,
            capabilities,
        };
        let question = terminal.dial().await?;
        Ok((terminal, question))
    }

    pub fn is_waiting(&self) -> bool {
        !self.awaited.is_empty()
    }

    pub fn send(&mut self, event: ClientEvent) -> Result<(), Refusal> {
        event.validate()?;
        if self.link.as_ref().is_some_and(|link| link.to_core.try_send(event.clone()).is_err()) {
            self.link = None;
        }
        if event != ClientEvent::Cancel {
            self.awaited.push(event);
        }
        Ok(())
    }

    pub fn send_line(&mut self, line: &str) -> Result<(), Refusal> {
        event_of_line(line).map_or(Ok(()), |event| self.send(event))
    }

    /// Prints what arrives until something is settled. It is safe to cancel.
    pub async fn next(&mut self) -> Result<Settled> {
        loop {
            let Some(link) = &mut self.link else {
                self.redial().await?;
                continue;
            };
            let Some(envelope) = link.from_core.recv().await else {
                self.link = None;
                continue;
            };
            if let Some(settled) = self.receive(envelope.event)? {
                self.printer.end_stream()?;
                return Ok(settled);
            }
        }
    }

    fn receive(&mut self, event: ServerEvent) -> Result<Option<Settled>> {
        let is_input = |event: &ClientEvent, id| matches!(event, ClientEvent::Input(input) if input.id == id);
        let is_status = |event: &ClientEvent| matches!(event, ClientEvent::SetStatus { .. });
        let waiting = self.awaited.len();
        let settled = match event {
            ServerEvent::Token { reply, text, .. } => {
                return Ok(self.printer.token(reply, &text).map(|()| None)?);
            }
            ServerEvent::Message(message) => {
                self.cursor = Some(message.seq);
                if message.role == Role::Assistant {
                    self.last_reply = Some(message.text.clone());
                }
                let typed_here = self.awaited.iter().any(|event| is_input(event, message.id));
                return Ok(self.printer.message(&message, typed_here).map(|()| None)?);
            }
            ServerEvent::Handled { input, outcome } => {
                self.awaited.retain(|event| !is_input(event, input));
                match self.last_reply.take() {
                    Some(reply) if outcome == Outcome::Failed => Settled::Failed(reply),
                    _ => Settled::Handled(outcome),
                }
            }
            ServerEvent::StatusChanged { status } => {
                self.awaited.retain(|event| !is_status(event));
                Settled::Status(status)
            }
            ServerEvent::Error(refusal) => {
                self.awaited
                    .retain(|event| refusal.input.map_or(!is_status(event), |id| !is_input(event, id)));
                Settled::Refused(refusal)
            }
            _ => return Ok(None),
        };
        Ok((self.awaited.len() < waiting).then_some(settled))
    }

    async fn redial(&mut self) -> Result<()> {
        for attempt in 1.. {
            match self.dial().await {
                Err(error) if attempt == REDIALS => bail!("lost the Core: {error:#}"),
                Err(_) => tokio::time::sleep(Duration::from_millis(200) * attempt).await,
                Ok(_) => break,
            }
        }
        Ok(())
    }

    async fn dial(&mut self) -> Result<Option<Box<Message>>> {
        let hello = Hello {
            protocol: PROTOCOL_VERSION,
            connector_type: "terminal".into(),
            link_id: std::process::id().to_string(),
            capabilities: self.capabilities.iter().map(|name| (*name).into()).collect(),
            tools: Vec::new(),
            join: self.join,
            cursor: self.cursor,
        };
        let mut link = (self.dialer)(hello).await?;
        let Some(ServerEvent::Welcome { session, question }) =
            link.from_core.recv().await.map(|first| first.event)
        else {
            bail!("the Core closed the link before its welcome; try again");
        };
        self.join = Join::Session(session.id);
        self.cursor.get_or_insert(session.last_seq);
        for event in &self.awaited {
            link.to_core.send(event.clone()).await?;
        }
        self.link = Some(link);
        Ok(question)
    }
}

/// A typed line: a command such as `/pause`, or else an instruction.
pub fn event_of_line(line: &str) -> Option<ClientEvent> {
    let status = match line.trim_start_matches('\u{feff}').trim() {
        "" => return None,
        "/pause" => SessionStatus::Paused,
        "/resume" => SessionStatus::Active,
        "/end" => SessionStatus::Ended,
        text => return Some(ClientEvent::Input(Input::typed(text))),
    };
    Some(ClientEvent::SetStatus { status })
}

impl Settled {
    /// What a person at the keyboard should be told, beyond the Messages.
    pub fn note(&self) -> Option<String> {
        match self {
            Self::Handled(Outcome::Ignored) => Some("(No question is open, so nothing was done.)".into()),
            Self::Handled(Outcome::Cancelled) => Some("(Cancelled.)".into()),
            Self::Handled(_) | Self::Failed(_) => None,
            Self::Status(status) => Some(format!("(The Session is {status}.)")),
            Self::Refused(refusal) => Some(format!("Refused: {refusal}")),
        }
    }

    /// Why it was not done, for an exit that is not zero.
    pub fn failure(&self) -> Option<String> {
        match self {
            // A person has just read the reply, but a script may show only standard error.
            Self::Failed(reply) if !std::io::stdout().is_terminal() => Some(printable(reply)),
            Self::Failed(_) | Self::Handled(Outcome::Failed) => Some("Jarvis could not do that".into()),
            Self::Refused(refusal) => Some(refusal.to_string()),
            Self::Handled(_) | Self::Status(_) => None,
        }
    }
}

/// Standard input, a line at a time.
pub struct Keyboard {
    lines: mpsc::Receiver<std::io::Result<String>>,
    pub is_person: bool,
}

impl Keyboard {
    pub fn open() -> Self {
        let (sender, lines) = mpsc::channel(1);
        // Not tokio's stdin, whose pending read would hold up the exit.
        std::thread::spawn(move || {
            std::io::stdin().lock().lines().try_for_each(|line| sender.blocking_send(line))
        });
        Self { lines, is_person: std::io::stdin().is_terminal() }
    }

    /// It leaves standard input alone.
    pub fn none() -> Self {
        Self { lines: mpsc::channel(1).1, is_person: false }
    }

    /// `None` at the end of the input, or on `/quit`.
    pub async fn line(&mut self) -> Option<String> {
        loop {
            match self.lines.recv().await? {
                Ok(line) => return Some(line).filter(|line| line.trim() != "/quit"),
                Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                    eprintln!("Skipped a line: {error}")
                }
                Err(_) => return None,
            }
        }
    }
}

/// Ctrl-C, SIGTERM or a request to restart. Once this exists, none ends the process by itself.
pub struct Signals([tokio::signal::unix::Signal; 2]);

impl Signals {
    pub fn catch() -> Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            () = crate::restart::asked() => {}
        }
    }
}
