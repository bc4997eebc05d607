//! `credentials/sealed.json` in the home: one encrypted record for each owner and server.

use std::{
    collections::HashMap,
    fs::{self, File, TryLockError},
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use aws_lc_rs::digest::{SHA256, digest};
use data_encoding::HEXLOWER;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Credentials, Owner,
    key::{self, Key},
};
use crate::disk::{LockedFolder, Stamp};

const FILE_NAME: &str = "sealed.json";
const VERSION: u64 = 1;
const LOCK_PATIENCE: Duration = Duration::from_secs(120);
const LOCK_AGAIN: Duration = Duration::from_millis(25);

#[derive(Clone)]
pub struct Vault {
    folder: PathBuf,
    key_file: Option<PathBuf>,
    /// Looked at on every turn, so kept for as long as the file is the same.
    editions: Arc<Mutex<Option<(Stamp, Editions)>>>,
}

type Editions = HashMap<(Owner, String), u32>;

pub enum Edition {
    New,
    Same,
}

#[derive(Serialize, Deserialize)]
struct Record {
    owner: Owner,
    server: String,
    /// Changes when a user gives credentials, and not when a token is refreshed.
    #[serde(default)]
    edition: u32,
    /// The nonce, then `Credentials` as JSON under AES-256-GCM, in Base64.
    sealed: String,
}

impl Record {
    fn is_for(&self, owner: Owner, server: &str) -> bool {
        self.owner == owner && self.server == server
    }
}

/// Authenticated with the record, so that it cannot be moved to another owner or server.
fn label(owner: Owner, server: &str) -> String {
    json!([VERSION, owner, server]).to_string()
}

impl Vault {
    pub fn of(home: &Path) -> Self {
        Self { folder: home.join("credentials"), key_file: key::default_path(), editions: Arc::default() }
    }

    pub fn use_key_file(&mut self, path: PathBuf) {
        self.key_file = Some(path);
    }

    /// None if the owner has no record for the server. It needs no key.
    pub fn edition(&self, owner: Owner, server: &str) -> Result<Option<u32>, String> {
        let mut known = self.editions.lock();
        let stamp = Stamp::of(&self.folder.join(FILE_NAME));
        if known.as_ref().is_none_or(|(known, _)| *known != stamp) {
            let editions =
                self.records()?.into_iter().map(|record| ((record.owner, record.server), record.edition));
            *known = Some((stamp, editions.collect()));
        }
        Ok(known.as_ref().and_then(|(_, editions)| editions.get(&(owner, server.to_string())).copied()))
    }

    /// A server with no record has none, and needs no key.
    pub fn load(&self, owner: Owner, server: &str) -> Result<Credentials, String> {
        let Some(record) = self.records()?.into_iter().find(|record| record.is_for(owner, server)) else {
            return Ok(Credentials::default());
        };
        let opened = self.key_file().and_then(|path| {
            let bytes = Key::read(path)?.open(&label(owner, server), &record.sealed);
            bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).ok_or_else(|| {
                format!("they are damaged, or were sealed under a key other than {}", path.display())
            })
        });
        opened.map_err(|cause| {
            format!(
                "its credentials cannot be opened: {cause}. Name the right key in JARVIS_KEY_FILE, or give \
                 them again with `jarvis mcp add --replace{}`",
                owner.flag()
            )
        })
    }

    pub fn update(
        &self,
        owner: Owner,
        server: &str,
        edition: Edition,
        change: impl FnOnce(&mut Credentials),
    ) -> Result<(), String> {
        let folder = self.lock()?;
        let mut credentials = self.load(owner, server)?;
        change(&mut credentials);
        self.write(&folder, owner, server, edition, &credentials)
    }

    /// Works even if the earlier record can no longer be opened. Empty credentials leave no record.
    pub fn replace(&self, owner: Owner, server: &str, credentials: &Credentials) -> Result<(), String> {
        if credentials.is_empty() && !self.records()?.iter().any(|record| record.is_for(owner, server)) {
            return Ok(());
        }
        self.write(&self.lock()?, owner, server, Edition::New, credentials)
    }

    /// Of every owner.
    pub fn forget(&self, server: &str) -> Result<(), String> {
        if !self.records()?.iter().any(|record| record.server == server) {
            return Ok(());
        }
        let folder = self.lock()?;
        let mut records = self.records()?;
        records.retain(|record| record.server != server);
        self.save(&folder, &records)
    }

    /// The system releases the lock when its holder ends, however it ends.
    pub async fn lock_renewal(&self, owner: Owner, server: &str) -> Result<File, String> {
        let name = HEXLOWER.encode(&digest(&SHA256, label(owner, server).as_bytes()).as_ref()[..8]);
        let path = self.folder.join(name + ".lock");
        let unlocked = |error| format!("{} cannot be locked ({error})", path.display());
        let file = File::create(&path).map_err(unlocked)?;
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(unlocked(error)),
                Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_PATIENCE => {
                    return Err("another Jarvis is stuck in renewing its login. Stop that one".into());
                }
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_AGAIN).await,
            }
        }
    }

    fn records(&self) -> Result<Vec<Record>, String> {
        let path = self.folder.join(FILE_NAME);
        let shown = path.display();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            read => {
                read.map_err(|error| format!("{shown} cannot be read ({error}). Check its permissions"))?
            }
        };
        let file: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let records = match file["version"].as_u64() {
            Some(VERSION) => Vec::<Record>::deserialize(&file["records"]).ok(),
            Some(newer) if newer > VERSION => {
                return Err(format!("{shown} has format {newer}, from a newer Jarvis. Upgrade this one"));
            }
            _ => None,
        };
        records
            .ok_or_else(|| format!("{shown} is damaged. Restore it, or delete it and add the servers again"))
    }

    fn write(
        &self,
        folder: &LockedFolder,
        owner: Owner,
        server: &str,
        edition: Edition,
        credentials: &Credentials,
    ) -> Result<(), String> {
        let mut records = self.records()?;
        let edition = match (edition, records.iter().find(|record| record.is_for(owner, server))) {
            (Edition::Same, Some(earlier)) => earlier.edition,
            _ => fastrand::u32(..),
        };
        records.retain(|record| !record.is_for(owner, server));
        if !credentials.is_empty() {
            let key = self.key_file().and_then(Key::read_or_create).map_err(|cause| {
                format!("its credentials cannot be sealed: {cause}. Name another file in JARVIS_KEY_FILE")
            })?;
            let sealed = key.seal(&label(owner, server), json!(credentials).to_string().into_bytes());
            let sealed = sealed.ok_or("its credentials cannot be encrypted")?;
            records.push(Record { owner, server: server.to_string(), edition, sealed });
        }
        self.save(folder, &records)
    }

    fn save(&self, folder: &LockedFolder, records: &[Record]) -> Result<(), String> {
        let text = format!("{:#}\n", json!({ "version": VERSION, "records": records }));
        folder.replace(FILE_NAME, &text).map_err(|error| self.unsaved(error))
    }

    fn lock(&self) -> Result<LockedFolder, String> {
        LockedFolder::open(&self.folder).map_err(|error| self.unsaved(error))
    }

    fn unsaved(&self, error: std::io::Error) -> String {
        let folder = self.folder.display();
        format!("its credentials cannot be saved in {folder} ({error}). Check its permissions and free space")
    }

    fn key_file(&self) -> Result<&Path, String> {
        self.key_file.as_deref().ok_or_else(|| "this user has no home folder for a key".into())
    }
}
