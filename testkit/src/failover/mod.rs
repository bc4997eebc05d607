//! Faults under load on a three-node cluster, judged from the clients' and the tool server's side.

mod client;
mod crowd;
mod faults;
mod history;
mod lines;
mod soak;
mod tool_server;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use fastrand::Rng;
pub use faults::{Fault, Kind};
pub use history::{Breach, ClientHistory, Harm, History, Sent, SessionHistory, Write};
pub use lines::Line;
pub use soak::{Soaked, soak};

use self::{client::Pace, crowd::Crowd, tool_server::ToolServer};
use crate::{PostgresServer, ScriptedModel, TestCluster};

/// Sorted, since that decides who dials whom.
const NODES: [&str; 3] = ["a", "b", "c"];

pub struct Plan {
    /// Decides the order and length of the faults, and the clients' pace, but not how they interleave.
    pub seed: u64,
    pub faults: usize,
    pub sessions_per_node: usize,
}

pub struct Report {
    /// The faults that the cluster recovered from, with the wait of the slowest Session where measured.
    pub survived: Vec<(Fault, Option<Duration>)>,
    pub breaches: Vec<Breach>,
    pub history: History,
    /// How many the clients opened in all.
    pub connections: usize,
    /// Kept only after a breach.
    pub logs: Option<PathBuf>,
}

/// How many replies said what.
pub struct Replies {
    pub all: usize,
    pub confirmed: usize,
    pub unsure: usize,
    pub failed: usize,
}

impl Report {
    pub fn count(&self, harm: Harm) -> usize {
        self.breaches.iter().filter(|breach| breach.harm == harm).count()
    }

    pub fn replies(&self) -> Replies {
        let count = |says: fn(&str) -> bool| self.history.replies().filter(|reply| says(&reply.text)).count();
        Replies {
            all: count(|_| true),
            confirmed: count(lines::confirms),
            unsure: count(lines::is_unsure),
            failed: count(lines::is_failure),
        }
    }
}

/// `program` is `jarvis`. Each fault is told on standard error.
pub async fn run(program: &Path, plan: &Plan) -> Result<Report> {
    let mut rng = Rng::with_seed(plan.seed);
    let mut stage = Stage::set(program, plan.sessions_per_node, Pace::Hurried, &mut rng).await?;
    let ordeal = async {
        stage.crowd.settle().await.context("before any fault")?;
        for fault in faults::schedule(plan.faults, &mut rng) {
            let fault = stage.aim(fault).await;
            stage.survive(fault).await?;
        }
        Ok(())
    };
    let ordeal = ordeal.await;
    Ok(stage.report(ordeal).await)
}

struct Stage {
    crowd: Crowd,
    cluster: TestCluster,
    postgres: PostgresServer,
    tool_server: ToolServer,
    survived: Vec<(Fault, Option<Duration>)>,
}

impl Stage {
    async fn set(program: &Path, sessions_per_node: usize, pace: Pace, rng: &mut Rng) -> Result<Self> {
        let (postgres, tool_server) = (PostgresServer::create().await?, ToolServer::start().await);
        let mut cluster =
            TestCluster::new(program, &postgres.url(), &NODES, &ScriptedModel::new(lines::script)).await;
        cluster.use_mcp_servers(&tool_server.mcp_config());
        cluster.start_all().await;
        let crowd = Crowd::gather(&cluster, sessions_per_node, pace, rng).await?;
        Ok(Self { crowd, cluster, postgres, tool_server, survived: Vec::new() })
    }

    async fn survive(&mut self, fault: Fault) -> Result<()> {
        let wait = self.suffer(fault).await.with_context(|| format!("during {fault}"))?;
        self.crowd.settle().await.with_context(|| format!("after {fault}"))?;
        self.survived.push((fault, wait));
        let measured = wait.map(|wait| format!(": progress after {wait:.2?}")).unwrap_or_default();
        eprintln!("{} {fault}{measured}", self.survived.len());
        Ok(())
    }

    /// Ends the talk, and judges it.
    async fn report(&mut self, ordeal: Result<()>) -> Report {
        let Self { crowd, cluster, tool_server, survived, .. } = self;
        let stalls = [ordeal, crowd.finish().await].into_iter().filter_map(Result::err);
        let mut complaints: Vec<String> = stalls.map(|error| format!("{error:#}")).collect();
        let history = History { sessions: crowd.histories(cluster).await, writes: tool_server.writes() };
        for client in &crowd.clients {
            complaints.extend(client.record().refusals.iter().map(|refusal| format!("refused: {refusal}")));
        }
        let mut breaches: Vec<_> =
            complaints.into_iter().map(|account| Breach { harm: Harm::Stuck, account }).collect();
        breaches.extend(history.check());
        Report {
            logs: (!breaches.is_empty()).then(|| cluster.keep_logs().into()),
            connections: crowd.clients.iter().map(|client| client.record().connections).sum(),
            survived: std::mem::take(survived),
            breaches,
            history,
        }
    }
}
