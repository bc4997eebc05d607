//! The app's own settings, in `desktop/settings.toml` under the home.

use std::{fs, io::ErrorKind};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::options::Options;

const FILE: &str = "settings.toml";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// `None` until the user has chosen.
    pub core: Option<Core>,
    /// A remote Core's API, which the dashboard reads. `None` leaves it to `jarvis.toml`.
    pub gateway: Option<String>,
    pub keys: Keys,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Core {
    Local,
    Remote,
}

/// An empty one is off.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    pub talk: String,
    pub mute: String,
    pub command: String,
    pub mark: String,
}

impl Default for Keys {
    /// Editors and desktops have taken most keys with two modifiers.
    fn default() -> Self {
        let key = |name| format!("Ctrl+Alt+Shift+{name}");
        Self { talk: key("Space"), mute: key("M"), command: key("J"), mark: key("K") }
    }
}

impl Settings {
    pub fn load(options: &Options) -> Result<Self> {
        let path = options.file(FILE);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        toml::from_str(&text).with_context(|| format!("{} has a mistake", path.display()))
    }

    pub fn save(&self, options: &Options) -> Result<()> {
        let (path, unfinished) = (options.file(FILE), options.file("settings.new"));
        let saved =
            fs::write(&unfinished, toml::to_string(self)?).and_then(|()| fs::rename(&unfinished, &path));
        saved.with_context(|| format!("cannot write {}", path.display()))
    }
}
