//! `jarvis up`: the Core, the gateway, the Bridge and its panel, in one process.

use anyhow::Result;
use jarvis_bridge::{Input, Output};

use crate::{
    attend::{Hearing, attend},
    context::Context,
    device::Device,
    host::Host,
    panel::{CoreApi, Flags, HomePanel, Job},
};

pub async fn run(flags: Flags, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let lock = Host::claim(context, &settings.plan())?;
    let of_audio = if flags.no_audio { &[] } else { Job::of_audio(&Output::Speaker) };
    let panel = HomePanel::start(flags, context, &settings, &[&Job::OF_CORE, of_audio].concat()).await?;
    let settings = panel.fetch_for_core(settings).await?;
    let (host, serving) = Host::serve(context, &settings, settings.plan(), lock).await?;
    panel.computer.core_is_at(CoreApi::OfHome(host.clone()));
    eprintln!("The API listens on {}", serving.urls());
    let settings = panel
        .latest(&settings.preferring(host.user().await.map(|user| user.preferences).unwrap_or_default()));
    let ended = async {
        let hearing = Hearing::load(&panel, &settings, Input::Devices, Output::Speaker, false).await?;
        host.warm_up().await;
        attend(Device::local(&host, context), hearing, &panel, context, &settings).await
    };
    let ended = ended.await;
    panel.stop().await;
    host.stop().await;
    ended
}
