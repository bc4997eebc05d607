//! Posting a Session's Messages in a place, in order, and a reply as it grows.

use std::sync::Arc;

use jarvis_protocol::*;
use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until},
};
use uuid::Uuid;

use super::{CURSORS, Parts, Seats, Shown, awaits_answer};
use crate::{
    Fault, Place, Post,
    markup::{Span, Style, spans, split},
    platform::persist,
};

pub(super) struct Printer {
    parts: Arc<Parts>,
    place: Place,
    seats: Seats,
    draft: Option<Draft>,
}

/// A reply that is still being written. Only as much as fits one message is shown.
struct Draft {
    reply: MessageId,
    text: String,
    shown: Vec<Span>,
    posted: Option<String>,
    has_grown: bool,
    was_tried: bool,
    not_before: Instant,
}

impl Printer {
    pub fn new(parts: Arc<Parts>, place: Place, seats: Seats) -> Self {
        Self { parts, place, seats, draft: None }
    }

    pub async fn run(mut self, mut shown: mpsc::Receiver<Shown>) {
        loop {
            let due = self.draft.as_ref().filter(|draft| draft.has_grown).map(|draft| draft.not_before);
            tokio::select! {
                biased;
                next = shown.recv() => match next {
                    Some(Shown::Token { reply, text, .. }) => self.grow(reply, &text),
                    Some(Shown::Message(message)) => self.print(&message).await,
                    None => return,
                },
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => self.show_draft().await,
            }
        }
    }

    /// The first showing waits too, so that a short reply is posted once and whole.
    fn grow(&mut self, reply: MessageId, text: &str) {
        self.draft.take_if(|draft| draft.reply != reply);
        let draft = self.draft.get_or_insert_with(|| Draft {
            reply,
            text: String::new(),
            shown: Vec::new(),
            posted: None,
            has_grown: false,
            was_tried: false,
            not_before: Instant::now() + self.parts.platform.edit_every(&self.place),
        });
        draft.text.push_str(text);
        draft.has_grown = true;
    }

    async fn show_draft(&mut self) {
        let (Some(draft), platform) = (&mut self.draft, &self.parts.platform) else { return };
        let mut so_far = spans(&draft.text);
        so_far.push(Span::new(" …", Style::Plain));
        let first = split(&so_far, platform.dialect()).swap_remove(0);
        let post = Post {
            place: &self.place,
            spans: &first,
            question: None,
            key: key(&self.place, draft.reply, "draft"),
        };
        let outcome = match &draft.posted {
            Some(_) if first == draft.shown => Ok(()),
            Some(posted) => platform.edit(posted, post).await,
            None => platform.post(post).await.map(|posted| draft.posted = Some(posted)),
        };
        let mut pause = platform.edit_every(&self.place);
        match outcome {
            Ok(()) => draft.shown = first,
            Err(fault) => pause = pause.max(fault.pause(0)),
        }
        (draft.has_grown, draft.was_tried, draft.not_before) = (false, true, Instant::now() + pause);
    }

    async fn print(&mut self, message: &Message) {
        let draft = self.draft.take_if(|draft| draft.reply == message.id);
        if let Some(draft) = draft.as_ref().filter(|draft| draft.was_tried) {
            sleep_until(draft.not_before).await;
        }
        let (mut posted, question) = (draft.and_then(|draft| draft.posted), self.as_question(message).await);
        let platform = &self.parts.platform;
        let pieces = split(&wording(message), platform.dialect());
        for (number, spans) in (1..).zip(&pieces) {
            let post = Post {
                place: &self.place,
                spans,
                question: question.filter(|_| number == pieces.len()),
                key: key(&self.place, message.id, &number.to_string()),
            };
            // Somebody may have deleted the draft, and then it is posted anew.
            if let Some(posted) = posted.take()
                && persist(u32::MAX, || platform.edit(&posted, post)).await.is_ok()
            {
                continue;
            }
            if let Err(Fault::Refused(cause)) = persist(u32::MAX, || platform.post(post)).await {
                tracing::warn!("{} refused a message for {}: {cause}", self.parts.kind, self.place.id);
            }
        }
        let keep = || async { Ok(self.parts.kept.set(CURSORS, &self.place.id, message.entry()).await?) };
        let _ = persist(u32::MAX, keep).await;
    }

    /// Without buttons, a typed answer still works.
    async fn as_question(&self, message: &Message) -> Option<MessageId> {
        let members: Vec<Member> = self.seats.lock().iter().map(|seat| seat.member).collect();
        for member in members.into_iter().filter(|_| message.role == Role::Assistant) {
            if awaits_answer(&*self.parts.registry, member, message.id).await == Ok(true) {
                return Some(message.id);
            }
        }
        None
    }
}

fn wording(message: &Message) -> Vec<Span> {
    if message.role != Role::User {
        return spans(&message.text);
    }
    let how = if message.link_type == LinkType::Voice { "said" } else { "wrote" };
    let who = format!("{} {how}:", message.speaker.as_deref().unwrap_or("You"));
    vec![Span::new(who, Style::Bold), Span::new(format!(" {}", message.text), Style::Plain)]
}

fn key(place: &Place, message: MessageId, part: &str) -> Uuid {
    Uuid::new_v5(&message.0, format!("{}/{part}", place.id).as_bytes())
}
