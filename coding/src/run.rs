//! A run from its agent's start to its end: the turn, the commit, the tests.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::Result;
use jarvis_protocol::{CodeRun, ReportId, RunId, RunState};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::{
    CodeTools,
    agent::{Agent, Turn},
    records::{Claim, Record},
    testing,
    workshop::STOPPED,
};

const BRIDGE_STOPPED: &str = "Jarvis was stopped on the device";

/// A run that somebody must carry out. Only the first try starts the agent, and a later one winds the run up.
#[derive(Clone)]
pub struct Job {
    run: RunId,
    pub ticket: String,
    start: Arc<Mutex<Option<Start>>>,
}

pub(crate) struct Start {
    pub claim: Claim,
    pub agent: Agent,
    /// It may hold what was overheard, so it is never written down.
    pub prompt: String,
}

impl Job {
    pub(crate) fn new(run: &CodeRun, start: Option<Start>) -> Self {
        Self { run: run.id, ticket: run.ticket.clone(), start: Arc::new(Mutex::new(start)) }
    }
}

impl CodeTools {
    /// Returns once the run has ended. `closing` ends it early, with its work committed.
    pub async fn carry_out(&self, job: &Job, closing: &CancellationToken) -> Result<()> {
        let (workshop, start) = (&self.workshop, job.start.lock().take());
        let (record, _claim) = match start {
            Some(Start { claim, agent, prompt }) => {
                (self.work(workshop.records.get(job.run)?, &agent, &prompt, closing).await, claim)
            }
            None => {
                let Some(claim) = closing.run_until_cancelled(workshop.records.claim(job.run)).await else {
                    return Ok(());
                };
                let claim = claim?;
                (workshop.wind_up(workshop.records.get(job.run)?, BRIDGE_STOPPED).await, claim)
            }
        };
        // Before the claim goes, so that whoever is stopping the run finds this report and can take it back.
        if !record.is_reported {
            self.reports.post(record.last_report, record.run);
        }
        Ok(())
    }

    async fn work(
        &self,
        mut record: Record,
        agent: &Agent,
        prompt: &str,
        closing: &CancellationToken,
    ) -> Record {
        let (workshop, run) = (&*self.workshop, record.run.clone());
        let progress = |state| self.reports.post(ReportId::generate(), CodeRun { state, ..run.clone() });
        let interrupted = || async {
            tokio::select! {
                () = workshop.records.asked_to_stop(run.id) => STOPPED.to_owned(),
                () = closing.cancelled() => BRIDGE_STOPPED.to_owned(),
            }
        };
        let turn = Turn {
            run: &run,
            folder: &workshop.records.folder(run.id),
            settings: &workshop.settings,
            toolbox: &self.toolbox,
            progress: &progress,
        };
        let (halted, account) =
            turn.play(agent, briefing(prompt, record.test.as_deref()), interrupted()).await;
        let mut end = workshop.keep_work(&record, halted, account).await;

        if let Some(command) = record.test.clone().filter(|_| end.halted.is_none() && end.files_changed > 0) {
            let state = RunState::Testing { command: command.clone() };
            record = workshop.advance(record, state.clone(), Some(end.clone()));
            progress(state);
            let deadline = Duration::from_secs(workshop.settings.test_seconds);
            tokio::select! {
                biased;
                cause = interrupted() => end.halted = Some(cause),
                tests = testing::run(&command, Path::new(&run.worktree), deadline, &workshop.environment) => {
                    end.tests = tests;
                }
            }
        }
        workshop.advance(record, RunState::Ended(end), None)
    }
}

/// It also keeps the Core's words from the very start, where agents look for commands such as `/share`.
fn briefing(prompt: &str, test: Option<&str>) -> String {
    let test = test
        .map(|command| format!(" Afterwards, your change is tested with `{command}`."))
        .unwrap_or_default();
    format!(
        "You are in a git worktree of your own, and may read and edit its files. Each shell command needs the \
         user's consent, and may be refused: then go on without it.{test}\n\n{prompt}"
    )
}
