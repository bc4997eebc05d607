//! Makes many recordings of one: other voices, rooms, microphones and neighbouring words.

use std::ops::Range;

use anyhow::Result;
use fastrand::Rng;

use super::{loudness, samples_in};
use crate::{Resampler, SAMPLE_RATE};

pub struct Augmenter<'a> {
    pub rng: Rng,
    /// Speech without the name.
    pub speech: &'a [&'a [f32]],
    pub noise: &'a [Vec<f32>],
}

impl Augmenter<'_> {
    /// The word alone or among others, and where it lies.
    pub fn in_context(&mut self, word: &[f32]) -> Result<(Vec<f32>, Range<usize>)> {
        let word = self.other_voice(word)?;
        let mut samples = self.neighbour(0.8, loudness(&word));
        samples.extend(self.pause());
        let place = samples.len()..samples.len() + word.len();
        samples.extend(&word);
        samples.extend(self.pause());
        samples.extend(self.neighbour(0.4, loudness(&word)));
        samples.truncate(place.end + samples_in(0.4));
        Ok((self.other_room(samples)?, place))
    }

    pub fn whole(&mut self, recording: &[f32]) -> Result<Vec<f32>> {
        let mut samples = vec![0.0; samples_in(self.between(0.1, 0.4))];
        samples.extend(self.other_voice(recording)?);
        samples.extend(vec![0.0; samples_in(0.3)]);
        self.other_room(samples)
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + self.rng.f32() * (high - low)
    }

    /// Playing faster raises the pitch and shortens the throat.
    fn other_voice(&mut self, samples: &[f32]) -> Result<Vec<f32>> {
        Ok(Resampler::convert(samples, self.rng.u32(140..=184) * 100, SAMPLE_RATE)?)
    }

    fn pause(&mut self) -> Vec<f32> {
        vec![0.0; if self.rng.bool() { 0 } else { samples_in(self.between(0.0, 0.25)) }]
    }

    fn neighbour(&mut self, seconds: f32, level: f32) -> Vec<f32> {
        if self.rng.f32() < 0.4 {
            return vec![0.0; samples_in(self.between(0.4, 0.5).min(seconds))];
        }
        let source = self.speech[self.rng.usize(..self.speech.len())];
        let gain = level / loudness(source).max(1e-5) * self.between(0.5, 1.6);
        self.excerpt(source, samples_in(seconds)).iter().map(|sample| sample * gain).collect()
    }

    fn excerpt(&mut self, source: &[f32], length: usize) -> Vec<f32> {
        let start = self.rng.usize(..=source.len().saturating_sub(length));
        source[start..].iter().copied().cycle().take(length).collect()
    }

    /// A recording at another pitch, or a hiss or rumble.
    fn noise(&mut self, length: usize) -> Result<Vec<f32>> {
        if self.rng.f32() < 0.75 {
            let source = &self.noise[self.rng.usize(..self.noise.len())];
            let excerpt = self.excerpt(source, 2 * length);
            return Ok(Resampler::convert(&excerpt, self.rng.u32(10..=26) * 1000, SAMPLE_RATE)?);
        }
        let (dullness, mut last) = (self.between(0.0, 0.98), 0.0);
        Ok(Vec::from_iter((0..length).map(|_| {
            last = dullness * last + self.between(-1.0, 1.0);
            last
        })))
    }

    fn other_room(&mut self, mut samples: Vec<f32>) -> Result<Vec<f32>> {
        if self.rng.f32() < 0.35 {
            self.reverberate(&mut samples);
        }
        if self.rng.bool() {
            // A duller or a brighter microphone.
            let tilt = self.between(-0.8, 0.9);
            (1..samples.len()).rev().for_each(|at| samples[at] += tilt * samples[at - 1]);
        }
        if self.rng.f32() < 0.75 {
            let noise = self.noise(samples.len())?;
            // A bark or a clatter is far louder than its recording's mean, so most noise is loud.
            let decibels_below = 1.0 + 35.0 * self.rng.f32().powi(2);
            let gain = loudness(&samples) / loudness(&noise).max(1e-4) * 10f32.powf(-decibels_below / 20.0);
            samples.iter_mut().zip(noise).for_each(|(sample, noise)| *sample += noise * gain);
        }
        let peak = samples.iter().fold(1e-5, |peak: f32, sample| peak.max(sample.abs()));
        let gain = 10f32.powf(self.between(-30.0, 1.0) / 20.0) / peak;
        Ok(samples.iter().map(|sample| (sample * gain).clamp(-1.0, 1.0)).collect())
    }

    /// Adds reflections that fade as they come later.
    fn reverberate(&mut self, samples: &mut [f32]) {
        let (dry, length) = (samples.to_vec(), self.between(0.05, 0.35));
        for _ in 0..40 {
            let delay = self.between(0.002, length);
            let gain = self.between(-0.35, 0.35) * (-4.0 * delay / length).exp();
            samples.iter_mut().skip(samples_in(delay)).zip(&dry).for_each(|(wet, dry)| *wet += dry * gain);
        }
    }
}
