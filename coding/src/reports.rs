//! What the Core has yet to be told: for each run, only the latest.

use std::collections::HashMap;

use jarvis_protocol::{CodeRun, ReportId, RunId, RunState};
use parking_lot::Mutex;

#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub id: ReportId,
    pub run: CodeRun,
}

pub(crate) struct Reports {
    runs: Mutex<HashMap<RunId, Standing>>,
    /// Runs that a call is stopping, whose result will tell of their end.
    stopping: Mutex<Vec<RunId>>,
    on_news: Box<dyn Fn() + Send + Sync>,
}

struct Standing {
    report: Report,
    is_confirmed: bool,
}

impl Reports {
    pub fn new(on_news: impl Fn() + Send + Sync + 'static) -> Self {
        Self { runs: Mutex::default(), stopping: Mutex::default(), on_news: Box::new(on_news) }
    }

    /// Does nothing if that is how the run already stands.
    pub fn post(&self, id: ReportId, run: CodeRun) {
        if self.state_of(run.id).as_ref() != Some(&run.state) {
            self.runs.lock().insert(run.id, Standing { report: Report { id, run }, is_confirmed: false });
            (self.on_news)();
        }
    }

    pub fn state_of(&self, run: RunId) -> Option<RunState> {
        self.runs.lock().get(&run).map(|standing| standing.report.run.state.clone())
    }

    pub fn unconfirmed(&self) -> Vec<Report> {
        let (runs, stopping) = (self.runs.lock(), self.stopping.lock());
        let due = runs.iter().filter(|(run, standing)| !standing.is_confirmed && !stopping.contains(run));
        due.map(|(_, standing)| standing.report.clone()).collect()
    }

    /// Gives the run, if this was the report of its end.
    pub fn confirm(&self, id: ReportId) -> Option<RunId> {
        let mut runs = self.runs.lock();
        let standing = runs.values_mut().find(|standing| standing.report.id == id)?;
        standing.is_confirmed = true;
        matches!(standing.report.run.state, RunState::Ended(_)).then_some(standing.report.run.id)
    }

    pub fn forget(&self, run: RunId) {
        self.runs.lock().remove(&run);
    }

    /// Nothing of the run is reported until the result is dropped.
    pub fn hold(&self, run: RunId) -> Held<'_> {
        self.stopping.lock().push(run);
        Held(self, run)
    }
}

pub(crate) struct Held<'a>(&'a Reports, RunId);

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.0.stopping.lock().extract_if(.., |run| *run == self.1).next();
        (self.0.on_news)();
    }
}
