//! The Sessions and their Connections. In each, one client asks and the others listen.

use std::{
    collections::VecDeque,
    sync::Mutex,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use jarvis_client::{Dialer, Link};
use jarvis_protocol::*;
use jarvis_testkit::{PATIENCE, Script, TestClient};
use tokio::{sync::watch, time::timeout};

const SESSIONS_OPENED_AT_ONCE: usize = 16;

/// Turns go round the Sessions, one at a time in each.
pub struct Rooms(Mutex<VecDeque<Room>>);

struct Room {
    speaker: TestClient,
    /// How many replies each of the others has had. It closes with the Connection.
    listeners: Vec<watch::Receiver<usize>>,
    turns: usize,
}

impl Rooms {
    pub async fn open(dialer: &Dialer, sessions: usize, connections_each: usize) -> Result<Self> {
        let opening = stream::iter(0..sessions).map(|_| Room::open(dialer, connections_each));
        Ok(Self(Mutex::new(opening.buffer_unordered(SESSIONS_OPENED_AT_ONCE).try_collect().await?)))
    }

    /// Runs a turn to its end, and gives the time from sending its input to reading its first token.
    pub async fn turn(&self) -> Result<Duration> {
        let room = self.0.lock().unwrap().pop_front();
        let mut room = room.context("every Session is in a turn; lower --rate, or raise --sessions")?;
        let first_token = room.turn().await?;
        self.0.lock().unwrap().push_back(room);
        Ok(first_token)
    }

    /// The Connections that are still open, and have had every reply of their Session. Each Session takes
    /// a last turn, to prove it.
    pub async fn count_connections(self) -> Result<usize> {
        let count = async |mut room: Room| {
            room.turn().await?;
            let mut connections = 1;
            for mut listener in room.listeners {
                let heard = timeout(PATIENCE, listener.wait_for(|replies| *replies == room.turns)).await;
                connections += usize::from(matches!(heard, Ok(Ok(_))));
            }
            // Kept, so that all are open at the end together.
            anyhow::Ok((connections, room.speaker))
        };
        let rooms = stream::iter(self.0.into_inner().unwrap());
        let counted: Vec<_> =
            rooms.map(count).buffer_unordered(SESSIONS_OPENED_AT_ONCE).try_collect().await?;
        Ok(counted.iter().map(|(connections, _)| connections).sum())
    }
}

impl Room {
    async fn open(dialer: &Dialer, connections: usize) -> Result<Self> {
        let speaker = TestClient::join(dialer, Join::New(SessionType::Chat), None).await;
        let mut listeners = Vec::new();
        for _ in 1..connections {
            listeners.push(listen(dialer, speaker.session.id).await?);
        }
        Ok(Self { speaker, listeners, turns: 0 })
    }

    async fn turn(&mut self) -> Result<Duration> {
        self.turns += 1;
        let question = format!("Which city is number {} on the list?", self.turns);
        let sent = Instant::now();
        let input = self.speaker.tell(&question).await;
        self.speaker.next_token().await;
        let first_token = sent.elapsed();
        let answer = self.speaker.answer_to(&input).await;
        ensure!(answer.text == Script::CHAT_REPLY, "a turn went wrong: {answer:?}");
        self.speaker.events.clear();
        Ok(first_token)
    }
}

/// A Connection that reads everything, for as long as it is open, and counts the replies.
pub async fn listen(dialer: &Dialer, session: SessionId) -> Result<watch::Receiver<usize>> {
    let Link { to_core, mut from_core } = dialer(TestClient::hello(Join::Session(session), None)).await?;
    let (replies, counted) = watch::channel(0);
    tokio::spawn(async move {
        let _open = to_core;
        while let Some(envelope) = from_core.recv().await {
            if matches!(envelope.event, ServerEvent::Message(message) if message.role == Role::Assistant) {
                replies.send_modify(|replies| *replies += 1);
            }
        }
    });
    Ok(counted)
}
