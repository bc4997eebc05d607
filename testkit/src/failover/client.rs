//! A client that keeps talking, and resumes as the API says: by its cursor, with what is unanswered.

use std::{
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use fastrand::Rng;
use jarvis_client::{Dialer, Link};
use jarvis_protocol::*;
use tokio::{
    sync::watch,
    time::{Instant, sleep, sleep_until, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    history::{ClientHistory, Sent},
    lines::Line,
};
use crate::TestClient;

/// One line in this many is an instruction, unless the client still waits for its last one.
const INSTRUCTION_ONE_IN: u32 = 10;
/// Past this many unanswered inputs it falls silent, so that a slow machine is not buried.
const UNANSWERED: usize = 16;
const BEFORE_DIALLING_AGAIN: Duration = Duration::from_millis(100);

/// What the run wants of every client.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// Use your own node only, so that every node has clients when the next fault comes.
    AtHome,
    /// Leave a node that fails you.
    Roaming,
    /// Send nothing new.
    Finishing,
}

#[derive(Clone, Copy)]
pub(super) enum Pace {
    /// So that every fault finds inputs on their way.
    Hurried,
    Speaking,
}

impl Pace {
    fn pause(self, rng: &mut Rng) -> Duration {
        Duration::from_millis(rng.u64(match self {
            Self::Hurried => 100..900,
            Self::Speaking => 1000..5000,
        }))
    }
}

pub(super) struct Habits {
    pub name: String,
    pub session: SessionId,
    /// An index into the dialers.
    pub home: usize,
    /// How long it waits for a silent node. This doubles for as long as no node answers.
    pub patience: Duration,
    pub rng: Rng,
}

#[derive(Clone)]
pub(super) struct Surroundings {
    pub dialers: Arc<[Dialer]>,
    pub phase: watch::Receiver<Phase>,
    pub numbers: Arc<AtomicU32>,
    pub pace: Pace,
}

#[derive(Default)]
pub(super) struct Record {
    pub history: ClientHistory,
    /// Any but `unavailable`.
    pub refusals: Vec<Refusal>,
    pub connections: usize,
    pub acknowledgements: Vec<Acknowledgement>,
    pub unanswered: Vec<Unanswered>,
}

pub(super) struct Acknowledgement {
    pub node: usize,
    pub first_sent: Instant,
    pub came: Instant,
}

pub(super) struct Unanswered {
    input: Input,
    /// Its place in the history's `sent`.
    index: usize,
    pub first_sent: Instant,
}

pub(super) struct Client {
    pub session: SessionId,
    pub home: usize,
    record: Arc<Mutex<Record>>,
    _task: AbortOnDropHandle<()>,
}

impl Client {
    pub fn start(habits: Habits, surroundings: Surroundings) -> Self {
        let history = ClientHistory { connector_type: habits.name.clone(), ..Default::default() };
        let record = Arc::new(Mutex::new(Record { history, ..Default::default() }));
        let (session, home) = (habits.session, habits.home);
        let (patience, next_line) = (habits.patience, Instant::now());
        let talker = Talker { habits, surroundings, record: record.clone(), patience, next_line };
        Self { session, home, record, _task: AbortOnDropHandle::new(tokio::spawn(talker.run())) }
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }
}

impl Record {
    pub fn cursor(&self) -> Seq {
        self.history.seen.last().map_or(0, |message| message.seq)
    }

    /// When a node that `counts` first accepted an input that did not exist before `since`.
    pub fn progress(&self, since: Instant, counts: impl Fn(usize) -> bool) -> Option<Instant> {
        let later = self.acknowledgements.iter().rev().take_while(|ack| ack.came > since);
        later.filter(|ack| ack.first_sent > since && counts(ack.node)).last().map(|ack| ack.came)
    }

    fn add(&mut self, line: Line) -> Input {
        let (input, index) = (line.input(), self.history.sent.len());
        self.history.sent.push(Sent { id: input.id, line, accepted: Vec::new(), outcome: None });
        self.unanswered.push(Unanswered { input: input.clone(), index, first_sent: Instant::now() });
        input
    }

    fn accept(&mut self, id: MessageId, seq: Seq, node: usize) {
        let Some(sent) = self.history.sent.iter_mut().rfind(|sent| sent.id == id) else { return };
        sent.accepted.push(seq);
        let Some(place) = self.unanswered.iter().position(|open| open.input.id == id) else { return };
        let first_sent = self.unanswered[place].first_sent;
        self.acknowledgements.push(Acknowledgement { node, first_sent, came: Instant::now() });
        if !sent.line.is_instruction() {
            self.unanswered.remove(place);
        }
    }

    /// Gives the instruction, if it is this client's and was still open.
    fn handle(&mut self, id: MessageId, outcome: Outcome) -> Option<Line> {
        let place = self.unanswered.iter().position(|open| open.input.id == id)?;
        let sent = &mut self.history.sent[self.unanswered.remove(place).index];
        sent.outcome = Some(outcome);
        Some(sent.line)
    }
}

struct Talker {
    habits: Habits,
    surroundings: Surroundings,
    record: Arc<Mutex<Record>>,
    patience: Duration,
    next_line: Instant,
}

impl Talker {
    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }

    fn phase(&self) -> Phase {
        *self.surroundings.phase.borrow()
    }

    async fn run(mut self) {
        let mut node = self.habits.home;
        loop {
            let cursor = self.record().cursor();
            let hello = TestClient::hello(Join::Session(self.habits.session), Some(cursor));
            let hello = Hello { connector_type: self.habits.name.clone(), ..hello };
            match timeout(self.patience, self.surroundings.dialers[node](hello)).await {
                Ok(Ok(link)) => drop(self.converse(link, node).await),
                Ok(Err(refusal)) => self.note(refusal),
                Err(_) => self.patience *= 2,
            }
            sleep(BEFORE_DIALLING_AGAIN).await;
            node = match self.phase() {
                Phase::Roaming => (node + 1) % self.surroundings.dialers.len(),
                Phase::AtHome | Phase::Finishing => self.habits.home,
            };
        }
    }

    /// Ends when the link is lost, silent or no longer wanted.
    async fn converse(&mut self, Link { to_core, mut from_core }: Link, node: usize) -> Option<()> {
        self.record().connections += 1;
        let mut outgoing: Vec<Input> =
            self.record().unanswered.iter().map(|open| open.input.clone()).collect();
        let (mut phase, mut last_heard) = (self.surroundings.phase.clone(), Instant::now());
        loop {
            for input in outgoing.drain(..) {
                to_core.send(ClientEvent::Input(input)).await.ok()?;
            }
            let is_waiting = !self.record().unanswered.is_empty();
            let is_away = node != self.habits.home;
            tokio::select! {
                biased;
                envelope = from_core.recv() => {
                    last_heard = Instant::now();
                    self.hear(envelope?.event, node, &mut outgoing)?;
                }
                () = sleep_until(self.next_line) => {
                    if !is_waiting {
                        last_heard = Instant::now();
                    }
                    outgoing.extend(self.think_of_a_line());
                }
                () = sleep_until(last_heard + self.patience), if is_waiting => {
                    self.patience *= 2;
                    return None;
                }
                _ = async { phase.wait_for(|phase| *phase != Phase::Roaming).await.is_ok() }, if is_away => {
                    return None;
                }
            }
        }
    }

    fn hear(&mut self, event: ServerEvent, node: usize, outgoing: &mut Vec<Input>) -> Option<()> {
        match event {
            ServerEvent::Message(message) => self.record().history.seen.push(*message),
            ServerEvent::Accepted { input, seq } => {
                self.patience = self.habits.patience;
                self.record().accept(input, seq, node);
            }
            ServerEvent::Handled { input, outcome } => {
                let mut record = self.record();
                if let (Some(Line::Ticket(_)), Outcome::Asked) = (record.handle(input, outcome), outcome) {
                    outgoing.push(record.add(Line::Yes));
                }
            }
            ServerEvent::Error(refusal) => {
                self.note(refusal);
                return None;
            }
            _ => {}
        }
        Some(())
    }

    fn think_of_a_line(&mut self) -> Option<Input> {
        let rng = &mut self.habits.rng;
        self.next_line = Instant::now() + self.surroundings.pace.pause(rng);
        let (instructs, wants_ticket) = (rng.u32(..INSTRUCTION_ONE_IN) == 0, rng.bool());
        let mut record = self.record();
        if self.phase() == Phase::Finishing || record.unanswered.len() >= UNANSWERED {
            return None;
        }
        let may_instruct = record.unanswered.iter().all(|open| open.input.level == Level::Background);
        let line = match (instructs && may_instruct, wants_ticket) {
            (false, _) => Line::Overheard,
            (true, false) => Line::Chat,
            (true, true) => Line::Ticket,
        };
        Some(record.add(line(self.surroundings.numbers.fetch_add(1, Ordering::Relaxed))))
    }

    fn note(&self, refusal: Refusal) {
        if refusal.code != ErrorCode::Unavailable {
            self.record().refusals.push(refusal);
        }
    }
}
