//! What a client has sent and its Session has not yet dealt with. It outlives restarts of both actors, and
//! the Session's moves, so that nothing is lost, and a `cancel` never overtakes the input before it.

use jarvis_protocol::*;
use tokio::sync::OwnedSemaphorePermit;

use crate::session::Epoch;

#[derive(Default)]
pub(crate) struct Inbox {
    pending: Vec<Pending>,
    pushed: u64,
    pub has_hung_up: bool,
}

struct Pending {
    number: u64,
    event: ClientEvent,
    sent_to: Option<Epoch>,
    /// One of the places that a client may fill.
    _place: OwnedSemaphorePermit,
}

impl Inbox {
    pub fn push(&mut self, event: ClientEvent, place: OwnedSemaphorePermit) {
        self.pushed += 1;
        self.pending.push(Pending { number: self.pushed, event, sent_to: None, _place: place });
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn mark_unsent(&mut self) {
        self.pending.iter_mut().for_each(|pending| pending.sent_to = None);
    }

    /// The events that the writer of `epoch` has not been sent, in order, with their numbers.
    pub fn take_unsent(&mut self, epoch: Epoch) -> Vec<(u64, ClientEvent)> {
        let mut unsent = Vec::new();
        for pending in &mut self.pending {
            if pending.sent_to.replace(epoch) != Some(epoch) {
                unsent.push((pending.number, pending.event.clone()));
            }
        }
        unsent
    }

    /// Lets go of an event that is no input, and so has no answer of its own.
    pub fn dealt(&mut self, number: u64) {
        self.pending.retain(|pending| pending.number != number);
    }

    /// Lets go of an input once `answer`, which the client is getting, is the last word on it.
    pub fn settle(&mut self, answer: &ServerEvent) {
        let (id, is_last_word) = match answer {
            ServerEvent::Accepted { input, .. } => (input, false),
            ServerEvent::Handled { input, .. } | ServerEvent::Error(Refusal { input: Some(input), .. }) => {
                (input, true)
            }
            _ => return,
        };
        self.pending.retain(|pending| match &pending.event {
            ClientEvent::Input(input) if input.id == *id => !is_last_word && input.level != Level::Background,
            _ => true,
        });
    }
}
