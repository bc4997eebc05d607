//! What the cluster's benchmarks report with.

use std::time::Duration;

use serde_json::Value;

/// A run that went through and found something wrong. Its figures are printed all the same.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Failed {
    pub figures: Value,
    pub cause: String,
}

/// By nearest rank: the least sample that `share` of them do not exceed.
pub fn percentile(samples: &[Duration], share: f64) -> Option<Duration> {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable();
    let rank = (share * sorted.len() as f64).ceil() as usize;
    sorted.get(rank.saturating_sub(1)).copied()
}
