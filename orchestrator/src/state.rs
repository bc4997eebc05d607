//! A Session's state: a fold over its journal, plus the work that this process has in flight.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jarvis_protocol::*;
use serde_json::Value;

use crate::{hearings::Hearings, machine::InFlight};

#[derive(Debug)]
pub struct State {
    pub(crate) session: SessionId,
    user: UserId,
    pub(crate) kind: SessionType,
    pub(crate) status: SessionStatus,
    pub(crate) last_seq: Seq,
    pub(crate) queue: VecDeque<Prompting>,
    /// Turns that have not ended. The first that is not waiting has the foreground.
    pub(crate) turns: Vec<Turn>,
    pub(crate) hearings: Hearings,
    pub(crate) in_flight: InFlight,
}

/// An input that calls for something.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Prompting {
    pub message: Message,
    pub accepted: Timestamp,
    is_erased: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Turn {
    pub id: TurnId,
    pub member: UserId,
    /// Empty in a turn that a Notice started.
    pub instruction: Message,
    pub happening: Option<Box<Happening>>,
    /// The instruction, or the last answer.
    pub latest: Prompting,
    /// Whether `latest` has had its `Handled`.
    pub handled: bool,
    pub steps: BTreeMap<String, Step>,
    pub last_reply: Option<Message>,
    pub wait: Option<Wait>,
    /// One of its entries was forgotten, or written off the record before the Session was loaded.
    pub has_lost_text: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    /// The entry that holds the step's latest text.
    pub seq: Seq,
    pub record: Record,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Record {
    Value(Value),
    Failed(String),
    Call(Call),
    Answer(Box<Message>),
    Passed,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Call {
    pub id: CallId,
    pub server: String,
    pub tool: String,
    pub arguments: Value,
    pub status: CallStatus,
    pub result: Option<ToolResult>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Wait {
    Answer { step: String, expects: Expects, asked: Seq, expires: Timestamp },
    Until { time: Timestamp, will_retry: bool },
}

impl State {
    /// The state after entry `seq`, where it was settled. Apply the later entries to catch up.
    pub fn settled_at(session: &Session, seq: Seq) -> Self {
        Self {
            session: session.id,
            user: session.user,
            kind: session.kind,
            status: session.status,
            last_seq: seq,
            queue: VecDeque::new(),
            turns: Vec::new(),
            hearings: Hearings::default(),
            in_flight: InFlight::default(),
        }
    }

    pub fn status(&self) -> SessionStatus {
        self.status
    }

    pub fn last_seq(&self) -> Seq {
        self.last_seq
    }

    /// Nothing is queued, running or waiting, so a later fold can start from here.
    pub fn is_settled(&self) -> bool {
        self.queue.is_empty() && self.turns.is_empty()
    }

    /// Those who have something queued, running or waiting.
    pub fn members_at_work(&self) -> BTreeSet<UserId> {
        let queued = self.queue.iter().filter_map(|queued| queued.message.author);
        queued.chain(self.turns.iter().map(|turn| turn.member)).collect()
    }

    /// When `Event::Ticked` is next due.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.turns.iter().filter_map(Turn::deadline).min()
    }

    /// The questions that wait for an answer, and from whom.
    pub fn open_questions(&self) -> impl Iterator<Item = (UserId, &Message)> {
        let asking = self.turns.iter().filter(|turn| matches!(turn.wait, Some(Wait::Answer { .. })));
        asking.filter_map(|turn| Some((turn.member, turn.last_reply.as_ref()?)))
    }

    /// Whether the input's `Handled` is still to come.
    pub fn is_handling(&self, input: MessageId) -> bool {
        self.queue.iter().any(|queued| queued.message.id == input)
            || self.turns.iter().any(|turn| turn.latest.message.id == input && !turn.handled)
    }

    /// Whether two states fold to the same thing, aside from work in flight and what was lately heard.
    pub fn agrees_with(&self, other: &Self) -> bool {
        (self.status, self.last_seq, &self.queue, &self.turns)
            == (other.status, other.last_seq, &other.queue, &other.turns)
    }

    pub(crate) fn turn_asking(&self, user: UserId) -> Option<&Turn> {
        self.turns.iter().find(|turn| turn.member == user && matches!(turn.wait, Some(Wait::Answer { .. })))
    }

    /// Folds one entry in. It decides nothing: the next `step` ends a turn whose text was deleted.
    pub fn apply(&mut self, entry: &Entry) {
        self.last_seq = entry.seq;
        match &entry.fact {
            Fact::StatusChanged { status } => self.status = *status,
            Fact::InputAccepted { queued } => {
                entry.message.iter().for_each(|message| self.hearings.remember(message));
                let message = entry.message.clone().filter(|_| *queued);
                self.queue.extend(message.map(|message| Prompting {
                    message,
                    accepted: entry.time,
                    is_erased: false,
                }));
            }
            Fact::InputDropped { input, reason } => {
                self.dequeue(*input);
                if matches!(reason, DropReason::Stale | DropReason::HeardByAnotherDevice) {
                    self.hearings.forget(*input);
                }
            }
            Fact::TurnStarted { turn, input } => {
                let input = self.dequeue(*input).unwrap_or_else(|| self.stand_in_for(*input, entry));
                self.turns.extend(Turn::new(*turn, input));
            }
            Fact::Noticed { turn, notice, member, link_type } => {
                let happening =
                    entry.content.clone().and_then(|content| serde_json::from_value(content).ok());
                let mut cause = self.stand_in_for(MessageId(notice.0), entry);
                (cause.message.author, cause.message.link_type) = (Some(*member), *link_type);
                cause.is_erased = happening.is_none();
                self.turns.extend(Turn::new(*turn, cause).map(|turn| Turn {
                    happening,
                    handled: true,
                    ..turn
                }));
            }
            Fact::QuestionAnswered { turn, step, input } => {
                let answer = self.dequeue(*input).unwrap_or_else(|| self.stand_in_for(*input, entry));
                if let Some(turn) = self.wake(*turn) {
                    turn.has_lost_text |= answer.is_erased;
                    turn.record(step, answer.message.seq, Record::Answer(Box::new(answer.message.clone())));
                    turn.latest = answer;
                    turn.handled = false;
                }
            }
            Fact::TurnWoke { turn } => drop(self.wake(*turn)),
            Fact::TurnEnded { turn, .. } => self.turns.retain(|live| live.id != *turn),
            Fact::ReplyCut { .. } | Fact::Learned { .. } => {}
            Fact::Judged { turn, .. }
            | Fact::ModelReplied { turn, .. }
            | Fact::StepFailed { turn, .. }
            | Fact::CallPlanned { turn, .. }
            | Fact::CallApproved { turn, .. }
            | Fact::CallDeclined { turn, .. }
            | Fact::CallStarted { turn, .. }
            | Fact::CallFinished { turn, .. }
            | Fact::Replied { turn, .. }
            | Fact::QuestionAsked { turn, .. }
            | Fact::NoticePosted { turn, .. }
            | Fact::NoticeWithdrawn { turn, .. }
            | Fact::Followed { turn, .. }
            | Fact::TurnSlept { turn, .. } => {
                if let Some(turn) = self.turns.iter_mut().find(|live| live.id == *turn) {
                    turn.apply(entry);
                }
            }
        }
    }

    fn dequeue(&mut self, input: MessageId) -> Option<Prompting> {
        self.queue.remove(self.queue.iter().position(|queued| queued.message.id == input)?)
    }

    /// An input that is no longer kept, or a Notice's, so that its turn can still end in words.
    fn stand_in_for(&self, input: MessageId, entry: &Entry) -> Prompting {
        let message = Message {
            id: input,
            session: self.session,
            seq: entry.seq,
            role: Role::User,
            level: Level::Instruction,
            text: String::new(),
            connector_type: "core".into(),
            link_type: LinkType::Chat,
            device: None,
            speaker: None,
            author: Some(self.user),
            audience: Audience::Session,
            capture: None,
            tool_calls: Vec::new(),
            tool_results: Vec::new(),
            time: entry.time,
        };
        Prompting { message, accepted: entry.time, is_erased: true }
    }

    /// A woken turn goes last, so that it takes the foreground from no other.
    fn wake(&mut self, id: TurnId) -> Option<&mut Turn> {
        let mut turn = self.turns.remove(self.turns.iter().position(|turn| turn.id == id)?);
        turn.wait = None;
        self.turns.push(turn);
        self.turns.last_mut()
    }
}

impl Step {
    pub fn call(&self) -> Option<&Call> {
        if let Record::Call(call) = &self.record { Some(call) } else { None }
    }
}

impl Turn {
    fn new(id: TurnId, input: Prompting) -> Option<Self> {
        Some(Self {
            id,
            member: input.message.author?,
            instruction: input.message.clone(),
            happening: None,
            has_lost_text: input.is_erased,
            latest: input,
            handled: false,
            steps: BTreeMap::new(),
            last_reply: None,
            wait: None,
        })
    }

    pub fn deadline(&self) -> Option<Timestamp> {
        self.wait.as_ref().map(|(Wait::Answer { expires: time, .. } | Wait::Until { time, .. })| *time)
    }

    pub fn only_watches(&self) -> bool {
        matches!(self.wait, Some(Wait::Until { will_retry: false, .. }))
    }

    pub fn only_offers(&self) -> bool {
        matches!(self.wait, Some(Wait::Answer { expects: Expects::Offer, .. }))
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.steps.values().filter_map(Step::call)
    }

    fn record(&mut self, step: &str, seq: Seq, record: Record) {
        self.steps.insert(step.to_owned(), Step { seq, record });
    }

    fn apply(&mut self, entry: &Entry) {
        let content = || entry.content.clone().unwrap_or_default();
        self.has_lost_text |= match &entry.fact {
            Fact::Judged { .. } | Fact::ModelReplied { .. } | Fact::CallPlanned { .. } => {
                entry.content.is_none()
            }
            // Sending a reply has no result, and no sources.
            Fact::CallFinished { .. } => entry.content.is_none() && !entry.sources.is_empty(),
            Fact::Replied { .. } => entry.message.is_none(),
            _ => false,
        };
        match &entry.fact {
            Fact::Judged { step, .. } | Fact::ModelReplied { step, .. } => {
                self.record(step, entry.seq, Record::Value(content()));
            }
            Fact::StepFailed { step, .. } => {
                self.record(
                    step,
                    entry.seq,
                    Record::Failed(content().as_str().unwrap_or_default().to_owned()),
                );
            }
            Fact::CallPlanned { step, call, server, tool, .. } => {
                let (server, tool, status) = (server.clone(), tool.clone(), CallStatus::Planned);
                let call = Call { id: *call, server, tool, arguments: content(), status, result: None };
                self.record(step, entry.seq, Record::Call(call));
            }
            Fact::CallApproved { call, .. } => self.update_call(*call, CallStatus::Approved, entry),
            Fact::CallDeclined { call, .. } => self.update_call(*call, CallStatus::Declined, entry),
            Fact::CallStarted { call, .. } => self.update_call(*call, CallStatus::Started, entry),
            Fact::CallFinished { call, status, .. } => self.update_call(*call, *status, entry),
            Fact::Replied { step, .. } => {
                self.record(step, entry.seq, Record::Passed);
                self.last_reply.clone_from(&entry.message);
            }
            Fact::NoticePosted { step, .. }
            | Fact::NoticeWithdrawn { step, .. }
            | Fact::Followed { step, .. } => {
                self.record(step, entry.seq, Record::Passed);
            }
            Fact::QuestionAsked { step, expects, expires, .. } => {
                let step = step.clone();
                self.wait =
                    Some(Wait::Answer { step, expects: *expects, asked: entry.seq, expires: *expires });
                self.handled = true;
            }
            Fact::TurnSlept { step, until, will_retry, .. } => {
                self.record(step, entry.seq, Record::Passed);
                self.wait = Some(Wait::Until { time: *until, will_retry: *will_retry });
                self.handled |= !will_retry;
            }
            _ => {}
        }
    }

    fn update_call(&mut self, id: CallId, status: CallStatus, entry: &Entry) {
        for step in self.steps.values_mut() {
            if let Record::Call(call) = &mut step.record
                && call.id == id
            {
                call.status = status;
                if let Some(content) = &entry.content {
                    call.result = serde_json::from_value(content.clone()).ok();
                    step.seq = entry.seq;
                }
            }
        }
    }
}
