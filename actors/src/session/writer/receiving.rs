//! What a Connection sends, on its way to becoming an event of the turn: once, and only if its sender may.

use std::time::Duration;

use jarvis_orchestrator::{self as orchestrator, Event};
use jarvis_protocol::*;

use super::{Result, Writer};
use crate::{
    agent_run,
    connection::News,
    inbox::Item,
    session::{Arguments, Sent, rehearsal::Rehearsal},
};

const LONGEST_CODE_RUN: Duration = Duration::from_secs(12 * 60 * 60);

impl Writer {
    /// Only the device knows whether the run is still going.
    async fn has_lately_started_coding(&self, user: UserId) -> Result<bool> {
        let Arguments { services, seat, .. } = &self.arguments;
        let member = agent_run::reader(seat.workspace, user);
        let last = services.patiently(|| services.store.recent_calls(member, &[code_tool::START], 1)).await?;
        Ok(last.iter().any(|call| Timestamp::now() < call.planned_at + LONGEST_CODE_RUN))
    }

    pub(super) async fn receive(&mut self, sent: Sent) -> Result {
        let Sent { connection, user, connector_type, link_id, item, .. } = sent;
        let Item { number, event, arrived, next_input } = item;
        let event = match event {
            ClientEvent::Input(mut input) => {
                if !self.seen_ids.is_surely_new(input.id)
                    && let Some(earlier) = self.committed(input.id).await?
                {
                    self.acknowledge_again(connection, user, &input, &earlier);
                    return Ok(());
                }
                self.settings.refresh(&self.arguments.services, &self.turns).await?;
                self.settings.include(&self.arguments.services, user).await?;
                self.attribute(user, &mut input).await?;
                let may_be_coding = input.level != Level::Background
                    && orchestrator::may_stop_a_run(&input.text)
                    && self.has_lately_started_coding(user).await?;
                let heard = Event::Heard { user, connector_type, link_id, arrived, input, may_be_coding };
                return self.step(heard, Some(connection)).await;
            }
            ClientEvent::Guess { input } => {
                self.rehearsal = None;
                let is_free = self.arguments.services.models.default.is_free();
                if let Some(input) =
                    input.filter(|_| is_free && self.turns.is_settled() && user == self.claim.session.user)
                {
                    let heard =
                        Event::Heard { user, connector_type, link_id, arrived, input, may_be_coding: false };
                    let (services, settings) = (self.arguments.services.clone(), self.settings.all.clone());
                    self.rehearsal = Some(Rehearsal::start(services, self.session(), heard, settings));
                }
                self.arguments.seat.tell(Some(connection), News::Dealt(number));
                return Ok(());
            }
            // Either would take something from the others.
            ClientEvent::SetStatus { .. } | ClientEvent::Interrupted { .. }
                if user != self.claim.session.user =>
            {
                if matches!(event, ClientEvent::SetStatus { .. }) {
                    let message = "only its opener can pause, resume or end a Session; ask them";
                    self.deliver(
                        Some(connection),
                        ServerEvent::Error(Refusal::new(ErrorCode::Unauthorized, message)),
                    );
                }
                self.arguments.seat.tell(Some(connection), News::Dealt(number));
                return Ok(());
            }
            ClientEvent::Cancel => Event::Cancelled { user },
            ClientEvent::Interrupted { reply, spoken_chars } => Event::Interrupted { reply, spoken_chars },
            ClientEvent::SetStatus { status } => Event::StatusSet { status },
            ClientEvent::Hello(_)
            | ClientEvent::ToolResult { .. }
            | ClientEvent::Report { .. }
            | ClientEvent::InCall { .. } => {
                return Ok(());
            }
        };
        let was_overtaken = match next_input {
            Some(input) => self.committed(input).await?.is_some(),
            None => false,
        };
        if !was_overtaken && self.dealt.get(&connection).is_none_or(|dealt| *dealt < number) {
            self.dealt.insert(connection, number);
            self.step(event, Some(connection)).await?;
        }
        self.arguments.seat.tell(Some(connection), News::Dealt(number));
        Ok(())
    }

    /// In a shared Session a Member's words bear their Profile's name, whatever their Channel calls them.
    async fn attribute(&mut self, user: UserId, input: &mut Input) -> Result {
        let Arguments { services, seat, .. } = &self.arguments;
        let may_be_anothers = input.speaker.is_some() || input.link_type == LinkType::Voice;
        if input.level == Level::Background && may_be_anothers {
            return Ok(());
        }
        let session = &mut self.claim.session;
        if session.shared_after.is_none() {
            let latest = services.patiently(|| services.store.any_session(seat.id)).await?;
            session.shared_after = latest.and_then(|latest| latest.shared_after);
        }
        if session.shared_after.is_some() {
            input.speaker = Some(services.patiently(|| services.store.user(user)).await?.profile.name);
        }
        Ok(())
    }

    async fn committed(&self, input: MessageId) -> Result<Option<Message>> {
        let Arguments { services, seat, .. } = &self.arguments;
        Ok(services.patiently(|| services.store.message(seat.workspace, seat.id, input)).await?)
    }

    fn acknowledge_again(&self, from: ConnectionId, user: UserId, input: &Input, earlier: &Message) {
        let answer = |event| self.deliver(Some(from), event);
        // One that was forgotten, or said off the record, has no text to compare.
        if earlier.author != Some(user) || !(earlier.text.is_empty() || earlier.text == input.text) {
            let refusal =
                Refusal::new(ErrorCode::Malformed, "another Message has this id; give each input a new one");
            return answer(ServerEvent::Error(refusal.of_input(input.id)));
        }
        answer(ServerEvent::Accepted { input: input.id, seq: earlier.seq });
        if input.level != Level::Background && !self.turns.is_handling(input.id) {
            let asked = self.turns.open_questions().any(|(asked, _)| asked == user);
            answer(ServerEvent::Handled {
                input: input.id,
                outcome: if asked { Outcome::Asked } else { Outcome::Repeated },
            });
        }
    }
}
