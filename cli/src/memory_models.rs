//! Memory's embedding and reranking models, as the settings choose them.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use jarvis_memory::{
    Embedder, EmbeddingSettings, OnnxEmbedder, Prefixed,
    recall::{Ranking, Reranker},
};
use jarvis_providers::{MEMORY_MODEL, Models, RERANKING_MODEL, ServedEmbeddings};
use tokio::runtime::Handle;

/// None if the model is on a server.
pub fn local_model(settings: &EmbeddingSettings) -> Option<&str> {
    settings.url.is_none().then(|| settings.model.as_deref().unwrap_or(MEMORY_MODEL))
}

/// Fetches a local model if it is not cached. A server is not asked anything yet.
pub async fn open_embedder(settings: &EmbeddingSettings, models: &Models) -> Result<Arc<dyn Embedder>> {
    settings.check()?;
    let name = settings.model.as_deref().unwrap_or(MEMORY_MODEL);
    if let Some(url) = &settings.url {
        let timeout = Duration::from_secs(settings.timeout_seconds.into());
        let model = Arc::new(ServedEmbeddings::new(url, name, settings.api_key_env.as_deref(), timeout)?);
        return Ok(Arc::new(Prefixed::new(Served { model, runtime: Handle::current() }, settings)));
    }
    let (onnx, folder) = (models.onnx_on_demand().await?, models.encoder(name).await?);
    Ok(Arc::new(Prefixed::new(
        OnnxEmbedder::load_for_memory(onnx, &folder, settings.pooling, models.unload_after())?,
        settings,
    )))
}

pub fn ranking(models: Models) -> Ranking {
    Ranking::with_reranker(move || open_reranker(models.clone()))
}

async fn open_reranker(models: Models) -> Result<Reranker> {
    let (onnx, folder) = (models.onnx_environment().await?, models.encoder(RERANKING_MODEL).await?);
    tokio::task::spawn_blocking(move || Reranker::load(&onnx, &folder)).await?
}

struct Served {
    model: Arc<ServedEmbeddings>,
    runtime: Handle,
}

impl Embedder for Served {
    fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let (model, texts) = (self.model.clone(), texts.to_vec());
        // As a task, which ends when Jarvis stops, however long the server takes.
        self.runtime.block_on(self.runtime.spawn(async move { model.embed(&texts).await }))?
    }

    fn identity(&self) -> String {
        self.model.identity()
    }
}
