//! A Member's turns that have not ended. They are read from the journal, so on any node and with no actor asked.

use std::collections::HashMap;

use jarvis_orchestrator::{DEFAULT_TOOLS_SERVER, State, agent_at_work};
use jarvis_protocol::{limits::SHOWN_BYTES, *};
use jarvis_store::StoreError;

use crate::services::Services;

const JOURNAL_PAGE: u64 = 500;

pub(super) async fn open(services: &Services, member: Member) -> Result<Vec<OpenTurn>, StoreError> {
    let (store, mut open) = (&services.store, Vec::new());
    for (session, settled) in store.unsettled_sessions(member).await? {
        let settings = services.turn_settings(member.user).await?;
        let (mut state, mut fold) = (State::settled_at(&session, settled), Fold::default());
        while state.last_seq() < session.last_seq {
            let entries = store.journal(member.workspace, session.id, state.last_seq(), JOURNAL_PAGE).await?;
            if entries.is_empty() {
                return Err(StoreError::Damaged("sessions.last_seq"));
            }
            for entry in &entries {
                // Only the latest turn's Agent can be asked for, so each is noted before another takes over.
                if matches!(entry.fact, Fact::TurnStarted { .. } | Fact::Noticed { .. }) {
                    fold.name_latest(agent_at_work(&state, entry.time, &settings));
                }
                state.apply(entry);
                fold.apply(&session, entry);
            }
        }
        fold.name_latest(agent_at_work(&state, Timestamp::now(), &settings));
        open.extend(fold.turns.into_iter().filter(|turn| fold.members.get(&turn.turn) == Some(&member.user)));
    }
    for turn in &mut open {
        turn.calls.retain(|call| call.server != DEFAULT_TOOLS_SERVER);
    }
    open.sort_by_key(|turn| turn.started);
    Ok(open)
}

#[derive(Default)]
struct Fold {
    /// In the order that `State` has them.
    turns: Vec<OpenTurn>,
    queued: HashMap<MessageId, Message>,
    members: HashMap<TurnId, UserId>,
    replies: HashMap<TurnId, Option<Message>>,
}

impl Fold {
    fn name_latest(&mut self, agent: Option<String>) {
        if let Some(turn) = self.turns.last_mut() {
            turn.agent = agent;
        }
    }

    fn apply(&mut self, &Session { id: session, user: opener, .. }: &Session, entry: &Entry) {
        let begin = |turn, instruction| OpenTurn {
            session,
            turn,
            started: entry.time,
            instruction,
            agent: None,
            calls: Vec::new(),
            question: None,
            sleeps_until: None,
        };
        match entry.fact.clone() {
            Fact::InputAccepted { queued: true } => {
                self.queued.extend(entry.message.clone().map(|input| (input.id, input)));
            }
            Fact::TurnStarted { turn, input } => {
                let input = self.queued.remove(&input);
                // As in `State`, one that is no longer kept counts as the opener's.
                self.members.insert(turn, input.as_ref().and_then(|input| input.author).unwrap_or(opener));
                self.turns.push(begin(turn, input.map(|input| input.text)));
            }
            Fact::Noticed { turn, member, .. } => {
                self.members.insert(turn, member);
                self.turns.push(begin(turn, None));
            }
            Fact::TurnEnded { turn, .. } => self.turns.retain(|open| open.turn != turn),
            Fact::Replied { turn, .. } => _ = self.replies.insert(turn, entry.message.clone()),
            Fact::QuestionAsked { turn, expects, expires, .. } => {
                let message = self.replies.remove(&turn).flatten();
                self.change(turn, |open| {
                    let call = open.calls.iter().rfind(|call| call.status == CallStatus::Planned).cloned();
                    open.question = message.map(|message| OpenQuestion { message, expects, expires, call });
                });
            }
            Fact::TurnSlept { turn, until, .. } => self.change(turn, |open| open.sleeps_until = Some(until)),
            Fact::QuestionAnswered { turn, .. } | Fact::TurnWoke { turn } => {
                self.change(turn, |open| (open.question, open.sleeps_until) = (None, None));
                self.turns.sort_by_key(|open| open.turn == turn);
            }
            Fact::CallPlanned { turn, call: id, member, server, tool, .. } => {
                let call = ToolCall {
                    id,
                    planned: EntryRef { session, seq: entry.seq },
                    turn,
                    member,
                    server,
                    tool,
                    arguments: entry.content.clone().unwrap_or_default(),
                    status: CallStatus::Planned,
                    result: None,
                    planned_at: entry.time,
                };
                self.change(turn, |open| open.calls.push(call));
            }
            Fact::CallApproved { call, .. } => self.move_on(call, CallStatus::Approved, entry),
            Fact::CallDeclined { call, .. } => self.move_on(call, CallStatus::Declined, entry),
            Fact::CallStarted { call, .. } => self.move_on(call, CallStatus::Started, entry),
            Fact::CallFinished { call, status, .. } => self.move_on(call, status, entry),
            _ => {}
        }
    }

    fn change(&mut self, turn: TurnId, change: impl FnOnce(&mut OpenTurn)) {
        if let Some(open) = self.turns.iter_mut().find(|open| open.turn == turn) {
            change(open);
        }
    }

    fn move_on(&mut self, id: CallId, status: CallStatus, entry: &Entry) {
        if let Some(call) = self.turns.iter_mut().flat_map(|open| &mut open.calls).find(|call| call.id == id)
        {
            let shown = entry.content.clone().filter(|content| content.to_string().len() <= SHOWN_BYTES);
            (call.status, call.result) =
                (status, shown.and_then(|content| serde_json::from_value(content).ok()));
        }
    }
}
