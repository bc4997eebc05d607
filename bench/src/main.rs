//! Benchmarks and trainers. Each prints one JSON object of figures as its last line.

mod assistant;
mod clips;
mod dashboard;
mod endurance;
mod failover;
mod figures;
mod hearing;
mod idle;
mod install;
mod latency;
mod load;
mod memory_scale;
mod program;
mod recall;
mod soak;
mod talk;
mod tickets;
mod tools;
mod train_talk;
mod train_wake;

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;
use serde_json::Value;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

use crate::figures::Failed;

#[derive(Parser)]
#[command(name = "scripts/bench", about)]
enum Command {
    /// How much longer the dashboard takes to open a Session of 50,000 Messages than one of 500.
    Dashboard(dashboard::Options),
    /// False wakes and growth of memory over eight hours of synthesised meetings. It can be resumed.
    Endurance(endurance::Options),
    /// Whether a cluster under load loses or repeats anything when it fails, and how soon it recovers.
    Failover(failover::Options),
    /// Wake word recall, false wakes, word errors and speed, on real recordings.
    Hearing(hearing::Options),
    /// What Jarvis costs in silence, while people talk, and as a bare Core.
    Idle(idle::Options),
    /// Whether the tarball and `cargo install --git` each run the demo.
    Install(install::Options),
    /// How soon Jarvis answers aloud, stops and files a ticket, beside Pipecat and Ollama.
    Latency(latency::Options),
    /// Connections, turns a second and added latency, on one node.
    Load(load::Options),
    /// The process that `load` measures.
    #[command(hide = true)]
    LoadNode(load::node::Options),
    /// How search, import and the files grow from 20,000 to 200,000 Messages.
    MemoryScale(memory_scale::Options),
    /// Whether a search of Memory finds the turns that answer a question, on LoCoMo and QMSum.
    Recall(recall::Options),
    /// Half an hour of faults on three nodes, and a restore from a backup taken midway.
    Soak(soak::Options),
    /// Whether synthesised meetings end in the right ticket.
    Tickets(tickets::Options),
    /// Whether requests reach the right Agent, tool and arguments, among GitHub's tools and on BFCL.
    Tools(tools::Options),
    /// Trains the model that picks the lines for a ticket, and writes its weights.
    TrainTalk(train_talk::Options),
    /// Trains the wake word classifier and writes its weights.
    TrainWake(train_wake::Options),
}

#[tokio::main]
async fn main() -> ExitCode {
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::from_default_env())
        .with_writer(std::io::stderr)
        .init();
    let figures = match Command::parse() {
        Command::Dashboard(options) => unless_stopped(dashboard::run(options)).await,
        Command::Failover(options) => unless_stopped(failover::run(options)).await,
        Command::Load(options) => unless_stopped(load::run(options)).await,
        Command::Soak(options) => unless_stopped(soak::run(options)).await,
        Command::Install(options) => install::run(options),
        Command::LoadNode(options) => load::node::serve(options).await,
        Command::Endurance(options) => endurance::run(options).await,
        Command::Hearing(options) => hearing::run(options).await,
        Command::Idle(options) => idle::run(options).await,
        Command::Latency(options) => latency::run(options).await,
        Command::MemoryScale(options) => memory_scale::run(options),
        Command::Recall(options) => recall::run(options).await,
        Command::Tickets(options) => tickets::run(options).await,
        Command::Tools(options) => tools::run(options).await,
        Command::TrainTalk(options) => train_talk::run(options).await,
        Command::TrainWake(options) => train_wake::run(options).await,
    };
    match figures {
        Ok(figures) => {
            println!("{figures}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            if let Some(Failed { figures, .. }) = error.downcast_ref() {
                println!("{figures}");
            }
            ExitCode::FAILURE
        }
    }
}

/// A signal drops the run, and with it the processes that it started, frozen ones included.
async fn unless_stopped(run: impl Future<Output = Result<Value>>) -> Result<Value> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tokio::select! {
        biased;
        _ = interrupt.recv() => bail!("interrupted"),
        _ = terminate.recv() => bail!("terminated"),
        figures = run => figures,
    }
}
