//! `jarvis wake train`: teaching Jarvis the sound of another name.

use std::{fs, path::PathBuf};

use anyhow::{Context as _, Result, ensure};
use jarvis_audio::{
    AudioFile, HearingSettings, WakeFrontEnd,
    training::{Lesson, Trained},
};
use jarvis_providers::SpeechSettings;
use serde_json::json;

use crate::{context::Context, printer, voice::load_piper};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Learn a name from synthesised speech and your own recordings. It takes a few minutes
    Train {
        name: String,
        /// Three to ten are best, each of the name alone
        #[arg(value_name = "RECORDING")]
        files: Vec<PathBuf>,
    },
}

pub async fn run(Command::Train { name, files }: Command, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let hearing = HearingSettings { wake_word: name.clone(), ..settings.hearing.clone() };
    hearing.validate()?;
    ensure!(hearing.own_wake_word().is_some(), "Jarvis knows that name already; give another");
    let read = |file: &PathBuf| Ok((file.display().to_string(), AudioFile::read(file)?));
    let (recordings, models) = (files.iter().map(read).collect::<Result<Vec<_>>>()?, settings.models()?);
    // Never a hosted voice, which would charge for hundreds of phrases.
    let voice = load_piper(&models, &SpeechSettings::default().voice).await?;
    let mut front_end =
        WakeFrontEnd::load(&models.onnx_environment().await?, &models.wake_front_end().await?)?;
    eprintln!("Learning \"{name}\". This takes a few minutes.");
    let Trained { classifier, names_found, others_mistaken } =
        Lesson { name: &name, recordings: &recordings, voice: &voice }.learn(&mut front_end)?;

    let file = context.wake_weights(&name);
    let partial = file.with_extension("partial");
    let written = fs::create_dir_all(context.home.join("wake"))
        .and_then(|()| fs::write(&partial, classifier.to_bytes()));
    written
        .and_then(|()| fs::rename(partial, &file))
        .with_context(|| format!("cannot write {}", file.display()))?;
    let text = format!(
        "Of synthesised phrases that it had not met, it found {:.0}% of those with the name, and mistook {:.0}% of the \
         others.\nTo use it, set wake_word = \"{name}\" under [hearing], and start Jarvis again.",
        100.0 * names_found,
        100.0 * others_mistaken
    );
    let figures = json!({ "file": file, "names_found": names_found, "others_mistaken": others_mistaken });
    Ok(printer::either(context.json, &figures, &text)?)
}
