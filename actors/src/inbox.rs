//! What a client has sent and its Session has not yet dealt with. It outlives restarts of both actors, and
//! the Session's moves, so that nothing is lost, and a `cancel` never overtakes the input before it.

use jarvis_protocol::*;
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedSemaphorePermit;

use crate::session::Epoch;

#[derive(Default)]
pub(crate) struct Inbox {
    pending: Vec<Pending>,
    pushed: u64,
    pub has_hung_up: bool,
}

/// One event of a client, on its way to the Session.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Item {
    /// Counts the Connection's events.
    pub number: u64,
    pub event: ClientEvent,
    pub arrived: Timestamp,
    /// Once it has been sent before, the input that follows it. If that is committed, this was dealt with.
    pub next_input: Option<MessageId>,
}

struct Pending {
    item: Item,
    sent_to: Option<Epoch>,
    was_sent: bool,
    /// One of the places that a client may fill.
    _place: OwnedSemaphorePermit,
}

impl Inbox {
    pub fn push(&mut self, event: ClientEvent, place: OwnedSemaphorePermit) {
        self.pushed += 1;
        let item = Item { number: self.pushed, event, arrived: Timestamp::now(), next_input: None };
        self.pending.push(Pending { item, sent_to: None, was_sent: false, _place: place });
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn mark_unsent(&mut self) {
        self.pending.iter_mut().for_each(|pending| pending.sent_to = None);
    }

    /// The events that the writer of `epoch` has not been sent, in order.
    pub fn take_unsent(&mut self, epoch: Epoch) -> Vec<Item> {
        let (mut unsent, mut next_input) = (Vec::new(), None);
        for pending in self.pending.iter_mut().rev() {
            if pending.sent_to.replace(epoch) != Some(epoch) {
                unsent.push(Item {
                    next_input: next_input.filter(|_| pending.was_sent),
                    ..pending.item.clone()
                });
            }
            pending.was_sent = true;
            if let ClientEvent::Input(input) = &pending.item.event {
                next_input = Some(input.id);
            }
        }
        unsent.reverse();
        unsent
    }

    /// Lets go of an event that is no input, and so has no answer of its own.
    pub fn dealt(&mut self, number: u64) {
        self.pending.retain(|pending| pending.item.number != number);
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
        self.pending.retain(|pending| match &pending.item.event {
            ClientEvent::Input(input) if input.id == *id => !is_last_word && input.level != Level::Background,
            _ => true,
        });
    }
}
