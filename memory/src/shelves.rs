//! All that ranking may look at: the index and the database, as one Member sees them through one filter.

use std::{sync::Arc, time::Duration};

use jarvis_protocol::*;
use tokio::{sync::OnceCell, time::timeout};

use crate::{
    Embedder,
    collection::{Collection, Source, embed_one},
    error::{MemoryError, Result},
    index::{IndexError, Scope, Vector},
    memories::Inner,
};

/// A turn waits no longer for an index or an embedding service that hangs.
const PATIENCE: Duration = Duration::from_secs(10);

/// Narrows one search further than the query's filter does.
#[derive(Clone, Debug, Default)]
pub struct Narrow {
    pub period: Option<Period>,
    pub ids: Option<Vec<MemoryId>>,
}

pub struct Shelves<'a> {
    inner: &'a Inner,
    member: Member,
    filter: &'a MemoryFilter,
    /// Why words, and why meaning, could not be searched.
    missed: [OnceCell<String>; 2],
}

impl<'a> Shelves<'a> {
    pub(crate) fn new(inner: &'a Inner, member: Member, filter: &'a MemoryFilter) -> Self {
        Self { inner, member, filter, missed: Default::default() }
    }

    pub fn member(&self) -> Member {
        self.member
    }

    /// The name in the Member's Profile, which "I" may mean. A whole Workspace has none.
    pub async fn own_name(&self) -> Result<String> {
        if self.member.user == UserId::NOBODY {
            return Ok(String::new());
        }
        Ok(self.inner.store.user(self.member.user).await?.profile.name)
    }

    pub fn embedder(&self) -> Option<&Arc<dyn Embedder>> {
        let Source::Meaning(embedder) = &self.inner.meaning.source else { return None };
        Some(embedder)
    }

    /// None while the model or its collection is away.
    pub async fn meaning_of(&self, text: &str) -> Option<Vector> {
        let embedding = embed_one(self.embedder()?, text);
        self.attempt(&self.inner.meaning, &self.missed[1], embedding).await.map(Vector::Meaning)
    }

    /// Best first, with their scores. Empty while that kind of vector's collection is away.
    pub async fn nearest(&self, vector: &Vector, narrow: Narrow, limit: usize) -> Vec<(MemoryId, f32)> {
        let (collection, missed) = match vector {
            Vector::Words(_) => (&self.inner.words, &self.missed[0]),
            Vector::Meaning(_) => (&self.inner.meaning, &self.missed[1]),
        };
        let searching = self.search(collection, vector, narrow, limit);
        self.attempt(collection, missed, searching).await.unwrap_or_default()
    }

    /// In no particular order. What the Member may not see, or the filter rules out, is left out.
    pub async fn read(&self, ids: &[MemoryId]) -> Result<Vec<Memory>> {
        Ok(self
            .inner
            .store
            .memories(self.member, ids)
            .await?
            .into_iter()
            .filter(|memory| self.admits(memory))
            .collect())
    }

    /// The lines within `reach` of any of `lines`, those included. They are context, so the filter is not
    /// applied: see `admits`.
    pub async fn around(&self, lines: &[&Memory], reach: u64) -> Result<Vec<Memory>> {
        Ok(self.inner.store.memories_around(self.member, lines, reach).await?)
    }

    /// Whether the filter lets it be a hit.
    pub fn admits(&self, memory: &Memory) -> bool {
        let MemoryFilter { kinds, period, speaker, session } = self.filter;
        let is_speaker = |name: &String| {
            memory
                .speaker
                .as_ref()
                .is_some_and(|said| said.to_lowercase().contains(&name.trim().to_lowercase()))
        };
        (kinds.is_empty() || kinds.contains(&memory.kind))
            && period.is_none_or(|period| period.contains(memory.time))
            && session.is_none_or(|session| session == memory.entry.session)
            && speaker.as_ref().is_none_or(is_speaker)
    }

    /// Why words, and why meaning, could not be searched.
    pub(crate) fn missed(&self) -> [Option<&String>; 2] {
        self.missed.each_ref().map(OnceCell::get)
    }

    async fn attempt<T>(
        &self,
        collection: &Collection,
        missed: &OnceCell<String>,
        work: impl Future<Output = Result<T>>,
    ) -> Option<T> {
        // The collection's own loop finds out when it is back, so that no turn waits to.
        let progress = collection.progress.borrow().clone();
        if let Some(cause) =
            progress.fault.or_else(|| progress.condemned.then(|| "the index is being rebuilt".into()))
        {
            let _ = missed.set(cause);
        }
        if missed.initialized() {
            return None;
        }
        let silent = || MemoryError::Index(IndexError::Unavailable("it does not answer".into()));
        let note = |error: &MemoryError| {
            collection.notice(error);
            let _ = missed.set(error.to_string());
        };
        timeout(PATIENCE, work).await.unwrap_or_else(|_| Err(silent())).inspect_err(note).ok()
    }

    async fn search(
        &self,
        collection: &Collection,
        vector: &Vector,
        narrow: Narrow,
        limit: usize,
    ) -> Result<Vec<(MemoryId, f32)>> {
        let within = |one: Period, other: Period| Period {
            since: one.since.max(other.since),
            until: one.until.min(other.until),
        };
        let scope = Scope {
            workspace: self.member.workspace,
            user: self.member.user,
            kinds: self.filter.kinds.clone(),
            period: self.filter.period.into_iter().chain(narrow.period).reduce(within),
            session: self.filter.session,
            ids: narrow.ids,
        };
        Ok(self.inner.index.search(&collection.name, vector, &scope, limit).await?)
    }
}
