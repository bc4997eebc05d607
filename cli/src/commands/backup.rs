//! `jarvis backup`, `restore` and `move-to-postgres`.

use std::{fs, path::PathBuf};

use anyhow::{Context as _, Result, ensure};
use jarvis_protocol::Timestamp;
use jarvis_store::{Backup, NodeRecord, Store, StoreError};
use serde_json::json;

use crate::{
    context::Context, home_files, memory_parts::remove_index, owner::ensure_owner, printer,
    restart::Standstill, settings::Settings,
};

#[derive(clap::Args)]
pub struct BackupOptions {
    /// A new file, or a folder for one [default: backups/ in the home]
    to: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct RestoreOptions {
    /// What `jarvis backup` wrote
    file: PathBuf,
}

#[derive(clap::Args)]
pub struct MoveOptions {
    /// postgres://USER:PASSWORD@HOST:PORT/DATABASE
    #[arg(env = "JARVIS_DATABASE_URL", hide_env_values = true)]
    url: String,
}

pub async fn back_up(BackupOptions { to }: BackupOptions, context: &Context) -> Result<()> {
    let name = format!("jarvis-{}.backup", Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f"));
    let file = match to {
        None => context.home.join("backups").join(name),
        Some(folder) if folder.is_dir() || folder.to_string_lossy().ends_with('/') => folder.join(name),
        Some(file) => file,
    };
    ensure!(!file.exists(), "{} is there already; name a new file, or a folder", file.display());
    let store = context.open_store(&context.settings()?).await?;
    ensure_owner(context, &store).await?;
    store.back_up(&file, home_files::gather(&context.home)?).await?;
    store.close().await?;
    let bytes = file.metadata()?.len();
    let text =
        format!("Backed up to {} ({} MB). It is not encrypted.", file.display(), bytes.div_ceil(1_000_000));
    Ok(printer::either(context.json, &json!({ "file": file.to_string_lossy(), "bytes": bytes }), &text)?)
}

pub async fn restore(RestoreOptions { file }: RestoreOptions, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let backup = Backup::open(&file, &context.home).await?;
    let _standstill = Standstill::begin(&context.home).await?;
    let (store, mut earlier) = open_to_replace(context, &settings).await?;
    ensure!(
        !store.nodes().await?.iter().any(NodeRecord::is_live),
        "nodes of a cluster are running on this database; stop them all, restore, and start them again"
    );
    if store.owner().await?.is_some() {
        let file = store.automatic_backup("restore").context("there is no folder for backups")?;
        store.back_up(&file, home_files::gather(&context.home)?).await?;
        earlier = Some(file);
    }
    remove_index(context, &settings.memory, &store).await?;
    store.restore(&backup).await?;
    store.close().await?;
    home_files::put_back(context, backup.files().await?)
        .context("the database is restored, but not every file")?;
    let kept = earlier.as_ref().map(|file| format!(" What was here is in {}.", file.display()));
    let text = format!("Restored {}.{}", file.display(), kept.unwrap_or_default());
    Ok(printer::either(
        context.json,
        &json!({ "restored": file.to_string_lossy(), "earlier": earlier }),
        &text,
    )?)
}

/// An SQLite file that is damaged, or too new to open, is set aside. Gives where it went.
async fn open_to_replace(context: &Context, settings: &Settings) -> Result<(Store, Option<PathBuf>)> {
    let error = match context.open_store(settings).await {
        Ok(store) => return Ok((store, None)),
        Err(error) => error,
    };
    match (context.postgres_url(settings), error.downcast_ref()) {
        (None, Some(StoreError::NewerDatabase(_) | StoreError::Open { .. })) => {}
        (Some(_), Some(StoreError::NewerDatabase(_))) => {
            anyhow::bail!(
                "a newer Jarvis has changed this database; create an empty one, and restore into that"
            )
        }
        _ => return Err(error),
    }
    let aside =
        context.home.join(format!("jarvis-{}.unusable.db", Timestamp::now().strftime("%Y%m%d-%H%M%S")));
    for (file, extension) in sqlite_files(context) {
        fs::rename(file, aside.with_extension(extension))?;
    }
    Ok((context.open_store(settings).await?, Some(aside)))
}

pub async fn move_to_postgres(MoveOptions { url }: MoveOptions, context: &Context) -> Result<()> {
    let (settings, sqlite) = (context.settings()?, context.sqlite_file());
    ensure!(sqlite.exists(), "there is no {}, so there is nothing to move", sqlite.display());
    let target = Store::open_postgres(&url).await?;
    let _standstill = Standstill::begin(&context.home).await?;
    let source = Store::open_sqlite(&sqlite).await?;
    let earlier = source.automatic_backup("move").context("there is no folder for backups")?;
    source.back_up(&earlier, home_files::gather(&context.home)?).await?;
    target.take_over_from(&source).await?;
    home_files::choose_database(context, &url)?;
    remove_index(context, &settings.memory, &source).await?;
    source.close().await?;
    target.close().await?;
    // Nothing would erase from it what is forgotten from now on.
    sqlite_files(context).try_for_each(|(file, _)| fs::remove_file(file))?;
    let text =
        format!("Moved. jarvis.toml now names that database, and the old one is in {}.", earlier.display());
    Ok(printer::either(context.json, &json!({ "earlier": earlier }), &text)?)
}

/// The database and its log, each with its extension.
fn sqlite_files(context: &Context) -> impl Iterator<Item = (PathBuf, &'static str)> {
    let files = ["db-wal", "db-shm", "db"]
        .map(|extension| (context.sqlite_file().with_extension(extension), extension));
    files.into_iter().filter(|(file, _)| file.exists())
}
