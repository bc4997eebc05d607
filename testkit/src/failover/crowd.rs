//! The load: Sessions on every node, and clients of each Session on every node.

use std::{
    sync::{Arc, atomic::AtomicU32},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use jarvis_protocol::*;
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};

use super::{
    NODES,
    client::{Client, Habits, Pace, Phase, Surroundings},
    history::SessionHistory,
};
use crate::{PATIENCE, TestClient, TestCluster};

/// Longer than a takeover, so that these clients sit one out, and see what a resumed node does.
const PATIENT: Duration = Duration::from_secs(8);
/// Shorter than a takeover, so that these send to two nodes what one has not answered.
const IMPATIENT: Duration = Duration::from_secs(1);
/// Sessions that may be opened in search of each one that is wanted.
const TRIES_PER_SESSION: usize = 20;

pub(super) struct Crowd {
    pub sessions: Vec<SessionId>,
    pub clients: Vec<Client>,
    phase: watch::Sender<Phase>,
}

impl Crowd {
    pub async fn gather(
        cluster: &TestCluster,
        sessions_per_node: usize,
        pace: Pace,
        rng: &mut Rng,
    ) -> Result<Self> {
        let sessions = spread_sessions(cluster, sessions_per_node).await?;
        let phase = watch::Sender::new(Phase::AtHome);
        let surroundings = Surroundings {
            dialers: NODES.map(|node| cluster.dialer(node)).into(),
            phase: phase.subscribe(),
            numbers: Arc::new(AtomicU32::new(10_000)),
            pace,
        };
        let mut clients = Vec::new();
        for (index, &session) in sessions.iter().enumerate() {
            let patient = (0..NODES.len()).map(|home| (home, PATIENT));
            for (home, patience) in patient.chain([(index % NODES.len(), IMPATIENT)]) {
                let name = format!("client-{}", clients.len());
                let habits = Habits { name, session, home, patience, rng: rng.fork() };
                clients.push(Client::start(habits, surroundings.clone()));
            }
        }
        Ok(Self { sessions, clients, phase })
    }

    /// Waits until every client is served by its own node, and has nothing older unanswered.
    pub async fn settle(&self) -> Result<()> {
        self.phase.send_replace(Phase::AtHome);
        let since = Instant::now();
        let is_served =
            |client: &Client| client.record().progress(since, |node| node == client.home).is_some();
        self.wait_for_all("is not served by its own node", is_served).await?;
        let is_answered =
            |client: &Client| client.record().unanswered.iter().all(|open| open.first_sent > since);
        self.wait_for_all("has an earlier input unanswered", is_answered).await?;
        self.phase.send_replace(Phase::Roaming);
        Ok(())
    }

    /// When the last of `sessions` accepted an input newer than `since`, on any node but `victim`.
    pub async fn progress(
        &self,
        sessions: &[SessionId],
        since: Instant,
        victim: Option<usize>,
    ) -> Result<Instant> {
        let mut last = since;
        for &session in sessions {
            let look = || {
                let clients = self.clients.iter().filter(|client| client.session == session);
                clients
                    .filter_map(|client| client.record().progress(since, |node| Some(node) != victim))
                    .min()
            };
            let first = poll(look).await.with_context(|| format!("Session {session} makes no progress"))?;
            last = last.max(first);
        }
        Ok(last)
    }

    /// Stops the talk, and waits for the answers to it.
    pub async fn finish(&self) -> Result<()> {
        self.phase.send_replace(Phase::Finishing);
        self.wait_for_all("has inputs unanswered", |client| client.record().unanswered.is_empty()).await
    }

    /// The Sessions as the database has them now, and what each client has seen up to there.
    pub async fn histories(&self, cluster: &TestCluster) -> Vec<SessionHistory> {
        let mut stored = Vec::new();
        for &session in &self.sessions {
            let of_session = || self.clients.iter().filter(move |client| client.session == session);
            // Late news of a ticket can still come, so the clients' views are taken first.
            let views = || of_session().map(|client| client.record().history.clone()).collect::<Vec<_>>();
            let deadline = Instant::now() + PATIENCE / self.sessions.len() as u32;
            stored.push(loop {
                let clients = views();
                let messages = cluster.history(NODES[0], session).await;
                if clients.iter().all(|client| client.seen.last() == messages.last())
                    || Instant::now() > deadline
                {
                    break SessionHistory { messages, clients };
                }
                sleep(Duration::from_millis(250)).await;
            });
        }
        stored
    }

    async fn wait_for_all(&self, complaint: &str, is_ready: impl Fn(&Client) -> bool) -> Result<()> {
        let laggard = || self.clients.iter().find(|client| !is_ready(client));
        if poll(|| laggard().is_none().then_some(())).await.is_none()
            && let Some(client @ Client { session, home, .. }) = laggard()
        {
            let name = client.record().history.connector_type.clone();
            bail!("{name}, of Session {session} and node {}, {complaint}", NODES[*home]);
        }
        Ok(())
    }
}

/// The nodes choose a Session's writer, so this opens Sessions until each writes its share.
async fn spread_sessions(cluster: &TestCluster, per_node: usize) -> Result<Vec<SessionId>> {
    let (dialer, mut chosen) = (cluster.dialer(NODES[0]), Vec::new());
    for _ in 0..TRIES_PER_SESSION * per_node * NODES.len() {
        let session = TestClient::join(&dialer, Join::New(SessionType::Chat), None).await.session.id;
        let owner = cluster.owners().await.remove(&session);
        if owner.is_some() && chosen.iter().filter(|(_, other)| *other == owner).count() < per_node {
            chosen.push((session, owner));
        }
        if chosen.len() == per_node * NODES.len() {
            return Ok(chosen.into_iter().map(|(session, _)| session).collect());
        }
    }
    bail!("new Sessions do not spread over the nodes: {chosen:?}")
}

async fn poll<T>(look: impl Fn() -> Option<T>) -> Option<T> {
    let looking = async {
        loop {
            match look() {
                Some(found) => return found,
                None => sleep(Duration::from_millis(25)).await,
            }
        }
    };
    timeout(PATIENCE, looking).await.ok()
}
