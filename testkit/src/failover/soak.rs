//! Faults for a length of time, a backup half-way through, and then a restore from it.

use std::{collections::HashSet, path::Path, time::Duration};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use jarvis_protocol::*;
use tokio::time::{Instant, sleep};

use super::{Breach, Harm, Line, NODES, Pace, Report, Stage, faults};
use crate::{TestClient, TestCluster};

const SESSIONS_PER_NODE: usize = 3;
const CALM: Duration = Duration::from_secs(5);
/// Long enough for a restored cluster to take up any turn that it would.
const AFTER_THE_RESTORE: Duration = Duration::from_secs(10);

pub struct Soaked {
    pub report: Report,
    /// How many Messages came back from the backup.
    pub restored: usize,
}

/// The first node is never ended, so that its memory can be followed: `watch` is given its process after each fault.
pub async fn soak(program: &Path, length: Duration, seed: u64, mut watch: impl FnMut(u32)) -> Result<Soaked> {
    let mut rng = Rng::with_seed(seed);
    let mut stage = Stage::set(program, SESSIONS_PER_NODE, Pace::Speaking, &mut rng).await?;
    let (started, file, mut promised) = (Instant::now(), stage.cluster.home().join("midway.backup"), None);
    let ordeal = async {
        stage.crowd.settle().await.context("before any fault")?;
        for fault in faults::schedule(length.as_secs() as usize, &mut rng) {
            let fault = stage.aim(fault).await;
            if fault.ends_the_first() {
                continue;
            }
            stage.survive(fault).await?;
            sleep(CALM).await;
            watch(stage.cluster.process_id(NODES[0]).context("the first node has gone")?);
            if promised.is_none() && started.elapsed() > length / 2 {
                let seen = stage.crowd.clients.iter().flat_map(|client| client.record().history.seen.clone());
                promised = Some(HashSet::from_iter(seen.map(|message| message.id)));
                command(&stage.cluster, "backup", &file).await?;
            } else if started.elapsed() > length {
                break;
            }
        }
        Ok(())
    };
    let ordeal = ordeal.await;
    let mut report = stage.report(ordeal).await;
    let Some(promised) = promised else { return Ok(Soaked { report, restored: 0 }) };
    let restored = restore(&mut stage, &file, promised, &mut report).await?;
    report.logs = (!report.breaches.is_empty()).then(|| stage.cluster.keep_logs().into());
    Ok(Soaked { report, restored })
}

/// All that any client had seen before the backup must be back, and nothing may be done a second time.
async fn restore(
    stage: &mut Stage,
    file: &Path,
    mut promised: HashSet<MessageId>,
    report: &mut Report,
) -> Result<usize> {
    let Stage { cluster, crowd, tool_server, .. } = stage;
    crowd.clients.clear();
    for node in NODES {
        cluster.terminate(node).await;
    }
    command(cluster, "restore", file).await?;
    let (tickets, mut restored) = (tool_server.writes().len(), 0);
    cluster.start_all().await;
    sleep(AFTER_THE_RESTORE).await;
    let mut breach = |harm, account| report.breaches.push(Breach { harm, account });
    for (&session, whole) in crowd.sessions.iter().zip(&report.history.sessions) {
        let messages = cluster.history(NODES[0], session).await;
        if !whole.messages.starts_with(&messages) {
            breach(
                Harm::Misplaced,
                format!("the restored Session {session} is not the start of its history"),
            );
        }
        messages.iter().for_each(|message| _ = promised.remove(&message.id));
        restored += messages.len();
        let mut client = TestClient::join(&cluster.dialer(NODES[1]), Join::Session(session), None).await;
        if client.ask(&Line::Chat(1).text()).await.outcome != Outcome::Completed {
            breach(Harm::Stuck, format!("the restored Session {session} does not answer"));
        }
    }
    promised.into_iter().for_each(|id| breach(Harm::Lost, format!("the backup lacks Message {id}")));
    for write in &tool_server.writes()[tickets..] {
        breach(Harm::Duplicated, format!("the restored cluster made {}", write.key));
    }
    Ok(restored)
}

async fn command(cluster: &TestCluster, name: &str, file: &Path) -> Result<()> {
    let output = cluster.command().arg(name).arg(file).output().await?;
    ensure!(output.status.success(), "`jarvis {name}` failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
