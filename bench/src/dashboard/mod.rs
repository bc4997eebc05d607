//! How much longer the dashboard takes to open a Session that is a hundred times as long.

mod history;
mod home;

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use jarvis_testkit::{Script, ScriptedModel};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::process::Command;

use self::home::{Home, PASSWORD, USERNAME};
use crate::figures::{percentile, rounded};

const GROWTH: usize = 100;

#[derive(clap::Args)]
pub struct Options {
    /// The length of the longer Session. The shorter has a hundredth of it
    #[arg(long, default_value_t = 50_000, value_parser = clap::value_parser!(u32).range(1_000..))]
    messages: u32,
    /// How often each is opened
    #[arg(long, default_value_t = 21, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: u16,
    /// Keep the homes in this folder, and use those that an earlier run left there
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Not used: the talk is made up
    #[arg(long, hide = true)]
    data: Option<PathBuf>,
}

/// What the browser measured of one Session, in milliseconds.
#[derive(Deserialize)]
struct Timings {
    /// From the start of a navigation, so with the page's own loading.
    open: Vec<f64>,
    /// From following a link in a page that is loaded already.
    follow: Vec<f64>,
}

pub async fn run(options: Options) -> Result<Value> {
    let scratch = tempfile::tempdir()?;
    let folder = options.keep.map_or(Ok(scratch.path().to_owned()), std::path::absolute)?;
    // No turn runs, and a real model would only take processors from the browser while it loads.
    let model = ScriptedModel::new(Script::plausible).serve().await;
    let longer = options.messages as usize;
    // A home each, so that a cost that grows with the whole database shows too.
    let small = Home::serve(&folder, longer / GROWTH, &model.url).await?;
    let large = Home::serve(&folder, longer, &model.url).await?;

    eprintln!("Opening each {} times", options.repeats);
    let [short, long] = time_in_browser([&small, &large], options.repeats).await?;
    let (small_ms, large_ms) = (milliseconds(&short.open, 0.5), milliseconds(&long.open, 0.5));
    Ok(json!({
        "open_growth": rounded(large_ms / small_ms),
        "small_open_ms": small_ms,
        "large_open_ms": large_ms,
        "follow_growth": rounded(milliseconds(&long.follow, 0.5) / milliseconds(&short.follow, 0.5)),
        "small": short.figures(small.messages),
        "large": long.figures(large.messages),
    }))
}

async fn time_in_browser(homes: [&Home; 2], repeats: u16) -> Result<[Timings; 2]> {
    let sessions =
        homes.map(|home| json!({ "origin": home.origin, "id": home.session, "newest": history::NEWEST }));
    let plan =
        json!({ "username": USERNAME, "password": PASSWORD, "repeats": repeats, "sessions": sessions });
    let output = Command::new("node")
        .args(["--import", "tsx", "bench/open-session.ts", &plan.to_string()])
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../dashboard"))
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .context("cannot run node; use scripts/bench, which installs it")?
        .wait_with_output()
        .await?;
    ensure!(output.status.success(), "the browser could not open the Sessions; its error is above");
    serde_json::from_slice(&output.stdout).context("the browser gave no timings")
}

impl Timings {
    fn figures(&self, messages: usize) -> Value {
        let spread = |samples| json!({ "median_ms": milliseconds(samples, 0.5), "p95_ms": milliseconds(samples, 0.95) });
        json!({ "messages": messages, "open": spread(&self.open), "follow": spread(&self.follow) })
    }
}

fn milliseconds(samples: &[f64], share: f64) -> f64 {
    let times: Vec<_> = samples.iter().map(|sample| Duration::from_secs_f64(sample / 1e3)).collect();
    rounded(percentile(&times, share).unwrap_or_default().as_secs_f64() * 1e3)
}
