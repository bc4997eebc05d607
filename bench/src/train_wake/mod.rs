//! Trains the wake word classifier and writes `audio/wake/`.

mod corpus;
mod synthetic;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jarvis_audio::{
    WakeClassifier, WakeFrontEnd,
    training::{Example, fit},
};
use jarvis_providers::Models;
use serde_json::{Map, Value, json};

use self::corpus::{Corpus, Group};

#[derive(clap::Args)]
pub struct Options {
    /// Holds wake-jarvis, wake-negatives, speech-librispeech-untranscribed and noise/esc10.
    #[arg(long, default_value = "../shared/data")]
    data: PathBuf,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 40)]
    epochs: usize,
    /// Where the weights and the list of clips behind them go.
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../audio/wake"))]
    out: PathBuf,
}

pub async fn run(options: Options) -> Result<Value> {
    let models = Models::new()?;
    let environment = models.onnx_environment().await?;
    let mut front_end = WakeFrontEnd::load(&environment, &models.wake_front_end().await?)?;
    let cache = models.folder().join("wake-training");
    let speech = synthetic::Speech::cached(&cache, &models, &environment, options.seed).await?;

    let training = Corpus::load(&options.data, &speech, false)?;
    let examples = training.examples(&mut front_end, &cache, options.seed)?;
    let examples: Vec<Example> = examples.into_iter().flat_map(|(_, examples)| examples).collect();
    let classifier = fit(&examples, options.epochs, options.seed);

    let mut fingerprints: Vec<String> =
        training.fingerprints.iter().map(|hash| format!("{hash:016x}\n")).collect();
    fingerprints.sort();
    write(&options.out.join("jarvis.weights"), &classifier.to_bytes())?;
    write(&options.out.join("trained-on.txt"), fingerprints.concat().as_bytes())?;

    let held_out =
        Corpus::load(&options.data, &speech, true)?.examples(&mut front_end, &cache, options.seed)?;
    Ok(json!({ "examples": examples.len(), "held_out": report(&classifier, &held_out) }))
}

/// For each group, how many examples reach each score.
fn report(classifier: &WakeClassifier, groups: &[(Group, Vec<Example>)]) -> Map<String, Value> {
    let summary = |examples: &[Example]| {
        let peak =
            |example: &Example| example.windows().map(|window| classifier.score(window)).fold(0.0, f32::max);
        let peaks: Vec<f32> = examples.iter().map(peak).collect();
        let over = |score: f32| peaks.iter().filter(|&&peak| peak >= score).count();
        json!({ "all": peaks.len(), "0.05": over(0.05), "0.5": over(0.5), "0.999": over(0.999), "0.9999": over(0.9999) })
    };
    groups.iter().map(|(group, examples)| (format!("{group:?}"), summary(examples))).collect()
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let attempt = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        // Renamed into place, so that an interrupted run leaves no half of a file.
        let partial = path.with_extension("partial");
        std::fs::write(&partial, bytes)?;
        std::fs::rename(partial, path)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}
