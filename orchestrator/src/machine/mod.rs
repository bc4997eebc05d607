//! `step`: one event in, entries and effects out.

mod erasure;
mod inputs;
mod journal;
mod needs;
mod notices;
mod work;

use jarvis_protocol::*;
pub(crate) use work::InFlight;

use crate::{Decision, Event, Settings, State, agents, script::Script, state::Wait};

/// The returned entries are already applied to `state`. If they cannot be committed, load it afresh.
pub fn step(state: &mut State, event: Event, now: Timestamp, settings: &Settings) -> Decision {
    let mut machine = Machine { state, now, settings, decision: Decision::default() };
    if let Event::Forgotten { entries } = &event {
        machine.mark_forgotten(entries);
    }
    machine.end_turns_that_lost_text();
    machine.pass_time();
    match event {
        Event::Heard { user, connector_type, link_id, arrived, input, may_be_coding } => {
            machine.hear(user, connector_type, link_id, arrived, input, may_be_coding)
        }
        Event::Noticed { notice, link_type } => machine.notice(*notice, link_type),
        Event::Cancelled { user } => machine.cancel(Some(user)),
        Event::Interrupted { reply, spoken_chars } => machine.cut_reply(reply, spoken_chars),
        Event::StatusSet { status } => machine.set_status(status),
        Event::Streamed { work, text } => machine.stream(work, &text),
        Event::Finished { work, observation } => machine.observe(work, observation),
        Event::Lost { work } => machine.lose(work),
        Event::Forgotten { .. } | Event::Ticked => {}
    }
    machine.advance();
    machine.decision
}

struct Machine<'a> {
    state: &'a mut State,
    now: Timestamp,
    settings: &'a Settings,
    decision: Decision,
}

impl Machine<'_> {
    /// Runs before every event, so that a late timer cannot let an expired approval through.
    fn pass_time(&mut self) {
        let due = self.state.turns.iter().filter(|turn| turn.deadline().is_some_and(|time| time <= self.now));
        for turn in due.cloned().collect::<Vec<_>>() {
            match turn.wait {
                Some(Wait::Until { .. }) => self.record(Fact::TurnWoke { turn: turn.id }),
                _ => self.end_turn(&turn, Outcome::Cancelled),
            }
        }
    }

    /// Goes on until the foreground waits for work, or there is nothing left to do.
    fn advance(&mut self) {
        while self.state.status == SessionStatus::Active && !self.state.in_flight.is_busy() {
            if let Some(turn) = self.state.turns.iter().find(|turn| turn.wait.is_none()).cloned() {
                let settings = self.settings.guests.get(&turn.member).unwrap_or(self.settings);
                let mut script = Script::new(&turn, self.state.kind, settings, self.now);
                let Err(need) = agents::run(&mut script);
                self.meet(&turn, *need, script.sources);
            } else if let Some(next) = self.state.queue.front() {
                self.take_up(&next.message.clone());
            } else {
                break;
            }
        }
    }
}
