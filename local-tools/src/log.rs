//! The device's own record of what it was asked, what was decided, and what came of it.

use std::{
    fmt,
    fs::{self, File},
    io::{self, ErrorKind, Write},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use jarvis_protocol::{CallId, SessionId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::private;

/// Past this the file becomes the older one, in place of the one before.
const FILE_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogEntry {
    pub time: Timestamp,
    pub call: CallId,
    pub tool: String,
    #[serde(flatten)]
    pub event: LogEvent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum LogEvent {
    /// `arguments` is JSON, cut short if it is too long to be valid.
    Requested {
        session: SessionId,
        arguments: String,
        expires: Timestamp,
    },
    /// The same call came again, and was not run again.
    Repeated,
    Decided {
        decision: Decision,
    },
    /// `output` leaves out what a file held, a command printed or the screen showed.
    Succeeded {
        output: serde_json::Value,
    },
    Failed {
        error: String,
    },
    NotRun {
        error: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    AllowedByRule,
    AllowedEarlierInSession,
    AllowedAsOwnPullRequest,
    AllowedOnce,
    AllowedForSession,
    AllowedAlways,
    Refused,
    RefusedAlways,
    Forbidden,
    ForbiddenBySettings,
    NobodyToAsk,
    NotAsked,
    ScreenOff,
    Withheld,
    Expired,
    Withdrawn,
}

impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::AllowedByRule => "allowed without asking",
            Self::AllowedEarlierInSession => "allowed earlier in this Session",
            Self::AllowedAsOwnPullRequest => "allowed, as a pull request where a code run has pushed",
            Self::AllowedOnce => "allowed once",
            Self::AllowedForSession => "allowed for this Session",
            Self::AllowedAlways => "allowed from now on",
            Self::Refused => "refused on the device",
            Self::RefusedAlways => "refused on the device from now on",
            Self::Forbidden | Self::ForbiddenBySettings => "never allowed on the device",
            Self::NobodyToAsk => "not allowed yet, and there is nobody at the device to ask",
            Self::NotAsked => "not allowed yet, and the Core wanted no question",
            Self::ScreenOff => "refused, because screen capture is switched off",
            Self::Withheld => "switched off for this device",
            Self::Expired => "not started before the request expired",
            Self::Withdrawn => "cancelled before it started",
        })
    }
}

/// Lines are only ever added. Every Bridge of a home writes to the same one.
pub struct Log {
    folder: PathBuf,
}

impl Log {
    pub fn new(home: &Path) -> Self {
        Self { folder: home.join("tool-log") }
    }

    /// Oldest first. A line that a crash tore is skipped.
    pub fn read(&self) -> Result<Vec<LogEntry>> {
        let mut entries = Vec::new();
        for path in self.files() {
            let bytes = match fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                read => read.with_context(|| format!("cannot read {}", path.display()))?,
            };
            let lines = bytes.split(|byte| *byte == b'\n');
            entries.extend(lines.filter_map(|line| serde_json::from_slice::<LogEntry>(line).ok()));
        }
        Ok(entries)
    }

    pub(crate) fn append(&self, entry: &LogEntry) -> Result<()> {
        self.write(entry).with_context(|| format!("cannot write to the log in {}", self.folder.display()))
    }

    fn write(&self, entry: &LogEntry) -> io::Result<()> {
        private::folder(&self.folder)?;
        let lock = File::open(&self.folder)?;
        lock.lock()?;
        let [older, current] = self.files();
        if fs::metadata(&current).is_ok_and(|file| file.len() >= FILE_BYTES) {
            fs::rename(&current, older)?;
        }
        let mut file = private::file().read(true).append(true).open(current)?;
        let mut last = *b"\n";
        file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
        let after_torn_line = if last == *b"\n" { "" } else { "\n" };
        file.write_all(format!("{after_torn_line}{}\n", serde_json::to_string(entry)?).as_bytes())
    }

    fn files(&self) -> [PathBuf; 2] {
        ["older.jsonl", "current.jsonl"].map(|name| self.folder.join(name))
    }
}
