//! Discord: its gateway's events, each passed to the part that deals with it.

mod api;
mod interactions;
mod messages;
mod voice;

use std::{sync::Arc, time::Duration};

use api::Api;
use async_trait::async_trait;
use messages::Job;
use tokio::{sync::mpsc, task::JoinSet};
use twilight_gateway::{
    ConfigBuilder, Event, EventTypeFlags as Kinds, Intents, Shard, ShardId, StreamExt,
    error::ReceiveMessageErrorType,
};
use twilight_model::user::User;
use voice::Calls;
pub use voice::{LoadSenses, Loudspeaker, Senses, Sound, converse, playable};

use crate::{
    Fault, Hub, Person, Place, Platform, Post,
    markup::Dialect,
    settings::{self, DiscordSettings},
};

/// Messages that may wait for the Core. Past it the bot connects afresh, and fetches what it missed.
const BACKLOG: usize = 4096;
const BAD_TOKEN: u16 = 4004;
const DISALLOWED_INTENT: u16 = 4014;

pub(crate) struct Discord {
    api: Arc<Api>,
    settings: DiscordSettings,
    token: String,
    senses: LoadSenses,
}

impl Discord {
    pub fn new(settings: &DiscordSettings, senses: LoadSenses) -> Result<Self, Fault> {
        let variable = settings.token_env.as_deref().unwrap_or("DISCORD_BOT_TOKEN");
        let token = settings::token(variable, "the Developer Portal's Bot page")?;
        let api = Api::new(token.clone(), variable, settings.proxy.as_ref().map(|proxy| proxy.http));
        Ok(Self { api: Arc::new(api), settings: settings.clone(), token, senses })
    }

    fn shard(&self) -> Shard {
        let mut intents = Intents::GUILDS
            | Intents::GUILD_MESSAGES
            | Intents::DIRECT_MESSAGES
            | Intents::GUILD_VOICE_STATES;
        intents.set(Intents::MESSAGE_CONTENT, !self.settings.mentions_only);
        let mut config = ConfigBuilder::new(self.token.clone(), intents);
        if let Some(proxy) = &self.settings.proxy {
            config = config.proxy_url(format!("ws://{}", proxy.gateway));
        }
        Shard::with_config(ShardId::ONE, config.build())
    }
}

#[async_trait]
impl Platform for Discord {
    fn dialect(&self) -> Dialect {
        Dialect::Discord
    }

    /// A channel takes five writes in five seconds.
    fn edit_every(&self, _: &Place) -> Duration {
        Duration::from_millis(1500)
    }

    async fn greet(&self) -> Result<String, Fault> {
        self.api.own_name().await
    }

    /// The library connects again by itself, and must be polled all the while, so nothing here waits.
    async fn serve(&self, hub: &Arc<Hub>) -> Fault {
        let wanted = Kinds::READY
            | Kinds::MESSAGE_CREATE
            | Kinds::MESSAGE_UPDATE
            | Kinds::INTERACTION_CREATE
            | Kinds::CHANNEL_DELETE
            | Kinds::THREAD_DELETE
            | Kinds::GUILD_CREATE
            | Kinds::VOICE_STATE_UPDATE
            | Kinds::VOICE_SERVER_UPDATE;
        let (mut shard, mut tasks, mut closed_with) = (self.shard(), JoinSet::new(), None);
        let calls = Arc::new(Calls::new(hub.clone(), shard.sender(), self.senses.clone()));
        let (jobs, queue) = mpsc::channel(BACKLOG);
        tasks.spawn(messages::work(self.api.clone(), hub.clone(), queue));
        while let Some(event) = shard.next_event(wanted).await {
            while tasks.try_join_next().is_some() {}
            let event = match event {
                Ok(event) => event,
                Err(error) => {
                    // Its own message quotes the event.
                    match error.kind() {
                        ReceiveMessageErrorType::Reconnect => {
                            tracing::warn!("cannot reach Discord's gateway")
                        }
                        _ => tracing::debug!("an event from Discord was unreadable"),
                    }
                    continue;
                }
            };
            calls.observe(&event);
            let job = match event {
                Event::Ready(ready) => {
                    tasks.spawn(interactions::offer_commands(self.api.clone(), ready.application.id));
                    Job::CatchUp { me: ready.user.id }
                }
                Event::MessageCreate(message) => Job::New(Box::new(message.message)),
                Event::MessageUpdate(message) => Job::Edited(Box::new(message.0)),
                Event::ChannelDelete(channel) => Job::Gone(channel.id),
                Event::ThreadDelete(thread) => Job::Gone(thread.id),
                Event::InteractionCreate(interaction) => {
                    tasks.spawn(interactions::answer(
                        self.api.clone(),
                        hub.clone(),
                        calls.clone(),
                        interaction.0,
                    ));
                    continue;
                }
                Event::GatewayClose(frame) => {
                    closed_with = frame.map(|frame| frame.code);
                    continue;
                }
                _ => continue,
            };
            if jobs.try_send(job).is_err() {
                return Fault::Passing("the Core has fallen behind".into());
            }
        }
        match closed_with {
            Some(BAD_TOKEN) => self.api.bad_token(),
            Some(DISALLOWED_INTENT) => Fault::SetUp(
                "the bot lacks the Message Content intent; switch it on at the Developer Portal's Bot page, or set \
                 `mentions_only = true` under [channels.discord]".into(),
            ),
            code => Fault::SetUp(format!("Discord closed the gateway for good, with code {}", code.unwrap_or_default())),
        }
    }

    async fn post(&self, post: Post<'_>) -> Result<String, Fault> {
        self.api.post(post).await
    }

    async fn edit(&self, posted: &str, post: Post<'_>) -> Result<(), Fault> {
        self.api.edit(posted, post).await
    }
}

/// None for a bot.
fn person(user: &User, nickname: Option<&str>) -> Option<Person> {
    (!user.bot).then(|| Person::new(user.id, nickname.or(user.global_name.as_deref()).unwrap_or(&user.name)))
}
