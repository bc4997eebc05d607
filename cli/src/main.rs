//! The `jarvis` command: wiring and commands, with no logic of its own.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;
mod attend;
mod bots;
mod commands;
mod console;
mod context;
mod device;
mod github;
mod home_files;
mod host;
mod inspector;
mod language;
mod logging;
mod memory_models;
mod memory_parts;
mod offline;
mod owner;
mod panel;
mod password;
mod preferences;
mod printer;
mod restart;
mod server;
mod settings;
mod terminal;
mod variables;
mod voice;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use clap::Parser;

use crate::{commands::Command, context::Context, logging::Logging};

/// For threads that are still at work when all has been stopped. A runtime would wait for them without end.
const EXIT_ALLOWANCE: Duration = Duration::from_secs(30);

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

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    allocator::keep_small();
    match run_to_the_end(Arguments::parse()) {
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

fn run_to_the_end(arguments: Arguments) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(run(arguments));
    runtime.shutdown_timeout(EXIT_ALLOWANCE);
    outcome
}

async fn run(Arguments { json, cluster, command }: Arguments) -> anyhow::Result<()> {
    if let Command::Reference(reference) = command {
        return reference.print(<Arguments as clap::CommandFactory>::command());
    }
    anyhow::ensure!(
        has_the_instructions(),
        "this processor lacks AVX2, which this build of Jarvis needs; on an older computer, build it with scripts/run"
    );
    // Now, since an update moves the file.
    let program = std::env::current_exe()?;
    let context = Context::locate(json, cluster.as_deref())?;
    // A command that needs the settings says what is wrong with them.
    let logging = Logging::start(&context.settings().map(|settings| settings.log).unwrap_or_default())?;
    command.run(context).await?;
    drop(logging);
    restart::if_asked(&program)
}

/// The engines use AVX2 unless they were built for this very processor, in which case Rust was given its features too.
fn has_the_instructions() -> bool {
    #[cfg(all(target_arch = "x86_64", not(target_feature = "sse3")))]
    return is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("f16c")
        && is_x86_feature_detected!("bmi2");
    #[cfg(not(all(target_arch = "x86_64", not(target_feature = "sse3"))))]
    true
}
