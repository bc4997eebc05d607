//! Embeds the texts of a judgement, remembering the example phrases. What people said is not kept.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use anyhow::{Result, ensure};
use jarvis_memory::Embedder;
use jarvis_orchestrator::{
    Catalogue, Embedding, Judgement, example_texts,
    learning::{self, Finding},
};
use jarvis_protocol::ServerTool;
use parking_lot::Mutex;

/// Members who have the same tools share one.
const CATALOGUES: usize = 8;
/// Past this, as after many changes to the servers' tools, all are embedded afresh.
const LASTING_TEXTS: usize = 20_000;

pub(crate) struct Embeddings {
    embedder: Arc<dyn Embedder>,
    examples: HashMap<String, OnceLock<Embedding>>,
    /// Held while examples are embedded, so that the turns which a cold node takes over do it only once.
    filling: Mutex<()>,
    /// Of tools' descriptions and of the settings' phrases.
    lasting: Mutex<HashMap<String, Embedding>>,
    catalogues: Mutex<Vec<Arc<Catalogue>>>,
}

impl Embeddings {
    pub fn new(embedder: Arc<dyn Embedder>) -> Self {
        let examples = example_texts().into_iter().chain(learning::example_texts());
        let examples = examples.map(|text| (text, OnceLock::new())).collect();
        Self {
            embedder,
            examples,
            filling: Mutex::default(),
            lasting: Mutex::default(),
            catalogues: Mutex::default(),
        }
    }

    /// Indexes the tools, unless it has lately.
    pub fn catalogue(&self, tools: Vec<ServerTool>, troubles: Vec<(String, String)>) -> Arc<Catalogue> {
        let mut catalogues = self.catalogues.lock();
        let known = catalogues.extract_if(.., |known| known.is_made_of(&tools, &troubles)).next();
        let catalogue = known.unwrap_or_else(|| Catalogue::new(tools, troubles).into());
        catalogues.truncate(CATALOGUES - 1);
        catalogues.insert(0, catalogue.clone());
        catalogue
    }

    /// Blocks while the model runs.
    pub fn for_judging(&self, judgement: &Judgement) -> Result<Vec<Embedding>> {
        let (texts, wanted) = (judgement.texts(), judgement.lasting_texts());
        if wanted.is_empty() {
            return self.of(&texts);
        }
        let mut lasting = self.lasting.lock();
        if lasting.len() > LASTING_TEXTS {
            lasting.clear();
        }
        let new: Vec<String> =
            wanted.into_iter().filter(|text| !lasting.contains_key(*text)).map(Into::into).collect();
        if !new.is_empty() {
            lasting.extend(new.iter().cloned().zip(self.of(&new)?));
        }
        let known: Vec<_> = texts.iter().map(|text| lasting.get(text).cloned()).collect();
        drop(lasting);
        let rest: Vec<String> = texts
            .into_iter()
            .zip(&known)
            .filter(|(_, known)| known.is_none())
            .map(|(text, _)| text)
            .collect();
        let mut rest = self.of(&rest)?.into_iter();
        Ok(known.into_iter().filter_map(|known| known.or_else(|| rest.next())).collect())
    }

    /// Blocks while the model runs.
    pub fn without_small_talk(&self, findings: Vec<Finding>) -> Result<Vec<Finding>> {
        let embeddings = self.of(&learning::texts_to_embed(&findings))?;
        Ok(learning::without_small_talk(findings, &embeddings))
    }

    /// Blocks while the model runs.
    pub fn of(&self, texts: &[String]) -> Result<Vec<Embedding>> {
        let is_unfilled = |text| self.examples.get(text).is_some_and(|slot| slot.get().is_none());
        let _filling = texts.iter().any(is_unfilled).then(|| self.filling.lock());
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
