//! Half an hour of load and faults on three nodes, and then a restore from a backup that was taken midway.

use std::time::{Duration, Instant};

use anyhow::Result;
use jarvis_testkit::failover::{Soaked, soak};
use serde_json::{Value, json};

use crate::{
    failover::{figures, unless_breached},
    figures::{precise, resident_megabytes},
    program,
};

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
    minutes: u64,
    #[arg(long, default_value_t = 412)]
    seed: u64,
    /// Not used: this benchmark reads no recordings
    #[arg(long, hide = true)]
    data: Option<std::path::PathBuf>,
}

pub async fn run(Options { minutes, seed, .. }: Options) -> Result<Value> {
    let (started, mut megabytes) = (Instant::now(), Vec::new());
    let watch = |process| megabytes.extend(resident_megabytes(process));
    let Soaked { report, restored } =
        soak(&program::path()?, Duration::from_mins(minutes), seed, watch).await?;
    // The first sixth is the warm-up.
    let sixth = megabytes.len().div_ceil(6);
    let mean = |part: &[u64]| part.iter().take(sixth).sum::<u64>() as f64 / sixth as f64;
    let (early, late) = (mean(&megabytes[sixth..]), mean(&megabytes[megabytes.len() - sixth..]));
    let mut figures = figures(&report, seed, started.elapsed());
    figures["rss_growth"] = json!(precise(late / early));
    figures["rss_mb"] = json!(late.round());
    figures["restored_messages"] = json!(restored);
    unless_breached(&report, figures)
}
