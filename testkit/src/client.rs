//! A Channel for tests: it keeps every event, and waits for the one that a test needs.

use std::time::Duration;

use jarvis_client::{Dialer, Link};
use jarvis_protocol::*;

/// Long enough for a busy machine. No test waits this long unless it is failing.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Waits for something that sends no event.
pub async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let looking = async {
        loop {
            match look().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(25)).await,
            }
        }
    };
    tokio::time::timeout(PATIENCE, looking).await.unwrap_or_else(|_| panic!("waited in vain for {what}"))
}

pub struct TestClient {
    link: Link,
    pub session: Session,
    pub connection: ConnectionId,
    /// The question that was open on joining.
    pub question: Option<Box<Message>>,
    /// Everything read since the Welcome.
    pub events: Vec<ServerEvent>,
}

/// How an input was left, and what Jarvis said meanwhile.
#[derive(Debug)]
pub struct Answer {
    pub outcome: Outcome,
    pub text: String,
}

impl Answer {
    #[track_caller]
    pub fn assert(&self, outcome: Outcome, parts: &[&str]) {
        let has_all = parts.iter().all(|part| self.text.contains(part));
        assert!(self.outcome == outcome && has_all, "expected {outcome} with {parts:?}, got {self:?}");
    }
}

impl TestClient {
    pub fn hello(join: Join, cursor: Option<Seq>) -> Hello {
        Hello {
            protocol: PROTOCOL_VERSION,
            connector_type: "test".into(),
            link_id: "test".into(),
            capabilities: vec![capability::TEXT.into()],
            tools: Vec::new(),
            join,
            cursor,
        }
    }

    pub async fn join(dialer: &Dialer, join: Join, cursor: Option<Seq>) -> Self {
        Self::greet(dialer, Self::hello(join, cursor)).await
    }

    pub async fn greet(dialer: &Dialer, hello: Hello) -> Self {
        let mut link = dialer(hello).await.unwrap();
        let first = link.from_core.recv().await.expect("a Welcome");
        let ServerEvent::Welcome { session, question } = first.event else { panic!("no Welcome: {first:?}") };
        Self { link, session, connection: first.connection.unwrap(), question, events: Vec::new() }
    }

    pub async fn send(&self, event: ClientEvent) {
        self.link.to_core.send(event).await.expect("an open link");
    }

    /// Sends an instruction, and does not wait.
    pub async fn tell(&self, text: &str) -> Input {
        let input = Input::typed(text);
        self.send(ClientEvent::Input(input.clone())).await;
        input
    }

    pub async fn ask(&mut self, text: &str) -> Answer {
        let input = self.tell(text).await;
        self.answer_to(&input).await
    }

    /// Returns once the lines are committed.
    pub async fn overhear(&mut self, lines: &[&str]) {
        for line in lines {
            let input = Input { level: Level::Background, link_type: LinkType::Voice, ..Input::typed(*line) };
            self.send(ClientEvent::Input(input.clone())).await;
            self.accepted(&input).await;
        }
    }

    /// The next event, or `None` once the link is lost.
    pub async fn next(&mut self) -> Option<ServerEvent> {
        let Ok(envelope) = tokio::time::timeout(PATIENCE, self.link.from_core.recv()).await else {
            panic!("no event came after {:#?}", self.last_events());
        };
        let event = envelope?.event;
        self.events.push(event.clone());
        Some(event)
    }

    /// Reads on until `pick` takes an event.
    pub async fn until<T>(&mut self, mut pick: impl FnMut(ServerEvent) -> Option<T>) -> T {
        while let Some(event) = self.next().await {
            if let Some(picked) = pick(event) {
                return picked;
            }
        }
        panic!("the link was lost after {:#?}", self.last_events());
    }

    pub async fn accepted(&mut self, sent: &Input) -> Seq {
        self.until(|event| match event {
            ServerEvent::Accepted { input, seq } if input == sent.id => Some(seq),
            ServerEvent::Error(refusal) => panic!("refused: {refusal}"),
            _ => None,
        })
        .await
    }

    pub async fn answer_to(&mut self, sent: &Input) -> Answer {
        let mut replies = Vec::new();
        self.until(|event| match event {
            ServerEvent::Message(message) if message.role == Role::Assistant => {
                replies.push(message.text);
                None
            }
            ServerEvent::Handled { input, outcome } if input == sent.id => {
                Some(Answer { outcome, text: replies.join("\n") })
            }
            ServerEvent::Error(refusal) => panic!("refused: {refusal}"),
            _ => None,
        })
        .await
    }

    pub async fn next_message(&mut self, role: Role) -> Message {
        self.until(|event| match event {
            ServerEvent::Message(message) if message.role == role => Some(*message),
            _ => None,
        })
        .await
    }

    pub async fn next_token(&mut self) {
        self.until(|event| matches!(event, ServerEvent::Token { .. }).then_some(())).await;
    }

    pub async fn next_refusal(&mut self) -> Refusal {
        self.until(|event| if let ServerEvent::Error(refusal) = event { Some(refusal) } else { None }).await
    }

    /// The Messages read so far.
    pub fn messages(&self) -> Vec<Message> {
        let messages = self.events.iter().filter_map(|event| match event {
            ServerEvent::Message(message) => Some(Message::clone(message)),
            _ => None,
        });
        messages.collect()
    }

    /// Disconnects, and waits until the Core has let go of its end.
    pub async fn leave(self) {
        let Link { to_core, mut from_core } = self.link;
        drop(to_core);
        let drained = async { while from_core.recv().await.is_some() {} };
        tokio::time::timeout(PATIENCE, drained).await.expect("the Core to close its end");
    }

    fn last_events(&self) -> &[ServerEvent] {
        &self.events[self.events.len().saturating_sub(5)..]
    }
}
