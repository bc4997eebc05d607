//! `jarvis bridge`: this computer's ears, voice and tools, for a Core that runs elsewhere.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use jarvis_bridge::{Audio, Input, Output};

use crate::{
    attend::attend, context::Context, device::Device, host::Host, settings::Settings, voice::load_audio,
};

#[derive(clap::Args)]
pub struct Options {
    /// Hear these in the microphone's place, and keep running after them. Replies are only printed
    files: Vec<PathBuf>,
    /// Neither hear nor speak, and load no models
    #[arg(long, conflicts_with = "files")]
    no_audio: bool,
}

pub async fn run(options: Options, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let (device, host) = reach_core(context, &settings).await?;
    let ended = async { attend(device, audio(options, &settings).await?, context, &settings).await }.await;
    if let Some(host) = host {
        host.stop().await;
    }
    ended
}

/// Also gives the `Host` to stop afterwards, if the Core is this home's own.
async fn reach_core(context: &Context, settings: &Settings) -> Result<(Device, Option<Host>)> {
    let host = Host::reach(context, settings).await?;
    Ok((Device::local(&host, context), Some(host)))
}

async fn audio(options: Options, settings: &Settings) -> Result<Option<Audio>> {
    let (input, output) = match options {
        Options { no_audio: true, .. } => return Ok(None),
        Options { files, .. } if files.is_empty() => (Input::Devices, Output::Speaker),
        Options { files, .. } => (Input::Files(files), Output::Silent),
    };
    let audio = load_audio(settings, input, output).await;
    audio.map(Some).context("Jarvis cannot hear or speak (with --no-audio it need not)")
}
