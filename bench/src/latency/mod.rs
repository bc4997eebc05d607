//! How soon Jarvis answers, falls silent and files a ticket, beside Pipecat and Ollama with the same models.

mod conversation;
mod ollama;
mod tickets;

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use conversation::{Conversation, Times};
use jarvis_audio::{Piper, SAMPLE_RATE, write_wav};
use jarvis_providers::{LanguageSettings, Models, SpeechSettings};
use ollama::Ollama;
use serde_json::{Map, Value, json};

use crate::{
    assistant::Assistant,
    clips::{VOICES, clips_in, samples_in, say},
    figures::{percentile, rounded},
    tickets::meetings,
};

const QUESTIONS: &str = include_str!("questions.txt");
const WARM_UP: [&str; 2] = ["Jarvis, what is the capital of Spain?", "Jarvis, what is a variable?"];
/// Each has an answer that is long enough to interrupt. None is asked twice, or the model would copy its cut answer.
const ON_HEADPHONES: [&str; 4] = [
    "Jarvis, how does a jet engine work?",
    "Jarvis, what is machine learning?",
    "Jarvis, how do vaccines work?",
    "Jarvis, what is an operating system?",
];
const OVER_LOUDSPEAKERS: [&str; 10] = [
    "Jarvis, why is the sky blue?",
    "Jarvis, how does a compiler work?",
    "Jarvis, what is inflation?",
    "Jarvis, how do earthquakes happen?",
    "Jarvis, what is photosynthesis?",
    "Jarvis, how does a battery work?",
    "Jarvis, what is a black hole?",
    "Jarvis, how does a microwave oven work?",
    "Jarvis, what is encryption?",
    "Jarvis, how do rainbows form?",
];

#[derive(clap::Args)]
pub struct Options {
    /// A folder of public recordings. Those in its `spoken-questions` folder, if any, are asked instead of ours
    #[arg(long)]
    data: Option<PathBuf>,
    /// Run only these parts. A ratio needs both of its sides
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Take every Nth question and meeting, for a quick look
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Jarvis,
    Peer,
    BargeIn,
    Tickets,
    PlainTickets,
}

