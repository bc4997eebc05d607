//! What the Core has not yet acknowledged, in the order it was said.

use std::collections::VecDeque;

use jarvis_protocol::{ClientEvent, Input, Level, MessageId, SessionStatus, limits::INPUTS_IN_FLIGHT};

/// More than a working day of talk.
pub(crate) const CAPACITY: usize = 10_000;

#[derive(Default)]
pub(crate) struct Outbox {
    /// Only inputs and changes of status: nothing else is acknowledged.
    sent: VecDeque<ClientEvent>,
    unsent: VecDeque<ClientEvent>,
}

impl Outbox {
    /// When full, it gives up the oldest overheard line, or failing that the oldest event but a pause
    /// or the like, and returns it.
    pub fn push(&mut self, event: ClientEvent) -> Option<ClientEvent> {
        self.unsent.push_back(event);
        if self.unsent.len() <= CAPACITY {
            return None;
        }
        let overheard = |event: &ClientEvent| matches!(event, ClientEvent::Input(input) if input.level == Level::Background);
        let oldest = || self.unsent.iter().position(|event| !is_status(event));
        self.unsent.remove(self.unsent.iter().position(overheard).or_else(oldest).unwrap_or(0))
    }

    pub fn next_to_send(&mut self) -> Option<ClientEvent> {
        if self.sent.len() >= INPUTS_IN_FLIGHT {
            return None;
        }
        let event = self.unsent.pop_front()?;
        if let ClientEvent::Input(_) | ClientEvent::SetStatus { .. } = event {
            self.sent.push_back(event.clone());
        }
        Some(event)
    }

    /// The Core has accepted this input, or refused it for good.
    pub fn settle(&mut self, id: MessageId) {
        self.sent.retain(|event| !is_input(event, id));
        self.unsent.retain(|event| !is_input(event, id));
    }

    /// The Core has confirmed this status. Once a Session has ended, no change that was sent to it can follow.
    pub fn settle_status(&mut self, status: SessionStatus) {
        if status == SessionStatus::Ended {
            self.sent.retain(|event| !is_status(event));
        } else if let Some(first) = self.sent.iter().position(is_status)
            && self.sent[first] == (ClientEvent::SetStatus { status })
        {
            self.sent.remove(first);
        }
    }

    /// An `/end` that was meant for one Session must not reach the next.
    pub fn forget_ending(&mut self) {
        for events in [&mut self.sent, &mut self.unsent] {
            events.retain(|event| *event != ClientEvent::SetStatus { status: SessionStatus::Ended });
        }
    }

    pub fn awaits_status(&self) -> bool {
        self.sent.iter().chain(&self.unsent).any(is_status)
    }

    /// Puts an input that was already acknowledged at the front.
    pub fn send_again(&mut self, input: &Input) {
        if !self.sent.iter().chain(&self.unsent).any(|event| is_input(event, input.id)) {
            self.unsent.push_front(ClientEvent::Input(input.clone()));
        }
    }

    /// Everything unacknowledged goes again, in order. The Core knows an input by its id.
    pub fn rewind(&mut self) {
        self.sent.append(&mut self.unsent);
        std::mem::swap(&mut self.sent, &mut self.unsent);
    }

    pub fn is_empty(&self) -> bool {
        self.sent.is_empty() && self.unsent.is_empty()
    }
}

fn is_input(event: &ClientEvent, id: MessageId) -> bool {
    matches!(event, ClientEvent::Input(input) if input.id == id)
}

fn is_status(event: &ClientEvent) -> bool {
    matches!(event, ClientEvent::SetStatus { .. })
}
