//! Synthesised speech: the name, and the near misses that no public recording holds.

use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use jarvis_audio::{AudioFile, Piper, SAMPLE_RATE, training::phrases::*, write_wav};
use jarvis_providers::Models;
use ort::environment::Environment;

use crate::clips::{VOICES, clips_in, hash, say};

pub struct Speech {
    pub names: Vec<Vec<f32>>,
    pub names_in_phrases: Vec<Vec<f32>>,
    pub near_misses: Vec<Vec<f32>>,
    pub other_phrases: Vec<Vec<f32>>,
    /// Changes with the texts and the seed.
    pub key: u64,
}

impl Speech {
    /// Piper's variation takes no seed, so the cache is also what makes a second run repeat the first.
    pub async fn cached(cache: &Path, models: &Models, environment: &Environment, seed: u64) -> Result<Self> {
        let mut voices = Vec::new();
        for name in VOICES {
            voices.push(Piper::load(environment, &models.voice(name).await?)?);
        }
        let key = hash(format!("{seed}{}", repertoire()).as_bytes());
        let folder = cache.join(format!("speech-{key:016x}"));
        let kind = |name: &str, count: usize, text: fn(&mut Rng) -> String| -> Result<Vec<Vec<f32>>> {
            eprintln!("Synthesising {name}");
            std::fs::create_dir_all(folder.join(name))?;
            for number in 0..count {
                let path = folder.join(name).join(format!("{number:04}.wav"));
                let mut rng = Rng::with_seed(hash(format!("{seed}{name}{number}").as_bytes()));
                if !path.exists() {
                    let (text, partial) = (text(&mut rng), path.with_extension("partial"));
                    match voices.get(number % 5) {
                        Some(voice) => write_wav(&partial, &say(voice, &text)?, SAMPLE_RATE)?,
                        None => espeak(&text, &partial, &mut rng)?,
                    }
                    std::fs::rename(partial, path)?;
                }
            }
            clips_in(&folder, name)?.iter().map(|clip| Ok(AudioFile::read(clip)?)).collect()
        };
        Ok(Self {
            names: kind("names", 150, |rng| alone("Jarvis", rng))?,
            names_in_phrases: kind("names-in-phrases", 250, |rng| in_phrase("Jarvis", rng))?,
            near_misses: kind("near-misses", 450, |rng| alone(near_miss(rng), rng))?,
            other_phrases: kind("other-phrases", 400, |rng| {
                if rng.u8(..3) > 0 { in_phrase(near_miss(rng), rng) } else { ordinary(rng) }
            })?,
            key,
        })
    }
}
