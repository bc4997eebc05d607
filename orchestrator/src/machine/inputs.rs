//! Listen and classify: accepting input, and deciding whether it starts, answers or ends a turn.

use jarvis_protocol::{limits::QUEUED_TURNS, *};

use super::Machine;
use crate::{
    Effect,
    reflex::{Reflex, answers, reflex},
    state::Wait,
};

impl Machine<'_> {
    pub(super) fn hear(&mut self, user: UserId, connector_type: String, input: Input) {
        let from_loopback = input.capture.as_ref().is_some_and(|capture| capture.track == Track::Loopback);
        let level = if from_loopback { Level::Background } else { input.level };
        let addressed = level != Level::Background;
        let stops = addressed && reflex(&input.text) == Some(Reflex::Stop);
        let queued = addressed && !stops;
        if let Some(refusal) = self.refusal(queued) {
            return self.answer(ServerEvent::Error(refusal.of_input(input.id)));
        }
        let message = Message {
            id: input.id,
            session: self.state.session,
            seq: self.next_seq(),
            role: Role::User,
            level,
            text: input.text,
            connector_type,
            link_type: input.link_type,
            speaker: input.speaker,
            author: Some(user),
            audience: Audience::Session,
            time: input.capture.as_ref().map_or(self.now, |capture| capture.start),
            capture: input.capture,
            tool_calls: Vec::new(),
            tool_results: Vec::new(),
        };
        let accepted = ServerEvent::Accepted { input: input.id, seq: message.seq };
        self.record_with(Fact::InputAccepted { queued }, Some(message), None, Vec::new());
        // After the Message, so that a client that stops at its last acknowledgement has seen everything.
        self.answer(accepted);
        if stops {
            self.cancel(Some(user));
        }
        if !queued && input.level != Level::Background {
            let outcome = if stops { Outcome::Completed } else { Outcome::Ignored };
            self.publish(ServerEvent::Handled { input: input.id, outcome });
        }
    }

    fn refusal(&self, queued: bool) -> Option<Refusal> {
        let (code, message) = match self.state.status {
            SessionStatus::Paused => {
                (ErrorCode::SessionPaused, "this Session is paused; resume it first".into())
            }
            SessionStatus::Ended => {
                (ErrorCode::SessionEnded, "this Session has ended; start a new one".into())
            }
            SessionStatus::Active if queued && self.state.queue.len() >= QUEUED_TURNS => (
                ErrorCode::TooMany,
                format!("{QUEUED_TURNS} instructions are already waiting; wait, or say \"stop\""),
            ),
            SessionStatus::Active => return None,
        };
        Some(Refusal::new(code, message))
    }

    fn answer(&mut self, event: ServerEvent) {
        self.decision.effects.push(Effect::Answer(event));
    }

    /// Deals with the first queued input.
    pub(super) fn take_up(&mut self, input: &Message) {
        let reflex = reflex(&input.text);
        let asking = input.author.and_then(|user| self.state.turn_asking(user)).cloned();
        if let Some(turn) = asking
            && let Some(Wait::Answer { step, expects, asked, .. }) = turn.wait.clone()
        {
            // A name may come before its question, but nobody can approve what they have not yet heard.
            let too_early = input.seq < asked && (reflex.is_some() || expects == Expects::ApprovalOrChange);
            if !too_early && answers(expects, &input.text) {
                return self.record(Fact::QuestionAnswered { turn: turn.id, step, input: input.id });
            }
            if reflex.is_some() {
                return self.drop_input(input.id, Outcome::Ignored);
            }
            // The speaker has moved on, so a later "yes" must not reach this question.
            self.end_turn(&turn, Outcome::Cancelled);
        }
        let is_anothers_question = reflex.is_some() && self.state.open_questions().next().is_some();
        if is_anothers_question
            || (reflex == Some(Reflex::Acknowledgement) && input.level == Level::Conversation)
        {
            return self.drop_input(input.id, Outcome::Ignored);
        }
        let turn = TurnId(self.next_id());
        self.state.in_flight.unstreamed = Some(turn);
        self.record(Fact::TurnStarted { turn, input: input.id });
    }

    fn drop_input(&mut self, input: MessageId, outcome: Outcome) {
        self.record(Fact::InputDropped { input });
        self.publish(ServerEvent::Handled { input, outcome });
    }

    /// Ends the turns, questions and queued inputs of one User, or of all. A sleeping turn is left: it
    /// only watches for the outcome of a write.
    pub(super) fn cancel(&mut self, user: Option<UserId>) {
        self.cancel_work(user);
        let asking = |wait: &Option<Wait>| matches!(wait, Some(Wait::Answer { .. }));
        for turn in self.state.turns.clone() {
            if asking(&turn.wait) && user.is_none_or(|user| turn.member == user) {
                self.end_turn(&turn, Outcome::Cancelled);
            }
        }
    }

    fn cancel_work(&mut self, user: Option<UserId>) {
        for queued in self.state.queue.clone() {
            if user.is_none() || queued.message.author == user {
                self.drop_input(queued.message.id, Outcome::Cancelled);
            }
        }
        for turn in self.state.turns.clone() {
            if turn.wait.is_none() && user.is_none_or(|user| turn.member == user) {
                self.abandon_work(&turn);
                self.end_turn(&turn, Outcome::Cancelled);
            }
        }
    }

    /// Pausing keeps an open question, until it expires.
    pub(super) fn set_status(&mut self, status: SessionStatus) {
        match (self.state.status, status) {
            (current, _) if current == status => return self.answer(ServerEvent::StatusChanged { status }),
            (SessionStatus::Ended, _) => {
                let refusal = self.refusal(false).map(ServerEvent::Error);
                return self.decision.effects.extend(refusal.map(Effect::Answer));
            }
            (_, SessionStatus::Active) => {}
            (_, SessionStatus::Paused) => self.cancel_work(None),
            (_, SessionStatus::Ended) => {
                self.cancel(None);
                for turn in self.state.turns.clone() {
                    self.end_turn(&turn, Outcome::Cancelled);
                }
            }
        }
        self.record(Fact::StatusChanged { status });
        self.publish(ServerEvent::StatusChanged { status });
    }
}
