//! The Bridge actor: between the Ears, the Voice, the LocalTools and the Core.

mod controls;
mod view;

use std::{
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use jarvis_audio::{Utterance, Vocabulary};
use jarvis_coding::CodeTools;
use jarvis_local_tools::Toolbox;
use jarvis_protocol::{
    ClientEvent, Envelope, Input, LinkType, Message, MessageId, Outcome, Role, ServerEvent, SessionStatus,
    SessionType, ToolResult,
};
use jarvis_supervisor::Address;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::{Mutex, OwnedMutexGuard, watch};

use crate::{
    BridgeEvent, Status,
    audience::Audience,
    desk::DeskState,
    ears::{EarsControl, head_start},
    events::Reporter,
    floor::Floor,
    handle::{Answer, Request},
    local_tools,
    pause::Pause,
    replies::Replies,
    run_reports::RunReports,
    tracks::{Step, Tracks},
    uplink::{Report, Uplink},
    voice,
};

const TICK: Duration = Duration::from_millis(500);
/// A reply that was missed for this long is shown, and not spoken out of the blue.
const STALE_REPLY_SECONDS: i64 = 120;
/// A reply whose tokens stop for this long will not be finished.
const TOKEN_PATIENCE: Duration = Duration::from_secs(120);
/// Longer speech over a reply is more likely its echo.
const INTERRUPTION: Duration = Duration::from_millis(1500);
const ALERT_CHARS: usize = 400;

pub(crate) enum Msg {
    /// The tracks have something new to read.
    Heard,
    Typed(Box<ClientEvent>),
    Asked(Box<Request>, Answer),
    Link(Box<Report>),
    /// The words, and when they will be heard.
    ClauseStarted(String, Range<Duration>),
    ClauseEnded(Duration),
    /// Nothing more of this reply will be played.
    Spoken(MessageId),
    /// A code run has something to report.
    RunNews,
    Tick,
}

jarvis_supervisor::counted_message!(Msg);

#[derive(Clone)]
pub(crate) struct Arguments {
    pub kept: Arc<Mutex<Kept>>,
    pub address: Address<Msg>,
    /// `None` if the Bridge is silent.
    pub voice: Option<Address<voice::Msg>>,
    pub tools: Option<Address<local_tools::Msg>>,
    pub toolbox: Option<Arc<Toolbox>>,
    pub code: Option<Arc<CodeTools>>,
    pub reporter: Reporter,
}

pub(crate) struct State {
    kept: OwnedMutexGuard<Kept>,
    replies: Option<Replies>,
    tools: Option<Address<local_tools::Msg>>,
    toolbox: Option<Arc<Toolbox>>,
    tool_limits: Option<controls::ToolLimits>,
    shown: view::Shown,
    run_reports: Option<RunReports>,
    reporter: Reporter,
    last_token: Instant,
    listening: bool,
    /// What the Core was last told that the user may have said.
    guess: Option<Utterance>,
}

/// What was heard is nowhere else until the Core has it, so it passes from each run to the next.
pub(crate) struct Kept {
    pub uplink: Uplink,
    pub tracks: Tracks,
    pub vocabulary: Vocabulary,
    pub desk: DeskState,
    pub senses: Senses,
    pub off_the_record: Pause,
}

impl Kept {
    pub fn close(&mut self) {
        self.uplink.close();
        self.desk.close();
    }
}

/// The ways to the devices' threads. Files have none.
#[derive(Default)]
pub(crate) struct Senses {
    pub microphone: Option<EarsControl>,
    pub loopback: Option<EarsControl>,
    pub speaker: watch::Sender<Option<String>>,
    pub audience: Audience,
    pub floor: Floor,
}

pub(crate) struct Bridge;

impl Actor for Bridge {
    type Msg = Msg;
    type State = State;
    type Arguments = Arguments;

    async fn pre_start(
        &self,
        myself: ActorRef<Msg>,
        arguments: Arguments,
    ) -> Result<State, ActorProcessingErr> {
        let Arguments { kept, address, voice, tools, toolbox, code, reporter } = arguments;
        let mut kept = kept.lock_owned().await;
        // The last run's mailbox may have held events from the Core. Resuming brings them back.
        kept.uplink.dial();
        if kept.tracks.is_replying() {
            kept.tracks.replied();
        }
        myself.send_after(TICK, || Msg::Tick);
        let replies = voice.map(|voice| Replies::new(address, voice));
        let run_reports = code.map(RunReports::new);
        let mut state = State {
            kept,
            replies,
            tools,
            toolbox,
            tool_limits: None,
            shown: view::Shown::default(),
            run_reports,
            reporter,
            last_token: Instant::now(),
            listening: false,
            guess: None,
        };
        state.enforce();
        state.show_changes();
        Ok(state)
    }

    async fn handle(
        &self,
        myself: ActorRef<Msg>,
        message: Msg,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            Msg::Heard | Msg::RunNews => {}
            Msg::Typed(event) => state.send(*event),
            Msg::Asked(request, answer) => state.asked(*request, answer),
            Msg::Link(report) => {
                if let Some(envelope) = state.kept.uplink.receive(*report) {
                    state.core_said(envelope);
                }
            }
            Msg::ClauseStarted(text, time) => state.kept.tracks.own_voice.started(&text, time),
            Msg::ClauseEnded(at) => state.kept.tracks.own_voice.ended(at),
            Msg::Spoken(reply) => state.with_replies(|replies| drop(replies.end(reply))),
            Msg::Tick => {
                state.tick();
                myself.send_after(TICK, || Msg::Tick);
            }
        }
        state.advance();
        Ok(())
    }
}

