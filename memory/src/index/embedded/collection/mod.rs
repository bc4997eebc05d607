//! A collection: its sealed parts and its recent points, changed by one caller at a time and searched by many.

mod search;

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use jarvis_protocol::MemoryId;
use parking_lot::{Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};
use uuid::Uuid;

use super::{
    IndexError, Point, Result, Shape, Vector,
    files::{self, At},
    manifest::Manifest,
    part::Part,
    recent::{Entry, Log, Recent},
};

/// One query searches several times, and looking at every file costs more than some of those do.
const UNTOUCHED_FOR: Duration = Duration::from_millis(50);

pub struct Collection {
    folder: PathBuf,
    shape: Shape,
    part_size: usize,
    /// Held for the whole of a change, however long.
    log: Mutex<Log>,
    /// Written only to put in place what a change has made ready, so a search never waits long.
    contents: RwLock<Contents>,
    /// When the files of its parts were last seen to be as they were loaded.
    looked_at: Mutex<Instant>,
}

struct Contents {
    manifest: Manifest,
    sealed: Vec<Sealed>,
    recent: Recent,
    is_closed: bool,
}

#[derive(Clone)]
struct Sealed {
    part: Arc<Part>,
    /// Its points that have a newer form among the recent ones.
    outdated: Vec<MemoryId>,
}

impl Sealed {
    fn new(part: Part) -> Self {
        Self { part: Arc::new(part), outdated: Vec::new() }
    }
}

fn new_log_name() -> String {
    format!("recent-{}", Uuid::new_v4().simple())
}

impl Collection {
    pub fn create(folder: &Path, shape: Shape) -> Result<()> {
        fs::create_dir(folder).at(folder)?;
        let manifest = Manifest::new(shape, new_log_name());
        Log::create(folder.join(&manifest.log), &Recent::default())?;
        manifest.write(folder)
    }

    pub fn load(folder: &Path, part_size: usize) -> Result<Self> {
        let manifest = Manifest::read(folder)?;
        manifest.sweep(folder)?;
        let shape = manifest.shape;
        let (log, recent) = Log::read(folder.join(&manifest.log), manifest.log_length, shape)?;
        let ids: Vec<_> = recent.entries().map(|entry| entry.id).collect();
        let mut sealed = Vec::new();
        for files in &manifest.parts {
            let part = Part::load(folder, files.clone(), shape)?;
            sealed.push(Sealed { outdated: part.shard().which_of(&ids)?, part: Arc::new(part) });
        }
        let contents = RwLock::new(Contents { manifest, sealed, recent, is_closed: false });
        let (log, looked_at) = (Mutex::new(log), Mutex::new(Instant::now()));
        Ok(Self { folder: folder.to_owned(), shape, part_size, log, contents, looked_at })
    }

    /// Lets go of its files, once any change and any search has ended.
    pub fn close(&self) {
        let (_log, mut contents) = (self.log.lock(), self.write());
        contents.is_closed = true;
        contents.sealed.clear();
    }

    pub fn is_untouched(&self) -> bool {
        let Contents { manifest, sealed, .. } = &*self.read();
        let mut looked_at = self.looked_at.lock();
        let is_due = looked_at.elapsed() >= UNTOUCHED_FOR;
        if is_due {
            *looked_at = Instant::now();
        }
        Manifest::path(&self.folder).exists()
            && Log::is_as_long_as(&self.folder.join(&manifest.log), manifest.log_length)
            && (!is_due || sealed.iter().all(|sealed| sealed.part.is_untouched()))
    }

