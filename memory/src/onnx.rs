//! A sentence-transformers model, such as MiniLM, run by ONNX Runtime.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
    time::Duration,
};

use anyhow::{Result, anyhow};
use jarvis_on_demand::OnDemand;
use ort::environment::Environment;
use sha2::{Digest, Sha256};

use crate::{
    Embedder, Pooling,
    encoder::{Encoder, Output, files_in},
};

/// MiniLM is meant for no more. The rest of a longer text is left out.
const TEXT_TOKENS: usize = 256;
const IMPORT_THREADS: usize = 2;

pub struct OnnxEmbedder {
    encoder: OnDemand<Encoder>,
    folder: PathBuf,
    pooling: Pooling,
    identity: OnceLock<String>,
}

impl OnnxEmbedder {
    /// `folder` holds `model.onnx` and `tokenizer.json`. Its callers take turns.
    pub fn load(environment: &Environment, folder: &Path) -> Result<Self> {
        let environment = environment.clone();
        Self::load_for_routing(move || Ok(environment.clone()), folder, None)
    }

    /// With `unload_after`, it is in memory only from its first use until it has been idle for so long.
    pub fn load_for_routing(
        environment: impl Fn() -> Result<Environment> + Send + Sync + 'static,
        folder: &Path,
        unload_after: Option<Duration>,
    ) -> Result<Self> {
        Self::open(environment, folder, Pooling::Mean, 1, unload_after)
    }

    /// Many texts at once are shared between threads, and a query waits for one batch of them at most.
    pub fn load_for_memory(
        environment: impl Fn() -> Result<Environment> + Send + Sync + 'static,
        folder: &Path,
        pooling: Pooling,
        unload_after: Option<Duration>,
    ) -> Result<Self> {
        Self::open(environment, folder, pooling, IMPORT_THREADS, unload_after)
    }

    fn open(
        environment: impl Fn() -> Result<Environment> + Send + Sync + 'static,
        folder: &Path,
        pooling: Pooling,
        threads: usize,
        unload_after: Option<Duration>,
    ) -> Result<Self> {
        let source = folder.to_owned();
        let load = move || {
            Encoder::load(&environment()?, &source, TEXT_TOKENS, threads).map_err(|cause| {
                anyhow!(
                    "the embedding model in {} does not load ({cause}); choose another or, if Jarvis fetched it, \
                     delete it and run `jarvis setup`",
                    source.display()
                )
            })
        };
        Ok(Self {
            encoder: OnDemand::new(unload_after, load)?,
            folder: folder.into(),
            pooling,
            identity: OnceLock::new(),
        })
    }
}

impl Embedder for OnnxEmbedder {
    fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let encoder = self.encoder.get()?;
        let texts = texts.iter().map(|text| encoder.encode(text.as_str())).collect::<Result<Vec<_>>>()?;
        encoder.run(&texts, |Output { values, row_size }| match self.pooling {
            Pooling::Mean => unit_mean(values, row_size),
            Pooling::Cls => unit_mean(&values[..row_size.min(values.len())], row_size),
        })
    }

    /// By the files' contents, so that the nodes of a cluster agree wherever each keeps them.
    fn identity(&self) -> String {
        let identify = || {
            let mut hasher = Sha256::new();
            for file in files_in(&self.folder) {
                // One that has gone gives a new identity, as it should.
                hasher.update(std::fs::read(file).unwrap_or_default());
            }
            format!("{} {:?}", hex::encode(&hasher.finalize()[..8]), self.pooling)
        };
        self.identity.get_or_init(identify).clone()
    }
}

/// The direction of the mean of `states`, which holds vectors of `size` one after another.
fn unit_mean(states: &[f32], size: usize) -> Vec<f32> {
    let mut sum = vec![0.0; size];
    for state in states.chunks(size) {
        sum.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
    }
    let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    sum.into_iter().map(|value| value / length).collect()
}
