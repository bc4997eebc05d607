//! The configured servers, kept as `mcp.json` in Jarvis's home.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{
    ServerConfig,
    entry::{self, Entry},
    file,
};
use crate::disk::LockedFolder;

const FILE_NAME: &str = "mcp.json";

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot use {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("cannot save {}: {cause}. Check the folder's permissions and free space", path.display())]
    Unsaved { path: PathBuf, cause: std::io::Error },
}

/// What an import did with one entry of the file.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Imported {
    Added { name: String },
    Replaced { name: String },
    Unchanged { name: String },
    Skipped { name: String, problem: String },
}

/// A configured server as it may be shown: nothing here is secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Listing {
    pub name: String,
    pub transport: &'static str,
    /// The program, or the address without its path.
    pub target: String,
    pub jira: bool,
    pub disabled: bool,
    /// Why the server is not used, and what to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

/// Entries are kept as they were written, so settings that Jarvis does not know survive.
pub struct ServerList {
    home: PathBuf,
    entries: Map<String, Value>,
}

impl ServerList {
    /// A home with no `mcp.json` has no servers.
    pub fn load(home: &Path) -> Result<Self, ConfigError> {
        let path = home.join(FILE_NAME);
        let entries = if matches!(path.try_exists(), Ok(false)) { Map::new() } else { read(&path)? };
        Ok(Self { home: home.to_path_buf(), entries })
    }

    /// The servers to connect to: those that are enabled and have no problem.
    pub fn servers(&self) -> Vec<ServerConfig> {
        let usable = |(name, entry): (&String, &Value)| {
            let entry = Entry::parse(name, entry).ok()?;
            (!entry.disabled && entry.problem.is_none())
                .then(|| ServerConfig { name: name.clone(), transport: entry.transport })
        };
        self.entries.iter().filter_map(usable).collect()
    }

    /// Every entry, usable or not.
    pub fn listings(&self) -> Vec<Listing> {
        let describe = |(name, entry): (&String, &Value)| match Entry::parse(name, entry) {
            Ok(Entry { transport, disabled, problem }) => Listing {
                name: name.clone(),
                transport: transport.kind(),
                target: transport.target(),
                jira: ServerConfig { name: name.clone(), transport }.is_jira(),
                disabled,
                problem,
            },
            Err(problem) => Listing { name: name.clone(), problem: Some(problem), ..Listing::default() },
        };
        self.entries.iter().map(describe).collect()
    }

    /// Adds the servers of an `mcpServers` or `servers` file and saves the list. Nothing is started.
    pub fn import(&mut self, file: &Path) -> Result<Vec<Imported>, ConfigError> {
        let incoming = read(file)?;
        let path = self.home.join(FILE_NAME);
        let unsaved = |cause| ConfigError::Unsaved { path: path.clone(), cause };
        let home = LockedFolder::open(&self.home).map_err(unsaved)?;
        // Another import may have finished since this list was loaded.
        let saved = Self::load(&self.home)?.entries;
        let mut entries = saved.clone();
        let mut outcomes = Vec::new();
        for (name, entry) in incoming {
            if let Err(problem) = Entry::parse(&name, &entry) {
                outcomes.push(Imported::Skipped { name, problem });
                continue;
            }
            outcomes.push(match entries.insert(name.clone(), entry.clone()) {
                None => Imported::Added { name },
                Some(earlier) if earlier == entry => Imported::Unchanged { name },
                Some(_) => Imported::Replaced { name },
            });
        }
        if entries != saved {
            home.replace(FILE_NAME, &format!("{:#}\n", json!({ "mcpServers": entries }))).map_err(unsaved)?;
        }
        self.entries = entries;
        Ok(outcomes)
    }
}

fn read(path: &Path) -> Result<Map<String, Value>, ConfigError> {
    let unreadable = |cause| ConfigError::Unreadable { path: path.to_path_buf(), cause };
    let mut entries = file::read_entries(path).map_err(unreadable)?;
    let absolute = std::path::absolute(path).map_err(|error| unreadable(error.to_string()))?;
    entries.values_mut().for_each(|entry| entry::anchor(entry, &absolute));
    Ok(entries)
}
