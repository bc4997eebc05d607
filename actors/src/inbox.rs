//! What a client has sent and its Session has not yet dealt with. It outlives restarts of both actors, so
//! that nothing is lost, and a `cancel` never overtakes the input before it.

use std::sync::{Arc, Mutex};

use jarvis_protocol::*;
use tokio::sync::OwnedSemaphorePermit;

use crate::{session::Run, sessions::lock};

#[derive(Default)]
pub(crate) struct Inbox {
    pending: Vec<Pending>,
    pub has_hung_up: bool,
}

struct Pending {
    event: ClientEvent,
    /// The run of the Session that it last went to, from this run of the Connection.
    sent_to: Option<Run>,
    place: Place,
}

/// One of the places that a client may fill. Freeing it says that the event must not be acted on again.
#[derive(Clone)]
pub(crate) struct Place(Arc<Mutex<Option<OwnedSemaphorePermit>>>);

impl Place {
    pub fn free(&self) {
        lock(&self.0).take();
    }

    pub fn is_free(&self) -> bool {
        lock(&self.0).is_none()
    }
}

impl Inbox {
    pub fn push(&mut self, event: ClientEvent, permit: OwnedSemaphorePermit) {
        self.pending.push(Pending { event, sent_to: None, place: Place(Arc::new(Mutex::new(Some(permit)))) });
    }

    pub fn mark_unsent(&mut self) {
        self.pending.iter_mut().for_each(|pending| pending.sent_to = None);
    }

    /// The events that `run` has not been sent, in order.
    pub fn take_unsent(&mut self, run: Run) -> Vec<(ClientEvent, Place)> {
        self.pending.retain(|pending| !pending.place.is_free());
        let mut unsent = Vec::new();
        for pending in &mut self.pending {
            if pending.sent_to.replace(run) != Some(run) {
                unsent.push((pending.event.clone(), pending.place.clone()));
            }
        }
        unsent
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
