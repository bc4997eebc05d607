//! Audio files as a stream of 16 kHz mono samples.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use symphonia::core::{
    codecs::audio::{AudioCodecParameters, AudioDecoder, well_known::CODEC_ID_MP3},
    errors::Error as Decoding,
    formats::{FormatReader, Track, TrackType, probe::Hint},
    io::MediaSourceStream,
};

use crate::{Resampler, SAMPLE_RATE, UnsupportedRate};

/// Encoders pad and trim, so a file may fall this many seconds short of its header.
const LENGTH_TOLERANCE: f64 = 0.2;
/// Programs that write WAV to a pipe cannot know the length, and declare about 2 GiB or more.
const PLACEHOLDER_BYTES: u64 = 0x7fff_0000;

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct AudioFileError {
    pub path: PathBuf,
    pub problem: FileProblem,
}

#[derive(Debug, thiserror::Error)]
pub enum FileProblem {
    #[error("cannot be read ({0}); check the path and its permissions")]
    Unreadable(io::Error),
    #[error("is a folder; name the audio files in it")]
    Folder,
    #[error("is empty and holds no audio; record or copy it again")]
    Empty,
    #[error("is not audio that Jarvis reads ({0}); convert it to 16-bit WAV, FLAC, MP3, Ogg Vorbis or M4A")]
    Unsupported(String),
    #[error("is broken or unusual ({0}); copy it again, or convert it to 16-bit WAV")]
    Broken(String),
    #[error(
        "is truncated or damaged: it holds {found:.1} s of the {declared:.1} s that it declares; \
         copy it again, or keep what is there with `ffmpeg -i FILE repaired.wav`"
    )]
    Truncated { found: f64, declared: f64 },
    #[error(transparent)]
    Rate(#[from] UnsupportedRate),
}

impl From<Decoding> for FileProblem {
    fn from(error: Decoding) -> Self {
        match error {
            Decoding::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::Broken("it ends too early".into())
            }
            Decoding::IoError(error) => Self::Unreadable(error),
            // An M4A keeps its index at the end, so this is what a truncated one gives.
            Decoding::Unsupported(what) if what.contains("missing moov") => {
                Self::Broken("it ends too early".into())
            }
            Decoding::Unsupported(what) => Self::Unsupported(what.into()),
            other => Self::Broken(other.to_string()),
        }
    }
}

/// Yields chunks in order. Damage is reported after the audio that could be read, and ends the stream.
pub struct AudioFile {
    path: PathBuf,
    format: Box<dyn FormatReader>,
    stream: Stream,
    /// The file's current rate and its converter. Chained and joined files may change rate.
    resampler: Option<(u32, Resampler)>,
    seconds_read: f64,
    last_damage: Option<&'static str>,
    phase: Phase,
}

#[derive(PartialEq)]
enum Phase {
    Reading,
    Drained,
    Ended,
}

struct Stream {
    id: u32,
    decoder: Box<dyn AudioDecoder>,
    declared_seconds: Option<f64>,
}

impl AudioFile {
    pub fn open(path: impl AsRef<Path>) -> Result<Self, AudioFileError> {
        let path = path.as_ref();
        Self::probe(path).map_err(|problem| AudioFileError { path: path.into(), problem })
    }

