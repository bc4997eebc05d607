//! The Channels' bots: what each is made of, and running those that the settings start.

use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt;
use jarvis_channels::{Bot, Kind, discord::Senses};
use jarvis_gateway::{FindGateway, local_registry};
use jarvis_protocol::Track;
use jarvis_store::Store;
use jarvis_supervisor::{Supervisor, routine};

use crate::{settings::Settings, voice};

pub fn bot(kind: Kind, settings: &Settings, store: &Store, gateway: FindGateway) -> Bot {
    let for_calls = settings.clone();
    Bot {
        kind,
        settings: settings.channels.clone(),
        registry: local_registry(kind.connector_type(), store.clone(), gateway),
        wake_word: settings.hearing.wake_word.clone(),
        senses: Arc::new(move || senses(for_calls.clone()).boxed()),
        tell: Arc::new(|news| eprintln!("{news}")),
    }
}

async fn senses(settings: Settings) -> Result<Senses> {
    let (models, hearing) = (settings.models()?, settings.hearing.clone());
    let (onnx, wake) = (models.onnx_environment().await?, models.wake_front_end().await?);
    Ok(Senses {
        speech_to_text: voice::load_speech_to_text(&settings).await?,
        voice: voice::load_voice(&settings).await?,
        listener: Box::new(move || jarvis_audio::Listener::new(&onnx, &wake, Track::Microphone, &hearing)),
        settings: settings.hearing,
    })
}

pub struct Bots {
    supervisor: Supervisor,
    bots: Vec<Bot>,
}

impl Bots {
    /// None if the settings start none.
    pub async fn start(settings: &Settings, store: &Store, gateway: &FindGateway) -> Result<Option<Self>> {
        let bots: Vec<Bot> =
            settings.channels.start.iter().map(|kind| bot(*kind, settings, store, gateway.clone())).collect();
        if bots.is_empty() {
            return Ok(None);
        }
        let children = bots.iter().map(|bot| routine(&bot.kind.to_string(), bot.clone(), serve));
        Ok(Some(Self { supervisor: Supervisor::start("Channels", children.collect()).await?, bots }))
    }

    pub async fn stop(self) {
        self.supervisor.stop().await;
        futures::future::join_all(self.bots.iter().map(Bot::release)).await;
    }
}

/// The Core goes on without a bot that is wrongly set up, and another node may run it.
async fn serve(bot: Bot) {
    eprintln!("{} cannot run: {}.", bot.kind, bot.run().await);
    bot.release().await;
    std::future::pending().await
}
