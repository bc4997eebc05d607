//! A long Session, written to the journal as a Core writes it: overheard talk, and now and then a turn.

use anyhow::Result;
use jarvis_protocol::*;
use jarvis_store::Store;
use jiff::{SignedDuration, Timestamp};

use crate::talk::Talk;

/// The text of the last Message, which the browser waits for.
pub const NEWEST: &str = "That was the last thing that anybody said in this Session.";
/// Of these, the first two are a question and its reply.
const STRETCH: usize = 10;
const APART: SignedDuration = SignedDuration::from_secs(8);
const ENTRIES_AT_ONCE: usize = 1000;

/// Sessions of any length end with the same words, so that the browser has as much to draw.
pub async fn write_session(store: &Store, member: Member, messages: usize) -> Result<SessionId> {
    let now = Timestamp::now();
    let today = now.to_zoned_datetime(jiff::tz::TimeZone::UTC).date();
    let session = store.join_session(member, Join::New(SessionType::Call), today).await?;
    let stretches = messages.div_ceil(STRETCH);
    let time = now - APART * i32::try_from(stretches * STRETCH)?;
    let mut journal = Journal { session, entries: Vec::new(), time };
    for from_the_end in (0..stretches).rev() {
        let mut talk = Talk::new(from_the_end as u64);
        let mut lines = talk.meeting("", journal.time, STRETCH - 1).into_iter();
        journal.turn(talk.question(), lines.next().map(|line| line.text).unwrap_or_default());
        for line in lines {
            let heard = journal.message(Role::User, Level::Background, line.text);
            let heard = Message { speaker: Some(line.speaker.into()), ..heard };
            journal.push(Fact::InputAccepted { queued: false }, Some(heard));
        }
    }
    if let Some(last) = journal.entries.last_mut().and_then(|entry| entry.message.as_mut()) {
        last.text = NEWEST.into();
    }

    let claim = store.claim(member.workspace, journal.session.id, "bench").await?;
    for entries in journal.entries.chunks(ENTRIES_AT_ONCE) {
        store.append(&claim, entries, true).await?;
    }
    store.release(&claim).await?;
    Ok(journal.session.id)
}

struct Journal {
    session: Session,
    entries: Vec<Entry>,
    time: Timestamp,
}

impl Journal {
    fn turn(&mut self, question: String, reply: String) {
        let (turn, asked) = (TurnId::generate(), self.message(Role::User, Level::Instruction, question));
        let input = asked.id;
        self.push(Fact::InputAccepted { queued: true }, Some(asked));
        self.push(Fact::TurnStarted { turn, input }, None);
        let reply = self.message(Role::Assistant, Level::Conversation, reply);
        self.push(Fact::Replied { turn, step: "reply".into() }, Some(reply));
        self.push(Fact::TurnEnded { turn, outcome: Outcome::Completed }, None);
    }

    fn next_seq(&self) -> Seq {
        self.entries.len() as Seq + 1
    }

    fn message(&mut self, role: Role, level: Level, text: String) -> Message {
        self.time += APART;
        Message {
            id: MessageId::generate(),
            session: self.session.id,
            seq: self.next_seq(),
            role,
            level,
            text,
            connector_type: "desktop".into(),
            link_type: LinkType::Voice,
            device: None,
            speaker: None,
            author: (role == Role::User).then_some(self.session.user),
            audience: Audience::Session,
            capture: None,
            tool_calls: Vec::new(),
            tool_results: Vec::new(),
            time: self.time,
        }
    }

    fn push(&mut self, fact: Fact, message: Option<Message>) {
        let (seq, time) = (self.next_seq(), self.time);
        self.entries.push(Entry { seq, time, fact, message, content: None, sources: Vec::new() });
    }
}
