//! How an Agent is written: as a plain function over the steps that its turn has recorded.
//!
//! Each method names a step. If the journal has that step, the method returns what was recorded. If
//! not, it returns the `Need` as an error, which `?` carries out to the machine. The machine journals
//! the step and runs the Agent again from the top, so an Agent resumes anywhere and repeats nothing.

mod memory;
mod models;
mod notices;
mod parts;

use jarvis_protocol::*;
use jiff::SignedDuration;
pub(crate) use memory::is_for_lack_of_memory;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    ContextRequest, Judgement, SessionContext, Settings,
    context::{DEFAULT_TOOLS_SERVER, GET_SESSION_CONTEXT},
    memory_tools::SEARCH_MEMORY,
    policy::{self, Nature},
    reflex::{Reflex, reflex},
    state::{Call, Record, Turn},
    text::{closed, without_wake_word},
};

pub(crate) type Flow<T> = Result<T, Box<Need>>;

#[derive(Debug)]
pub(crate) enum Need {
    Judge {
        step: String,
        judgement: Judgement,
    },
    /// With `reply`, the tokens stream to the Connections as the reply of that step.
    Generate {
        step: String,
        request: ModelRequest,
        reply: Option<String>,
    },
    Plan {
        step: String,
        server: String,
        tool: String,
        arguments: Value,
    },
    Approve(CallId),
    Decline(CallId),
    Start {
        call: Call,
        is_write: bool,
    },
    /// A write was started by a run that is gone.
    GiveUpOn(Call),
    Say {
        step: String,
        text: String,
    },
    Note {
        step: String,
        text: String,
    },
    /// A step that is done once its fact is committed.
    Record(Fact),
    Post {
        fact: Fact,
        happening: Happening,
    },
    Ask {
        step: String,
        expects: Expects,
    },
    Sleep {
        step: String,
        duration: SignedDuration,
        will_retry: bool,
    },
    End(Outcome),
}

pub(crate) struct CallRequest {
    pub server: String,
    pub tool: String,
    pub arguments: Value,
    pub nature: Nature,
    /// What to ask, if the call needs approval.
    pub question: String,
    pub expects: Expects,
    /// Ask even where policy would allow, as for a preview or a possible duplicate.
    pub must_ask: bool,
}

impl CallRequest {
    pub fn new(server: &str, tool: &str, arguments: Value, nature: Nature, question: String) -> Self {
        Self {
            server: server.into(),
            tool: tool.into(),
            arguments,
            nature,
            question,
            expects: Expects::Approval,
            must_ask: false,
        }
    }
}

pub(crate) enum CallEnd {
    Ran(ToolResult),
    Denied,
    /// The Member did not say yes. This is what they said.
    Declined(String),
}

pub(crate) struct Script<'a> {
    turn: &'a Turn,
    kind: SessionType,
    pub settings: &'a Settings,
    pub now: Timestamp,
    /// The entries whose text has shaped this run so far.
    pub sources: Vec<EntryRef>,
    /// The Agent at work, by which its language model is chosen.
    pub agent: String,
    /// Before each step's name, in one part of a request that has several.
    prefix: String,
}

fn need<T>(need: Need) -> Flow<T> {
    Err(Box::new(need))
}

impl<'a> Script<'a> {
    pub fn new(turn: &'a Turn, kind: SessionType, settings: &'a Settings, now: Timestamp) -> Self {
        Self {
            turn,
            kind,
            settings,
            now,
            sources: vec![turn.instruction.entry()],
            agent: String::new(),
            prefix: String::new(),
        }
    }

    pub fn turn_id(&self) -> TurnId {
        self.turn.id
    }

    pub fn member(&self) -> UserId {
        self.turn.member
    }

