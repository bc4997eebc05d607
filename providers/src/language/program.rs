//! Finding and starting `jarvis-worker`.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, anyhow, ensure};
use tokio::process::Command;

const NAME: &str = "jarvis-worker";

/// Beside this program, or one folder up, since Cargo keeps test programs in a folder below.
pub fn worker_program() -> Result<PathBuf> {
    let this = std::env::current_exe()?.canonicalize()?;
    let mut places = this.ancestors().skip(1).take(2).map(|folder| folder.join(NAME));
    places.find(|place| place.is_file()).with_context(|| {
        format!("{NAME} is not beside {}; the two belong together, so install Jarvis again", this.display())
    })
}

/// The worker ends when its standard input closes, so it never outlives this process.
pub(super) fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    // Ctrl-C at the terminal is for Jarvis, which may use it to cancel just one reply.
    command.process_group(0);
    // OpenMP's default spins for milliseconds at each barrier, which is ruinous when cores are shared.
    if std::env::var_os("GOMP_SPINCOUNT").is_none() {
        command.env("GOMP_SPINCOUNT", "3000");
    }
    // Otherwise an abort starts a debugger, whose output would bury the reason.
    command.env("GGML_NO_BACKTRACE", "1");
    command
}

pub(crate) struct Quantiser(PathBuf);

impl Quantiser {
    pub fn find() -> Result<Self> {
        worker_program().map(Self)
    }

    pub async fn run(&self, input: &Path, output: &Path) -> Result<()> {
        let mut worker = (command(&self.0).arg("quantise").args([input, output]).spawn())
            .map_err(|cause| anyhow!("cannot start {} ({cause}); build it again", self.0.display()))?;
        let _held_open = worker.stdin.take();
        let ended = worker.wait_with_output().await?;
        ensure!(
            ended.status.success(),
            "quantising the language model failed ({}: {}); check that the disk has room, then run \
             `jarvis setup`",
            ended.status,
            String::from_utf8_lossy(&ended.stderr).trim().lines().last().unwrap_or("no reason given")
        );
        Ok(())
    }
}
