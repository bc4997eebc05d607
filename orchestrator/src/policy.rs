//! The one place that decides whether a Tool Call runs, asks or is refused.

use jarvis_protocol::Policy;
use jiff::SignedDuration;

use crate::Settings;

/// A write that is only now about to run, as after a long outage, may no longer be wanted.
const FRESH: SignedDuration = SignedDuration::from_mins(15);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Nature {
    Read,
    /// A write that only adds something, and that the Member's own words asked for.
    RequestedAddition,
    Write,
}

/// `waited` is the time since the Member last spoke in the turn.
pub(crate) fn decide(settings: &Settings, tool: &str, nature: Nature, waited: SignedDuration) -> Policy {
    let default = if nature == Nature::Write { Policy::Ask } else { Policy::Allow };
    match settings.policies.get(tool).copied().unwrap_or(default) {
        Policy::Allow if nature != Nature::Read && waited > FRESH => Policy::Ask,
        policy => policy,
    }
}