    pub fn instruction(&self) -> &'a Message {
        &self.turn.instruction
    }

    /// The instruction's words, without the wake word.
    pub fn request(&self) -> String {
        without_wake_word(&self.turn.instruction.text)
    }

    pub fn is_spoken(&self) -> bool {
        reply_link_type(&self.turn.latest.message, self.kind) == LinkType::Voice
    }

    pub fn is_copilot(&self) -> bool {
        self.kind == SessionType::Copilot
    }

    pub fn rely_on(&mut self, entries: impl IntoIterator<Item = EntryRef>) {
        self.sources.extend(entries);
    }

    pub fn named(&self, step: &str) -> String {
        format!("{}{step}", self.prefix)
    }

    fn has_taken(&self, step: &str) -> bool {
        self.turn.steps.contains_key(&self.named(step))
    }

    fn once(&mut self, step: &str, needed: impl FnOnce(String) -> Need) -> Flow<()> {
        if self.has_taken(step) { Ok(()) } else { need(needed(self.named(step))) }
    }

    fn recorded(&mut self, step: &str) -> Option<&'a Record> {
        let step = self.turn.steps.get(&self.named(step))?;
        self.sources.push(EntryRef { session: self.turn.instruction.session, seq: step.seq });
        Some(&step.record)
    }

    fn observed<T: DeserializeOwned>(&mut self, step: &str) -> Option<Result<T, String>> {
        Some(match self.recorded(step)? {
            Record::Failed(cause) => Err(cause.clone()),
            Record::Value(value) => T::deserialize(value).map_err(|_| "its record was deleted".into()),
            _ => Err("its record is of another kind".into()),
        })
    }

    pub fn judge<T: DeserializeOwned>(
        &mut self,
        step: &str,
        judgement: impl FnOnce() -> Judgement,
    ) -> Flow<Result<T, String>> {
        self.observed(step)
            .map_or_else(|| need(Need::Judge { step: self.named(step), judgement: judgement() }), Ok)
    }

    /// The model's JSON for the request's schema, or why there is none.
    pub fn generate<T: DeserializeOwned>(
        &mut self,
        step: &str,
        request: ModelRequest,
    ) -> Flow<Result<T, String>> {
        let Some(text) = self.observed::<String>(step) else {
            return self.prompt(&self.named(step), request, None);
        };
        Ok(text.and_then(|text| {
            serde_json::from_str(&text)
                .map_err(|_| "The language model's answer did not follow the schema.".into())
        }))
    }

    /// Streams the model's text. The Agent then says it as the step `reply`.
    pub fn stream(&mut self, step: &str, request: ModelRequest, reply: &str) -> Flow<Result<String, String>> {
        self.observed(step)
            .map_or_else(|| self.prompt(&self.named(step), request, Some(self.named(reply))), Ok)
    }

    /// What was said and done before this turn. Agents name the parts that they use in `rely_on`.
    pub fn context(&mut self, request: ContextRequest) -> Flow<SessionContext> {
        self.context_at("context", request)
    }

    /// For a turn that reads more than once.
    pub fn context_at(&mut self, step: &str, mut request: ContextRequest) -> Flow<SessionContext> {
        let may_recall = policy::decide(
            self.settings,
            DEFAULT_TOOLS_SERVER,
            SEARCH_MEMORY,
            Nature::Read,
            SignedDuration::ZERO,
        ) == Policy::Allow;
        request.recall = request.recall.filter(|_| may_recall);
        let question = "May I read this Session's history?".into();
        let call = CallRequest::new(
            DEFAULT_TOOLS_SERVER,
            GET_SESSION_CONTEXT,
            json!(request),
            Nature::Read,
            question,
        );
        match self.call_aside(step, call)? {
            CallEnd::Ran(ToolResult::Succeeded { output }) => {
                let mut context: SessionContext = serde_json::from_value(output).unwrap_or_default();
                context
                    .exchange
                    .retain(|line| line.entry.seq < self.turn.instruction.seq || line.role != Role::User);
                context.calls.retain(|call| call.turn != self.turn.id);
                Ok(context)
            }
            CallEnd::Ran(
                ToolResult::Failed { error } | ToolResult::NotSent { error } | ToolResult::Unknown { error },
            ) => self.fail(format!("I couldn't read what was said before. {}", closed(&error))),
            CallEnd::Denied | CallEnd::Declined(_) => Ok(SessionContext::default()),
        }
    }

    /// A call whose result does not become a source of later steps.
    fn call_aside(&mut self, step: &str, request: CallRequest) -> Flow<CallEnd> {
        let sources = self.sources.len();
        let end = self.call(step, request)?;
        self.sources.truncate(sources);
        Ok(end)
    }

    /// Every Tool Call that an Agent makes passes through here, and so through policy and approval.
    /// What runs is the arguments as first recorded: an approval is bound to those.
    pub fn call(&mut self, step: &str, request: CallRequest) -> Flow<CallEnd> {
        let Some(Record::Call(call)) = self.recorded(step) else {
            let CallRequest { server, tool, arguments, .. } = request;
            return need(Need::Plan { step: self.named(step), server, tool, arguments });
        };
        let approval = format!("{step}/approval");
        let is_write = request.nature != Nature::Read;
        match call.status {
            CallStatus::Planned => {
                let waited = self.now.duration_since(self.turn.latest.accepted);
                let approved =
                    match policy::decide(self.settings, &call.server, &call.tool, request.nature, waited) {
                        Policy::Deny => false,
                        Policy::Allow if !request.must_ask && !self.has_taken(&approval) => true,
                        _ => {
                            reflex(&self.ask(&approval, request.question, request.expects)?)
                                == Some(Reflex::Yes)
                        }
                    };
                need(if approved { Need::Approve(call.id) } else { Need::Decline(call.id) })
            }
            CallStatus::Declined => Ok(match self.answer(&approval) {
                Some(answer) if reflex(&answer.text) != Some(Reflex::Yes) => {
                    CallEnd::Declined(without_wake_word(&answer.text))
                }
                _ => CallEnd::Denied,
            }),
            CallStatus::Started if is_write && request.nature != Nature::RepeatableChange => {
                need(Need::GiveUpOn(call.clone()))
            }
            CallStatus::Approved | CallStatus::Started => need(Need::Start { call: call.clone(), is_write }),
            CallStatus::Succeeded | CallStatus::Failed | CallStatus::Unknown => {
                let deleted = || ToolResult::Unknown { error: "its record was deleted".into() };
                Ok(CallEnd::Ran(call.result.clone().unwrap_or_else(deleted)))
            }
        }
    }

    pub fn say(&mut self, step: &str, text: impl Into<String>) -> Flow<()> {
        self.once(step, |step| Need::Say { step, text: text.into() })
    }

    /// The Member's answer, without the wake word.
    pub fn ask(&mut self, step: &str, question: impl Into<String>, expects: Expects) -> Flow<String> {
        self.say(&format!("{step}/question"), question)?;
        match self.answer(step) {
            Some(answer) => Ok(without_wake_word(&answer.text)),
            None => need(Need::Ask { step: self.named(step), expects }),
        }
    }

    pub fn answer(&mut self, step: &str) -> Option<&'a Message> {
        if let Record::Answer(answer) = self.recorded(step)? { Some(answer) } else { None }
    }

    /// Asks for something that the turn cannot do without. "No" ends the turn.
    pub fn ask_for(&mut self, step: &str, question: impl Into<String>, expects: Expects) -> Flow<String> {
        let answer = self.ask(step, question, expects)?;
        if reflex(&answer) == Some(Reflex::No) { self.leave_it() } else { Ok(answer) }
    }

    /// Says `text`, which ends in a proposal, and ends the turn unless the Member takes it up.
    pub fn offer(&mut self, step: &str, text: impl Into<String>) -> Flow<()> {
        let answer = self.ask(step, text, Expects::Offer)?;
        if reflex(&answer) == Some(Reflex::No) { self.finish("Okay.") } else { Ok(()) }
    }

    /// Lets other turns run, and goes on later.
    pub fn sleep(&mut self, step: &str, duration: SignedDuration) -> Flow<()> {
        self.once(step, |step| Need::Sleep { step, duration, will_retry: false })
    }

    /// As `sleep`, before another try at what was asked for.
    pub fn wait_to_retry(&mut self, step: &str, duration: SignedDuration) -> Flow<()> {
        self.once(step, |step| Need::Sleep { step, duration, will_retry: true })
    }

    pub fn end<T>(&mut self, outcome: Outcome) -> Flow<T> {
        need(Need::End(outcome))
    }

    pub fn finish<T>(&mut self, text: impl Into<String>) -> Flow<T> {
        self.say(CLOSING, text)?;
        self.end(Outcome::Completed)
    }

    pub fn fail<T>(&mut self, text: impl Into<String>) -> Flow<T> {
        self.say("failure", text)?;
        self.end(Outcome::Failed)
    }

    pub fn leave_it<T>(&mut self) -> Flow<T> {
        self.say(CLOSING, "Okay, I'll leave it.")?;
        self.end(Outcome::Cancelled)
    }
}

/// The step under which `finish` says its text.
pub(crate) const CLOSING: &str = "reply";

pub(crate) fn reply_link_type(input: &Message, kind: SessionType) -> LinkType {
    if kind == SessionType::Call { LinkType::Voice } else { input.link_type }
}
