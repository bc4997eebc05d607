//! Our wake word classifier: one hidden layer over a window of embeddings.

use std::path::Path;

use anyhow::{Context, ensure};

use super::Embedding;

/// Written by `scripts/bench train-wake`.
const TRAINED: &[u8] = include_bytes!("../../../wake/jarvis.weights");

/// The parameters are, for each hidden unit, its input weights, bias and output weight; then the output bias.
#[derive(Clone)]
pub struct WakeClassifier {
    pub parameters: Vec<f32>,
}

impl WakeClassifier {
    /// Embeddings in a window, oldest first. Together they cover 1.3 seconds.
    pub const WINDOW: usize = 8;
    pub const INPUTS: usize = Self::WINDOW * size_of::<Embedding>() / size_of::<f32>();
    /// Parameters of one hidden unit.
    pub const UNIT: usize = Self::INPUTS + 2;

    pub fn trained() -> anyhow::Result<Self> {
        Self::from_bytes(TRAINED)
    }

    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let read = std::fs::read(path).map_err(Into::into).and_then(|bytes| Self::from_bytes(&bytes));
        read.with_context(|| {
            format!("cannot use {}; delete it, or run `jarvis wake train` again", path.display())
        })
    }

    fn from_bytes(bytes: &[u8]) -> anyhow::Result<Self> {
        let (values, rest) = bytes.as_chunks::<4>();
        ensure!(
            rest.is_empty() && values.len() % Self::UNIT == 1,
            "the wake word's weights do not fit the classifier"
        );
        Ok(Self { parameters: values.iter().copied().map(f32::from_le_bytes).collect() })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.parameters.iter().flat_map(|value| value.to_le_bytes()).collect()
    }

    /// The probability that the window of `INPUTS` values ends with the name.
    pub fn score(&self, window: &[f32]) -> f32 {
        1.0 / (1.0 + (-self.logit(self.hidden(window))).exp())
    }

    /// Each hidden unit's activation.
    pub fn hidden(&self, window: &[f32]) -> impl Iterator<Item = f32> {
        let units = self.parameters.chunks_exact(Self::UNIT);
        units.map(|unit| (dot(&unit[..Self::INPUTS], window) + unit[Self::INPUTS]).max(0.0))
    }

    pub fn logit(&self, hidden: impl Iterator<Item = f32>) -> f32 {
        let units = self.parameters.chunks_exact(Self::UNIT);
        let bias: f32 = units.remainder().iter().sum();
        bias + units.zip(hidden).map(|(unit, activation)| unit[Self::INPUTS + 1] * activation).sum::<f32>()
    }
}

/// Sums in separate lanes, which the compiler turns into vector instructions.
fn dot(left: &[f32], right: &[f32]) -> f32 {
    let mut lanes = [0.0; 32];
    for (left, right) in left.as_chunks::<32>().0.iter().zip(right.as_chunks::<32>().0) {
        for lane in 0..32 {
            lanes[lane] += left[lane] * right[lane];
        }
    }
    lanes.iter().sum()
}
