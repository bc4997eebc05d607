//! The one door to Memory. Every read and change is on behalf of a Member.

use std::sync::Arc;

use jarvis_protocol::{limits::*, *};
use jarvis_store::Store;
use tokio::sync::{Mutex, Notify, broadcast, watch};

use crate::{
    Activity, Embedder, MemorySettings,
    collection::{Collection, Source},
    error::{MemoryError, Result, at_most},
    index::Index,
    recall::Ranking,
    sift,
};

/// Every collection's name starts so, and goes on with its database's.
pub(crate) const PREFIX: &str = "jarvis-";

const TOUCHES_KEPT: usize = 1024;

/// A change that this process made, other than taking in what a Session committed.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub concern: Concern,
    pub has_erased: bool,
}

pub struct MemoryParts {
    pub store: Store,
    pub index: Arc<dyn Index>,
    pub embedder: Arc<dyn Embedder>,
    pub ranking: Ranking,
    pub settings: MemorySettings,
}

#[derive(Clone)]
pub struct Memories(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub store: Store,
    pub index: Arc<dyn Index>,
    pub ranking: Ranking,
    pub settings: MemorySettings,
    /// How the names of this database's collections start.
    pub prefix: String,
    pub words: Collection,
    pub meaning: Collection,
    /// A Session has committed something.
    pub committed: Notify,
    pub changes: watch::Sender<()>,
    pub own_changes: watch::Sender<()>,
    pub touches: broadcast::Sender<Touch>,
    pub wiping: Mutex<()>,
    pub activity: Activity,
}

impl Memories {
    /// Touches neither the index nor a model, so that a Core starts whatever state they are in.
    pub async fn open(parts: MemoryParts) -> Result<Self> {
        let MemoryParts { store, index, embedder, ranking, settings } = parts;
        let prefix = prefix_of(&store).await?;
        let collection = |source| Collection::new(&prefix, source, index.clone(), store.clone());
        let (words, meaning) = (collection(Source::Words), collection(Source::Meaning(embedder)));
        let (committed, changes, own_changes, wiping, activity) = Default::default();
        Ok(Self(Arc::new(Inner {
            store,
            index,
            ranking,
            settings,
            prefix,
            words,
            meaning,
            committed,
            changes,
            own_changes,
            touches: broadcast::Sender::new(TOUCHES_KEPT),
            wiping,
            activity,
        })))
    }

    pub fn settings(&self) -> &MemorySettings {
        &self.0.settings
    }

    pub fn activity(&self) -> &Activity {
        &self.0.activity
    }

    pub fn touches(&self) -> broadcast::Receiver<Touch> {
        self.0.touches.subscribe()
    }

    fn touched(&self, concern: Concern) {
        self.changed();
        let _ = self.0.touches.send(Touch { concern, has_erased: false });
    }

    pub(crate) fn erased(&self, concern: Concern) {
        self.changed();
        let _ = self.0.touches.send(Touch { concern, has_erased: true });
    }

    /// Newest first, from the database alone. For the next page, pass the last one's id as `before`.
    pub async fn list(
        &self,
        member: Member,
        filter: &MemoryFilter,
        before: Option<MemoryId>,
        limit: usize,
    ) -> Result<Vec<Memory>> {
        at_most("Memories", limit, MEMORIES_AT_ONCE)?;
        self.take_in().await?;
        Ok(self.0.store.list_memories(member, filter, before, limit as u64).await?)
    }

    /// Those of `ids` that the Member may see, in that order.
    pub async fn get(&self, member: Member, ids: &[MemoryId]) -> Result<Vec<Memory>> {
        at_most("ids", ids.len(), MEMORIES_AT_ONCE)?;
        let mut memories = self.0.store.memories(member, ids).await?;
        memories.sort_by_cached_key(|memory| ids.iter().position(|id| *id == memory.id));
        Ok(memories)
    }

