//! Piper voices, run through ONNX Runtime.

use std::{collections::HashMap, path::Path, time::Instant};

use anyhow::{Context, Result, anyhow, ensure};
use ort::{environment::Environment, session::Session, value::Tensor};
use parking_lot::Mutex;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::{Clauses, TextToSpeech, phonemes::phonemes, speakable};

/// About half an hour of speech.
const TEXT_BYTES: usize = 32 * 1024;
const PEAK: f32 = 0.8;
/// Shorter than the silence that ends an utterance.
const PAUSE_SECONDS: f32 = 0.12;

pub struct Piper {
    session: Mutex<Session>,
    config: Config,
}

/// The parts of a voice's `.onnx.json` that are needed.
#[derive(Deserialize)]
struct Config {
    audio: Audio,
    espeak: Espeak,
    inference: Inference,
    num_speakers: u32,
    phoneme_id_map: HashMap<String, Vec<i64>>,
}

#[derive(Deserialize)]
struct Audio {
    sample_rate: u32,
}

#[derive(Deserialize)]
struct Espeak {
    voice: String,
}

#[derive(Deserialize)]
struct Inference {
    noise_scale: f32,
    length_scale: f32,
    noise_w: f32,
}

impl Piper {
    /// Loads `NAME.onnx`, and `NAME.onnx.json` beside it.
    pub fn load(environment: &Environment, onnx: &Path) -> Result<Self> {
        let unusable = |path: &Path| {
            format!("cannot load the voice file {}; delete it and run `jarvis setup`", path.display())
        };
        let config_path = onnx.with_added_extension("json");
        let config = read_config(&config_path).with_context(|| unusable(&config_path))?;
        let session = open(environment, onnx).map_err(|error| anyhow!("{error}").context(unusable(onnx)))?;
        Ok(Self { session: Mutex::new(session), config })
    }

    /// Takes out the voice's random variation, so that the same text gives the same samples.
    pub fn repeatable(mut self) -> Self {
        self.config.inference.noise_scale = 0.0;
        self.config.inference.noise_w = 0.0;
        self
    }

    /// `^`, then each known code point, each of those followed by `_`, then `$`.
    fn ids(&self, phonemes: &str) -> Vec<i64> {
        let id = |symbol: char| self.config.phoneme_id_map.get(symbol.encode_utf8(&mut [0; 4]) as &str);
        let padded =
            std::iter::once('^').chain(phonemes.nfd()).filter_map(id).flat_map(|ids| [Some(ids), id('_')]);
        padded.chain([id('$')]).flatten().flatten().copied().collect()
    }

    fn infer(&self, ids: Vec<i64>) -> ort::Result<Vec<f32>> {
        let Inference { noise_scale, length_scale, noise_w } = self.config.inference;
        let length = ids.len();
        let mut inputs = ort::inputs![
            "input" => Tensor::from_array(([1, length], ids))?,
            "input_lengths" => Tensor::from_array(([1], vec![length as i64]))?,
            "scales" => Tensor::from_array(([3], vec![noise_scale, length_scale, noise_w]))?,
        ];
        if self.config.num_speakers > 1 {
            inputs.push(("sid".into(), Tensor::from_array(([1], vec![0i64]))?.into()));
        }
        let mut session = self.session.lock();
        let outputs = session.run(inputs)?;
        Ok(outputs[0].try_extract_tensor::<f32>()?.1.to_vec())
    }
}

impl TextToSpeech for Piper {
    fn synthesize(&self, text: &str) -> Result<Vec<f32>> {
        ensure!(
            text.len() <= TEXT_BYTES,
            "the text is {} bytes, and at most {TEXT_BYTES} can be spoken at once; split it",
            text.len()
        );
        let pause = (PAUSE_SECONDS * self.sample_rate() as f32) as usize;
        let (mut speech, started) = (Vec::new(), Instant::now());
        for clause in Clauses::of(&speakable(text)) {
            let phonemes = phonemes(&clause, &self.config.espeak.voice)?;
            if phonemes.is_empty() {
                continue;
            }
            let samples =
                self.infer(self.ids(&phonemes)).map_err(|error| anyhow!("the voice failed: {error}"))?;
            let peak = samples.iter().fold(0.01f32, |peak, sample| peak.max(sample.abs()));
            speech.extend(samples.iter().map(|sample| sample * PEAK / peak));
            speech.resize(speech.len() + pause, 0.0);
        }
        tracing::debug!(bytes = text.len(), took = ?started.elapsed(), "synthesised");
        Ok(speech)
    }

    fn sample_rate(&self) -> u32 {
        self.config.audio.sample_rate
    }
}

fn read_config(path: &Path) -> Result<Config> {
    let config: Config = serde_json::from_slice(&std::fs::read(path)?)?;
    ensure!(config.audio.sample_rate > 0, "its sample rate is 0");
    Ok(config)
}

fn open(environment: &Environment, onnx: &Path) -> ort::Result<Session> {
    // Spinning threads would take the cores from the language model, which is writing the next clause.
    Session::builder(environment)?.with_intra_op_spinning(false)?.commit_from_file(onnx)
}
