//! llama.cpp in a process of its own: its ggml would clash with whisper.cpp's, and it aborts on errors.
//!
//! `jarvis` starts it and speaks `jarvis_providers::wire` to it. It ends when its standard input closes.

mod choice;
mod engine;
mod grammar;
mod link;
mod prompt;
mod quantise;
mod reader;
mod warmed;

use std::process::ExitCode;

use anyhow::{Result, bail};
use llama_cpp_2::{LogOptions, llama_backend::LlamaBackend};
use tracing_subscriber::EnvFilter;

pub fn main() -> ExitCode {
    let filter = EnvFilter::try_from_env("JARVIS_WORKER_LOG").unwrap_or_else(|_| EnvFilter::new("error"));
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_ansi(false).init();
    llama_cpp_2::send_logs_to_tracing(LogOptions::default());
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match arguments.as_slice() {
        [flag] if flag == "--version" => {
            println!("jarvis-worker {}", env!("CARGO_PKG_VERSION"));
            Ok(())
        }
        [command] if command == "serve" => engine::serve(&LlamaBackend::init()?),
        [command, input, output] if command == "quantise" => {
            link::end_with_parent();
            quantise::run(&LlamaBackend::init()?, input.as_ref(), output.as_ref())
        }
        _ => bail!("jarvis starts this program itself, as `serve` or `quantise INPUT OUTPUT`"),
    }
}
