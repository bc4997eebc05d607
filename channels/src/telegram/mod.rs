//! Telegram: taking its updates, by long polling or a webhook.

mod api;
mod updates;

use std::{
    convert::Infallible,
    sync::{Arc, OnceLock},
    time::Duration,
};

use api::Api;
use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};
use updates::{Me, Update};
use uuid::Uuid;
use warp::http::{HeaderMap, StatusCode};

use crate::{
    Fault, Hub, Place, Platform, Post,
    incoming::Receipt,
    markup::Dialect,
    settings::{TelegramSettings, Webhook},
    web,
};

const OFFSETS: &str = "offset";
/// Against a server that answers at once when it has nothing.
const SHORTEST_POLL: Duration = Duration::from_millis(200);
const SECRET_HEADER: &str = "x-telegram-bot-api-secret-token";

pub(crate) struct Telegram {
    api: Api,
    webhook: Option<Webhook>,
    me: OnceLock<Me>,
}

impl Telegram {
    pub fn new(settings: &TelegramSettings) -> Result<Self, Fault> {
        Ok(Self { api: Api::new(settings)?, webhook: settings.webhook.clone(), me: OnceLock::new() })
    }

    /// An offset tells Telegram to drop all before it, so it moves only once the Core has the update.
    async fn poll(&self, hub: &Hub, me: &Me) -> Result<Infallible, Fault> {
        let bot = me.id.to_string();
        self.api.delete_webhook().await?;
        loop {
            let earliest = Instant::now() + SHORTEST_POLL;
            let updates = self.api.updates(hub.kept().get(OFFSETS, &bot)).await?;
            for update in &updates {
                take(&self.api, hub, me, update).await?;
                if let Some(id) = update["update_id"].as_i64() {
                    hub.kept().set(OFFSETS, &bot, id.saturating_add(1)).await?;
                }
            }
            sleep_until(earliest).await;
        }
    }

    async fn receive(
        &self,
        hub: &Arc<Hub>,
        me: &Me,
        Webhook { url, listen }: &Webhook,
    ) -> Result<Infallible, Fault> {
        let (listener, secret) = (web::listen(*listen).await?, Uuid::new_v4());
        self.api.set_webhook(url, &secret.to_string()).await?;
        let (api, hub, me) = (self.api.clone(), hub.clone(), me.clone());
        let answer = move |headers: HeaderMap, body: Vec<u8>| {
            let (api, hub, me) = (api.clone(), hub.clone(), me.clone());
            async move {
                let given =
                    headers.get(SECRET_HEADER).and_then(|given| Uuid::try_parse_ascii(given.as_bytes()).ok());
                // As numbers, whose comparison takes the same time wherever they differ.
                let status = if given.map(|given| given.as_u128()) != Some(secret.as_u128()) {
                    StatusCode::UNAUTHORIZED
                } else if take(&api, &hub, &me, &serde_json::from_slice(&body).unwrap_or_default())
                    .await
                    .is_err()
                {
                    StatusCode::SERVICE_UNAVAILABLE
                } else {
                    StatusCode::OK
                };
                (status, json!({}))
            }
        };
        Err(web::serve(listener, answer).await)
    }
}

async fn take(api: &Api, hub: &Hub, me: &Me, update: &Value) -> Result<(), Fault> {
    match updates::read(update, me) {
        Update::Said(incoming) => {
            if let Receipt::Note(note) = hub.receive(&incoming).await? {
                hub.note(&incoming.place, &note);
            }
        }
        Update::Pressed { incoming, query, message } => {
            let receipt = hub.receive(&incoming).await?;
            let (api, place) = (api.clone(), incoming.place);
            tokio::spawn(async move { api.acknowledge(query, &place, message, receipt).await });
        }
        Update::Moved { from, to } => hub.rename(&from.id, to).await?,
        Update::Removed(place) => hub.leave(&place.id).await?,
        Update::Other => {}
    }
    Ok(())
}

#[async_trait]
impl Platform for Telegram {
    fn dialect(&self) -> Dialect {
        Dialect::Telegram
    }

    /// Telegram takes one message a second in a chat, and twenty a minute in a group.
    fn edit_every(&self, place: &Place) -> Duration {
        Duration::from_millis(if place.is_private { 1200 } else { 4000 })
    }

    async fn greet(&self) -> Result<String, Fault> {
        let me = self.api.me().await?;
        self.api.offer_commands().await;
        Ok(format!("@{}", self.me.get_or_init(|| me).username))
    }

    async fn serve(&self, hub: &Arc<Hub>) -> Fault {
        let Some(me) = self.me.get() else { return Fault::SetUp("the bot has not greeted Telegram".into()) };
        let Err(fault) = match &self.webhook {
            Some(webhook) => self.receive(hub, me, webhook).await,
            None => self.poll(hub, me).await,
        };
        fault
    }

    async fn post(&self, post: Post<'_>) -> Result<String, Fault> {
        self.api.send(post).await
    }

    async fn edit(&self, posted: &str, post: Post<'_>) -> Result<(), Fault> {
        self.api.edit(posted, post).await
    }
}
