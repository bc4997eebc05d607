//! `jarvis transcribe`: the Bridge's hearing, with no Core.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use jarvis_audio::{Attention, Hearing, Listener, Recording, Whisper};
use jarvis_protocol::Track;
use jarvis_providers::Models;
use serde_json::json;

use crate::{context::Context, printer};

#[derive(clap::Args)]
pub struct Options {
    /// WAV, FLAC, MP3, Ogg Vorbis or M4A
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub async fn run(Options { files }: Options, context: &Context) -> Result<()> {
    let (settings, models) = (context.settings()?.hearing, Models::new()?);
    let whisper = Whisper::load(&models.whisper(&settings.speech_model).await?, &settings)?;
    let listener = Listener::new(
        &models.onnx_environment().await?,
        &models.wake_front_end().await?,
        Track::Microphone,
        &settings,
    )?;
    let mut hearing = Hearing::new(listener, whisper, Attention::new(Track::Microphone, &settings));
    let mut failures = 0;
    for file in &files {
        let name = file.to_string_lossy();
        match hearing.hear_file(file) {
            Ok(Recording { text, wake, utterances, .. }) if context.json => {
                printer::json_line(
                    &json!({ "file": name, "text": text, "wake": wake, "utterances": utterances }),
                )?;
            }
            Ok(recording) => {
                printer::line(&format!(
                    "{name}:{}",
                    if recording.utterances.is_empty() { " no speech" } else { "" }
                ))?;
                for utterance in recording.utterances {
                    printer::line(&format!(
                        "{:7.1} s  {:<12}  {}",
                        utterance.start.as_secs_f32(),
                        utterance.level,
                        utterance.text
                    ))?;
                }
            }
            Err(error) => {
                failures += 1;
                eprintln!("{error:#}");
                if context.json {
                    printer::json_line(&json!({ "file": name, "error": format!("{error:#}") }))?;
                }
            }
        }
    }
    ensure!(failures == 0, "{failures} of {} files could not be heard", files.len());
    Ok(())
}
