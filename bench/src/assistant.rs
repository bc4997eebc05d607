//! Jarvis or its peer, running on virtual devices, and watched from outside in the same way.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use jarvis_testkit::VirtualAudio;
use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use serde_json::Value;
use tempfile::TempDir;

use crate::program::jarvis;

const PATIENCE: Duration = Duration::from_secs(180);
const PEER_PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peer/assistant.py");

/// A program and all that it starts, which end when this is dropped.
pub struct Group(pub Child);

impl Group {
    pub fn start(command: &mut Command) -> Result<Self> {
        let program = command.get_program().display().to_string();
        Ok(Self(
            command
                .process_group(0)
                .spawn()
                .with_context(|| format!("cannot run {program}; use scripts/bench"))?,
        ))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = killpg(Pid::from_raw(self.0.id().cast_signed()), Signal::SIGKILL);
        let _ = self.0.wait();
    }
}

/// A Message that it printed, and when.
pub type Line = (Instant, Value);

pub struct Assistant {
    pub process: Group,
    pub audio: VirtualAudio,
    lines: Arc<Mutex<Vec<Line>>>,
    home: TempDir,
}

impl Assistant {
    /// `jarvis up`, with default settings but for its port and the peer's size of Whisper, which more cores would raise.
    pub fn jarvis() -> Result<Self> {
        let home = tempfile::tempdir()?;
        std::fs::write(
            home.path().join("jarvis.toml"),
            "gateway.listen = \"127.0.0.1:0\"\npanel.open = false\nhearing.speech_model = \"openai/whisper-base\"\n",
        )?;
        let mut command = jarvis(home.path())?;
        command.args(["up", "--json"]);
        Self::start(command, home)
    }

    /// With no `ollama`, it only transcribes.
    pub fn peer(voice: &Path, ollama: Option<&str>) -> Result<Self> {
        let folder =
            std::env::var_os("JARVIS_BENCH_PEER").context("the peer is not installed; use scripts/bench")?;
        let folder = PathBuf::from(folder);
        let mut command = Command::new(folder.join("bin/python"));
        command.arg(PEER_PROGRAM).arg(folder.join("whisper")).arg(voice).env("LOGURU_LEVEL", "WARNING");
        command.args(ollama.into_iter().flat_map(|url| ["--ollama", url])).stdin(Stdio::null());
        Self::start(command, tempfile::tempdir()?)
    }

    fn start(mut command: Command, home: TempDir) -> Result<Self> {
        let audio = VirtualAudio::start()?;
        command.envs(audio.env()).stdout(Stdio::piped()).stderr(File::create(home.path().join("log"))?);
        let (mut process, lines) = (Group::start(&mut command)?, Arc::<Mutex<Vec<Line>>>::default());
        let (output, printed) = (process.0.stdout.take().context("it has no output")?, lines.clone());
        thread::spawn(move || {
            for line in BufReader::new(output).lines().map_while(Result::ok) {
                let line = (Instant::now(), serde_json::from_str(&line).unwrap_or_default());
                printed.lock().unwrap_or_else(PoisonError::into_inner).push(line);
            }
        });
        let assistant = Self { process, audio, lines, home };
        assistant.wait_for("the microphone to open", || {
            (assistant.audio.capture_streams().ok()? > 0).then_some(())
        })?;
        Ok(assistant)
    }

    pub fn lines_after(&self, time: Instant, role: &str) -> Vec<Line> {
        let lines = self.lines.lock().unwrap_or_else(PoisonError::into_inner);
        lines.iter().filter(|(at, line)| *at > time && line["role"] == role).cloned().collect()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.home.path().join("log")).unwrap_or_default()
    }

    pub fn wait_for<T>(&self, what: &str, look: impl Fn() -> Option<T>) -> Result<T> {
        match within(PATIENCE, look) {
            Some(found) => Ok(found),
            None => bail!("waited in vain for {what}; the log has:\n{}", self.log()),
        }
    }
}

pub fn within<T>(patience: Duration, look: impl Fn() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + patience;
    while Instant::now() < deadline {
        if let Some(found) = look() {
            return Some(found);
        }
        thread::sleep(Duration::from_millis(50));
    }
    None
}
