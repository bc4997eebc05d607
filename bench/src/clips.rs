//! Folders of recordings, and which of them the wake word was trained on.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
pub use jarvis_audio::training::{loudness, samples_in, say, trimmed};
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
