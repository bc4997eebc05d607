//! What outlives a restart, in one private file.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use jarvis_local_tools::private;
use jarvis_protocol::{Period, Timestamp};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::{day::Day, switches::SwitchBoard};

/// The file is written this often even if nothing changes, so that a crash is dated nearly right.
const ALIVE_EVERY: SignedDuration = SignedDuration::from_secs(60);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Saved {
    pub switches: SwitchBoard,
    /// The capabilities that the Core last said were switched off.
    pub withheld: Vec<String>,
    pub day: Day,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    written: Timestamp,
    saved: Saved,
}

pub(super) struct StateFile {
    path: PathBuf,
    /// The last attempt, so that a full disk is not tried at every message.
    tried: Option<Contents>,
    pub trouble: Option<String>,
}

impl StateFile {
    /// A file that cannot be read may have had any switch on, so all are. The error says so.
    pub fn open(path: PathBuf) -> (Self, Saved, Option<String>) {
        let (mut saved, mut warning) = (Saved::default(), None);
        match read(&path) {
            Ok(contents) => {
                saved = contents.saved;
                saved.day.restarted(Period { since: contents.written, until: Timestamp::now() });
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                saved.switches.here =
                    jarvis_protocol::Switches { muted: true, screen_off: true, off_the_record: true };
                warning = Some(format!(
                    "cannot read {}: {error}; so Jarvis starts muted, off the record and with the screen off",
                    path.display()
                ));
            }
        }
        (Self { path, tried: None, trouble: None }, saved, warning)
    }

    pub fn keep(&mut self, saved: &Saved) {
        let is_fresh = |tried: &Contents| Timestamp::now().duration_since(tried.written).abs() < ALIVE_EVERY;
        if !self.tried.as_ref().is_some_and(|tried| tried.saved == *saved && is_fresh(tried)) {
            self.write(saved);
        }
    }

    pub fn write(&mut self, saved: &Saved) {
        let contents = self.tried.insert(Contents { written: Timestamp::now(), saved: saved.clone() });
        self.trouble = replace(&self.path, contents).err().map(|error| {
            format!(
                "cannot write {}: {error}; the switches hold, but a restart will forget them",
                self.path.display()
            )
        });
    }
}

fn read(path: &Path) -> io::Result<Contents> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

fn replace(path: &Path, contents: &Contents) -> io::Result<()> {
    let draft = path.with_extension(format!("{}.new", std::process::id()));
    private::file().truncate(true).open(&draft)?.write_all(&serde_json::to_vec(contents)?)?;
    fs::rename(draft, path)
}
