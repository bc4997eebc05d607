//! Memory as the settings choose it.

use std::{io::ErrorKind, sync::Arc};

use anyhow::{Context as _, Result};
use jarvis_memory::{
    Embedder, EmbeddingSettings, Memories, MemoryParts, MemorySettings,
    index::{EmbeddedIndex, Index, ServerIndex},
};
use jarvis_providers::Models;
use jarvis_store::Store;

use crate::{context::Context, memory_models};

/// `routing` stands in for the default model if that cannot be fetched. `node` is the Core's name in a cluster.
pub async fn open_memories(
    context: &Context,
    settings: &MemorySettings,
    models: Models,
    store: &Store,
    routing: Arc<dyn Embedder>,
    node: Option<&str>,
) -> Result<Memories> {
    let index = open_index(context, settings, node)?;
    let embedder = match memory_models::open_embedder(&settings.embedding, &models).await {
        Err(error) if settings.embedding == EmbeddingSettings::default() => {
            tracing::warn!("Memory goes on with a slower copy of its embedding model: {error:#}");
            routing
        }
        opened => opened?,
    };
    let (store, settings, ranking) = (store.clone(), settings.clone(), memory_models::ranking(models));
    Ok(Memories::open(MemoryParts { store, index, embedder, ranking, settings }).await?)
}

/// Another node's own folder is cleared by that node, when it finds that the database is another.
pub async fn remove_index(context: &Context, settings: &MemorySettings, store: &Store) -> Result<()> {
    let index = open_index(context, settings, None)?;
    jarvis_memory::remove_collections(&*index, store).await.context("cannot remove the index")
}

fn open_index(context: &Context, settings: &MemorySettings, node: Option<&str>) -> Result<Arc<dyn Index>> {
    // A cluster's nodes may share a home.
    let folder = context.home.join(node.map_or("index".into(), |node| format!("index-{node}")));
    let Some(url) = &settings.index.url else { return Ok(Arc::new(EmbeddedIndex::open(folder))) };
    let server =
        ServerIndex::new(url, settings.index.api_key.as_deref()).context("`url` under [memory.index]")?;
    // Nothing would erase from it what is forgotten from now on.
    match std::fs::remove_dir_all(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        removed => removed.with_context(|| format!("cannot remove the unused index {}", folder.display()))?,
    }
    Ok(Arc::new(server))
}
