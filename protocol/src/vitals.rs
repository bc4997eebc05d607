//! What a node tells those who monitor it. None of it is anything that was said.

use std::collections::BTreeMap;

use crate::{ActorView, Fact};

/// The `tracing` target of the spans that may be exported. Their fields are ids and fixed words only.
pub const TRACES: &str = "jarvis_traces";

#[derive(Clone, Debug, Default)]
pub struct NodeVitals {
    pub is_serving: bool,
    pub actors: Vec<ActorView>,
    pub tally: Tally,
}

/// Of what this process has committed.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub inputs: u64,
    /// By outcome.
    pub turns: BTreeMap<String, u64>,
    /// By status.
    pub calls: BTreeMap<String, u64>,
}

impl Tally {
    pub fn count(&mut self, fact: &Fact) {
        match fact {
            Fact::InputAccepted { .. } => self.inputs += 1,
            Fact::TurnEnded { outcome, .. } => *self.turns.entry(outcome.to_string()).or_default() += 1,
            Fact::CallFinished { status, .. } => *self.calls.entry(status.to_string()).or_default() += 1,
            _ => {}
        }
    }
}
