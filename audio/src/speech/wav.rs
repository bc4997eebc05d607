//! Speech into WAV files: mono, 16 bits.

use std::{
    fs::File,
    io::BufWriter,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use hound::{SampleFormat, WavSpec, WavWriter};

pub fn write_wav(path: &Path, samples: &[f32], sample_rate: u32) -> Result<()> {
    WavFile::create(path, sample_rate)?.append(samples)
}

/// A WAV file that is complete after every `append`.
pub struct WavFile {
    writer: WavWriter<BufWriter<File>>,
    path: PathBuf,
}

impl WavFile {
    pub fn create(path: &Path, sample_rate: u32) -> Result<Self> {
        let spec =
            WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format: SampleFormat::Int };
        let writer = WavWriter::create(path, spec).with_context(|| unwritable(path))?;
        let mut file = Self { writer, path: path.to_owned() };
        file.append(&[])?;
        Ok(file)
    }

    pub fn append(&mut self, samples: &[f32]) -> Result<()> {
        samples
            .iter()
            .try_for_each(|sample| self.writer.write_sample((sample * f32::from(i16::MAX)) as i16))
            .and_then(|()| self.writer.flush())
            .with_context(|| unwritable(&self.path))
    }
}

fn unwritable(path: &Path) -> String {
    format!("cannot write {}; check that its folder exists, is writable and has room", path.display())
}
