//! The faults: their seeded order, and how each is caused, measured and undone.

use std::{fmt, ops::Range, time::Duration};

use anyhow::{Result, ensure};
use fastrand::Rng;
use jarvis_protocol::SessionId;
use tokio::time::{Instant, sleep};

use super::{NODES, Stage};
use crate::{PATIENCE, Shutdown, Wire};

/// Either side of a lease's three seconds.
const BRIEF_MILLISECONDS: Range<u64> = 200..3600;
/// How long a fault goes on after the takeover, or the database stays down.
const LINGER_MILLISECONDS: Range<u64> = 0..800;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Kill,
    Freeze,
    CutLink,
    CutDatabase,
    DatabaseRestart,
    RollingRestart,
}

impl Kind {
    pub const ALL: [Self; 6] = [
        Self::Kill,
        Self::Freeze,
        Self::CutLink,
        Self::CutDatabase,
        Self::DatabaseRestart,
        Self::RollingRestart,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Kill => "kill",
            Self::Freeze => "freeze",
            Self::CutLink => "cut_link",
            Self::CutDatabase => "cut_database",
            Self::DatabaseRestart => "database_restart",
            Self::RollingRestart => "rolling_restart",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub kind: Kind,
    /// The victim, or where a rolling restart begins. See `Stage::aim`.
    node: usize,
    /// It is undone after `hold`, whether or not the others have taken over. A database stops cleanly.
    is_brief: bool,
    hold: Duration,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (kind, node) = (self.kind.name(), NODES[self.node]);
        match self.kind {
            Kind::DatabaseRestart => write!(formatter, "{kind} ({:?})", self.shutdown()),
            Kind::RollingRestart => write!(formatter, "{kind} from {node}"),
            _ if self.is_brief => write!(formatter, "{kind} {node} for {:.1?}", self.hold),
            _ => write!(formatter, "{kind} {node}"),
        }
    }
}

/// Round after round of every kind, shuffled. The second round of each three is brief.
pub(super) fn schedule(count: usize, rng: &mut Rng) -> Vec<Fault> {
    let mut faults = Vec::new();
    for round in 0..count.div_ceil(Kind::ALL.len()) {
        let (mut kinds, is_brief) = (Kind::ALL, round % 3 == 1);
        rng.shuffle(&mut kinds);
        for kind in kinds {
            let node = rng.usize(..NODES.len());
            let hold = rng.u64(if is_brief { BRIEF_MILLISECONDS } else { LINGER_MILLISECONDS });
            faults.push(Fault { kind, node, is_brief, hold: Duration::from_millis(hold) });
        }
    }
    faults.truncate(count);
    faults
}

impl Fault {
    /// Whether the first node's process would end.
    pub(super) fn ends_the_first(self) -> bool {
        self.kind == Kind::RollingRestart || (self.kind, self.node) == (Kind::Kill, 0)
    }

    fn shutdown(self) -> Shutdown {
        if self.is_brief { Shutdown::Fast } else { Shutdown::Immediate }
    }
}

impl Stage {
    /// Sessions do not move back to a node that has returned, so this passes over a victim that writes none.
    pub async fn aim(&self, fault: Fault) -> Fault {
        // When all links are cut, the first node is the one that keeps its Sessions.
        let first = usize::from(fault.kind == Kind::CutLink);
        for node in in_turn(fault.node).filter(|node| *node >= first) {
            if !self.owned_by(node).await.is_empty() {
                return Fault { node, ..fault };
            }
        }
        Fault { node: fault.node.max(first), ..fault }
    }

    /// Gives how long the slowest affected Session took to make progress, if that was waited for. Even
    /// after an error, every node runs and every wire is whole.
    pub async fn suffer(&mut self, fault: Fault) -> Result<Option<Duration>> {
        match fault.kind {
            Kind::DatabaseRestart => self.restart_database(fault).await.map(Some),
            Kind::RollingRestart => self.restart_in_turn(fault.node).await,
            _ => self.lose_node(fault).await,
        }
    }

    async fn lose_node(&mut self, Fault { kind, node, is_brief, hold }: Fault) -> Result<Option<Duration>> {
        let (name, owned) = (NODES[node], self.owned_by(node).await);
        let (wire, cut_at) = match kind {
            // The links that it dials end at the later nodes. A brief cut leaves those whole.
            Kind::CutLink if !is_brief => (Wire::Link, &NODES[node..]),
            Kind::CutLink => (Wire::Link, &NODES[node..=node]),
            _ => (Wire::Database, &NODES[node..=node]),
        };
        let began = Instant::now();
        match kind {
            Kind::Kill => self.cluster.kill(name).await,
            Kind::Freeze => self.cluster.freeze(name),
            _ => cut_at.iter().for_each(|name| self.cluster.cut(name, wire)),
        }
        let takeover = if is_brief { Ok(None) } else { self.takeover(node, &owned, began).await };
        sleep(hold).await;
        match kind {
            Kind::Kill => self.cluster.start(name).await,
            Kind::Freeze => self.cluster.resume(name),
            _ => cut_at.iter().for_each(|name| self.cluster.mend(name, wire)),
        }
        takeover
    }

    /// Measured from when the database takes connections again.
    async fn restart_database(&mut self, fault: Fault) -> Result<Duration> {
        self.postgres.stop(fault.shutdown()).await;
        sleep(fault.hold).await;
        self.postgres.start().await?;
        let back = Instant::now();
        Ok(self.crowd.progress(&self.crowd.sessions, back, None).await? - back)
    }

    async fn restart_in_turn(&mut self, first: usize) -> Result<Option<Duration>> {
        let mut slowest = None;
        for node in in_turn(first) {
            let (name, owned) = (NODES[node], self.owned_by(node).await);
            let began = Instant::now();
            self.cluster.begin_terminating(name);
            let takeover = self.handover(node, &owned, began).await;
            let status = self.cluster.exited(name).await;
            self.cluster.start(name).await;
            ensure!(status.success(), "{name} ended with {status} on SIGTERM");
            slowest = slowest.max(takeover?);
        }
        Ok(slowest)
    }

    /// A node that is stopping still commits, so progress counts only once it has let go of its Sessions.
    async fn handover(&self, victim: usize, owned: &[SessionId], began: Instant) -> Result<Option<Duration>> {
        while !self.owned_by(victim).await.is_empty() {
            ensure!(began.elapsed() < PATIENCE, "{} keeps its Sessions", NODES[victim]);
            sleep(Duration::from_millis(50)).await;
        }
        self.takeover(victim, owned, began).await
    }

    /// Only inputs from now on count, since the victim itself may have committed an earlier one.
    async fn takeover(&self, victim: usize, owned: &[SessionId], began: Instant) -> Result<Option<Duration>> {
        let resumed = self.crowd.progress(owned, Instant::now(), Some(victim)).await?;
        Ok((!owned.is_empty()).then(|| resumed - began))
    }

    async fn owned_by(&self, node: usize) -> Vec<SessionId> {
        let owners = self.cluster.owners().await;
        let is_owned = |session: &SessionId| owners.get(session).is_some_and(|owner| owner == NODES[node]);
        self.crowd.sessions.iter().copied().filter(is_owned).collect()
    }
}

fn in_turn(first: usize) -> impl Iterator<Item = usize> {
    (0..NODES.len()).map(move |step| (first + step) % NODES.len())
}
