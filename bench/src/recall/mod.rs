//! Whether search finds the turns that answer a question, through `jarvis memory import` and `search`.

mod data;
mod plain;

use std::{collections::BTreeMap, fs, path::PathBuf, time::Instant};

use anyhow::{Result, ensure};
use jarvis_memory::{Embedder, OnnxEmbedder, Pooling};
use jarvis_providers::{MEMORY_MODEL, Models, RERANKING_MODEL};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use self::data::{Conversation, Question};
use crate::program::memory;

const HITS: usize = 10;
const CATEGORIES: [&str; 4] = ["multi_hop", "temporal", "open_domain", "single_hop"];

#[derive(clap::Args)]
pub struct Options {
    /// A folder with `memory-locomo/locomo*.json` and, optionally, QMSum's meetings under `memory-qmsum`
    #[arg(long, default_value = "../shared/data")]
    data: PathBuf,
}

/// For each question, the ids of the turns found, best first.
type Answers = Vec<Vec<String>>;

/// A line of `jarvis memory search --json`.
#[derive(Deserialize)]
struct Searched {
    hits: Vec<Found>,
    incomplete: Option<String>,
}

#[derive(Deserialize)]
struct Found {
    id: String,
    confidence: f32,
}

/// The samples of each figure, by method and name.
#[derive(Default)]
struct Tally(BTreeMap<&'static str, BTreeMap<&'static str, Vec<f64>>>);

pub async fn run(options: Options) -> Result<Value> {
    let locomo = data::locomo(&options.data.join("memory-locomo"))?;
    ensure!(
        !locomo.is_empty(),
        "found no LoCoMo conversations; give --data a folder with memory-locomo/locomo10.json"
    );
    let qmsum = data::qmsum(&options.data.join("memory-qmsum"))?;
    let models = Models::new()?;
    // Without it, the deep figures would be the quick ones.
    models.encoder(RERANKING_MODEL).await?;
    let (onnx, folder) = (models.onnx_on_demand().await?, models.encoder(MEMORY_MODEL).await?);
    let embedder = OnnxEmbedder::load_for_memory(onnx, &folder, Pooling::Mean, None)?;
    let mut figures = measure(&locomo, &embedder)?;
    figures.insert("qmsum".into(), measure(&qmsum, &embedder)?.into());
    Ok(figures.into())
}

/// The default depth's figures, and an object of the same for each other method.
fn measure(conversations: &[Conversation], embedder: &dyn Embedder) -> Result<Map<String, Value>> {
    let mut tally = Tally::default();
    for (place, conversation) in conversations.iter().enumerate().filter(|(_, one)| !one.questions.is_empty())
    {
        eprintln!("{} ({} of {})", conversation.name, place + 1, conversations.len());
        search(conversation, &mut tally)?;
        tally.score("minilm", conversation, &plain::by_cosine(conversation, embedder)?);
        tally.score("bm25", conversation, &plain::by_bm25(conversation)?);
    }
    let mut figures = tally.means("deep");
    figures.extend(["quick", "minilm", "bm25"].map(|method| (method.to_owned(), tally.means(method).into())));
    let questions: usize = conversations.iter().map(|conversation| conversation.questions.len()).sum();
    figures.extend([
        ("conversations".into(), json!(conversations.len())),
        ("questions".into(), json!(questions)),
    ]);
    Ok(figures)
}

/// In a new home, so that no conversation sees another.
fn search(conversation: &Conversation, tally: &mut Tally) -> Result<()> {
    let home = tempfile::tempdir()?;
    let turns: String = conversation.turns.iter().map(|turn| format!("{}\n", json!(turn))).collect();
    let queries: String =
        conversation.questions.iter().map(|question| format!("{}\n", json!(question.text))).collect();
    fs::write(home.path().join("turns.jsonl"), turns)?;
    fs::write(home.path().join("queries.jsonl"), queries)?;
    memory(home.path(), &["import", "turns.jsonl"])?;
    for (method, flags) in [("deep", &[][..]), ("quick", &["--quick"])] {
        let started = Instant::now();
        let output =
            memory(home.path(), &[&["search", "--json", "--queries", "queries.jsonl"], flags].concat())?;
        let seconds = started.elapsed().as_secs_f64();
        let searches: Vec<Searched> =
            serde_json::Deserializer::from_slice(&output).into_iter().collect::<Result<_, _>>()?;
        ensure!(searches.len() == conversation.questions.len(), "search did not answer each query once");
        let mut answers = Answers::new();
        for Searched { hits, incomplete } in &searches {
            ensure!(
                incomplete.is_none(),
                "a search was incomplete: {}",
                incomplete.as_deref().unwrap_or_default()
            );
            tally.add(method, "judged_relevant", hits.iter().any(|hit| hit.confidence >= 0.5).into());
            tally.add(method, "seconds_per_query", seconds / searches.len() as f64);
            answers.push(hits.iter().take(HITS).map(|hit| hit.id.clone()).collect());
        }
        tally.score(method, conversation, &answers);
    }
    Ok(())
}

impl Tally {
    fn score(&mut self, method: &'static str, conversation: &Conversation, answers: &Answers) {
        for (Question { evidence, category, .. }, found) in conversation.questions.iter().zip(answers) {
            let right = found.iter().filter(|id| evidence.contains(*id)).count() as f64;
            match category {
                Some(category) => {
                    self.add(method, "recall_at_10", right / evidence.len() as f64);
                    self.add(method, CATEGORIES[category - 1], right / evidence.len() as f64);
                }
                // A span is mostly longer than the list of hits.
                None => self.add(method, "in_span_at_10", right / evidence.len().min(HITS) as f64),
            }
            self.add(method, "any_at_10", (right > 0.0).into());
            self.add(method, "first_is_right", found.first().is_some_and(|id| evidence.contains(id)).into());
        }
    }

    fn add(&mut self, method: &'static str, figure: &'static str, sample: f64) {
        self.0.entry(method).or_default().entry(figure).or_default().push(sample);
    }

    fn means(&self, method: &str) -> Map<String, Value> {
        let mean =
            |samples: &[f64]| (samples.iter().sum::<f64>() / samples.len() as f64 * 1000.0).round() / 1000.0;
        let figures = self.0.get(method).into_iter().flatten();
        figures.map(|(name, samples)| (name.to_string(), json!(mean(samples)))).collect()
    }
}
