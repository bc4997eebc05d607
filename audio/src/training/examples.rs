//! A recording as the classifier sees it, and its form in the cache.

use std::ops::Range;

use anyhow::{Context, Result};

use super::samples_in;
use crate::{Embedding, WakeClassifier, WakeFrontEnd};

const WIDTH: usize = WakeClassifier::INPUTS / WakeClassifier::WINDOW;

/// Where a recording holds the name.
pub enum Name {
    Absent,
    /// In these samples.
    At(Range<usize>),
    Somewhere,
}

pub struct Example {
    /// One for each step, after a window's worth of silence less one.
    pub embeddings: Vec<Embedding>,
    /// At least one of these windows should score high. Empty without the name.
    pub wanted: Range<usize>,
    /// These hold some of the name and may score anything. All others should score low.
    pub free: Range<usize>,
}

impl Example {
    pub fn new(front_end: &mut WakeFrontEnd, samples: &[f32], name: Name) -> Result<Self> {
        front_end.reset();
        let mut embeddings = vec![front_end.silence(); WakeClassifier::WINDOW - 1];
        embeddings.extend(front_end.feed(samples)?);
        let count = samples.len() / WakeFrontEnd::STEP;
        let window = |sample: usize| (sample / WakeFrontEnd::STEP).min(count);
        let (wanted, free) = match name {
            Name::Absent => (0..0, 0..0),
            Name::Somewhere => (0..count, 0..count),
            Name::At(word) => (
                window(word.end).saturating_sub(1)..window(word.end + samples_in(0.35)),
                window(word.start.midpoint(word.end))..window(word.end + samples_in(1.0)),
            ),
        };
        Ok(Self { embeddings, wanted, free })
    }

    pub fn windows(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        self.embeddings.windows(WakeClassifier::WINDOW).map(<[Embedding]>::as_flattened)
    }

    /// Five numbers, then the embeddings, all as little-endian `f32`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let header =
            [self.embeddings.len(), self.wanted.start, self.wanted.end, self.free.start, self.free.end];
        let values = header.iter().map(|&number| number as f32).chain(self.embeddings.concat());
        values.flat_map(f32::to_le_bytes).collect()
    }

    pub fn all_from(bytes: &[u8]) -> Result<Vec<Self>> {
        let values: Vec<f32> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        let (mut rest, mut examples) = (&values[..], Vec::new());
        while let Some((header, body)) = rest.split_first_chunk::<5>() {
            let [count, wanted_start, wanted_end, free_start, free_end] =
                header.map(|number| number as usize);
            let embeddings;
            (embeddings, rest) =
                body.split_at_checked(count.saturating_mul(WIDTH)).context("it ends too early")?;
            examples.push(Self {
                embeddings: embeddings.as_chunks().0.to_vec(),
                wanted: wanted_start..wanted_end,
                free: free_start..free_end,
            });
        }
        Ok(examples)
    }
}
