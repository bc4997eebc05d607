//! `jarvis bridge`: this computer's ears, voice and tools, for a Core that runs elsewhere.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use jarvis_bridge::{Input, Output};
use jarvis_cluster::{DeviceLink, Pairing};
use jarvis_panel::GatewayUrl;

use crate::{
    attend::{Hearing, attend},
    context::Context,
    device::{Device, host_name},
    host::{Host, running_core},
    panel::{CoreApi, Flags, HomePanel, Job},
};

#[derive(clap::Args)]
pub struct Options {
    /// Hear these in the microphone's place, and keep running after them. Replies are only printed
    #[arg(conflicts_with = "no_audio")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    /// The paired Core's API, for the dashboard [default: `gateway` under [panel]]
    #[arg(long, value_name = "URL", value_parser = |text: &str| GatewayUrl::try_from(text.to_owned()))]
    gateway: Option<GatewayUrl>,
    /// Pair with the Core that gave this code. Later runs need none
    #[arg(long, value_name = "CODE", env = "JARVIS_JOIN", hide_env_values = true)]
    join: Option<String>,
    /// What to call this device [default: the computer's name]
    #[arg(long, requires = "join")]
    name: Option<String>,
}

pub async fn run(options: Options, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let pairing = pairing(&options, context).await?;
    let Options { files, flags, gateway, .. } = options;
    let (input, output) = if files.is_empty() {
        (Input::Devices, Output::Speaker)
    } else {
        (Input::Files(files), Output::Silent)
    };
    let starts_core = pairing.is_none() && context.cluster.is_none() && running_core(context).await.is_none();
    let of_core: &[_] = if starts_core { &Job::OF_CORE } else { &[] };
    let of_audio = if flags.no_audio { &[] } else { Job::of_audio(&output) };
    let panel = HomePanel::start(flags, context, &settings, &[of_core, of_audio].concat()).await?;
    let run = async |device, settings| {
        let hearing = Hearing::load(&panel, &settings, input, output, true).await?;
        attend(device, hearing, &panel, context, &settings).await
    };
    let Some(pairing) = pairing else {
        eprintln!("This device is not paired, so it uses this home's own Core.");
        let settings = if starts_core { panel.fetch_for_core(settings).await? } else { settings };
        let host = Host::reach(context, &settings).await?;
        panel.computer.core_is_at(CoreApi::OfHome(host.clone()));
        let preferences = host.user().await.map(|user| user.preferences).unwrap_or_default();
        let ended = run(Device::local(&host, context), settings.preferring(preferences)).await;
        panel.stop().await;
        host.stop().await;
        return ended;
    };
    panel.computer.core_is_at(CoreApi::Paired(gateway.or(settings.panel.gateway.clone())));
    let outbox = outbox(&pairing, &context.home);
    let name = pairing.name().to_owned();
    let link = DeviceLink::start(pairing).await?;
    let ended = run(Device { name, dialer: link.dialer(), outbox }, settings).await;
    panel.stop().await;
    link.stop().await;
    ended
}

async fn pairing(options: &Options, context: &Context) -> Result<Option<Pairing>> {
    let Some(code) = &options.join else { return Pairing::load(&context.home) };
    let name = options.name.clone().unwrap_or_else(host_name);
    let pairing = Pairing::join(&code.parse()?, &name, &context.home).await?;
    eprintln!("Paired as `{}`. From now on, `jarvis bridge` is enough.", pairing.name());
    for folder in undelivered(&context.home).filter(|folder| *folder != outbox(&pairing, &context.home)) {
        eprintln!(
            "{} holds lines that were heard before this pairing and never delivered. They are not sent to this \
             Core. To send them, stop Jarvis and move its files to {}; to discard them, delete it.",
            folder.display(),
            outbox(&pairing, &context.home).display()
        );
    }
    Ok(Some(pairing))
}

/// Each pairing has its own, so that what was heard for one Core or User never goes to another.
fn outbox(pairing: &Pairing, home: &Path) -> PathBuf {
    home.join(format!("outbox-{}", pairing.device()))
}

/// The outboxes in which lines are waiting.
fn undelivered(home: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    entries(home)
        .filter(|entry| entry.file_name().to_string_lossy().split('-').next() == Some("outbox"))
        .map(|entry| entry.path())
        .filter(move |folder| entries(folder).any(|file| file.metadata().is_ok_and(|file| file.len() > 0)))
}
