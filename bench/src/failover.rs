//! Whether a cluster under load loses or repeats anything when it fails, and how long a takeover takes.

use std::time::{Duration, Instant};

use anyhow::Result;
use jarvis_testkit::failover::{self, Harm, Kind, Plan, Report};
use serde_json::{Map, Value, json};

use crate::{
    figures::{Failed, percentile},
    program,
};

const BREACHES_SHOWN: usize = 30;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 102)]
    faults: usize,
    /// Decides the order and length of the faults, and the pace of the clients
    #[arg(long, default_value_t = 412)]
    seed: u64,
    /// Each Session has four clients
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    sessions_per_node: u16,
    /// Not used: this benchmark reads no recordings
    #[arg(long, hide = true)]
    data: Option<std::path::PathBuf>,
}

pub async fn run(Options { faults, seed, sessions_per_node, .. }: Options) -> Result<Value> {
    let started = Instant::now();
    let plan = Plan { seed, faults, sessions_per_node: sessions_per_node.into() };
    let report = failover::run(&program::path()?, &plan).await?;
    let mut figures = figures(&report, seed, started.elapsed());
    add_takeovers(&mut figures, &report);
    unless_breached(&report, figures)
}

pub fn unless_breached(report: &Report, figures: Value) -> Result<Value> {
    let Some(logs) = &report.logs else { return Ok(figures) };
    for breach in report.breaches.iter().take(BREACHES_SHOWN) {
        eprintln!("{breach}");
    }
    let cause = format!("{} breaches; the nodes' logs are in {}", report.breaches.len(), logs.display());
    Err(Failed { figures, cause }.into())
}

fn add_takeovers(figures: &mut Value, report: &Report) {
    let waits = |is_wanted: &dyn Fn(Kind) -> bool| -> Vec<Duration> {
        report
            .survived
            .iter()
            .filter(|(fault, _)| is_wanted(fault.kind))
            .filter_map(|(_, wait)| *wait)
            .collect()
    };
    let seconds =
        |waits: &[Duration], share| percentile(waits, share).map(|wait| wait.as_millis() as f64 / 1e3);
    let takeovers = waits(&|kind| kind != Kind::DatabaseRestart);
    let by_kind = Kind::ALL.map(|kind| {
        let faults = report.survived.iter().filter(|(fault, _)| fault.kind == kind).count();
        let waits = waits(&|other| other == kind);
        let figures = json!({
            "faults": faults,
            "timed": waits.len(),
            "median_s": seconds(&waits, 0.5),
            "slowest_s": seconds(&waits, 1.0),
        });
        (kind.name().to_owned(), figures)
    });
    figures["takeovers"] = json!(takeovers.len());
    figures["takeover_p50_s"] = json!(seconds(&takeovers, 0.5));
    figures["takeover_p99_s"] = json!(seconds(&takeovers, 0.99));
    figures["kinds"] = Map::from_iter(by_kind).into();
}

pub fn figures(report: &Report, seed: u64, took: Duration) -> Value {
    let (history, replies) = (&report.history, report.replies());
    json!({
        "faults": report.survived.len(),
        "lost": report.count(Harm::Lost),
        "duplicated": report.count(Harm::Duplicated),
        "misplaced": report.count(Harm::Misplaced),
        "stuck": report.count(Harm::Stuck),
        "sessions": history.sessions.len(),
        "connections": report.connections,
        "inputs": history.sent().count(),
        "replies": replies.all,
        "replies_unsure": replies.unsure,
        "replies_failed": replies.failed,
        "tickets": history.writes.len(),
        "tickets_confirmed": replies.confirmed,
        "seed": seed,
        "run_s": took.as_secs(),
    })
}
