//! Measures the whole of hearing on real recordings. Each fault is listed on standard error.

mod echo;
mod recall;
mod wer;

use std::{
    collections::HashMap,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use jarvis_audio::{Attention, AudioFile, Hearing, HearingSettings, Listener, Piper, Recording, Whisper};
use jarvis_protocol::Track;
use jarvis_providers::Models;
use serde_json::{Map, Value, json};

use self::wer::WordErrors;
use crate::{
    clips::{VOICES, clips_in, was_trained_on},
    endurance,
};

const READ_SPEECH: &str = "speech-librispeech-test-other";
const ACCENTED_SPEECH: &str = "speech-accented";
const ECHO: &str = "echo-aec";
const UNTRANSCRIBED: [&str; 3] =
    ["speech-librispeech-untranscribed", "speech-meetings-ami", "wake-negatives"];

#[derive(clap::Args)]
pub struct Options {
    /// The folder of recordings; see docs/hearing.md.
    #[arg(long, default_value = "../shared/data")]
    data: PathBuf,
    /// Run only these parts.
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Take every Nth file, for a quick look.
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
    /// Whisper's threads. 0 means one for each core, up to four.
    #[arg(long, default_value_t = 0)]
    threads: usize,
    /// As `speech_model` in the settings.
    #[arg(long, default_value_t = HearingSettings::default().speech_model)]
    speech_model: String,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Recall,
    NoisyRecall,
    Echo,
    Noise,
    Words,
    Baseline,
    Accents,
    Negatives,
}

struct TimedHearing {
    hearing: Hearing,
    audio: Duration,
    work: Duration,
}

struct Bench {
    options: Options,
    hearing: TimedHearing,
    /// Of every recording without the name: whether it woke Jarvis, and whether it was trained on.
    negatives: Vec<(bool, bool)>,
    negative_audio: Duration,
}

pub async fn run(options: Options) -> Result<Value> {
    clips_in(&options.data, "")?;
    let settings = HearingSettings { threads: options.threads, ..HearingSettings::default() };
    let models = Models::new()?;
    let environment = models.onnx_environment().await?;
    let speech_model = models.whisper(&options.speech_model).await?;
    let hearing = Hearing::new(
        Listener::new(&environment, &models.wake_front_end().await?, Track::Microphone, &settings)?,
        Whisper::load(&speech_model, &settings)?,
        Attention::new(Track::Microphone, &settings),
    );
    let hearing = TimedHearing { hearing, audio: Duration::ZERO, work: Duration::ZERO };
    let mut bench = Bench { options, hearing, negatives: Vec::new(), negative_audio: Duration::ZERO };
    let mut figures = Map::new();

    let mut voices = Vec::new();
    for name in VOICES {
        voices.push(Piper::load(&environment, &models.voice(name).await?)?.repeatable());
    }
    for part in [Part::Recall, Part::NoisyRecall] {
        if bench.runs(part) {
            let noises = (part == Part::NoisyRecall).then(|| bench.unseen_noises()).transpose()?;
            let clips = bench.unseen("wake-jarvis", bench.options.every.get())?;
            figures.extend(recall::measure(&mut bench.hearing, &clips, &voices, noises.as_deref())?);
        }
    }
    if bench.runs(Part::Echo) {
        let clips = if bench.has(ECHO) { clips_in(&bench.options.data, ECHO)? } else { Vec::new() };
        let (own, recorded) = (
            echo::by_own_voice(&mut bench.hearing, &voices)?,
            echo::by_recordings(&mut bench.hearing, &clips)?,
        );
        figures.insert("self_wakes".into(), json!(own.1 + recorded.1));
        figures.insert("self_wake_trials".into(), json!(own.0 + recorded.0));
    }
    if bench.runs(Part::Noise) {
        let mut texts = bench.hear_set("noise")?;
        texts.retain(|(_, text)| !text.is_empty());
        texts.iter().for_each(|(clip, text)| eprintln!("Text from noise: {}: {text:?}", clip.display()));
        figures.insert("noise_texts".into(), json!(texts.len()));
    }
    if bench.runs(Part::Words) {
        let texts = bench.hear_set(READ_SPEECH)?;
        figures.insert("wer".into(), json!(bench.word_errors(READ_SPEECH, &texts)?));
    }
    if bench.runs(Part::Baseline) {
        let mut whisper = Whisper::load(&speech_model, &settings)?;
        let mut texts = Vec::new();
        for clip in bench.clips(READ_SPEECH)? {
            let text = whisper.transcribe_at_full_context(&AudioFile::read(&clip)?)?;
            texts.push((clip, text));
        }
        figures.insert("wer_full_context".into(), json!(bench.word_errors(READ_SPEECH, &texts)?));
    }
    if bench.runs(Part::Accents) && bench.has(ACCENTED_SPEECH) {
        let texts = bench.hear_set(ACCENTED_SPEECH)?;
        figures.insert("wer_accented".into(), json!(bench.word_errors(ACCENTED_SPEECH, &texts)?));
    }
    for set in UNTRANSCRIBED {
        if bench.runs(Part::Negatives) && bench.has(set) {
            bench.hear_set(set)?;
        }
    }
    figures.extend(bench.totals());
    figures.extend(endurance::last_result(&["false_wakes", "synthesised"]));
    Ok(figures.into())
}

impl Bench {
    fn runs(&self, part: Part) -> bool {
        self.options.only.is_empty() || self.options.only.contains(&part)
    }

    fn has(&self, set: &str) -> bool {
        let present = self.options.data.join(set).is_dir();
        if !present {
            eprintln!("Skipping {set}, which is not in {}", self.options.data.display());
        }
        present
    }

    fn clips(&self, set: &str) -> Result<Vec<PathBuf>> {
        eprintln!("Hearing {set}");
        Ok(clips_in(&self.options.data, set)?.into_iter().step_by(self.options.every.get()).collect())
    }

    fn unseen(&self, set: &str, every: usize) -> Result<Vec<PathBuf>> {
        let clips = clips_in(&self.options.data, set)?.into_iter().filter(|clip| !was_trained_on(clip));
        let clips = Vec::from_iter(clips.step_by(every));
        ensure!(!clips.is_empty(), "every clip in {set} was trained on; add others to measure recall");
        Ok(clips)
    }

    fn unseen_noises(&self) -> Result<Vec<Vec<f32>>> {
        self.unseen("noise", 1)?.iter().map(|clip| Ok(AudioFile::read(clip)?)).collect()
    }

    /// Hears a set in which nobody calls Jarvis, and returns each clip's text.
    fn hear_set(&mut self, set: &str) -> Result<Vec<(PathBuf, String)>> {
        let mut texts = Vec::new();
        for clip in self.clips(set)? {
            let heard = self.hearing.time(|hearing| hearing.hear_file(&clip))?;
            if heard.wake {
                eprintln!("False wake: {}: {:?}", clip.display(), heard.text);
            }
            self.negatives.push((heard.wake, was_trained_on(&clip)));
            self.negative_audio += heard.duration;
            texts.push((clip, heard.text));
        }
        Ok(texts)
    }

    fn word_errors(&self, set: &str, texts: &[(PathBuf, String)]) -> Result<Option<f64>> {
        let path = self.options.data.join(set).join("transcripts.tsv");
        let table =
            std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let rows = table.trim_start_matches('\u{feff}').lines().map(|line| line.split('\t'));
        let references: HashMap<_, _> =
            rows.filter_map(|mut row| Some((Path::new(row.next()?).file_stem()?, row.next()?))).collect();
        let mut errors = WordErrors::default();
        for (clip, text) in texts {
            let reference = clip.file_stem().and_then(|name| references.get(name)).with_context(|| {
                format!("{} has no line for {}; add one or remove the clip", path.display(), clip.display())
            })?;
            tracing::debug!(reference, text, "compared");
            errors.add(reference, text);
        }
        Ok(errors.rate())
    }

    fn totals(&self) -> Map<String, Value> {
        let count = |test: fn(&&(bool, bool)) -> bool| json!(self.negatives.iter().filter(test).count());
        let (audio, work) = (self.hearing.audio.as_millis() as usize, self.hearing.work.as_millis() as usize);
        let mut totals = Vec::new();
        if !self.negatives.is_empty() {
            totals.extend([
                ("false_wakes", count(|(woke, _)| *woke)),
                (
                    "false_wakes_per_8h",
                    json!(
                        count(|(woke, _)| *woke)
                            .as_f64()
                            .map(|wakes| wakes * 8.0 * 3600.0 / self.negative_audio.as_secs_f64())
                    ),
                ),
                ("false_wakes_unseen", count(|(woke, trained)| *woke && !trained)),
                ("negative_clips", count(|_| true)),
                ("negative_clips_unseen", count(|(_, trained)| !trained)),
                ("negative_seconds", json!(self.negative_audio.as_secs())),
            ]);
        }
        totals.push(("real_time_factor", json!(share(work, audio))));
        totals.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }
}

impl TimedHearing {
    fn time(&mut self, hear: impl FnOnce(&mut Hearing) -> Result<Recording>) -> Result<Recording> {
        let started = Instant::now();
        let recording = hear(&mut self.hearing)?;
        self.work += started.elapsed();
        self.audio += recording.duration;
        Ok(recording)
    }
}

/// To four decimal places.
fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| (part as f64 / whole as f64 * 1e4).round() / 1e4)
}
