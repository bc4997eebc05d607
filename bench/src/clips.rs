//! Folders of recordings, and which of them the wake word was trained on.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use jarvis_audio::{Piper, Resampler, SAMPLE_RATE, TextToSpeech};
use sha2::{Digest, Sha256};

/// The fingerprint of each clip behind the committed weights, one to a line.
const TRAINED_ON: &str = include_str!("../../audio/wake/trained-on.txt");
const EXTENSIONS: [&str; 5] = ["wav", "flac", "mp3", "ogg", "m4a"];
pub const VOICES: [&str; 2] = ["en_US-ljspeech-medium", "en_US-john-medium"];

/// The audio files in a set and its subfolders, in order of name.
pub fn clips_in(data: &Path, set: &str) -> Result<Vec<PathBuf>> {
    let mut clips = Vec::new();
    let mut folders = vec![data.join(set)];
    while let Some(folder) = folders.pop() {
        let entries = std::fs::read_dir(&folder).with_context(|| {
            format!("cannot read {}; pass --data with the folder that holds {set}", folder.display())
        })?;
        for entry in entries {
            let path = entry?.path();
            let extension = path.extension().unwrap_or_default();
            if path.is_dir() {
                folders.push(path);
            } else if EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
                clips.push(path);
            }
        }
    }
    ensure!(!clips.is_empty(), "{} holds no audio files; check --data", data.join(set).display());
    clips.sort();
    Ok(clips)
}

pub fn hash(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes).iter().take(8).fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}

/// Of the name without its extension, so that it survives a move or a change of format.
pub fn fingerprint(clip: &Path) -> u64 {
    hash(clip.file_stem().unwrap_or_default().as_encoded_bytes())
}

pub fn was_trained_on(clip: &Path) -> bool {
    TRAINED_ON.contains(&format!("{:016x}", fingerprint(clip)))
}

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

pub fn say(voice: &Piper, text: &str) -> Result<Vec<f32>> {
    Ok(Resampler::convert(&voice.synthesize(text)?, voice.sample_rate(), SAMPLE_RATE)?)
}
