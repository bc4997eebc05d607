//! Trains the model that follows talk from topic to topic, and writes `orchestrator/src/talk/model.json`.

mod corpus;
mod fit;
mod variation;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
};

use anyhow::{Context, Result};
use fastrand::Rng;
use jarvis_memory::{Embedder, OnnxEmbedder};
use jarvis_orchestrator::{
    Embedding,
    talk::{TalkModel, terms},
};
use jarvis_providers::Models;
use serde_json::{Value, json};

use self::{
    corpus::{Corpus, Topic, sentences},
    fit::Example,
};

/// A term gets a weight if this many meetings have it.
const LEAST_MEETINGS: usize = 3;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 24)]
    epochs: usize,
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../orchestrator/src/talk/model.json"))]
    out: PathBuf,
}

pub async fn run(options: Options) -> Result<Value> {
    let mut rng = Rng::with_seed(options.seed);
    let corpus = Corpus::load()?;
    let misheard = variation::misheard(&corpus.meetings, &mut rng);

    let models = Models::new()?;
    let embedder = OnnxEmbedder::load(&models.onnx_environment().await?, &models.embedding().await?)?;
    let topics = corpus.meetings.iter().chain(&misheard).chain([&corpus.alone]);
    let texts: BTreeSet<&String> = topics.flat_map(|topics| sentences(topics)).collect();
    let texts: Vec<String> = texts.into_iter().cloned().collect();
    let vectors = embedder.embed(&texts)?;
    let mean = |axis: usize| vectors.iter().map(|vector| vector[axis]).sum::<f32>() / vectors.len() as f32;
    let mut model = TalkModel {
        centre: (0..vectors.first().map_or(0, Vec::len)).map(mean).collect(),
        terms: common_terms(&corpus.meetings),
        weights: Vec::new(),
        transitions: Vec::new(),
    };
    let embeddings: HashMap<&String, Embedding> =
        texts.iter().zip(vectors.into_iter().map(Embedding::from)).collect();

    let example = |model: &TalkModel, topics: &[Topic]| {
        let said: Vec<_> = sentences(topics).map(|text| (text.as_str(), &embeddings[text])).collect();
        Example { features: model.features(&said), labels: corpus::labels(topics) }
    };
    let alone = example(&model, &corpus.alone);
    let epoch = |model: &TalkModel, rng: &mut Rng| {
        let versions = corpus.meetings.iter().zip(&misheard);
        let mut meetings: Vec<Vec<Topic>> = versions
            .map(|(clean, misheard)| variation::reordered(if rng.bool() { clean } else { misheard }, rng))
            .collect();
        meetings.extend((0..corpus.meetings.len() / 8).map(|_| variation::terse(&corpus.alone, rng)));
        meetings.iter().map(|topics| example(model, topics)).collect()
    };
    let loss = fit::fit(&mut model, epoch, &alone, options.epochs, &mut rng);

    let rows = model.weights.iter_mut().chain(&mut model.transitions);
    rows.flatten().chain(&mut model.centre).for_each(|value| *value = (*value * 1e3).round() / 1e3);
    // Renamed into place, so that an interrupted run leaves no half of a file.
    let partial = options.out.with_extension("partial");
    std::fs::write(&partial, serde_json::to_string(&model)? + "\n")
        .and_then(|()| std::fs::rename(&partial, &options.out))
        .with_context(|| format!("cannot write {}", options.out.display()))?;
    Ok(json!({
        "meetings": corpus.meetings.len(),
        "sentences": corpus.meetings.iter().flat_map(|topics| sentences(topics)).count(),
        "features": model.feature_count(),
        "training_loss": loss,
    }))
}

fn common_terms(meetings: &[Vec<Topic>]) -> Vec<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for topics in meetings {
        let used: BTreeSet<String> = sentences(topics).flat_map(|text| terms(text)).collect();
        used.into_iter().for_each(|term| *counts.entry(term).or_default() += 1);
    }
    counts.into_iter().filter(|(_, count)| *count >= LEAST_MEETINGS).map(|(term, _)| term).collect()
}
