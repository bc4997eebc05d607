//! The `jarvis` program, run as a child.

use std::{
    fs::{self, File},
    io::{Read, Seek, SeekFrom},
    path::PathBuf,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use anyhow::{Context, Result};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, ChildStdin, Command},
    time::timeout,
};

use crate::{options::Options, settings::Core};

const LINK_WITHIN: Duration = Duration::from_secs(60);
const STOPS_WITHIN: Duration = Duration::from_secs(30);

pub struct Plan {
    /// With none, the app only looks for a Jarvis that runs.
    pub core: Option<Core>,
    pub gateway: Option<String>,
    pub pairing_code: Option<String>,
}

pub struct Process {
    child: Child,
    /// The child stops when this closes, so it ends with the app even if the app is killed.
    lifeline: Option<ChildStdin>,
    log: PathBuf,
}

impl Process {
    pub fn start(options: &Options, plan: &Plan) -> Result<Self> {
        // A file and not a pipe, so that the child can still write once the app has gone.
        let log = options.file("jarvis.log");
        let _ = fs::rename(&log, options.file("jarvis.previous.log"));
        let errors = File::create(&log).with_context(|| format!("cannot write {}", log.display()))?;
        let mut command = jarvis(options);
        if plan.core == Some(Core::Remote) {
            command.arg("bridge").args(plan.gateway.as_ref().map(|url| format!("--gateway={url}")));
            // Not an argument, which other users could read.
            command
                .env_remove("JARVIS_JOIN")
                .envs(plan.pairing_code.as_ref().map(|code| ("JARVIS_JOIN", code)));
        } else {
            command.arg("up");
        }
        let mut child =
            command.arg("--child").stdin(Stdio::piped()).stderr(errors).spawn().with_context(|| {
                format!("cannot run {}; put jarvis beside this app or on PATH", options.program.display())
            })?;
        Ok(Self { lifeline: child.stdin.take(), child, log })
    }

    /// `None` if it ended without printing one.
    pub async fn link(&mut self) -> Result<Option<String>> {
        let Some(output) = &mut self.child.stdout else { return Ok(None) };
        let line = timeout(LINK_WITHIN, BufReader::new(output).lines().next_line()).await;
        Ok(line.context("jarvis did not start within a minute")??)
    }

    /// `None` if it does not end in the time that stopping takes.
    pub async fn ended(&mut self) -> Option<ExitStatus> {
        timeout(STOPS_WITHIN, self.child.wait()).await.ok()?.ok()
    }

    pub async fn stop(mut self) {
        self.lifeline.take();
        if self.ended().await.is_none() {
            let _ = self.child.kill().await;
        }
    }

    /// Its error if it gave one, or else the end of its log.
    pub fn last_words(&self) -> String {
        let mut end = Vec::new();
        if let Ok(mut log) = File::open(&self.log) {
            // This fails in a shorter file, which is then read from its start.
            let _ = log.seek(SeekFrom::End(-2000));
            let _ = log.read_to_end(&mut end);
        }
        let end = format!("\n{}", String::from_utf8_lossy(&end));
        end.rsplit_once("\nerror: ").map_or(&*end, |(_, error)| error).trim().to_owned()
    }
}

/// A link to the Jarvis that runs in this home, if one does.
pub async fn link_to_running(options: &Options) -> Option<String> {
    let asked = jarvis(options).arg("dashboard").stdin(Stdio::null()).output();
    let output = timeout(LINK_WITHIN, asked).await.ok()?.ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn jarvis(options: &Options) -> Command {
    let mut command = Command::new(&options.program);
    command.arg("--json").env("JARVIS_HOME", &options.home).stdout(Stdio::piped()).kill_on_drop(true);
    command
}