    fn read(&self) -> RwLockReadGuard<'_, Contents> {
        self.contents.read()
    }

    fn write(&self) -> RwLockWriteGuard<'_, Contents> {
        self.contents.write()
    }

    fn read_if_open(&self) -> Result<RwLockReadGuard<'_, Contents>> {
        let contents = Some(self.read()).filter(|contents| !contents.is_closed);
        contents.ok_or_else(|| IndexError::Unavailable("the collection was being replaced".into()))
    }

    fn begin_change(&self) -> Result<MutexGuard<'_, Log>> {
        let log = self.log.lock();
        self.read_if_open().map(|_| log)
    }

    fn check_shape(&self, vector: &Vector) -> Result<()> {
        match (vector.shape(), self.shape) {
            (given, kept) if given == kept => Ok(()),
            (given, kept) => {
                Err(IndexError::Unavailable(format!("a vector of {given:?} was given for {kept:?}")))
            }
        }
    }

    pub fn cursor(&self) -> u64 {
        self.read().manifest.cursor
    }

    pub fn set_cursor(&self, cursor: u64) -> Result<()> {
        let log = self.begin_change()?;
        let manifest = Manifest { cursor, log_length: log.length, ..self.read().manifest.clone() };
        if manifest != self.read().manifest {
            log.sync()?;
            manifest.write(&self.folder)?;
            self.write().manifest = manifest;
        }
        Ok(())
    }

    pub fn upsert(&self, points: Vec<Point>) -> Result<()> {
        points.iter().try_for_each(|point| self.check_shape(&point.vector))?;
        let mut entries = points.into_iter().map(Entry::new).collect::<Result<Vec<_>>>()?.into_iter();
        let mut log = self.begin_change()?;
        // However seldom `optimise` is called, the recent points take bounded memory.
        let most = self.part_size.div_ceil(4);
        while entries.len() > 0 {
            if self.read().recent.logged() >= most {
                self.seal(&mut log)?;
            }
            let room = most - self.read().recent.logged();
            self.add(&mut log, entries.by_ref().take(room).collect())?;
        }
        Ok(())
    }

    fn add(&self, log: &mut Log, entries: Vec<Entry>) -> Result<()> {
        let outdated = {
            let Contents { sealed, recent, .. } = &*self.read();
            let ids: Vec<_> =
                entries.iter().map(|entry| entry.id).filter(|id| !recent.contains(id)).collect();
            sealed.iter().map(|sealed| sealed.part.shard().which_of(&ids)).collect::<Result<Vec<_>>>()?
        };
        log.append(&entries)?;
        let mut contents = self.write();
        for (sealed, outdated) in contents.sealed.iter_mut().zip(outdated) {
            sealed.outdated.extend(HashSet::<_>::from_iter(outdated));
        }
        entries.into_iter().for_each(|entry| contents.recent.insert(entry));
        Ok(())
    }

    /// The part that recent points will join.
    fn growing<'a>(&self, sealed: &'a [Sealed]) -> Option<&'a Sealed> {
        sealed.last().filter(|last| last.part.len < self.part_size)
    }

    pub fn optimise(&self) -> Result<()> {
        let mut log = self.begin_change()?;
        let is_due = {
            let Contents { sealed, recent, .. } = &*self.read();
            // Joining a part copies it, so a larger part waits for more.
            let copied = self.growing(sealed).map_or(0, |growing| growing.part.len);
            recent.logged() > (self.part_size / 24).max(copied / 8)
        };
        if is_due { self.seal(&mut log) } else { Ok(()) }
    }

    /// Moves the recent points to a part.
    fn seal(&self, log: &mut Log) -> Result<()> {
        self.sweeping(|| {
            let contents = self.read();
            let growing = self.growing(&contents.sealed);
            let mut sealed = Vec::new();
            for full in &contents.sealed[..contents.sealed.len() - usize::from(growing.is_some())] {
                sealed.extend(if full.outdated.is_empty() {
                    Some(full.clone())
                } else {
                    self.rebuild(full, &[])?
                });
            }
            let (old, outdated) =
                growing.map(|growing| (&*growing.part, growing.outdated.as_slice())).unzip();
            let added: Vec<_> = contents.recent.entries().collect();
            let grown = Part::build(&self.folder, self.shape, old, outdated.unwrap_or_default(), &added)?;
            sealed.extend(grown.map(Sealed::new));
            drop(contents);
            self.replace(log, sealed, Recent::default())
        })
    }

    pub fn erase(&self, ids: &[MemoryId]) -> Result<()> {
        let mut log = self.begin_change()?;
        self.sweeping(|| {
            log.open()?;
            let contents = self.read();
            let (mut sealed, mut has_any) = (Vec::new(), ids.iter().any(|id| contents.recent.contains(id)));
            for old in &contents.sealed {
                let held = old.part.shard().which_of(ids)?;
                has_any |= !held.is_empty();
                sealed.extend(if held.is_empty() { Some(old.clone()) } else { self.rebuild(old, &held)? });
            }
            if !has_any {
                return Ok(());
            }
            let recent = contents.recent.without(&ids.iter().copied().collect());
            drop(contents);
            self.replace(&mut log, sealed, recent)
        })
    }

    /// Without its outdated points, or those `erased`.
    fn rebuild(&self, old: &Sealed, erased: &[MemoryId]) -> Result<Option<Sealed>> {
        let removed = Vec::from_iter(HashSet::<_>::from_iter(old.outdated.iter().chain(erased).copied()));
        Ok(Part::build(&self.folder, self.shape, Some(&old.part), &removed, &[])?.map(Sealed::new))
    }

    /// Whether or not `change` succeeds, only the files that the manifest names are left.
    fn sweeping(&self, change: impl FnOnce() -> Result<()>) -> Result<()> {
        let changed = change();
        let swept = self.read().manifest.sweep(&self.folder);
        changed.and(swept)
    }

    fn replace(&self, log: &mut Log, sealed: Vec<Sealed>, recent: Recent) -> Result<()> {
        let name = new_log_name();
        let new_log = Log::create(self.folder.join(&name), &recent)?;
        files::sync_folder(&self.folder)?;
        let parts = sealed.iter().map(|sealed| sealed.part.files.clone()).collect();
        let manifest =
            Manifest { log: name, log_length: new_log.length, parts, ..self.read().manifest.clone() };
        manifest.write(&self.folder)?;
        *log = new_log;
        let replaced =
            std::mem::replace(&mut *self.write(), Contents { manifest, sealed, recent, is_closed: false });
        // Closing a part takes a while, and no search need wait for it.
        drop(replaced);
        Ok(())
    }
}
