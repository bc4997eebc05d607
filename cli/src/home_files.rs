//! The files of a home that go into a backup, beside the database.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::{Component, Path},
};

use anyhow::{Context as _, Result};
use jarvis_store::HomeFile;
use toml_edit::{DocumentMut, Item};

use crate::context::Context;

const SETTINGS: &str = "jarvis.toml";
/// The rest is rebuilt, or belongs to this very computer: its pairing, consent, switches and logs.
const KEPT: [&str; 6] =
    [SETTINGS, "mcp.json", "owner-password", "credentials/sealed.json", "tickets", "wake"];

pub fn gather(home: &Path) -> Result<Vec<HomeFile>> {
    let (mut files, mut open) = (Vec::new(), KEPT.map(String::from).to_vec());
    while let Some(name) = open.pop() {
        let path = home.join(&name);
        let unreadable = || format!("cannot read {}", path.display());
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) if error.kind() == ErrorKind::IsADirectory => {
                for entry in fs::read_dir(&path).with_context(unreadable)? {
                    open.push(format!("{name}/{}", entry?.file_name().display()));
                }
            }
            read => files.push((name, read.with_context(unreadable)?)),
        }
    }
    Ok(files)
}

/// Files that the backup lacks stay, and so does the choice of database.
pub fn put_back(context: &Context, files: Vec<HomeFile>) -> Result<()> {
    let database = settings(context).ok().and_then(|mut settings| settings.remove("database"));
    for (name, mut bytes) in files.into_iter().filter(|(name, _)| is_kept(Path::new(name))) {
        if name == SETTINGS {
            bytes = with_database(String::from_utf8(bytes)?.parse()?, database.clone());
        }
        write(&context.home.join(name), &bytes)?;
    }
    Ok(())
}

pub fn choose_database(context: &Context, url: &str) -> Result<()> {
    let database = Item::Table([("url", url)].into_iter().collect());
    write(&context.settings_file(), &with_database(settings(context)?, Some(database)))
}

fn is_kept(name: &Path) -> bool {
    name.components().all(|part| matches!(part, Component::Normal(_)))
        && KEPT.iter().any(|kept| name.starts_with(kept))
}

fn settings(context: &Context) -> Result<DocumentMut> {
    match fs::read_to_string(context.settings_file()) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(DocumentMut::new()),
        text => Ok(text?.parse()?),
    }
}

fn with_database(mut settings: DocumentMut, database: Option<Item>) -> Vec<u8> {
    settings.remove("database");
    settings.extend(database.map(|database| ("database", database)));
    settings.to_string().into_bytes()
}

/// Whole or not at all, and readable by this account only.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let attempt = || {
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        anyhow::Ok(draft.persist(path).map(drop)?)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}
