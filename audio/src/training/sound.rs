//! Measuring, trimming and synthesising short recordings.

use std::ops::Range;

use anyhow::Result;

use crate::{Resampler, SAMPLE_RATE, TextToSpeech};

pub fn samples_in(seconds: f32) -> usize {
    (seconds * SAMPLE_RATE as f32) as usize
}

pub fn loudness(samples: &[f32]) -> f32 {
    (samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len().max(1) as f32).sqrt()
}

/// A clip of one word or phrase, without the silence around it.
pub fn trimmed(samples: &[f32]) -> Vec<f32> {
    samples[spoken_part(samples)].to_vec()
}

fn spoken_part(samples: &[f32]) -> Range<usize> {
    const FRAME: usize = 160;
    const LONGEST_DIP: usize = 20;
    const MARGIN: usize = 6;
    let levels: Vec<f32> = samples.chunks(FRAME).map(loudness).collect();
    // Measured over a quarter of a second, so that a click is not taken for the word.
    let weight = |at: &usize| levels[*at..].iter().take(25).sum::<f32>();
    let Some(heaviest) = (0..levels.len()).max_by(|a, b| weight(a).total_cmp(&weight(b))) else {
        return 0..0;
    };
    let peak = levels[heaviest..].iter().take(25).copied().fold(0.0, f32::max);
    let mut sorted = levels.clone();
    sorted.sort_by(f32::total_cmp);
    let threshold = (sorted[sorted.len() / 5] * 2.5).clamp(peak * 0.02, peak * 0.2);
    let edge = |frames: &mut dyn Iterator<Item = usize>| {
        let loud = frames.filter(|&frame| levels[frame] > threshold);
        loud.fold(heaviest, |edge, frame| if frame.abs_diff(edge) <= LONGEST_DIP { frame } else { edge })
    };
    let (first, last) = (edge(&mut (0..heaviest).rev()), edge(&mut (heaviest..levels.len())));
    first.saturating_sub(MARGIN) * FRAME..samples.len().min((last + MARGIN) * FRAME)
}

pub fn say(voice: &dyn TextToSpeech, text: &str) -> Result<Vec<f32>> {
    Ok(Resampler::convert(&voice.synthesize(text)?, voice.sample_rate(), SAMPLE_RATE)?)
}

/// "Jar", "vis", or the name backwards.
pub fn broken(mut name: Vec<f32>, variation: usize) -> Vec<f32> {
    let part = name.len() * 2 / 5;
    match variation % 3 {
        0 => name.truncate(part),
        1 => name = name.split_off(part),
        _ => name.reverse(),
    }
    name
}
