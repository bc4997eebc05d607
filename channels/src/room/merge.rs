//! Every Seat of a Room is sent the same Session. This makes one stream of them.

use std::collections::VecDeque;

use jarvis_protocol::*;
use tokio::sync::{Mutex, broadcast, mpsc};

use crate::Place;

const RECENT_REPLIES: usize = 64;

#[derive(Clone)]
pub(crate) enum Shown {
    Message(Box<Message>),
    Token { reply: MessageId, text: String, device: Option<String> },
}

pub(super) struct Merge {
    place: Place,
    to_printer: mpsc::Sender<Shown>,
    to_speakers: broadcast::Sender<(String, Shown)>,
    progress: Mutex<Progress>,
}

struct Progress {
    cursor: Seq,
    /// The Connection from which each reply's tokens are taken, or none once it is whole.
    replies: VecDeque<(MessageId, Option<ConnectionId>)>,
}

impl Merge {
    pub fn new(
        place: Place,
        cursor: Seq,
        to_printer: mpsc::Sender<Shown>,
        to_speakers: broadcast::Sender<(String, Shown)>,
    ) -> Self {
        Self {
            place,
            to_printer,
            to_speakers,
            progress: Mutex::new(Progress { cursor, replies: VecDeque::new() }),
        }
    }

    pub async fn cursor(&self) -> Seq {
        self.progress.lock().await.cursor
    }

    pub async fn message(&self, message: Box<Message>) {
        let mut progress = self.progress.lock().await;
        let is_for_all = self.place.is_private || message.audience == Audience::Session;
        if !is_for_all || message.seq <= progress.cursor {
            return;
        }
        let is_from_here = message.device.as_ref() == Some(&self.place.id);
        let is_shown = match message.role {
            Role::User => message.level != Level::Background && !is_from_here,
            Role::Assistant | Role::System => true,
            Role::Tool => false,
        };
        let seq = message.seq;
        if is_shown {
            progress.note(message.id, None);
            let shown = Shown::Message(message);
            let _ = self.to_speakers.send((self.place.id.clone(), shown.clone()));
            let _ = self.to_printer.send(shown).await;
        }
        progress.cursor = seq;
    }

    pub async fn token(
        &self,
        from: Option<ConnectionId>,
        reply: MessageId,
        text: String,
        device: Option<String>,
    ) {
        let mut progress = self.progress.lock().await;
        match progress.replies.iter().rfind(|(known, _)| *known == reply) {
            Some((_, source)) if *source != from => return,
            Some(_) => {}
            None => progress.note(reply, from),
        }
        let shown = Shown::Token { reply, text, device };
        let _ = self.to_speakers.send((self.place.id.clone(), shown.clone()));
        // The whole Message makes up for any that are dropped.
        let _ = self.to_printer.try_send(shown);
    }
}

impl Progress {
    fn note(&mut self, reply: MessageId, source: Option<ConnectionId>) {
        if self.replies.len() == RECENT_REPLIES {
            self.replies.pop_front();
        }
        self.replies.push_back((reply, source));
    }
}
