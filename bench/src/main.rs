//! Benchmarks and the wake word trainer. Each prints one JSON object of figures as its last line.

mod clips;
mod hearing;
mod tickets;
mod train_wake;

use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

#[derive(Parser)]
#[command(name = "scripts/bench", about)]
enum Command {
    /// Wake word recall, false wakes, word errors and speed, on real recordings.
    Hearing(hearing::Options),
    /// Whether synthesised meetings end in the right ticket.
    Tickets(tickets::Options),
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
        Command::Hearing(options) => hearing::run(options).await,
        Command::Tickets(options) => tickets::run(options).await,
        Command::TrainWake(options) => train_wake::run(options).await,
    };
    match figures {
        Ok(figures) => {
            println!("{figures}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
