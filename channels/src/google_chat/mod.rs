//! Google Chat: an app whose events come by HTTP, and whose replies go by REST.

mod account;
mod events;
mod verifying;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use account::ServiceAccount;
use async_trait::async_trait;
use events::Event;
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use verifying::Verifier;
use warp::http::{HeaderMap, StatusCode};

use crate::{
    Fault, Hub, Place, Platform, Post,
    incoming::{Incoming, Receipt, What, buttons},
    markup::{Dialect, spans},
    settings::GoogleChatSettings,
    web,
};

const DEADLINE: Duration = Duration::from_secs(30);
const DEFAULT_PORT: u16 = 7414;
const GREETING: &str = "Mention me to ask for something. To link your account, send me `/link CODE` in a direct \
    message, with a code from the dashboard's Team page.";

pub(crate) struct GoogleChat {
    http: reqwest::Client,
    url: String,
    listen: SocketAddr,
    account: ServiceAccount,
    verifier: Arc<Verifier>,
}

impl GoogleChat {
    pub fn new(settings: &GoogleChatSettings) -> Result<Self, Fault> {
        let missing =
            |name, what| Fault::SetUp(format!("set `{name}` under [channels.google_chat] to {what}"));
        let audience = settings.audience.as_deref();
        let audience =
            audience.ok_or_else(|| missing("audience", "the app's endpoint URL or project number"))?;
        let key = settings.credentials.as_deref();
        let key = key.ok_or_else(|| missing("credentials", "the file of the service account's JSON key"))?;
        let http = web::client(DEADLINE)?;
        Ok(Self {
            url: settings
                .url
                .as_deref()
                .unwrap_or("https://chat.googleapis.com")
                .trim_end_matches('/')
                .into(),
            listen: settings.listen.unwrap_or(([127, 0, 0, 1], DEFAULT_PORT).into()),
            account: ServiceAccount::read(key, http.clone())?,
            verifier: Arc::new(Verifier::new(audience.trim(), settings.keys_url.clone(), http.clone())),
            http,
        })
    }

    async fn send(&self, request: RequestBuilder) -> Result<Value, Fault> {
        read(request.bearer_auth(self.account.token().await?).send().await).await
    }
}

#[async_trait]
impl Platform for GoogleChat {
    fn dialect(&self) -> Dialect {
        Dialect::GoogleChat
    }

    /// A space takes one write a second, from all of its apps together.
    fn edit_every(&self, _: &Place) -> Duration {
        Duration::from_secs(3)
    }

    async fn greet(&self) -> Result<String, Fault> {
        self.account.token().await?;
        Ok(format!("{}, on {}", self.account.email(), self.listen))
    }

    async fn serve(&self, hub: &Arc<Hub>) -> Fault {
        let (hub, verifier) = (hub.clone(), self.verifier.clone());
        let answer = move |headers: HeaderMap, body: Vec<u8>| {
            let (hub, verifier) = (hub.clone(), verifier.clone());
            async move {
                match verifier.is_from_google(&headers).await {
                    Ok(true) => {
                        (StatusCode::OK, take(&hub, &serde_json::from_slice(&body).unwrap_or_default()).await)
                    }
                    Ok(false) => (StatusCode::UNAUTHORIZED, json!({})),
                    Err(fault) => {
                        tracing::warn!("Google's keys cannot be fetched: {fault}");
                        (StatusCode::SERVICE_UNAVAILABLE, json!({}))
                    }
                }
            }
        };
        match web::listen(self.listen).await {
            Ok(listener) => web::serve(listener, answer).await,
            Err(fault) => fault,
        }
    }

    async fn post(&self, post: Post<'_>) -> Result<String, Fault> {
        let space = post.place.id.split("/threads/").next().unwrap_or_default();
        let mut request =
            self.http.post(format!("{}/v1/{space}/messages", self.url)).query(&[("requestId", post.key)]);
        let mut message = message(post);
        if space != post.place.id {
            message["thread"] = json!({ "name": post.place.id });
            request = request.query(&[("messageReplyOption", "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD")]);
        }
        Ok(self.send(request.json(&message)).await?["name"].as_str().unwrap_or_default().into())
    }

    async fn edit(&self, posted: &str, post: Post<'_>) -> Result<(), Fault> {
        let request =
            self.http.patch(format!("{}/v1/{posted}", self.url)).query(&[("updateMask", "text,cards_v2")]);
        self.send(request.json(&message(post))).await.map(drop)
    }
}

/// Gives the answer to the event, which Google shows as a message.
async fn take(hub: &Hub, event: &Value) -> Value {
    let note = |text: &str| json!({ "text": Dialect::GoogleChat.write(&spans(text)) });
    let incoming = match events::read(event) {
        Event::Said(incoming) => incoming,
        Event::Added => return note(GREETING),
        Event::Removed { space } => {
            let is_in_it = |place: &Place| place.id.split("/threads/").next() == Some(&space);
            for place in hub.places().into_iter().filter(is_in_it) {
                let _ = hub.leave(&place.id).await;
            }
            return json!({});
        }
        Event::Other => return json!({}),
    };
    let Incoming { place, from, what, .. } = &incoming;
    let mut answer = match hub.receive(&incoming).await {
        Ok(Receipt::Taken) if matches!(what, What::Press { .. }) => {
            return json!({ "actionResponse": { "type": "UPDATE_MESSAGE" }, "text": event["message"]["text"], "cardsV2": [] });
        }
        Ok(Receipt::Taken | Receipt::Nothing) => return json!({}),
        Ok(Receipt::Note(text)) => note(&text),
        // Google does not send an event again.
        Err(_) => note(
            "I cannot reach my Core, so that may not have arrived. Check with /status before you repeat it.",
        ),
    };
    if !place.is_private {
        answer["privateMessageViewer"] = json!({ "name": from.account });
    }
    answer
}

fn message(Post { spans, question, .. }: Post<'_>) -> Value {
    let button = |(label, data): (&str, String)| json!({ "text": label, "onClick": { "action": { "function": data } } });
    let card = question.map(|question| {
        let widget = json!({ "buttonList": { "buttons": buttons(question).map(button) } });
        json!({ "cardId": "question", "card": { "sections": [{ "widgets": [widget] }] } })
    });
    json!({ "text": Dialect::GoogleChat.write(spans), "cardsV2": Vec::from_iter(card) })
}

async fn read(answer: reqwest::Result<Response>) -> Result<Value, Fault> {
    let unreachable = |error| Fault::Passing(format!("cannot reach Google: {}", web::root_cause(&error)));
    let answer = answer.map_err(unreachable)?;
    let status = answer.status();
    if status.is_success() {
        return answer.json().await.map_err(unreachable);
    }
    let body: Value = answer.json().await.unwrap_or_default();
    let cause = body["error"]["message"].as_str().or(body["error_description"].as_str()).unwrap_or_default();
    let cause = format!("Google answered {status}: {cause:.200}");
    let will_pass = status.is_server_error()
        || [StatusCode::TOO_MANY_REQUESTS, StatusCode::UNAUTHORIZED].contains(&status);
    Err(if will_pass { Fault::Passing(cause) } else { Fault::Refused(cause) })
}
