//! One fenced append: the least that a Core must do before it acknowledges an input.

use std::{
    sync::atomic::{AtomicUsize, Ordering},
    time::{Duration, Instant},
};

use anyhow::Result;
use jarvis_protocol::*;
use jarvis_store::{Claim, Store};
use tokio::sync::Mutex;

/// Enough that two appends seldom meet in one.
const SESSIONS: usize = 32;

pub struct Yardstick {
    store: Store,
    sessions: Vec<Mutex<Claim>>,
    appends: AtomicUsize,
}

impl Yardstick {
    pub async fn new(store: Store, member: Member) -> Result<Self> {
        let mut sessions = Vec::new();
        for _ in 0..SESSIONS {
            let session =
                store.join_session(member, Join::New(SessionType::Chat), Default::default()).await?;
            sessions.push(Mutex::new(store.claim(member.workspace, session.id, "yardstick").await?));
        }
        Ok(Self { store, sessions, appends: AtomicUsize::new(0) })
    }

    /// Commits one short input.
    pub async fn append(&self) -> Result<Duration> {
        let mut claim = self.sessions[self.appends.fetch_add(1, Ordering::Relaxed) % SESSIONS].lock().await;
        claim.session.last_seq += 1;
        let (Session { id, user, last_seq: seq, .. }, time) = (claim.session.clone(), Timestamp::now());
        let message = Message {
            id: MessageId::generate(),
            session: id,
            seq,
            role: Role::User,
            level: Level::Background,
            text: format!("Which city is number {seq} on the list?"),
            connector_type: "test".into(),
            link_type: LinkType::Chat,
            device: None,
            speaker: None,
            author: Some(user),
            audience: Audience::Session,
            capture: None,
            tool_calls: Vec::new(),
            tool_results: Vec::new(),
            time,
        };
        let fact = Fact::InputAccepted { queued: false };
        let entry = Entry { seq, time, fact, message: Some(message), content: None, sources: Vec::new() };
        let started = Instant::now();
        self.store.append(&claim, &[entry], true).await?;
        Ok(started.elapsed())
    }
}
