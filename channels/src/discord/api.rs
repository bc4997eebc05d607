//! Discord's REST API. The library waits out its rate limits.

use std::net::SocketAddr;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use twilight_http::{Client, Error, error::ErrorType, request::Request, routing::Route};
use twilight_model::channel::message::MessageFlags;

use crate::{Fault, Post, incoming::buttons, markup::Dialect, web};

/// Discord takes 25 characters at most.
const NONCE_CHARS: usize = 24;

pub(super) struct Api {
    client: Client,
    token_env: String,
}

impl Api {
    pub fn new(token: String, token_env: &str, proxy: Option<SocketAddr>) -> Self {
        let mut builder = Client::builder().token(token);
        if let Some(proxy) = proxy {
            builder = builder.proxy(proxy.to_string(), true);
        }
        Self { client: builder.build(), token_env: token_env.into() }
    }

    pub fn bad_token(&self) -> Fault {
        Fault::SetUp(format!(
            "Discord refused the token in {}; reset it at the Developer Portal's Bot page",
            self.token_env
        ))
    }

    pub async fn own_name(&self) -> Result<String, Fault> {
        let me: Value = self.call(Route::GetCurrentUser, None).await?;
        Ok(me["username"].as_str().unwrap_or_default().into())
    }

    pub async fn post(&self, post: Post<'_>) -> Result<String, Fault> {
        let mut body = message(post);
        body["nonce"] = post.key.simple().to_string()[..NONCE_CHARS].into();
        body["enforce_nonce"] = true.into();
        let posted: Value =
            self.call(Route::CreateMessage { channel_id: number(&post.place.id)? }, Some(body)).await?;
        Ok(posted["id"].as_str().unwrap_or_default().into())
    }

    pub async fn edit(&self, posted: &str, post: Post<'_>) -> Result<(), Fault> {
        let route = Route::UpdateMessage { channel_id: number(&post.place.id)?, message_id: number(posted)? };
        self.send(route, message(post)).await
    }

    /// For an answer that says nothing of use.
    pub async fn send(&self, route: Route<'_>, body: Value) -> Result<(), Fault> {
        self.request(route, Some(body)).await.map(drop)
    }

    pub async fn call<T: DeserializeOwned>(&self, route: Route<'_>, body: Option<Value>) -> Result<T, Fault> {
        let bytes = self.request(route, body).await?;
        serde_json::from_slice(&bytes).map_err(|_| Fault::Refused("Discord's answer is unreadable".into()))
    }

    async fn request(&self, route: Route<'_>, body: Option<Value>) -> Result<Vec<u8>, Fault> {
        let request = body.iter().fold(Request::builder(&route), |request, body| request.json(body)).build();
        let request = request.map_err(|error| self.fault(&error))?;
        let response = self.client.request::<Value>(request).await.map_err(|error| self.fault(&error))?;
        response.bytes().await.map_err(|error| Fault::Passing(web::root_cause(&error)))
    }

    fn fault(&self, error: &Error) -> Fault {
        match error.kind() {
            ErrorType::Unauthorized => self.bad_token(),
            ErrorType::Response { status, .. } if status.get() == 401 => self.bad_token(),
            ErrorType::Response { status, error, .. } if status.is_client_error() => {
                Fault::Refused(error.to_string())
            }
            ErrorType::Response { status, .. } => Fault::Passing(format!("Discord answered {status}")),
            ErrorType::Parsing { .. } => Fault::Passing("Discord's answer is unreadable".into()),
            _ => Fault::Passing(format!("cannot reach Discord: {}", web::root_cause(error))),
        }
    }
}

/// Whatever it says, it pings nobody, and Discord fetches no link in it.
pub(super) fn harmless(content: String, flags: MessageFlags) -> Value {
    json!({ "content": content, "allowed_mentions": { "parse": [] }, "flags": flags | MessageFlags::SUPPRESS_EMBEDS })
}

fn message(Post { spans, question, .. }: Post<'_>) -> Value {
    let button =
        |(label, data): (&str, String)| json!({ "type": 2, "style": 2, "label": label, "custom_id": data });
    let row = question.map(|question| json!({ "type": 1, "components": buttons(question).map(button) }));
    let mut message = harmless(Dialect::Discord.write(spans), MessageFlags::empty());
    message["components"] = Value::from_iter(row);
    message
}

fn number(id: &str) -> Result<u64, Fault> {
    id.parse().map_err(|_| Fault::Refused(format!("`{id}` is no id of Discord's")))
}
