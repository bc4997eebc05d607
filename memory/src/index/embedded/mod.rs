//! The index in a folder, searched by qdrant-edge.
//!
//! A qdrant-edge shard neither replays nor trims its log, keeps a deleted point's bytes, and trusts the
//! files that it maps. So no shard is changed in place. New points wait in a log of our own (`recent`),
//! and are then sealed in a shard (`part`) whose files have checksums. Erasing builds a part again
//! without the point. Writing the collection's `manifest` is what makes any of this take effect.

mod collection;
mod extent;
mod files;
mod manifest;
mod part;
mod recent;
mod shard;

use std::{
    collections::HashMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use collection::Collection;
use files::At;
use jarvis_protocol::MemoryId;
use parking_lot::Mutex;

use super::{Index, IndexError, Point, Scope, Shape, Vector, check_name};

type Result<T> = std::result::Result<T, IndexError>;

/// Larger parts make a search quicker, since it visits each, and erasing slower.
const PART_SIZE: usize = 48_000;

pub struct EmbeddedIndex {
    folder: Arc<Folder>,
}

struct Folder {
    path: PathBuf,
    part_size: usize,
    claim: Mutex<Option<File>>,
    /// Each has a lock of its own, so that loading one holds up no other.
    slots: Mutex<HashMap<String, Arc<Mutex<Slot>>>>,
}

type Slot = Option<Arc<Collection>>;

impl EmbeddedIndex {
    /// Reads nothing: a collection is checked and loaded when it is first used.
    pub fn open(folder: impl Into<PathBuf>) -> Self {
        Self::with_part_size(folder, PART_SIZE)
    }

    /// A part takes no more points once it has `part_size`.
    pub fn with_part_size(folder: impl Into<PathBuf>, part_size: usize) -> Self {
        let folder =
            Folder { path: folder.into(), part_size, claim: Mutex::default(), slots: Mutex::default() };
        Self { folder: Arc::new(folder) }
    }

    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Folder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let folder = self.folder.clone();
        tokio::task::spawn_blocking(move || work(&folder)).await.unwrap_or_else(|stopped| {
            Err(match stopped.is_panic() {
                true => IndexError::Damaged(stopped.to_string()),
                false => IndexError::Unavailable("Jarvis is stopping".into()),
            })
        })
    }

    async fn with<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&Collection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let name = name.to_owned();
        self.off_thread(move |folder| {
            work(&*folder.find(&name)?.ok_or_else(|| IndexError::Missing(name.clone()))?)
        })
        .await
    }
}

impl Folder {
    /// Makes the folder if it is missing, and keeps other processes out of it.
    fn claim(&self) -> Result<()> {
        let (mut claim, path) = (self.claim.lock(), self.path.join(".lock"));
        if claim.is_none() || !path.exists() {
            *claim = Some(files::claim(&self.path, &path)?);
        }
        Ok(())
    }

    fn in_slot<T>(&self, name: &str, work: impl FnOnce(&mut Slot, &Path) -> Result<T>) -> Result<T> {
        check_name(name)?;
        self.claim()?;
        let slot = self.slots.lock().entry(name.to_owned()).or_default().clone();
        work(&mut slot.lock(), &self.path.join(name))
    }

    /// Loads it again if something else has touched its files.
    fn refresh(&self, slot: &mut Slot, path: &Path) -> Result<()> {
        if let Some(touched) = slot.take_if(|collection| !collection.is_untouched()) {
            touched.close();
        }
        if slot.is_none() && path.try_exists().at(path)? {
            *slot = Some(Arc::new(Collection::load(path, self.part_size)?));
        }
        Ok(())
    }

    fn find(&self, name: &str) -> Result<Slot> {
        self.in_slot(name, |slot, path| self.refresh(slot, path).map(|()| slot.clone()))
    }

    fn create(&self, name: &str, shape: Shape) -> Result<()> {
        self.in_slot(name, |slot, path| {
            self.refresh(slot, path)?;
            if slot.is_none() {
                Collection::create(path, shape)?;
            }
            Ok(())
        })
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.in_slot(name, |slot, path| {
            if let Some(collection) = slot.take() {
                collection.close();
            }
            files::remove(path)?;
            files::sync_folder(&self.path)
        })
    }

    fn names(&self) -> Result<Vec<String>> {
        self.claim()?;
        let entries: io::Result<Vec<_>> = fs::read_dir(&self.path).and_then(Iterator::collect);
        let names =
            entries.at(&self.path)?.into_iter().filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(|name| check_name(name).is_ok()).collect();
        names.sort();
        Ok(names)
    }
}

#[async_trait]
impl Index for EmbeddedIndex {
    async fn collections(&self) -> Result<Vec<String>> {
        self.off_thread(Folder::names).await
    }

    async fn create(&self, collection: &str, shape: Shape) -> Result<()> {
        let name = collection.to_owned();
        self.off_thread(move |folder| folder.create(&name, shape)).await
    }

    async fn remove(&self, collection: &str) -> Result<()> {
        let name = collection.to_owned();
        self.off_thread(move |folder| folder.remove(&name)).await
    }

    async fn cursor(&self, collection: &str) -> Result<Option<u64>> {
        let name = collection.to_owned();
        self.off_thread(move |folder| Ok(folder.find(&name)?.map(|collection| collection.cursor()))).await
    }

    async fn set_cursor(&self, collection: &str, cursor: u64) -> Result<()> {
        self.with(collection, move |collection| collection.set_cursor(cursor)).await
    }

    async fn upsert(&self, collection: &str, points: Vec<Point>) -> Result<()> {
        self.with(collection, |collection| collection.upsert(points)).await
    }

    async fn erase(&self, collection: &str, ids: &[MemoryId]) -> Result<()> {
        let ids = ids.to_vec();
        self.with(collection, move |collection| collection.erase(&ids)).await
    }

    async fn optimise(&self, collection: &str) -> Result<()> {
        self.with(collection, Collection::optimise).await
    }

    async fn search(
        &self,
        collection: &str,
        vector: &Vector,
        scope: &Scope,
        limit: usize,
    ) -> Result<Vec<(MemoryId, f32)>> {
        let (vector, scope) = (vector.clone().tidied()?, scope.clone());
        self.with(collection, move |collection| collection.search(vector, &scope, limit)).await
    }
}
