//! Streaming sample rate conversion of mono audio.

use std::ops::RangeInclusive;

use rubato::{Fft, FixedSync, Resampler as _, audioadapter_buffers::direct::InterleavedSlice};

const RATES: RangeInclusive<u32> = 1_000..=768_000;

#[derive(Debug, thiserror::Error)]
#[error("a sample rate of {0} Hz is not supported; use one from 1,000 to 768,000 Hz")]
pub struct UnsupportedRate(u32);

/// Output lines up with input: the filter's delay is removed, and `finish` returns the tail.
pub struct Resampler {
    /// Absent when the two rates are equal.
    filter: Option<Fft<f32>>,
    waiting: Vec<f32>,
    delay_left: usize,
    taken: u64,
    given: u64,
}

impl Resampler {
    pub fn new(from: u32, to: u32) -> Result<Self, UnsupportedRate> {
        if let Some(rate) = [from, to].into_iter().find(|rate| !RATES.contains(rate)) {
            return Err(UnsupportedRate(rate));
        }
        let twenty_milliseconds = from as usize / 50;
        let filter = (from != to)
            .then(|| Fft::new(from as usize, to as usize, twenty_milliseconds, 1, FixedSync::Both))
            .transpose()
            .map_err(|_| UnsupportedRate(from))?;
        let delay_left = filter.as_ref().map_or(0, Fft::output_delay);
        Ok(Self { filter, waiting: Vec::new(), delay_left, taken: 0, given: 0 })
    }

    /// Converts a whole recording.
    pub fn convert(samples: &[f32], from: u32, to: u32) -> Result<Vec<f32>, UnsupportedRate> {
        let mut resampler = Self::new(from, to)?;
        let mut output = resampler.process(samples);
        output.extend(resampler.finish());
        Ok(output)
    }

    /// Takes any number of samples and returns those that are ready.
    pub fn process(&mut self, samples: &[f32]) -> Vec<f32> {
        let Some(filter) = &mut self.filter else { return samples.to_vec() };
        self.waiting.extend_from_slice(samples);
        let block = filter.input_frames_next();
        let mut output = Vec::new();
        for input in self.waiting.chunks_exact(block) {
            let input = InterleavedSlice::new(input, 1, block).expect("the slice holds one block");
            output.extend(filter.process(&input, None).expect("the block has the filter's size").take_data());
        }
        self.waiting.drain(..self.waiting.len() / block * block);
        let delayed = self.delay_left.min(output.len());
        output.drain(..delayed);
        self.delay_left -= delayed;
        self.taken += samples.len() as u64;
        self.given += output.len() as u64;
        output
    }

    /// Returns the rest of the stream, and is then ready for a new one.
    pub fn finish(&mut self) -> Vec<f32> {
        let Some(filter) = &self.filter else { return Vec::new() };
        let silence = vec![0.0; filter.input_frames_next()];
        let due = (self.taken as f64 * filter.resample_ratio()).round() as u64;
        let owed = due.saturating_sub(self.given) as usize;
        let mut tail = Vec::new();
        while tail.len() < owed {
            tail.extend(self.process(&silence));
        }
        tail.truncate(owed);
        if let Some(filter) = &mut self.filter {
            filter.reset();
            self.delay_left = filter.output_delay();
        }
        self.waiting.clear();
        (self.taken, self.given) = (0, 0);
        tail
    }
}
