//! A cross-encoder, which reads a question and a line together and so judges better than their vectors do.

use std::{path::Path, pin::Pin, sync::Arc, time::Duration};

use anyhow::{Result, anyhow};
use ort::environment::Environment;
use tokio::{sync::OnceCell, task::spawn_blocking, time::timeout};

use crate::encoder::Encoder;

/// Of a question and a line together. Bounds the time of a search.
const PAIR_TOKENS: usize = 128;
const THREADS: usize = 2;
/// How long a search waits for the model to be fetched. The fetch goes on without it.
const LOADING_PATIENCE: Duration = Duration::from_secs(60);

pub struct Reranker(Encoder);

impl Reranker {
    /// `folder` holds `model.onnx` and `tokenizer.json`.
    pub fn load(environment: &Environment, folder: &Path) -> Result<Self> {
        Encoder::load(environment, folder, PAIR_TOKENS, THREADS).map(Self).map_err(|cause| {
            let folder = folder.display();
            anyhow!(
                "the reranking model in {folder} does not load ({cause}); delete it, and run `jarvis setup`"
            )
        })
    }

    fn logits(&self, question: &str, texts: &[String]) -> Result<Vec<f32>> {
        let pairs =
            texts.iter().map(|text| self.0.encode((question, text.as_str()))).collect::<Result<Vec<_>>>()?;
        self.0.run(&pairs, |output| output.values[0])
    }
}

type Loading = Pin<Box<dyn Future<Output = Result<Reranker>> + Send>>;

/// Loaded when it is first asked for, so that a Core which never searches deeply does without.
#[derive(Clone)]
pub(super) struct LazyReranker {
    load: Arc<dyn Fn() -> Loading + Send + Sync>,
    loaded: Arc<OnceCell<Option<Reranker>>>,
}

impl LazyReranker {
    pub fn new<F>(load: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Reranker>> + Send + 'static,
    {
        Self { load: Arc::new(move || Box::pin(load())), loaded: Arc::default() }
    }

    /// For each text, from about -11 if it is beside the point to 10 if it answers `question`. None if the
    /// model cannot be had.
    pub async fn logits(&self, question: String, texts: Vec<String>) -> Option<Vec<f32>> {
        timeout(LOADING_PATIENCE, tokio::spawn(self.clone().load_once())).await.ok()?.ok()?;
        let loaded = self.loaded.clone();
        let reading = spawn_blocking(move || Some(loaded.get()?.as_ref()?.logits(&question, &texts)));
        let say = |cause: &anyhow::Error| {
            tracing::warn!("the reranking model failed, so this search is a quick one: {cause:#}");
        };
        reading.await.ok()??.inspect_err(say).ok()
    }

    async fn load_once(self) {
        let say = |cause: &anyhow::Error| {
            tracing::warn!("Memory is searched at quick depth until Jarvis restarts: {cause:#}");
        };
        self.loaded.get_or_init(|| async { (self.load)().await.inspect_err(say).ok() }).await;
    }
}
