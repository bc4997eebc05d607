//! One model's folder in the cache.
//!
//! A model is made in a staging folder, under a lock that other processes respect, and renamed into
//! place with its manifest. So a folder under the final name was once complete.

use std::{
    collections::BTreeMap,
    fs::{self, File, TryLockError},
    io::{self, BufRead, BufReader, ErrorKind},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::task::spawn_blocking;

const MANIFEST: &str = "manifest.json";

#[derive(Clone, Debug, PartialEq)]
pub enum Presence {
    Ready(PathBuf),
    /// Not fetched yet.
    Missing,
    /// The cached copy is damaged, as described. Fetching replaces it.
    Damaged(String),
    /// The name cannot be fetched: the cause, and the remedy.
    Unusable(String),
}

type Manifest = BTreeMap<String, Recorded>;

#[derive(Serialize, Deserialize)]
struct Recorded {
    bytes: u64,
    modified: SystemTime,
    sha256: String,
}

#[derive(Clone)]
pub(super) struct Entry {
    folder: PathBuf,
    /// What callers are given: the folder, or one file in it.
    model: PathBuf,
}

impl Entry {
    pub fn new(cache: &Path, key: &str, file: Option<&str>) -> Self {
        let folder = cache.join(key);
        Self { model: file.map_or_else(|| folder.clone(), |file| folder.join(file)), folder }
    }

    pub fn presence(&self) -> Presence {
        if !self.folder.exists() {
            return Presence::Missing;
        }
        match self.verify() {
            Ok(()) => Presence::Ready(self.model.clone()),
            Err(damage) => Presence::Damaged(format!("{} is damaged ({damage})", self.folder.display())),
        }
    }

    fn verify(&self) -> Result<()> {
        let manifest: Manifest = fs::read(self.folder.join(MANIFEST))
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok())
            .ok_or_else(|| anyhow!("its {MANIFEST} is unreadable"))?;
        for (name, recorded) in manifest {
            let path = self.folder.join(&name);
            let found = path.metadata().map_err(|cause| anyhow!("{name}: {cause}"))?;
            ensure!(found.len() == recorded.bytes, "{name} has {} of {} bytes", found.len(), recorded.bytes);
            // Hashing gigabytes at every start would be slow, so only a file that was touched is read.
            if found.modified()? != recorded.modified {
                ensure!(sha256(&path)? == recorded.sha256, "{name} has changed");
                // Failing, as in a read-only cache, only means hashing again next time.
                let _ = File::open(&path).and_then(|file| file.set_modified(recorded.modified));
            }
        }
        Ok(())
    }

    /// `make` is given an empty folder, and leaves the model's files in it and nothing else.
    pub async fn get_or_make<F>(&self, make: impl FnOnce(PathBuf) -> F) -> Result<PathBuf>
    where
        F: Future<Output = Result<()>>,
    {
        if !matches!(self.look().await?, Presence::Ready(_)) {
            self.replace(make).await.map_err(|error| self.explain(error))?;
        }
        Ok(self.model.clone())
    }

    async fn look(&self) -> Result<Presence> {
        let entry = self.clone();
        Ok(spawn_blocking(move || entry.presence()).await?)
    }

    async fn replace<F: Future<Output = Result<()>>>(&self, make: impl FnOnce(PathBuf) -> F) -> Result<()> {
        let _lock = self.lock().await?;
        match self.look().await? {
            Presence::Ready(_) => return Ok(()),
            Presence::Damaged(damage) => eprintln!("{damage}; fetching it again."),
            Presence::Missing | Presence::Unusable(_) => {}
        }
        // Clears what a killed process left. Each attempt has a folder of its own within, because a
        // cancelled conversion may still be writing.
        let attempts = self.folder.with_added_extension("partial");
        remove_folder(&attempts)?;
        fs::create_dir(&attempts)?;
        let outcome = async {
            let staging = tempfile::tempdir_in(&attempts)?;
            let made = staging.path().join("model");
            fs::create_dir(&made)?;
            make(made.clone()).await?;
            let sealed = made.clone();
            spawn_blocking(move || seal(&sealed)).await??;
            remove_folder(&self.folder)?;
            Ok(fs::rename(made, &self.folder)?)
        }
        .await;
        outcome.and(remove_folder(&attempts).map_err(Into::into))
    }

    async fn lock(&self) -> Result<File> {
        fs::create_dir_all(self.folder.parent().expect("an entry is inside the cache"))?;
        let lock = File::create(self.folder.with_added_extension("lock"))?;
        let mut announced = false;
        loop {
            // A blocking wait could not be cancelled, and would keep the process from ending.
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::Error(cause)) => return Err(cause.into()),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(200)).await,
            }
            if !std::mem::replace(&mut announced, true) {
                eprintln!("Waiting for another fetch of {}", self.folder.display());
            }
        }
    }

    fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let folder = self.folder.display();
        match error.downcast_ref::<io::Error>() {
            Some(cause) if matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                anyhow!("the disk has no room for {folder}; free some, or set JARVIS_MODELS to another disk")
            }
            Some(cause) => {
                anyhow!("cannot write {folder}: {cause}; set JARVIS_MODELS to a folder that you can write")
            }
            None => error,
        }
    }
}

/// Records each file, once it is safely on disk.
fn seal(folder: &Path) -> Result<()> {
    let mut manifest = Manifest::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        File::open(entry.path())?.sync_all()?;
        let metadata = entry.metadata()?;
        let recorded = Recorded {
            bytes: metadata.len(),
            modified: metadata.modified()?,
            sha256: sha256(&entry.path())?,
        };
        manifest.insert(entry.file_name().display().to_string(), recorded);
    }
    Ok(fs::write(folder.join(MANIFEST), serde_json::to_vec_pretty(&manifest)?)?)
}

pub(super) fn sha256(path: &Path) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(1 << 20, File::open(path)?);
    let mut hasher = Sha256::new();
    while !reader.fill_buf()?.is_empty() {
        hasher.update(reader.buffer());
        reader.consume(reader.buffer().len());
    }
    Ok(hex::encode(hasher.finalize()))
}

fn remove_folder(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}
