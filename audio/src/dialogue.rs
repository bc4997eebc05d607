//! A recording of synthesised people talking, for the demo and for benchmarks.

use std::path::Path;

use anyhow::Result;

use crate::{Resampler, SAMPLE_RATE, TextToSpeech, WavFile};

/// Longer than the silence that ends an utterance, so that each line is heard apart.
const PAUSE_SAMPLES: usize = SAMPLE_RATE as usize * 11 / 10;

pub fn write_dialogue<'a, V: TextToSpeech + ?Sized + 'a>(
    path: &Path,
    lines: impl IntoIterator<Item = (&'a V, &'a str)>,
) -> Result<()> {
    let mut file = WavFile::create(path, SAMPLE_RATE)?;
    let pause = vec![0.0; PAUSE_SAMPLES];
    for (voice, text) in lines {
        file.append(&pause)?;
        file.append(&Resampler::convert(&voice.synthesize(text)?, voice.sample_rate(), SAMPLE_RATE)?)?;
    }
    file.append(&pause)
}