pub async fn run(options: Options) -> Result<Value> {
    let runs = |part| options.only.is_empty() || options.only.contains(&part);
    let (models, folder, mut figures) = (Models::new()?, tempfile::tempdir()?, Map::new());
    let (onnx, language_model) = (models.onnx_environment().await?, models.language(None).await?);
    let asker = Piper::load(&onnx, &models.voice(VOICES[1]).await?)?.repeatable();
    let record = |texts: &[&str]| {
        texts.iter().map(|text| recording(&asker, folder.path(), text)).collect::<Result<Vec<_>>>()
    };
    let questions = match options.data.as_ref().filter(|data| data.join("spoken-questions").is_dir()) {
        Some(data) => clips_in(data, "spoken-questions")?,
        None if runs(Part::Jarvis) || runs(Part::Peer) => record(&Vec::from_iter(QUESTIONS.lines()))?,
        None => Vec::new(),
    };
    let (warm_up, questions) =
        (record(&WARM_UP)?, Vec::from_iter(questions.into_iter().step_by(options.every.get())));
    let meetings =
        Vec::from_iter(meetings(options.data.as_deref(), false)?.into_iter().step_by(options.every.get()));

    let (mut ours, mut our_tickets) = (Times::default(), Vec::new());
    if runs(Part::Jarvis) || runs(Part::BargeIn) {
        eprintln!("Asking Jarvis");
        let jarvis = Conversation::with(Assistant::jarvis()?)?;
        ours = jarvis.ask_all(&warm_up, if runs(Part::Jarvis) { &questions } else { &[] })?;
        if runs(Part::BargeIn) {
            figures.extend(barge_in(
                &jarvis,
                &record(&ON_HEADPHONES)?,
                &record(&OVER_LOUDSPEAKERS)?,
                &recording(&asker, folder.path(), "Stop.")?,
            )?);
        }
    }
    if runs(Part::Tickets) {
        our_tickets = tickets::by_jarvis(&meetings).await?;
    }
    let (mut theirs, mut plain_tickets) = (Times::default(), Vec::new());
    if runs(Part::Peer) || runs(Part::PlainTickets) {
        let ollama = Ollama::start(&language_model, LanguageSettings::default().threads())?;
        if runs(Part::Peer) {
            eprintln!("Asking the peer");
            let peer =
                Assistant::peer(&models.voice(&SpeechSettings::default().voice).await?, Some(&ollama.url))?;
            theirs = Conversation::with(peer)?.ask_all(&warm_up, &questions)?;
        }
        if runs(Part::PlainTickets) {
            plain_tickets = tickets::by_plain_prompt(&meetings, &ollama.url, &models).await?;
        }
    }
    let comparisons = [
        ("voice_to_voice", "peer", &ours.voice, &theirs.voice, 0.5),
        ("voice_to_voice_p95", "peer", &ours.voice, &theirs.voice, 0.95),
        ("final_text", "peer", &ours.text, &theirs.text, 0.5),
        ("ticket", "plain", &our_tickets, &plain_tickets, 0.5),
    ];
    for (name, other, ours, theirs, share) in comparisons {
        let (ours, theirs) = (percentile(ours, share), percentile(theirs, share));
        let ratio = ours.zip(theirs).map(|(ours, theirs)| rounded(ours.div_duration_f64(theirs)));
        figures.insert(format!("{name}_vs_{other}"), json!(ratio));
        figures.insert(format!("{name}_ms"), json!(ours.map(|time| time.as_millis())));
        figures.insert(format!("{name}_{other}_ms"), json!(theirs.map(|time| time.as_millis())));
    }
    figures.insert("questions".into(), json!(questions.len()));
    figures.insert("meetings".into(), json!(our_tickets.len()));
    figures.retain(|_, figure| !figure.is_null());
    Ok(figures.into())
}

/// On headphones, and then with the speaker's sound in the microphone. The times are the slowest.
fn barge_in(
    jarvis: &Conversation,
    first: &[PathBuf],
    then: &[PathBuf],
    stop: &Path,
) -> Result<Map<String, Value>> {
    let interrupt_all = |questions: &[PathBuf]| {
        questions.iter().map(|question| jarvis.interrupt(question, stop)).collect::<Result<Vec<_>>>()
    };
    let on_headphones = interrupt_all(first)?;
    jarvis.use_loudspeakers()?;
    let on_loudspeakers = interrupt_all(then)?;
    eprintln!("Interruptions: {on_headphones:?}, and over loudspeakers {on_loudspeakers:?}");
    let slowest = |trials: &[Option<(Duration, Duration)>], of: fn(&(Duration, Duration)) -> Duration| {
        json!(trials.iter().flatten().map(of).max().map(|time| time.as_millis()))
    };
    let heard = |trials: &[Option<_>]| json!(trials.iter().flatten().count() as f64 / trials.len() as f64);
    let figures = [
        ("barge_in_ms", slowest(&[on_headphones.clone(), on_loudspeakers.clone()].concat(), |times| times.0)),
        ("stop_to_silence_ms", slowest(&on_headphones, |times| times.1)),
        ("stops_heard", heard(&on_headphones)),
        ("stops_heard_over_loudspeakers", heard(&on_loudspeakers)),
    ];
    Ok(figures.into_iter().map(|(name, figure)| (name.into(), figure)).collect())
}

fn recording(voice: &Piper, folder: &Path, text: &str) -> Result<PathBuf> {
    let (path, margin) = (folder.join(format!("{text}.wav")), vec![0.0; samples_in(0.2)]);
    write_wav(&path, &[&margin[..], &say(voice, text)?, &margin].concat(), SAMPLE_RATE)
        .context("cannot keep a question")?;
    Ok(path)
}
