//! The terminal of `up` and `bridge`: it shows the day's Session, takes typed lines, and asks for consent.
//!
//! Typed lines go through the Bridge, so they share its Session, and outlast a lost link as it does.

use std::io::{IsTerminal, stderr};

use anyhow::{Result, bail};
use jarvis_audio::DeviceKind;
use jarvis_bridge::{Bridge, BridgeEvent, Status};
use jarvis_local_tools::ConsentQuestion;
use jarvis_panel::Board;
use jarvis_protocol::{ClientEvent, ErrorCode, MessageId, PanelEvent, SessionStatus};
use tokio::sync::mpsc;

use crate::{
    panel::ConsentReply,
    printer::{Printer, printable},
    terminal::{Keyboard, Settled, Signals, event_of_line},
};

pub struct Console<'a> {
    bridge: &'a Bridge,
    board: &'a Board,
    printer: &'a mut Printer,
    /// Typed here, and not yet handled.
    typed: Vec<MessageId>,
    /// The panel may answer it, and so does the next line that a person types which is not a command.
    question: Option<ConsentQuestion>,
    has_person: bool,
}

pub struct Sources {
    pub events: mpsc::Receiver<BridgeEvent>,
    pub questions: mpsc::Receiver<ConsentQuestion>,
    pub replies: mpsc::Receiver<ConsentReply>,
}

impl<'a> Console<'a> {
    pub fn new(bridge: &'a Bridge, board: &'a Board, printer: &'a mut Printer) -> Self {
        Self { bridge, board, printer, typed: Vec::new(), question: None, has_person: false }
    }

    /// Runs until a signal, `/quit`, or a refusal that dialling again would not mend.
    pub async fn run(
        mut self,
        sources: Sources,
        keyboard: &mut Keyboard,
        signals: &mut Signals,
    ) -> Result<()> {
        let Sources { mut events, mut questions, mut replies } = sources;
        // A pipe is not a person, and nobody reads a question that goes to a file.
        self.has_person = keyboard.is_person && stderr().is_terminal();
        self.take_question();
        let (mut audience, mut has_input) = (self.board.audience(), true);
        audience.mark_changed();
        loop {
            // A piped line waits its turn, since it may answer a question that has not been asked yet.
            let may_read = has_input && (keyboard.is_person || self.typed.is_empty());
            tokio::select! {
                line = keyboard.line(), if may_read => match line {
                    Some(line) => self.read(&line),
                    None if keyboard.is_person => return Ok(()),
                    // Run as a service, there is no input and no reason to stop.
                    None => has_input = false,
                },
                Some(event) = events.recv() => self.show(event)?,
                Some(question) = questions.recv(), if self.question.is_none() => self.ask(question)?,
                Some(reply) = replies.recv() => self.take_reply(reply),
                Some(()) = withdrawal(&mut self.question) => {
                    self.take_question();
                    eprintln!("(That request was cancelled or has expired, and needs no answer.)");
                }
                Ok(()) = audience.changed() => self.bridge.handle().set_watched(audience.borrow().is_watching),
                () = signals.next() => return Ok(()),
            }
        }
    }

    /// With nobody to ask, the question is dropped, which refuses it.
    fn ask(&mut self, question: ConsentQuestion) -> Result<()> {
        if self.has_person {
            self.printer.end_stream()?;
            eprintln!("\n{question}");
        }
        if self.has_person || self.board.audience().borrow().is_present {
            self.keep_question(question);
        }
        Ok(())
    }

    fn keep_question(&mut self, question: ConsentQuestion) {
        self.board.publish(PanelEvent::Consent(Some(question.view())));
        self.question = Some(question);
    }

    fn take_question(&mut self) -> Option<ConsentQuestion> {
        self.board.publish(PanelEvent::Consent(None));
        self.question.take()
    }

    fn take_reply(&mut self, ConsentReply { question, answer, taken }: ConsentReply) {
        if self.question.as_ref().is_some_and(|open| open.view().question == question)
            && let Some(question) = self.take_question()
        {
            eprintln!("(It is {}.)", question.decide(answer));
            let _ = taken.send(());
        }
    }

    fn read(&mut self, line: &str) {
        let event = event_of_line(line);
        if let Some(ClientEvent::SetStatus { status }) = event {
            self.bridge.send(ClientEvent::SetStatus { status });
            if status == SessionStatus::Paused {
                eprintln!("(Nothing that is heard here is kept until /resume.)");
            }
            return;
        }
        if self.has_person
            && self.question.is_some()
            && let Some(question) = self.take_question()
        {
            return match question.answer(line) {
                Ok(decision) => eprintln!("(It is {decision}.)"),
                Err(question) => {
                    eprintln!("Add the number that the question gives, or press Enter to refuse.");
                    self.keep_question(question);
                }
            };
        }
        let Some(event) = event else { return };
        if let Err(refusal) = event.validate() {
            return note(Settled::Refused(refusal));
        }
        if let ClientEvent::Input(input) = &event {
            self.typed.push(input.id);
        }
        self.bridge.send(event);
    }

    fn show(&mut self, event: BridgeEvent) -> Result<()> {
        match event {
            BridgeEvent::Panel(event) => self.board.publish(event),
            BridgeEvent::Token { reply, text } => self.printer.token(reply, &text)?,
            BridgeEvent::Message(message) => {
                self.printer.message(&message, self.typed.contains(&message.id))?
            }
            BridgeEvent::Handled { input, outcome } => {
                self.printer.end_stream()?;
                if self.settle(Some(input)) {
                    note(Settled::Handled(outcome));
                }
            }
            // A paused Session refuses every line that is overheard, which is no news.
            BridgeEvent::Error(refusal) => {
                if self.settle(refusal.input) || refusal.code != ErrorCode::SessionPaused {
                    note(Settled::Refused(refusal));
                }
            }
            BridgeEvent::StatusChanged(status) => note(Settled::Status(status)),
            BridgeEvent::Status(Status::Joined(session)) if session.status == SessionStatus::Paused => {
                eprintln!("The Session is paused, so nothing is recorded. Type /resume.");
            }
            BridgeEvent::Status(Status::DeviceMissing(error)) if error.kind == DeviceKind::Microphone => {
                eprintln!("{error}. Typed chat works meanwhile.");
            }
            BridgeEvent::Status(status) => eprintln!("[{}]", printable(&status.to_string())),
            BridgeEvent::Question(question) => eprintln!("Still open: {}", printable(&question.text)),
            BridgeEvent::FileFailed { error, .. } => eprintln!("{}", printable(&error)),
            BridgeEvent::Finished => eprintln!("[every file has been heard]"),
            BridgeEvent::Failed(refusal) => bail!(printable(&refusal.message)),
        }
        Ok(())
    }

    /// Returns whether the input was typed here.
    fn settle(&mut self, input: Option<MessageId>) -> bool {
        self.typed.extract_if(.., |typed| Some(*typed) == input).count() > 0
    }
}

async fn withdrawal(question: &mut Option<ConsentQuestion>) -> Option<()> {
    question.as_mut()?.withdrawn().await;
    Some(())
}

fn note(settled: Settled) {
    settled.note().into_iter().for_each(|note| eprintln!("{}", printable(&note)));
}