impl State {
    fn core_said(&mut self, envelope: Envelope<ServerEvent>) {
        match envelope.event {
            ServerEvent::Welcome { session, question } => {
                let Kept { desk, uplink, .. } = &mut *self.kept;
                desk.saved.switches.enter(session.id, uplink.is_chosen);
                self.kept.tracks.set_call(session.kind == SessionType::Call);
                self.with_replies(Replies::link_lost);
                self.run_reports.iter_mut().for_each(RunReports::link_is_new);
                if let Some(question) = question.filter(|question| self.kept.uplink.is_from_before(question))
                {
                    self.speak(&question);
                    self.reporter.send(BridgeEvent::Question(question));
                }
            }
            ServerEvent::Token { reply, text, link_type, device } => {
                if self.is_to_be_spoken(link_type, device.as_deref()) && self.kept.desk.may_speak() {
                    self.last_token = Instant::now();
                    self.with_replies(|replies| replies.token(reply, &text));
                }
                self.reporter.send(BridgeEvent::Token { reply, text });
            }
            ServerEvent::Message(message) => {
                if envelope.time.duration_since(message.time).as_secs() < STALE_REPLY_SECONDS {
                    self.speak(&message);
                }
                self.reporter.send(BridgeEvent::Message(message));
            }
            // Stopped from another Connection.
            ServerEvent::ReplyCut { reply, .. } => self.with_replies(|replies| _ = replies.cut(reply)),
            ServerEvent::Handled { input, outcome } => {
                if matches!(outcome, Outcome::Cancelled | Outcome::Failed) {
                    self.with_replies(Replies::abandon_unfinished);
                }
                if let Some(handled) = self.kept.uplink.handled(input) {
                    // An answer in text only may be followed up like a spoken one.
                    if handled.link_type == LinkType::Voice
                        && outcome != Outcome::Ignored
                        && !self.is_speaking()
                    {
                        self.invite_follow_up();
                    }
                    self.reporter.send(BridgeEvent::Handled { input, outcome });
                }
            }
            ServerEvent::StatusChanged { status } => {
                if status != SessionStatus::Active {
                    self.with_replies(Replies::abandon_unfinished);
                }
                self.reporter.send(BridgeEvent::StatusChanged(status));
            }
            ServerEvent::Error(refusal) => self.reporter.send(BridgeEvent::Error(refusal)),
            ServerEvent::ToolCall(request) => {
                let (call, Some(caller)) = (request.call, self.kept.uplink.caller()) else { return };
                if !self.tell_tools(local_tools::Msg::Call(request, caller.clone())) {
                    caller.answer(call, ToolResult::NotSent { error: "this Bridge runs no tools".into() });
                }
            }
            ServerEvent::ToolCancelled { call } => _ = self.tell_tools(local_tools::Msg::Cancel(call)),
            ServerEvent::Vocabulary { terms } => self.kept.vocabulary.replace(terms),
            ServerEvent::Withheld { capabilities } => self.kept.desk.saved.withheld = capabilities,
            ServerEvent::Reported { report } => {
                self.run_reports.iter().for_each(|reports| reports.tools.reported(report))
            }
            ServerEvent::Accepted { .. } => {}
        }
    }

    fn tell_tools(&self, message: local_tools::Msg) -> bool {
        self.tools.as_ref().is_some_and(|tools| tools.send(message))
    }

    /// When two devices hear an instruction, the Core names the one that answers.
    fn is_for_here(&self, device: Option<&str>) -> bool {
        device.is_none_or(|device| device == self.kept.uplink.device())
    }

