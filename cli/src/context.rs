//! What every command starts from: the home folder, the output format, and the cluster if there is one.

use std::{
    fs::DirBuilder,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, bail};
use jarvis_cluster::ClusterFile;
use jarvis_store::Store;

use crate::settings::Settings;

#[derive(Clone)]
pub struct Context {
    pub home: PathBuf,
    pub json: bool,
    pub cluster: Option<ClusterFile>,
}

impl Context {
    pub fn locate(json: bool, cluster: Option<&Path>) -> Result<Self> {
        let chosen = std::env::var_os("JARVIS_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = chosen.or_else(|| Some(dirs::data_dir()?.join("jarvis")));
        let mut cluster = cluster.map(ClusterFile::load).transpose()?;
        if let Some(cluster) = &mut cluster {
            let url = std::env::var("JARVIS_DATABASE_URL").ok().filter(|url| !url.is_empty());
            cluster.database = url.or(cluster.database.take());
        }
        Ok(Self {
            cluster,
            ..Self::at(home.context("this user has no data folder; set JARVIS_HOME")?, json)?
        })
    }

    pub fn at(home: PathBuf, json: bool) -> Result<Self> {
        // It holds transcripts and tokens.
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&home);
        made.with_context(|| {
            format!("cannot create {}; set JARVIS_HOME to a folder that you can write to", home.display())
        })?;
        Ok(Self { home: std::path::absolute(home)?, json, cluster: None })
    }

    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::load(&self.settings_file())?;
        settings.hearing.wake_weights =
            Some(self.wake_weights(&settings.hearing.wake_word)).filter(|file| file.exists());
        Ok(settings)
    }

    /// `name` is a valid wake word, and so only letters.
    pub fn wake_weights(&self, name: &str) -> PathBuf {
        self.home.join("wake").join(format!("{}.weights", name.to_lowercase()))
    }

    pub fn settings_file(&self) -> PathBuf {
        self.home.join("jarvis.toml")
    }

    pub fn sqlite_file(&self) -> PathBuf {
        self.home.join("jarvis.db")
    }

    pub fn postgres_url<'a>(&'a self, settings: &'a Settings) -> Option<&'a String> {
        self.cluster.as_ref().and_then(|cluster| cluster.database.as_ref()).or(settings.database.url.as_ref())
    }

    pub async fn open_store(&self, settings: &Settings) -> Result<Store> {
        Ok(match self.postgres_url(settings) {
            Some(url) => Store::open_postgres_from(url, Some(&self.home)).await?,
            None if self.cluster.is_some() => bail!(
                "a cluster needs PostgreSQL; put `database = \"postgres://…\"` at the top of its file, or set JARVIS_DATABASE_URL"
            ),
            None => Store::open_sqlite(&self.sqlite_file()).await?,
        })
    }
}
