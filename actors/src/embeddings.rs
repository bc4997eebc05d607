//! Embeds the texts of a judgement, remembering the example phrases. What people said is not kept.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use anyhow::{Result, ensure};
use jarvis_memory::Embedder;
use jarvis_orchestrator::{Embedding, example_texts};

pub(crate) struct Embeddings {
    embedder: Arc<dyn Embedder>,
    examples: HashMap<String, OnceLock<Embedding>>,
}

impl Embeddings {
    pub fn new(embedder: Arc<dyn Embedder>) -> Self {
        Self { embedder, examples: example_texts().into_iter().map(|text| (text, OnceLock::new())).collect() }
    }

    /// Blocks while the model runs.
    pub fn of(&self, texts: &[String]) -> Result<Vec<Embedding>> {
        let known: Vec<_> = texts.iter().map(|text| self.examples.get(text)?.get().cloned()).collect();
        let missing: Vec<String> = texts
            .iter()
            .zip(&known)
            .filter(|(_, known)| known.is_none())
            .map(|(text, _)| text.clone())
            .collect();
        let fresh = self.embedder.embed(&missing)?;
        ensure!(fresh.len() == missing.len(), "it gave {} vectors for {} texts", fresh.len(), missing.len());
        let fresh: Vec<Embedding> = fresh.into_iter().map(Embedding::from).collect();
        for (text, embedding) in missing.iter().zip(&fresh) {
            if let Some(slot) = self.examples.get(text) {
                slot.get_or_init(|| embedding.clone());
            }
        }
        let mut fresh = fresh.into_iter();
        Ok(known.into_iter().filter_map(|known| known.or_else(|| fresh.next())).collect())
    }
}