    fn is_to_be_spoken(&self, link_type: LinkType, device: Option<&str>) -> bool {
        link_type == LinkType::Voice && self.is_for_here(device)
    }

    /// A reply for this device that is not spoken becomes an Alert.
    fn speak(&mut self, message: &Message) {
        if message.role != Role::Assistant {
            return;
        }
        let is_for_voice = self.is_to_be_spoken(message.link_type, message.device.as_deref());
        if is_for_voice && self.replies.is_some() && self.kept.desk.may_speak() {
            return self.with_replies(|replies| replies.message(message.id, &message.text));
        }
        if is_for_voice {
            self.invite_follow_up();
        }
        if self.is_for_here(message.device.as_deref()) && !message.text.is_empty() {
            let mut text: String = message.text.chars().take(ALERT_CHARS).collect();
            if text.len() < message.text.len() {
                text.push('…');
            }
            self.reporter.alert("Jarvis", text);
        }
    }

    /// Not after a card in a call: the user's next words, even a "yes", are for the other people.
    fn invite_follow_up(&mut self) {
        if !self.kept.desk.is_quiet_for_call() {
            self.kept.tracks.replied();
        }
    }

    fn interrupt(&mut self) {
        let mut interruptions = Vec::new();
        self.with_replies(|replies| interruptions = replies.cut_all());
        interruptions.into_iter().for_each(|event| self.kept.uplink.send(event));
    }

    /// Tells the tracks when speech begins and ends.
    fn with_replies(&mut self, change: impl FnOnce(&mut Replies)) {
        let Some(replies) = &mut self.replies else { return };
        let was_speaking = replies.is_speaking();
        change(replies);
        match (was_speaking, replies.is_speaking()) {
            (false, true) => self.kept.tracks.replying(),
            (true, false) => self.kept.tracks.replied(),
            _ => {}
        }
    }

    fn is_speaking(&self) -> bool {
        self.replies.as_ref().is_some_and(Replies::is_speaking)
    }

    fn tick(&mut self) {
        self.kept.tracks.read_clock();
        self.kept.desk.tick();
        if self.last_token.elapsed() > TOKEN_PATIENCE {
            self.with_replies(Replies::abandon_unfinished);
        }
        let in_exchange = self.is_speaking() || self.kept.tracks.is_listening();
        self.kept.uplink.tick(!in_exchange);
    }

    /// Sends on all that may go now.
    fn advance(&mut self) {
        self.enforce();
        while self.may_read()
            && let Some(step) = self.kept.tracks.next_step()
        {
            match step {
                Step::Send(input) => {
                    self.guess.take_if(|guess| guess.text == input.text);
                    self.send(ClientEvent::Input(input));
                }
                Step::Interrupt => self.interrupt(),
            }
        }
        if let Some(reports) = self.run_reports.as_mut().filter(|_| self.kept.uplink.is_linked()) {
            reports.due().into_iter().for_each(|report| self.kept.uplink.send_once(report));
        }
        self.send_guess();
        let Kept { senses, tracks, uplink, .. } = &*self.kept;
        senses.floor.follow(tracks.replying_since(), tracks.heard_until());
        senses
            .audience
            .set_turn_live(uplink.is_linked() && uplink.awaits_handled() && !tracks.waits_for_loopback());
        let listening = tracks.is_listening();
        self.kept.senses.audience.expect(match self.is_speaking() {
            true => INTERRUPTION,
            false if listening => head_start::LONGEST,
            false => Duration::ZERO,
        });
        if std::mem::replace(&mut self.listening, listening) != listening {
            self.reporter.status(if listening { Status::Listening } else { Status::Passive });
        }
        self.show_changes();
        if self.kept.uplink.is_settled() && !self.is_speaking() && self.kept.tracks.take_end() {
            self.reporter.send(BridgeEvent::Finished);
        }
    }

    fn send_guess(&mut self) {
        let Kept { tracks, uplink, .. } = &*self.kept;
        let guess = tracks.guess().filter(|_| uplink.is_linked() && !uplink.is_paused());
        if guess != self.guess.as_ref() {
            self.guess = guess.cloned();
            let spoken = |guess: &Utterance| Input {
                level: guess.level,
                link_type: LinkType::Voice,
                ..Input::typed(&guess.text)
            };
            uplink.send_once(ClientEvent::Guess { input: guess.map(spoken) });
        }
    }

    /// A file stands still while Jarvis answers, so that its next "yes" comes after the question.
    fn may_read(&self) -> bool {
        let Kept { uplink, tracks, .. } = &*self.kept;
        tracks.is_live() || uplink.has_tried() && !uplink.awaits_handled() && !self.is_speaking()
    }
}
