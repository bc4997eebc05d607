//! One track's samples, cut into segments of speech and scored for the wake word.

use std::{ops::Range, path::Path, time::Duration};

use jarvis_protocol::Track;
use ort::environment::Environment;

use super::{
    Endpointer, Frame, HearingSettings, Span, WakeClassifier, WakeScore, duration_of, voice::VoiceDetector,
    wake::WakeScorer,
};

/// Samples that arrive this much later than the last ones ended follow a gap. Less is the clock's jitter.
const GAP: Duration = Duration::from_millis(250);

/// A stretch of speech, under 30 seconds long.
#[derive(Clone)]
pub struct Segment {
    pub track: Track,
    pub start: Duration,
    pub end: Duration,
    /// The speech, with a margin before and after.
    pub samples: Vec<f32>,
    /// When the first of the samples was captured.
    pub samples_start: Duration,
    /// How long the voice detector was sure of a voice.
    pub clear_voice: Duration,
    /// The best score in the segment. Zero on the loopback track.
    pub wake: WakeScore,
    /// The score is for another name than "Jarvis".
    pub has_own_name: bool,
    /// Two segments of one stretch of sound that have the same hold the same speech.
    pub voiced_frames: Range<u64>,
}

pub struct Listener {
    track: Track,
    voice: VoiceDetector,
    wake: Option<WakeScorer>,
    has_own_name: bool,
    silence: Duration,
    endpointer: Endpointer,
    /// Samples from the frame `first_frame` on. The last few may not fill a frame yet.
    samples: Vec<f32>,
    first_frame: u64,
    /// The probability of a voice in each frame of `samples` judged so far.
    probabilities: Vec<f32>,
    /// The frame up to which the wake scorer has heard the open span.
    scored_until: Option<u64>,
    /// When the last sample ended.
    now: Duration,
}

impl Listener {
    /// `folder` holds `silero_vad.onnx`, `melspectrogram.onnx` and `embedding_model.onnx`.
    pub fn new(
        environment: &Environment,
        folder: &Path,
        track: Track,
        settings: &HearingSettings,
    ) -> anyhow::Result<Self> {
        settings.validate()?;
        let has_own_name = settings.own_wake_word().is_some();
        let classifier = match (track, has_own_name) {
            (Track::Loopback, _) => None,
            (_, true) => settings.wake_weights.as_deref().map(WakeClassifier::read),
            (_, false) => Some(WakeClassifier::trained()),
        };
        Ok(Self {
            track,
            voice: VoiceDetector::load(environment, folder)?,
            wake: classifier
                .map(|classifier| WakeScorer::load(environment, folder, classifier?))
                .transpose()?,
            has_own_name,
            silence: settings.silence(),
            endpointer: Endpointer::new(settings.silence()),
            samples: Vec::new(),
            first_frame: 0,
            probabilities: Vec::new(),
            scored_until: None,
            now: Duration::ZERO,
        })
    }

    /// Hears samples of which the first was captured `at`, and returns the segments that they complete.
    ///
    /// A gap before them ends the speech in progress. So a track that has stalled can be fed no samples
    /// and the present time.
    pub fn feed(&mut self, at: Duration, samples: &[f32]) -> anyhow::Result<Vec<Segment>> {
        let mut segments = Vec::new();
        if at > self.now + GAP {
            segments.extend(self.flush()?);
        } else if samples.is_empty() {
            return Ok(segments);
        }
        self.now = at;
        for piece in samples.chunks(Frame::SAMPLES) {
            let clean =
                piece.iter().map(|sample| if sample.is_nan() { 0.0 } else { sample.clamp(-1.0, 1.0) });
            self.samples.extend(clean);
            self.now += duration_of(piece.len());
            if self.samples.len() / Frame::SAMPLES > self.probabilities.len() {
                segments.extend(self.judge_frame()?);
            }
        }
        Ok(segments)
    }

    /// Ends the speech in progress, and starts afresh with whatever is fed next.
    pub fn flush(&mut self) -> anyhow::Result<Option<Segment>> {
        let segment = self.endpointer.flush().map(|span| self.segment(&span)).transpose();
        self.voice.reset();
        self.endpointer = Endpointer::new(self.silence);
        self.samples.clear();
        self.probabilities.clear();
        (self.first_frame, self.scored_until) = (0, None);
        segment
    }

