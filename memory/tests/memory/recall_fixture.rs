//! Memory with its real models, at a fixed time, and with a collection that can be taken away.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use jarvis_memory::{
    Embedder, Memories, MemoryParts, OnnxEmbedder, Pooling,
    index::*,
    recall::{Ranking, Reranker},
};
use jarvis_protocol::*;
use jarvis_providers::{MEMORY_MODEL, Models, RERANKING_MODEL};
use jarvis_store::Store;
use jiff::{SignedDuration, ZonedDateTime};
use tempfile::TempDir;

use crate::home::Speaker;

pub const DAY: SignedDuration = SignedDuration::from_hours(24);

/// A Thursday.
pub fn now() -> ZonedDateTime {
    ZonedDateTime::new("2025-06-12T15:00Z".parse().unwrap(), jiff::tz::TimeZone::UTC)
}

pub async fn memory_embedder() -> Arc<dyn Embedder> {
    let models = Models::new().unwrap();
    let (onnx, folder) =
        (models.onnx_on_demand().await.unwrap(), models.encoder(MEMORY_MODEL).await.unwrap());
    Arc::new(OnnxEmbedder::load_for_memory(onnx, &folder, Pooling::Mean, None).unwrap())
}

/// From "Speaker: text".
pub fn line(said: &str, ago: SignedDuration) -> ImportedLine {
    let (speaker, text) = said.split_once(": ").unwrap();
    let time = Some(now().timestamp() - ago);
    ImportedLine { speaker: Some(speaker.into()), text: text.into(), time, ..Default::default() }
}

pub fn shown(hits: &[Hit]) -> String {
    hits.iter().map(|hit| format!("\n{:.2} {}", hit.confidence, hit.memory.text)).collect()
}

pub struct Recall {
    store: Store,
    member: Member,
    memories: Memories,
    index: Arc<Lossy>,
    _folder: TempDir,
}

impl Recall {
    pub async fn new() -> Self {
        let ranking = Ranking::with_reranker(async || {
            let models = Models::new()?;
            Reranker::load(&models.onnx_environment().await?, &models.encoder(RERANKING_MODEL).await?)
        });
        Models::new().unwrap().encoder(RERANKING_MODEL).await.unwrap();
        Self::with(memory_embedder().await, ranking).await
    }

    pub async fn with(embedder: Arc<dyn Embedder>, ranking: Ranking) -> Self {
        let folder = TempDir::new().unwrap();
        let store = Store::open_sqlite(&folder.path().join("jarvis.db")).await.unwrap();
        let (member, _) = store.ensure_owner("eli", "hash").await.unwrap();
        let index = Arc::new(Lossy {
            index: EmbeddedIndex::open(folder.path().join("index")),
            lost: Mutex::default(),
        });
        let parts = MemoryParts {
            store: store.clone(),
            index: index.clone(),
            embedder,
            ranking,
            settings: Default::default(),
        };
        Self { memories: Memories::open(parts).await.unwrap(), store, member, index, _folder: folder }
    }

    /// As one conversation.
    pub async fn hear(&self, lines: &[impl AsRef<str>], ago: SignedDuration) {
        self.import(lines.iter().map(|said| line(said.as_ref(), ago)).collect()).await;
    }

    pub async fn import(&self, lines: Vec<ImportedLine>) {
        let import = Import { lines, started: now().timestamp(), shared: false, expires_at: None };
        self.memories.import(self.member, import).await.unwrap();
        self.catch_up().await;
    }

    pub async fn tell(&self, text: &str) {
        Speaker::new(&self.store, self.member).await.instruct(text).await;
        self.catch_up().await;
    }

    async fn catch_up(&self) {
        self.memories.catch_up().await.unwrap();
    }

    pub async fn remember(&self, kind: MemoryKind, text: &str, supersedes: Option<MemoryId>) -> MemoryId {
        let (text, time, supersedes) = (text.into(), now().timestamp(), Vec::from_iter(supersedes));
        let fact =
            NewFact { kind, text, speaker: None, time, sources: Vec::new(), supersedes, expires_at: None };
        let id = self.memories.remember(self.member, fact).await.unwrap().id;
        self.catch_up().await;
        id
    }

    /// The other side comes back.
    pub async fn lose(&self, side: Side) {
        *self.index.lost.lock().unwrap() = Some(side);
        self.catch_up().await;
    }

    pub async fn hits(&self, text: &str, depth: Depth) -> Vec<Hit> {
        let query =
            MemoryQuery { text: text.into(), limit: 10, depth, filter: Default::default(), neighbours: 0 };
        self.memories.look_up(self.member, &query, &now()).await.unwrap().hits
    }

    /// The first hit, which is relevant and the same at both depths.
    pub async fn best(&self, text: &str) -> Memory {
        let (quick, deep) = (self.hits(text, Depth::Quick).await, self.hits(text, Depth::Deep).await);
        let agree =
            quick[0].memory.id == deep[0].memory.id && quick[0].is_relevant() && deep[0].is_relevant();
        assert!(agree, "{text}{}\n{}", shown(&quick), shown(&deep));
        deep[0].memory.clone()
    }
}

/// Adds a large part that all vectors share, so that unrelated texts have a cosine of 0.75, as with E5.
pub struct Crowded(pub Arc<dyn Embedder>);

impl Embedder for Crowded {
    fn embed(&self, texts: &[String]) -> anyhow::Result<Vec<Vec<f32>>> {
        let crowd =
            |vector: Vec<f32>| vector.iter().map(|value| value / 2.0).chain([0.75_f32.sqrt()]).collect();
        Ok(self.0.embed(texts)?.into_iter().map(crowd).collect())
    }

    fn identity(&self) -> String {
        "crowded".into()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Meaning,
    Words,
}

struct Lossy {
    index: EmbeddedIndex,
    lost: Mutex<Option<Side>>,
}

#[async_trait]
impl Index for Lossy {
    async fn collections(&self) -> Result<Vec<String>, IndexError> {
        self.index.collections().await
    }

    async fn create(&self, collection: &str, shape: Shape) -> Result<(), IndexError> {
        self.index.create(collection, shape).await
    }

    async fn remove(&self, collection: &str) -> Result<(), IndexError> {
        self.index.remove(collection).await
    }

    async fn cursor(&self, collection: &str) -> Result<Option<u64>, IndexError> {
        self.index.cursor(collection).await
    }

    async fn set_cursor(&self, collection: &str, cursor: u64) -> Result<(), IndexError> {
        self.index.set_cursor(collection, cursor).await
    }

    async fn upsert(&self, collection: &str, points: Vec<Point>) -> Result<(), IndexError> {
        self.index.upsert(collection, points).await
    }

    async fn erase(&self, collection: &str, ids: &[MemoryId]) -> Result<(), IndexError> {
        self.index.erase(collection, ids).await
    }

    async fn optimise(&self, collection: &str) -> Result<(), IndexError> {
        self.index.optimise(collection).await
    }

    async fn search(
        &self,
        collection: &str,
        vector: &Vector,
        scope: &Scope,
        limit: usize,
    ) -> Result<Vec<(MemoryId, f32)>, IndexError> {
        let side = if matches!(vector, Vector::Words(_)) { Side::Words } else { Side::Meaning };
        if *self.lost.lock().unwrap() == Some(side) {
            return Err(IndexError::Unavailable("it was taken away".into()));
        }
        self.index.search(collection, vector, scope, limit).await
    }
}
