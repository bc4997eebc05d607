//! openWakeWord's front end: a mel spectrogram, then Google's speech embedding.

use std::path::Path;

use anyhow::Context;
use ort::{environment::Environment, session::Session, value::TensorRef};

use crate::hearing::load_small_model;

/// Samples of the step before that the spectrogram needs.
const OVERLAP: usize = 480;
const MEL_BANDS: usize = 32;
const MEL_FRAMES: usize = 76;

/// Describes the last 0.78 seconds.
pub type Embedding = [f32; 96];

pub struct WakeFrontEnd {
    spectrogram: Session,
    embedding: Session,
    samples: Vec<f32>,
    mels: Vec<f32>,
    silence: Embedding,
}

impl WakeFrontEnd {
    /// Samples from one embedding to the next: 80 ms.
    pub const STEP: usize = 1280;

    pub fn load(environment: &Environment, folder: &Path) -> anyhow::Result<Self> {
        let mut front_end = Self {
            spectrogram: load_small_model(environment, &folder.join("melspectrogram.onnx"))?,
            embedding: load_small_model(environment, &folder.join("embedding_model.onnx"))?,
            samples: Vec::new(),
            mels: Vec::new(),
            silence: [0.0; 96],
        };
        front_end.reset();
        front_end.silence = front_end.embed()?;
        Ok(front_end)
    }

    pub fn reset(&mut self) {
        self.samples = vec![0.0; OVERLAP];
        self.mels = vec![1.0; MEL_FRAMES * MEL_BANDS];
    }

    /// Stands for the time before the first sample.
    pub fn silence(&self) -> Embedding {
        self.silence
    }

    /// One embedding for each step that the samples complete.
    pub fn feed(&mut self, samples: &[f32]) -> anyhow::Result<Vec<Embedding>> {
        // The models were trained on 16-bit values.
        self.samples.extend(samples.iter().map(|sample| sample * 32767.0));
        let mut embeddings = Vec::new();
        while self.samples.len() >= OVERLAP + Self::STEP {
            self.advance_spectrogram()?;
            embeddings.push(self.embed()?);
        }
        Ok(embeddings)
    }

    fn advance_spectrogram(&mut self) -> ort::Result<()> {
        let input = &self.samples[..OVERLAP + Self::STEP];
        let outputs =
            self.spectrogram.run(ort::inputs![TensorRef::from_array_view(([1, input.len()], input))?])?;
        let (_, decibels) = outputs[0].try_extract_tensor::<f32>()?;
        // Digital silence would lie far below anything that a microphone gives, hence the floor.
        self.mels.extend(decibels.iter().map(|level| (level / 10.0 + 2.0).max(1.0)));
        self.mels.drain(..decibels.len());
        self.samples.drain(..Self::STEP);
        Ok(())
    }

    fn embed(&mut self) -> anyhow::Result<Embedding> {
        let input = TensorRef::from_array_view(([1, MEL_FRAMES, MEL_BANDS, 1], &self.mels[..]))?;
        let outputs = self.embedding.run(ort::inputs![input])?;
        let (_, values) = outputs[0].try_extract_tensor::<f32>()?;
        values
            .try_into()
            .context("embedding_model.onnx is not openWakeWord's; delete it and run `jarvis setup`")
    }
}
