//! The calls that have come before, so that none runs twice.

use std::collections::VecDeque;

use jarvis_protocol::{CallId, ToolResult};
use tokio::sync::watch;

const KEPT_IDS: usize = 20_000;
const KEPT_RESULTS: usize = 64;

type Outcome = Option<ToolResult>;

/// Newest first.
pub(crate) struct Calls(VecDeque<(CallId, Option<watch::Receiver<Outcome>>)>);

pub(crate) enum Arrival {
    /// Takes the result, for any repeat.
    First(watch::Sender<Outcome>),
    Repeat(Repeat),
}

pub(crate) struct Repeat(Option<watch::Receiver<Outcome>>);

impl Calls {
    /// `earlier` are those of earlier runs, oldest first.
    pub fn new(earlier: impl DoubleEndedIterator<Item = CallId>) -> Self {
        Self(earlier.rev().map(|call| (call, None)).collect())
    }

    pub fn arrived(&mut self, call: CallId) -> Arrival {
        if let Some((_, outcome)) = self.0.iter().find(|(known, _)| *known == call) {
            return Arrival::Repeat(Repeat(outcome.clone()));
        }
        let (first, outcome) = watch::channel(None);
        self.0.push_front((call, Some(outcome)));
        self.0.truncate(KEPT_IDS);
        if let Some((_, outcome)) = self.0.get_mut(KEPT_RESULTS) {
            *outcome = None;
        }
        Arrival::First(first)
    }
}

impl Repeat {
    /// The first call's result, once it has one.
    pub async fn result(self) -> ToolResult {
        let first = async { self.0?.wait_for(Option::is_some).await.ok()?.clone() };
        first.await.unwrap_or_else(|| ToolResult::Unknown {
            error: "the device had this call before, and did not run it again; `jarvis consent log` there \
                    shows how it went"
                .into(),
        })
    }
}
