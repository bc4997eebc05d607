//! What the benchmarks report with.

use std::{process::Command, time::Duration};

use anyhow::{Context, Result};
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

pub fn rounded(figure: f64) -> f64 {
    (figure * 100.0).round() / 100.0
}

/// For a figure whose limit has two decimals.
pub fn precise(figure: f64) -> f64 {
    (figure * 1000.0).round() / 1000.0
}

pub fn resident_megabytes(process: u32) -> Result<u64> {
    let listed =
        Command::new("ps").args(["-o", "rss=", "-p", &process.to_string()]).output().context("no ps")?;
    let kilobytes: u64 =
        String::from_utf8(listed.stdout)?.trim().parse().context("the process has exited")?;
    Ok(kilobytes / 1024)
}
