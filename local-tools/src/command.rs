//! `run_command`. Nothing in a command's process group outlives the call.

use std::{path::Path, process::Stdio, time::Duration};

use anyhow::{Context, Result, ensure};
use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use serde_json::{Value, json};
use tokio::{
    io::AsyncReadExt,
    net::unix::pipe,
    process::Child,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::Environment;

pub(crate) const SHELL: &str = "/bin/sh";
/// Of the output's start, and as much again of its end. Both fit in a result even if every byte is escaped.
const KEPT_BYTES: usize = 8 * 1024;
/// For a command to tidy up after SIGTERM, and for its last output to arrive.
const GRACE: Duration = Duration::from_secs(1);
/// The system closes this script's input however Jarvis ends, SIGKILL included.
const LEADER: &str = "trap '' TERM; read -r line; kill -s KILL 0";

pub(crate) async fn run(
    command: &str,
    folder: &Path,
    deadline: Duration,
    environment: &Environment,
    cancel: &CancellationToken,
) -> Result<Value> {
    let group = Group::start(environment)?;
    // One pipe for both streams keeps their lines in order.
    let (reader, writer) = std::io::pipe()?;
    let mut shell = environment
        .command(SHELL)
        .args(["-c", "--", command])
        .current_dir(folder)
        .process_group(group.id.as_raw())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()
        .with_context(|| format!("cannot start {SHELL} in {}", folder.display()))?;
    let mut reader = pipe::Receiver::from_owned_fd(reader.into())?;
    let mut output = Output::default();

    let (status, timed_out) = tokio::select! {
        biased;
        status = shell.wait() => (Some(status?), false),
        () = cancel.cancelled() => (None, false),
        () = sleep(deadline) => (None, true),
        () = async { output.read(&mut reader).await; std::future::pending().await } => (None, false),
    };
    if status.is_none() {
        group.signal(Signal::SIGTERM);
    }
    let _ = timeout(GRACE, output.read(&mut reader)).await;
    drop(group);
    let _ = shell.kill().await;

    ensure!(status.is_some() || timed_out, "the call was cancelled, so the running command was ended");
    let exit_code = status.and_then(|status| status.code());
    let truncated = output.left_out > 0;
    Ok(
        json!({ "exit_code": exit_code, "output": output.text(), "truncated": truncated, "timed_out": timed_out }),
    )
}

/// Its leader is not reaped before the group is killed, so the id cannot pass to a stranger.
struct Group {
    id: Pid,
    _leader: Child,
}

impl Group {
    fn start(environment: &Environment) -> Result<Self> {
        let leader = environment.command(SHELL).args(["-c", LEADER]).stdin(Stdio::piped()).spawn();
        let leader = leader.with_context(|| format!("cannot start {SHELL}"))?;
        let id = leader.id().context("the shell ended at once")?.try_into()?;
        Ok(Self { id: Pid::from_raw(id), _leader: leader })
    }

    fn signal(&self, signal: Signal) {
        let _ = killpg(self.id, signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
    }
}

#[derive(Default)]
struct Output {
    kept: Vec<u8>,
    left_out: usize,
}

impl Output {
    /// Reads to the end, since a full pipe would block the command. It is safe to cancel.
    async fn read(&mut self, reader: &mut pipe::Receiver) {
        let mut chunk = vec![0; 64 * 1024];
        while let Ok(length @ 1..) = reader.read(&mut chunk).await {
            self.kept.extend_from_slice(&chunk[..length]);
            if self.kept.len() > 2 * KEPT_BYTES {
                self.left_out += self.kept.drain(KEPT_BYTES..self.kept.len() - KEPT_BYTES).len();
            }
        }
    }

    fn text(mut self) -> String {
        if self.left_out > 0 {
            let note = format!("\n[{} bytes left out]\n", self.left_out);
            self.kept.splice(KEPT_BYTES..KEPT_BYTES, note.bytes());
        }
        // PostgreSQL cannot store a NUL.
        String::from_utf8_lossy(&self.kept).replace('\0', "\u{fffd}")
    }
}
