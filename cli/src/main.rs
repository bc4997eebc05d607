//! The `jarvis` command: wiring and commands, with no logic of its own.

mod attend;
mod bots;
mod commands;
mod console;
mod context;
mod device;
mod github;
mod host;
mod inspector;
mod language;
mod memory_models;
mod memory_parts;
mod offline;
mod owner;
mod panel;
mod password;
mod preferences;
mod printer;
mod server;
mod settings;
mod terminal;
mod voice;

use std::{io::IsTerminal, path::PathBuf, process::ExitCode};

use clap::Parser;
use tracing_subscriber::EnvFilter;

use crate::{commands::Command, context::Context};

/// An always-on, voice-first assistant for people who build software.
///
/// Data and settings (jarvis.toml) live in JARVIS_HOME, by default this platform's data folder.
#[derive(Parser)]
#[command(name = "jarvis", version)]
struct Arguments {
    /// Print JSON lines, and nothing else, on standard output
    #[arg(long, global = true)]
    json: bool,
    /// Use this cluster's database and nodes
    #[arg(long, global = true, value_name = "FILE", env = "JARVIS_CLUSTER")]
    cluster: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Arguments { json, cluster, command } = Arguments::parse();
    let filter = EnvFilter::try_from_env("JARVIS_LOG").unwrap_or_else(|_| EnvFilter::new("off,jarvis=warn"));
    let log =
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_target(false);
    log.with_ansi(std::io::stderr().is_terminal()).init();
    match async { command.run(Context::locate(json, cluster.as_deref())?).await }.await {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