    /// The whole file at once, for short clips.
    pub fn read(path: impl AsRef<Path>) -> Result<Vec<f32>, AudioFileError> {
        Ok(Self::open(path)?.collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn probe(path: &Path) -> Result<Self, FileProblem> {
        let file = File::open(path).map_err(FileProblem::Unreadable)?;
        let metadata = file.metadata().map_err(FileProblem::Unreadable)?;
        if metadata.is_dir() {
            return Err(FileProblem::Folder);
        }
        if metadata.is_file() && metadata.len() == 0 {
            return Err(FileProblem::Empty);
        }
        let source = MediaSourceStream::new(Box::new(file), Default::default());
        // No hint: the content decides, whatever the file is called.
        let format = symphonia::default::get_probe().probe(
            &Hint::new(),
            source,
            Default::default(),
            Default::default(),
        )?;
        Ok(Self {
            path: path.into(),
            stream: Stream::first_in(format.as_ref())?,
            format,
            resampler: None,
            seconds_read: 0.0,
            last_damage: None,
            phase: Phase::Reading,
        })
    }

    fn next_chunk(&mut self) -> Result<Option<Vec<f32>>, FileProblem> {
        while self.phase == Phase::Reading {
            let chunk = self.decode_packet()?;
            if !chunk.is_empty() {
                return Ok(Some(chunk));
            }
        }
        match (self.stream.declared_seconds, self.last_damage) {
            (Some(declared), _) if self.seconds_read + LENGTH_TOLERANCE.min(declared / 2.0) < declared => {
                Err(FileProblem::Truncated { found: self.seconds_read, declared })
            }
            (_, Some(damage)) if self.seconds_read == 0.0 => Err(FileProblem::Broken(damage.into())),
            _ if self.seconds_read == 0.0 => Err(FileProblem::Empty),
            _ => Ok(None),
        }
    }

    fn decode_packet(&mut self) -> Result<Vec<f32>, FileProblem> {
        let packet = match self.format.next_packet() {
            Ok(Some(packet)) if packet.track_id == self.stream.id => packet,
            Ok(Some(_)) => return Ok(Vec::new()),
            Ok(None) => return Ok(self.drain()),
            Err(Decoding::IoError(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
                return Ok(self.drain());
            }
            Err(Decoding::ResetRequired) => {
                self.stream = Stream::first_in(self.format.as_ref())?;
                return Ok(Vec::new());
            }
            Err(error) => return Err(error.into()),
        };
        let audio = match self.stream.decoder.decode(&packet) {
            Ok(audio) => audio,
            // One bad packet costs milliseconds. Many fail the check of the length.
            Err(Decoding::DecodeError(damage)) => {
                self.last_damage = Some(damage);
                return Ok(Vec::new());
            }
            Err(error) => return Err(error.into()),
        };
        let (rate, channels) = (audio.spec().rate(), audio.num_planes().max(1));
        let mut interleaved: Vec<f32> = Vec::new();
        audio.copy_to_vec_interleaved(&mut interleaved);
        let mono: Vec<f32> = interleaved
            .chunks_exact(channels)
            .map(|frame| frame.iter().filter(|sample| sample.is_finite()).sum::<f32>() / channels as f32)
            .collect();

        let mut output = Vec::new();
        let mut resampler = match self.resampler.take() {
            Some((current, resampler)) if current == rate => resampler,
            earlier => {
                output.extend(earlier.into_iter().flat_map(|(_, mut resampler)| resampler.finish()));
                Resampler::new(rate, SAMPLE_RATE)?
            }
        };
        output.extend(resampler.process(&mono));
        self.resampler = Some((rate, resampler));
        self.seconds_read += mono.len() as f64 / f64::from(rate);
        Ok(output)
    }

    fn drain(&mut self) -> Vec<f32> {
        self.phase = Phase::Drained;
        self.resampler.take().map(|(_, mut resampler)| resampler.finish()).unwrap_or_default()
    }
}

impl Iterator for AudioFile {
    type Item = Result<Vec<f32>, AudioFileError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.phase == Phase::Ended {
            return None;
        }
        let next = self.next_chunk();
        if !matches!(next, Ok(Some(_))) {
            self.phase = Phase::Ended;
        }
        next.map_err(|problem| AudioFileError { path: self.path.clone(), problem }).transpose()
    }
}

impl Stream {
    fn first_in(format: &dyn FormatReader) -> Result<Self, FileProblem> {
        let (track, codec) = format
            .default_track(TrackType::Audio)
            .and_then(|track| Some((track, track.codec_params.as_ref()?.audio()?)))
            .ok_or_else(|| FileProblem::Unsupported("it has no audio track".into()))?;
        let decoder = symphonia::default::get_codecs().make_audio_decoder(codec, &Default::default())?;
        Ok(Self { id: track.id, decoder, declared_seconds: declared_seconds(track, codec) })
    }
}

/// The length in the header, where that can be trusted.
fn declared_seconds(track: &Track, codec: &AudioCodecParameters) -> Option<f64> {
    let frames = track.num_frames?;
    let channels = codec.channels.as_ref().map_or(1, |channels| channels.count()) as u64;
    let bits = codec.bits_per_coded_sample.or(codec.bits_per_sample).unwrap_or(0);
    let placeholder = frames.saturating_mul(channels * u64::from(bits) / 8) >= PLACEHOLDER_BYTES;
    // Without the encoder's tag, an MP3's length is only guessed from its first frames.
    let guessed = codec.codec == CODEC_ID_MP3 && track.delay.is_none();
    let rate = codec.sample_rate.filter(|&rate| rate > 0)?;
    (!placeholder && !guessed).then(|| frames as f64 / f64::from(rate))
}