    /// Returns once the lines are stored. `status` says when they can be searched.
    pub async fn import(&self, member: Member, import: Import) -> Result<Imported> {
        at_most("lines", import.lines.len(), IMPORT_LINES)?;
        for (number, line) in (1..).zip(&import.lines) {
            let named = |refusal: Refusal| Refusal::new(refusal.code, format!("line {number}: {refusal}"));
            line.validate().map_err(named)?;
        }
        let concern =
            if import.shared { Concern::Workspace(member.workspace) } else { Concern::User(member.user) };
        let (_underway, committed) = (self.activity().begin(), || self.touched(concern));
        Ok(self.0.store.import(member, &import, sift::gist, committed).await?)
    }

    /// Stores a fact, which can be searched at once. One that already stands is not added again.
    pub async fn remember(&self, member: Member, fact: NewFact) -> Result<Memory> {
        let line =
            ImportedLine { text: fact.text.clone(), speaker: fact.speaker.clone(), ..Default::default() };
        line.validate()?;
        let refused = |cause: &str| MemoryError::from(Refusal::new(ErrorCode::Malformed, cause));
        if fact.kind == MemoryKind::Message {
            return Err(refused("a fact cannot be of the kind `message`; use `note`"));
        }
        if fact.expires_at.is_some_and(|end| end <= Timestamp::now()) {
            return Err(refused("it would already have expired; give a later time"));
        }
        let Some(ids) = self.0.store.add_facts(member, &[fact], &[]).await? else {
            let is_off = self.is_off_the_record(member).await?;
            return Err(if is_off {
                MemoryError::OffTheRecord
            } else {
                refused("what it refers to was forgotten")
            });
        };
        self.touched(Concern::User(member.user));
        self.hurry().await;
        self.get(member, &ids).await?.pop().ok_or_else(|| refused("it was forgotten at once"))
    }

    /// Lets the Workspace recall the Member's own Memories, or stops it. Returns how many changed.
    pub async fn share(&self, member: Member, ids: Vec<String>, shared: bool) -> Result<u64> {
        at_most("ids", ids.len(), MEMORIES_AT_ONCE)?;
        self.take_in().await?;
        let count = self.0.store.share(member, &ids, shared).await?;
        self.touched(Concern::Workspace(member.workspace));
        self.hurry().await;
        Ok(count)
    }

    pub async fn set_off_the_record(&self, member: Member, off: bool) -> Result<()> {
        self.0.store.set_off_the_record(member, off).await?;
        self.touched(Concern::User(member.user));
        Ok(())
    }

    pub async fn is_off_the_record(&self, member: Member) -> Result<bool> {
        Ok(self.0.store.is_off_the_record(member).await?)
    }

    /// Sessions with lines to distil, the one with the newest line first.
    pub async fn undistilled(&self, limit: usize) -> Result<Vec<(Member, SessionId)>> {
        Ok(self.0.store.undistilled_sessions(limit as u64).await?)
    }

    /// Oldest first.
    pub async fn undistilled_lines(
        &self,
        member: Member,
        session: SessionId,
        limit: usize,
    ) -> Result<Vec<Memory>> {
        Ok(self.0.store.undistilled_lines(member, session, limit as u64).await?)
    }

    /// Stores what was distilled from some lines. Returns false, and changes nothing, if another node did
    /// them first, one was forgotten meanwhile, or the Member is off the record.
    pub async fn learn(&self, member: Member, facts: Vec<NewFact>, distilled: &[MemoryId]) -> Result<bool> {
        let is_stored = self.0.store.add_facts(member, &facts, distilled).await?.is_some();
        if is_stored {
            self.touched(Concern::User(member.user));
        }
        Ok(is_stored)
    }
}

async fn prefix_of(store: &Store) -> Result<String> {
    Ok(format!("{PREFIX}{:08x}-", store.memory_log().await?.installation.as_fields().0))
}

/// For a database that is about to be replaced, after which nothing would erase from its collections.
pub async fn remove_collections(index: &dyn Index, store: &Store) -> Result<()> {
    let prefix = prefix_of(store).await?;
    for name in index.collections().await?.iter().filter(|name| name.starts_with(&prefix)) {
        index.remove(name).await?;
    }
    Ok(())
}
