//! What every command starts from: the home folder and the output format.

use std::{fs::DirBuilder, os::unix::fs::DirBuilderExt, path::PathBuf};

use anyhow::{Context as _, Result};
use jarvis_store::Store;

use crate::settings::Settings;

#[derive(Clone)]
pub struct Context {
    pub home: PathBuf,
    pub json: bool,
}

impl Context {
    pub fn locate(json: bool) -> Result<Self> {
        let chosen = std::env::var_os("JARVIS_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = chosen.or_else(|| Some(dirs::data_dir()?.join("jarvis")));
        Self::at(home.context("this user has no data folder; set JARVIS_HOME")?, json)
    }

    pub fn at(home: PathBuf, json: bool) -> Result<Self> {
        // It holds transcripts and tokens.
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&home);
        made.with_context(|| {
            format!("cannot create {}; set JARVIS_HOME to a folder that you can write to", home.display())
        })?;
        Ok(Self { home: std::path::absolute(home)?, json })
    }

    pub fn settings(&self) -> Result<Settings> {
        Settings::load(&self.home.join("jarvis.toml"))
    }

    pub async fn open_store(&self, settings: &Settings) -> Result<Store> {
        Ok(match &settings.database.url {
            Some(url) => Store::open_postgres(url).await?,
            None => Store::open_sqlite(&self.home.join("jarvis.db")).await?,
        })
    }
}