    /// When the speech in progress began.
    pub fn speech_since(&self) -> Option<Duration> {
        self.endpointer.in_speech().then(|| self.settled_until())
    }

    /// How long the voice detector has been sure of the speech in progress.
    pub fn clear_voice(&self) -> Duration {
        clear_voice_in(&self.probabilities)
    }

    /// The samples of the speech in progress, if its voice is still sounding.
    pub fn speech_so_far(&self) -> Option<&[f32]> {
        self.endpointer.is_sounding().then_some(&self.samples)
    }

    /// The voiced frames of the speech in progress, and how long it has been silent since.
    pub fn pause(&self) -> Option<(Range<u64>, Duration)> {
        self.endpointer.paused().map(|(span, silent)| (span.speech, Frame::DURATION * silent as u32))
    }

    /// The segment that there will be if the speech in progress does not go on.
    pub fn segment_so_far(&self) -> Option<Segment> {
        let (span, _) = self.endpointer.paused()?;
        let wake = self.wake.as_ref().map(|wake| wake.peak(self.time_of(span.speech.end)));
        Some(self.with_samples(&span, wake.unwrap_or_default()))
    }

    /// All speech that began before this time has been returned. `Attention::advance` takes it.
    pub fn settled_until(&self) -> Duration {
        self.time_of(self.endpointer.undecided_from())
    }

    fn judge_frame(&mut self) -> anyhow::Result<Option<Segment>> {
        let samples = &self.samples[self.probabilities.len() * Frame::SAMPLES..][..Frame::SAMPLES];
        let (frame, probability) = self.voice.judge(samples)?;
        self.probabilities.push(probability);
        let segment = self.endpointer.push(frame).map(|span| self.segment(&span)).transpose()?;
        if self.endpointer.in_speech() {
            self.score_new_frames()?;
        } else {
            self.scored_until = None;
        }
        let done = (self.endpointer.audio_from() - self.first_frame) as usize;
        self.samples.drain(..done * Frame::SAMPLES);
        self.probabilities.drain(..done);
        self.first_frame += done as u64;
        Ok(segment)
    }

    fn score_new_frames(&mut self) -> anyhow::Result<()> {
        let from = self.scored_until.unwrap_or_else(|| self.endpointer.audio_from());
        let until = self.first_frame + self.probabilities.len() as u64;
        let (at, range) = (self.time_of(from), self.index_of(from)..self.index_of(until));
        if let Some(wake) = &mut self.wake {
            if self.scored_until.is_none() {
                wake.reset();
            }
            wake.feed(at, &self.samples[range])?;
        }
        self.scored_until = Some(until);
        Ok(())
    }

    fn segment(&mut self, span: &Span) -> anyhow::Result<Segment> {
        let end = self.time_of(span.speech.end);
        let wake = match &mut self.wake {
            Some(wake) if self.endpointer.in_speech() => wake.take_peak(self.now.min(end)),
            Some(wake) => wake.finish(self.now, end)?,
            None => WakeScore::default(),
        };
        Ok(self.with_samples(span, wake))
    }

    fn with_samples(&self, span: &Span, wake: WakeScore) -> Segment {
        let (start, end) = (self.time_of(span.speech.start), self.time_of(span.speech.end));
        let frames =
            (span.speech.start - self.first_frame) as usize..(span.speech.end - self.first_frame) as usize;
        Segment {
            track: self.track,
            start,
            end,
            samples: self.samples[self.index_of(span.audio.start)..self.index_of(span.audio.end)].to_vec(),
            samples_start: self.time_of(span.audio.start),
            clear_voice: clear_voice_in(&self.probabilities[frames]),
            wake,
            has_own_name: self.has_own_name,
            voiced_frames: span.speech.clone(),
        }
    }

    fn index_of(&self, frame: u64) -> usize {
        (frame - self.first_frame) as usize * Frame::SAMPLES
    }

    /// Counted back from the newest sample, so that a device's drift never adds up.
    fn time_of(&self, frame: u64) -> Duration {
        self.now.saturating_sub(duration_of(self.samples.len() - self.index_of(frame)))
    }
}

fn clear_voice_in(probabilities: &[f32]) -> Duration {
    Frame::DURATION * probabilities.iter().filter(|&&probability| probability >= 0.9).count() as u32
}
