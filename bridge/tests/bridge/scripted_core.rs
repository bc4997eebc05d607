//! A Core whose every move is made by the test.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use jarvis_client::{Dialer, Link};
use jarvis_protocol::*;
use tokio::sync::mpsc;

/// Only a test that fails waits this long.
const DEADLINE: Duration = Duration::from_secs(180);

pub async fn within_deadline<T>(what: &str, next: impl Future<Output = Option<T>>) -> T {
    let next = tokio::time::timeout(DEADLINE, next).await.ok().flatten();
    next.unwrap_or_else(|| panic!("waited in vain for {what}"))
}

type Ends = (mpsc::Receiver<ClientEvent>, mpsc::Sender<Envelope<ServerEvent>>);

pub struct ScriptedCore {
    pub session: Session,
    pub question: Option<Box<Message>>,
    pub dialer: Dialer,
    /// The text of each guess that `next` has passed over.
    pub guesses: Vec<Option<String>>,
    is_away: Arc<AtomicBool>,
    dials: mpsc::UnboundedReceiver<(Hello, Ends)>,
    link: Option<Ends>,
}

pub fn session(kind: SessionType) -> Session {
    Session {
        id: SessionId::generate(),
        workspace: WorkspaceId::generate(),
        user: UserId::generate(),
        kind,
        status: SessionStatus::Active,
        last_seq: 0,
        created_at: Timestamp::now(),
        updated_at: Timestamp::now(),
        shared_after: None,
    }
}

impl ScriptedCore {
    pub fn new(kind: SessionType) -> Self {
        let is_away = Arc::new(AtomicBool::new(false));
        let refuses = is_away.clone();
        let (dialled, dials) = mpsc::unbounded_channel();
        let dialer: Dialer = Arc::new(move |hello| {
            if refuses.load(Ordering::SeqCst) {
                return Box::pin(async { Err(Refusal::new(ErrorCode::Unavailable, "nobody answers")) });
            }
            let ((to_core, from_bridge), (to_bridge, from_core)) = (mpsc::channel(64), mpsc::channel(1024));
            let _ = dialled.send((hello, (from_bridge, to_bridge)));
            Box::pin(async { Ok(Link { to_core, from_core }) })
        });
        Self {
            guesses: Vec::new(),
            session: session(kind),
            question: None,
            dialer,
            is_away,
            dials,
            link: None,
        }
    }

    pub async fn welcome(&mut self) -> Hello {
        self.is_away.store(false, Ordering::SeqCst);
        let (hello, link) = within_deadline("the Bridge to dial", self.dials.recv()).await;
        hello.validate().unwrap();
        self.link = Some(link);
        self.send(ServerEvent::Welcome { session: self.session.clone(), question: self.question.clone() });
        hello
    }

    pub fn hang_up(&mut self) {
        self.link = None;
    }

    /// Hangs up, and refuses every dial until the next `welcome`.
    pub fn go_away(&mut self) {
        self.refuse_dials();
        self.hang_up();
    }

    pub fn refuse_dials(&self) {
        self.is_away.store(true, Ordering::SeqCst);
    }

    pub fn send(&self, event: ServerEvent) {
        let envelope = Envelope {
            event,
            session: Some(self.session.id),
            connection: None,
            user: None,
            time: Timestamp::now(),
        };
        self.link.as_ref().unwrap().1.try_send(envelope).unwrap();
    }

    pub async fn next(&mut self) -> ClientEvent {
        loop {
            let event =
                within_deadline("an event from the Bridge", self.link.as_mut().unwrap().0.recv()).await;
            event.validate().unwrap();
            let ClientEvent::Guess { input } = event else { return event };
            self.guesses.push(input.map(|input| input.text));
        }
    }

    /// What the Bridge has sent and the test has not taken.
    pub fn leftover(&mut self) -> Option<ClientEvent> {
        let link = &mut self.link.as_mut()?.0;
        std::iter::from_fn(|| link.try_recv().ok()).find(|event| !matches!(event, ClientEvent::Guess { .. }))
    }

    pub async fn unacknowledged_input(&mut self) -> Input {
        match self.next().await {
            ClientEvent::Input(input) => input,
            other => panic!("expected an input, not {other:?}"),
        }
    }

    /// Accepts the next event, which must be an input of this level that holds these words.
    pub async fn expect(&mut self, level: Level, words: &str) -> Input {
        let input = self.unacknowledged_input().await;
        assert!(
            input.level == level && input.text.to_lowercase().contains(words),
            "expected {level} {words:?}, not {input:?}"
        );
        self.session.last_seq += 1;
        self.send(ServerEvent::Accepted { input: input.id, seq: self.session.last_seq });
        input
    }

    /// Commits a spoken reply, without sending it.
    pub fn commit(&mut self, id: MessageId, text: &str) -> Box<Message> {
        self.session.last_seq += 1;
        Box::new(Message {
            id,
            session: self.session.id,
            seq: self.session.last_seq,
            role: Role::Assistant,
            level: Level::Conversation,
            text: text.to_owned(),
            connector_type: "core".to_owned(),
            link_type: LinkType::Voice,
            speaker: None,
            author: None,
            audience: Audience::Session,
            capture: None,
            device: None,
            tool_calls: Vec::new(),
            tool_results: Vec::new(),
            time: Timestamp::now(),
        })
    }

    pub fn stream(&self, reply: MessageId, text: &str) {
        for word in text.split_inclusive(' ') {
            self.send(ServerEvent::Token {
                reply,
                text: word.to_owned(),
                link_type: LinkType::Voice,
                device: None,
            });
        }
    }

    pub fn reply(&mut self, text: &str) -> MessageId {
        let id = MessageId::generate();
        let message = self.commit(id, text);
        self.send(ServerEvent::Message(message));
        id
    }

    pub fn handled(&self, input: &Input) {
        self.send(ServerEvent::Handled { input: input.id, outcome: Outcome::Completed });
    }
}
