//! The Bridge's link to the Core: dialling, resuming, and sending until acknowledged.

mod carrier;
mod sessions;

use std::{
    io,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::Context;
pub(crate) use carrier::Caller;
use carrier::Carrier;
use jarvis_client::Dialer;
use jarvis_protocol::{
    ClientEvent, Envelope, ErrorCode, Hello, Input, Join, Level, Message, MessageId, Refusal, Seq,
    ServerEvent, Session, SessionStatus, Timestamp, capability,
};
use jarvis_supervisor::Address;
use jiff::SignedDuration;
use sessions::{Wish, follows_the_day};

use crate::{
    BridgeEvent, Status, bridge,
    events::Reporter,
    outbox::{self, Outbox},
    pause::Pause,
    spool::Spool,
};

const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(1);
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// A typed line carries no time, so the Core could not tell that it had gone stale.
const TYPED_LINE_WAITS: SignedDuration = SignedDuration::from_secs(60);

/// `link` counts dials, so that word from an earlier link is known as stale.
pub(crate) struct Report {
    link: u64,
    /// An error ends the link.
    news: Result<Envelope<ServerEvent>, Refusal>,
}

/// Outlives any one run of the Bridge actor, so that a crash loses no input.
pub(crate) struct Uplink {
    dialer: Dialer,
    hello: Hello,
    /// Where it started, and where it returns when a Session of the user's choice ends.
    home: Join,
    wish: Option<Wish>,
    /// Whether the last welcome answered such a wish.
    pub is_chosen: bool,
    bridge: Address<bridge::Msg>,
    reporter: Reporter,
    outbox: Outbox,
    spool: Spool,
    pause: Pause,
    /// Typed inputs that are not yet acknowledged, and when they were typed.
    typed: Vec<(MessageId, Timestamp)>,
    /// Inputs that `Handled` will follow.
    unhandled: Vec<Input>,
    /// The Session to resume, and the last Message seen in it.
    joined: Option<(Session, Seq)>,
    is_new_to_session: bool,
    in_call: bool,
    told_in_call: Option<bool>,
    link: u64,
    carrier: Option<Carrier>,
    welcomed_at: Option<Instant>,
    failures: u32,
    /// Why there is no link, once a dial has failed.
    outage: Option<String>,
    retry_at: Option<Instant>,
    moved_at: Option<Instant>,
}

impl Uplink {
    pub fn new(
        dialer: Dialer,
        hello: Hello,
        folder: &Path,
        pause: Pause,
        bridge: Address<bridge::Msg>,
        reporter: Reporter,
    ) -> anyhow::Result<Self> {
        // What an earlier run overheard does not belong in a call, or in a Session that the user named.
        let spool = Spool::open(folder, follows_the_day(hello.join)).with_context(|| {
            format!("cannot keep what is heard in {}; check that folder", folder.display())
        })?;
        let mut uplink = Self {
            dialer,
            home: hello.join,
            wish: None,
            is_chosen: false,
            hello,
            bridge,
            reporter,
            outbox: Outbox::default(),
            spool,
            pause,
            typed: Vec::new(),
            unhandled: Vec::new(),
            joined: None,
            is_new_to_session: false,
            in_call: false,
            told_in_call: None,
            link: 0,
            carrier: None,
            welcomed_at: None,
            failures: 0,
            outage: None,
            retry_at: None,
            moved_at: None,
        };
        for input in uplink.spool.waiting().to_vec() {
            uplink.enqueue(ClientEvent::Input(input));
        }
        Ok(uplink)
    }

    /// Ends the link, and leaves what is unacknowledged to the next Bridge.
    pub fn close(&mut self) {
        self.carrier = None;
        self.spool.close();
    }

    pub fn device(&self) -> &str {
        &self.hello.link_id
    }

    pub fn caller(&self) -> Option<Caller> {
        self.carrier.as_ref().map(|carrier| carrier.caller.clone())
    }

    /// Whether the Message was committed before this Bridge came, and is not one that it has had.
    pub fn is_from_before(&self, message: &Message) -> bool {
        self.is_new_to_session && self.joined.as_ref().is_some_and(|(_, cursor)| message.seq <= *cursor)
    }

    /// Returns the input, if it was one that this Bridge was waiting on.
    pub fn handled(&mut self, input: MessageId) -> Option<Input> {
        self.unhandled.extract_if(.., |waiting| waiting.id == input).last()
    }

    /// Whether it is linked, or has found that it cannot be just now.
    pub fn has_tried(&self) -> bool {
        self.is_linked() || self.outage.is_some()
    }

    pub fn outage(&self) -> Option<&str> {
        self.outage.as_deref()
    }

    pub fn is_paused(&self) -> bool {
        self.pause.is_on()
    }

    /// Call it after each welcome too, since what the Core knows of a call lapses with the link.
    pub fn set_in_call(&mut self, in_call: bool) {
        self.in_call = in_call;
        if self.is_linked() && self.told_in_call.replace(in_call) != Some(in_call) {
            self.send_once(ClientEvent::InCall { in_call });
        }
    }

    pub fn is_linked(&self) -> bool {
        self.welcomed_at.is_some()
    }

    pub fn awaits_handled(&self) -> bool {
        !self.unhandled.is_empty()
    }

    pub fn is_settled(&self) -> bool {
        self.outbox.is_empty() && self.unhandled.is_empty()
    }

    pub fn dial(&mut self) {
        let mut hello = self.hello.clone();
        if let Some((session, cursor)) = &self.joined {
            (hello.join, hello.cursor) = (Join::Session(session.id), Some(*cursor));
        }
        // Or a waiting Notice could be told between the welcome and `InCall`.
        hello.capabilities.extend(self.in_call.then(|| capability::IN_CALL.to_owned()));
        self.told_in_call = (!self.in_call).then_some(false);
        let delay = self
            .failures
            .checked_sub(1)
            .map_or(Duration::ZERO, |repeats| FIRST_DELAY * (1 << repeats.min(10)));
        self.link += 1;
        self.welcomed_at = None;
        self.outbox.rewind();
        let (link, bridge) = (self.link, self.bridge.clone());
        let report = move |news| _ = bridge.send(bridge::Msg::Link(Box::new(Report { link, news })));
        self.carrier = Some(Carrier::dial(self.dialer.clone(), hello, delay.min(LONGEST_DELAY), report));
    }

    pub fn send(&mut self, event: ClientEvent) {
        match &event {
            ClientEvent::Input(input) => match &input.capture {
                None => self.typed.push((input.id, Timestamp::now())),
                Some(heard) if self.pause.covers(heard.start..heard.end) => {
                    return self.reporter.send(BridgeEvent::Error(Pause::refusal().of_input(input.id)));
                }
                Some(_) => self.with_spool(|spool| spool.add(input)),
            },
            // The Core is told in turn, so that it still takes what was heard before.
            ClientEvent::SetStatus { status } => self.pause.follow(*status),
            _ => {}
        }
        self.enqueue(event);
        self.send_waiting();
    }

    /// For what its sender will send again, so that it need not wait behind what was heard.
    pub fn send_once(&self, event: ClientEvent) {
        if let Some(carrier) = &self.carrier {
            carrier.send(event);
        }
    }

    fn enqueue(&mut self, event: ClientEvent) {
        if let Err(refusal) = event.validate() {
            refusal.input.into_iter().for_each(|input| self.give_up(input));
            return self.reporter.send(BridgeEvent::Error(refusal));
        }
        if let ClientEvent::Input(input) = &event
            && input.level != Level::Background
        {
            self.unhandled.push(input.clone());
        }
        if let Some(ClientEvent::Input(dropped)) = self.outbox.push(event) {
            self.give_up(dropped.id);
            self.reporter.status(Status::Trouble(format!(
                "{} lines are waiting for the Core, so the oldest was dropped; check that the Core is running",
                outbox::CAPACITY
            )));
        }
    }

    /// The Core has accepted this input, or it will not be sent again.
    fn settle(&mut self, input: MessageId) {
        self.outbox.settle(input);
        self.typed.retain(|(typed, _)| *typed != input);
        self.with_spool(|spool| spool.settle(input));
    }

    fn give_up(&mut self, input: MessageId) {
        self.settle(input);
        self.handled(input);
    }

    fn give_up_stale_typing(&mut self) {
        while let Some(&(input, typed_at)) = self.typed.first()
            && Timestamp::now().duration_since(typed_at) > TYPED_LINE_WAITS
        {
            self.give_up(input);
            let message = "the Core did not confirm a typed line in time, so it is not sent again; retype it";
            self.reporter
                .send(BridgeEvent::Error(Refusal::new(ErrorCode::Unavailable, message).of_input(input)));
        }
    }

    fn with_spool(&mut self, change: impl FnOnce(&mut Spool) -> io::Result<()>) {
        if let Err(error) = change(&mut self.spool) {
            self.reporter.status(Status::Trouble(format!(
                "cannot write to {}: {error}; until that is mended, what is heard waits in memory only",
                self.spool.folder().display()
            )));
        }
    }

    /// Does the link's own bookkeeping, and returns the event if it is news to the rest of the Bridge.
    pub fn receive(&mut self, report: Report) -> Option<Envelope<ServerEvent>> {
        if report.link != self.link {
            return None;
        }
        let envelope = report.news.map_err(|refusal| self.link_ended(refusal)).ok()?;
        match &envelope.event {
            ServerEvent::Welcome { session, .. } => self.welcomed(session),
            ServerEvent::Accepted { input, .. } => self.settle(*input),
            ServerEvent::Message(message) => {
                let (_, cursor) = self.joined.as_mut().filter(|(_, cursor)| *cursor < message.seq)?;
                *cursor = message.seq;
            }
            ServerEvent::StatusChanged { status } => self.status_changed(*status),
            ServerEvent::Error(Refusal { code: ErrorCode::SessionEnded, input: None, .. }) => {
                self.status_changed(SessionStatus::Ended);
            }
            ServerEvent::Error(Refusal { code, input: None, .. })
                if may_pass(*code) && self.outbox.awaits_status() =>
            {
                self.retry_at.get_or_insert_with(|| Instant::now() + RETRY_DELAY);
            }
            ServerEvent::Error(Refusal { code, input: Some(_), .. }) if may_pass(*code) => {
                self.retry_at.get_or_insert_with(|| Instant::now() + RETRY_DELAY);
                return None;
            }
            ServerEvent::Error(Refusal { input: Some(input), .. }) => self.give_up(*input),
            ServerEvent::Error(_)
            | ServerEvent::Handled { .. }
            | ServerEvent::Token { .. }
            | ServerEvent::ToolCall(_)
            | ServerEvent::ToolCancelled { .. }
            | ServerEvent::Reported { .. }
            | ServerEvent::Vocabulary { .. }
            | ServerEvent::Withheld { .. }
            | ServerEvent::ReplyCut { .. } => {}
        }
        self.send_waiting();
        Some(envelope)
    }

    /// Call it every second or so. `may_move` is false in the middle of an exchange.
    pub fn tick(&mut self, may_move: bool) {
        let now = Instant::now();
        if !self.is_linked() || self.retry_at.is_some() {
            self.give_up_stale_typing();
        }
        if self.retry_at.take_if(|at| *at <= now).is_some() {
            self.outbox.rewind();
            self.send_waiting();
        }
        self.move_on(may_move);
    }

    fn status_changed(&mut self, status: SessionStatus) {
        if let Some((session, _)) = &mut self.joined {
            session.status = status;
        }
        self.outbox.settle_status(status);
        // What the user has asked for since is newer than this.
        if !self.outbox.awaits_status() {
            self.pause.follow(status);
        }
    }

    fn send_waiting(&mut self) {
        if let (Some(carrier), Some(_), None) = (&self.carrier, self.welcomed_at, self.retry_at) {
            while let Some(event) = self.outbox.next_to_send() {
                carrier.send(event);
            }
        }
    }
}

fn may_pass(code: ErrorCode) -> bool {
    matches!(code, ErrorCode::Unavailable | ErrorCode::TooMany)
}
