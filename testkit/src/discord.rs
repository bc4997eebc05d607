//! A stand-in for Discord's gateway and REST API, as far as a text bot uses them.

use std::{
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard},
};

use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::mpsc};
use warp::{
    Filter, Reply,
    http::{Method, StatusCode},
    path::FullPath,
    reply::Response,
    ws::{Message, WebSocket},
};

use crate::eventually;

const BOT: u64 = 99;
const GUILD: &str = "7";
const TIME: &str = "2026-01-01T00:00:00.000000+00:00";
const MESSAGE_CONTENT: u64 = 1 << 15;

/// A channel's id that is under 100 is a direct message's.
#[derive(Clone)]
pub struct LoopbackDiscord {
    pub address: SocketAddr,
    state: Arc<Mutex<DiscordState>>,
}

#[derive(Default)]
pub struct DiscordState {
    pub refuses_token: bool,
    pub lacks_content_intent: bool,
    /// Statuses with which to answer the next messages that the bot posts.
    pub faults: Vec<u16>,
    /// What the bot posted, as last edited, each with its `id` and `channel_id`.
    pub posts: Vec<Value>,
    /// Every other request that had a body, by its path.
    pub others: Vec<(String, Value)>,
    /// What the bot sent to the gateway.
    pub commands: Vec<Value>,
    history: Vec<Value>,
    last_id: u64,
    gateway: Option<mpsc::UnboundedSender<(&'static str, Value)>>,
}

impl LoopbackDiscord {
    pub const MENTION: &str = "<@99>";

    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let state = DiscordState { last_id: 1000, ..Default::default() };
        let discord = Self { address: listener.local_addr().unwrap(), state: Arc::new(Mutex::new(state)) };
        let (for_gateway, for_rest) = (discord.clone(), discord.clone());
        let gateway = warp::ws().map(move |upgrade: warp::ws::Ws| {
            let discord = for_gateway.clone();
            upgrade.on_upgrade(|socket| discord.converse(socket)).into_response()
        });
        let query = warp::query::raw().or(warp::any().map(String::new)).unify();
        let rest = warp::method()
            .and(warp::path::full())
            .and(query)
            .and(warp::body::bytes().map(Vec::<u8>::from))
            .map(move |method, path: FullPath, query: String, body: Vec<u8>| {
                for_rest.state().answer(
                    &method,
                    path.as_str(),
                    &query,
                    serde_json::from_slice(&body).unwrap_or_default(),
                )
            });
        tokio::spawn(warp::serve(gateway.or(rest).boxed()).incoming(listener).run());
        discord
    }

    pub fn state(&self) -> MutexGuard<'_, DiscordState> {
        self.state.lock().unwrap()
    }

    pub async fn is_connected(&self) {
        eventually("the Discord bot", async || {
            self.state().gateway.clone().filter(|gateway| !gateway.is_closed())
        })
        .await;
    }

    /// A bot that is away can only fetch it later. Gives the message, for `dispatch`.
    pub fn write(&self, channel: u64, person: u64, text: &str) -> Value {
        let mut state = self.state();
        let mut bot = user(BOT);
        bot["public_flags"] = 0.into();
        let mut message = json!({
            "id": state.next_id(), "channel_id": channel.to_string(), "author": user(person), "content": text,
            "timestamp": TIME, "edited_timestamp": null, "tts": false, "mention_everyone": false, "pinned": false,
            "mentions": Vec::from_iter(text.contains(Self::MENTION).then_some(bot)), "mention_roles": [],
            "attachments": [], "embeds": [], "type": 0,
        });
        state.history.push(message.clone());
        if channel >= 100 {
            message["guild_id"] = GUILD.into();
        }
        drop(state);
        self.dispatch("MESSAGE_CREATE", message.clone());
        message
    }

    pub fn dispatch(&self, kind: &'static str, event: Value) {
        self.state().gateway.iter().for_each(|gateway| drop(gateway.send((kind, event.clone()))));
    }

    pub fn enter_voice(&self, channel: u64, person: u64) {
        let state = json!({
            "guild_id": GUILD, "channel_id": channel.to_string(), "user_id": person.to_string(), "member": member(person),
            "session_id": "voice", "deaf": false, "mute": false, "self_deaf": false, "self_mute": false,
            "self_video": false, "suppress": false, "request_to_speak_timestamp": null,
        });
        self.dispatch("VOICE_STATE_UPDATE", state);
    }

    /// Gives the answer that only they see.
    pub async fn command(&self, channel: u64, person: u64, name: &str, argument: Option<&str>) -> String {
        let option = argument.map(|value| json!({ "name": "argument", "type": 3, "value": value }));
        let data = json!({ "id": "1", "name": name, "type": 1, "options": Vec::from_iter(option) });
        self.interact(channel, person, 2, data).await["content"].as_str().unwrap().into()
    }

    /// Gives the change to the question's message, or the answer that only they see.
    pub async fn press(&self, channel: u64, person: u64, custom_id: &Value) -> Value {
        self.interact(channel, person, 3, json!({ "custom_id": custom_id, "component_type": 2 })).await
    }

    pub async fn shows(&self, channel: u64, part: &str) -> Value {
        let is_it =
            |post: &&Value| post["channel_id"] == channel && post["content"].as_str().unwrap().contains(part);
        eventually(&format!("`{part}` on Discord"), async || self.state().posts.iter().find(is_it).cloned())
            .await
    }

    async fn interact(&self, channel: u64, person: u64, kind: u8, data: Value) -> Value {
        let id = self.state().next_id();
        let mut interaction = json!({
            "id": id, "application_id": "5", "type": kind, "token": format!("token{id}"), "data": data, "version": 1,
            "channel": { "id": channel.to_string(), "type": u8::from(channel < 100) }, "entitlements": [],
            "authorizing_integration_owners": {}, "attachment_size_limit": 1,
        });
        match channel {
            ..100 => interaction["user"] = user(person),
            _ => (interaction["member"], interaction["guild_id"]) = (member(person), GUILD.into()),
        }
        self.dispatch("INTERACTION_CREATE", interaction);
        let sent = |part: String| {
            self.state().others.iter().find(|(path, _)| path.contains(&part)).map(|(_, body)| body.clone())
        };
        let answer =
            eventually("an interaction's answer", async || sent(format!("webhooks/5/token{id}"))).await;
        let deferral = sent(format!("interactions/{id}/")).expect("a deferral comes first");
        assert!(kind == 3 || deferral["data"]["flags"] == 64, "a command's answer must be ephemeral");
        answer
    }

    async fn converse(self, mut socket: WebSocket) {
        let (events, mut queued) = mpsc::unbounded_channel();
        let (mut next, mut number) = (json!({ "op": 10, "d": { "heartbeat_interval": 41_250 } }), 0);
        loop {
            if !next.is_null() && socket.send(Message::text(next.to_string())).await.is_err() {
                return;
            }
            next = tokio::select! {
                Some((kind, event)) = queued.recv() => {
                    number += 1;
                    json!({ "op": 0, "s": number, "t": kind, "d": event })
                }
                frame = socket.next() => {
                    let Some(Ok(frame)) = frame else { return };
                    let command: Value = serde_json::from_slice(frame.as_bytes()).unwrap_or_default();
                    let wants_content = command["d"]["intents"].as_u64().is_some_and(|intents| intents & MESSAGE_CONTENT > 0);
                    if wants_content && self.state().lacks_content_intent {
                        return drop(socket.send(Message::close_with(4014u16, "Disallowed intent(s).")).await);
                    }
                    if command["op"] == 2 {
                        let _ = events.send(("READY", self.ready()));
                        self.state().gateway = Some(events.clone());
                    }
                    let acknowledgement = (command["op"] == 1).then(|| json!({ "op": 11 }));
                    self.state().commands.push(command);
                    acknowledgement.unwrap_or_default()
                }
            };
        }
    }

    fn ready(&self) -> Value {
        json!({
            "v": 10, "user": user(BOT), "guilds": [], "session_id": "session",
            "resume_gateway_url": format!("ws://{}", self.address), "application": { "id": "5", "flags": 0 },
        })
    }
}

impl DiscordState {
    fn next_id(&mut self) -> String {
        self.last_id += 1;
        self.last_id.to_string()
    }

    fn answer(&mut self, method: &Method, path: &str, query: &str, mut body: Value) -> Response {
        let reply = |status, body: Value| {
            warp::reply::with_status(warp::reply::json(&body), StatusCode::from_u16(status).unwrap())
                .into_response()
        };
        let is_too_long = body["content"].as_str().is_some_and(|content| content.chars().count() > 2000);
        match (method.as_str(), &Vec::from_iter(path.split('/').skip(3))[..]) {
            _ if self.refuses_token => reply(401, json!({ "code": 0, "message": "401: Unauthorized" })),
            _ if is_too_long => reply(400, json!({ "code": 50035, "message": "Invalid Form Body" })),
            ("GET", ["users", "@me"]) => reply(200, user(BOT)),
            ("GET", ["channels", channel, "messages"]) => {
                let after = query.split('&').find_map(|pair| pair.strip_prefix("after=")).unwrap();
                let is_wanted = |message: &&Value| {
                    message["channel_id"] == *channel && message["id"].as_str() > Some(after)
                };
                reply(200, self.history.iter().filter(is_wanted).rev().cloned().collect())
            }
            ("POST", ["channels", channel, "messages"]) => {
                let is_repeat =
                    |post: &Value| body["enforce_nonce"] == true && post["nonce"] == body["nonce"];
                let fault = self.faults.pop();
                if fault == Some(429) {
                    return rate_limited(reply(
                        429,
                        json!({ "message": "Slow down", "retry_after": 0.5, "global": false }),
                    ));
                }
                let posted = self.posts.iter().find(|post| is_repeat(post)).cloned().unwrap_or_else(|| {
                    (body["id"], body["channel_id"]) =
                        (self.next_id().into(), channel.parse::<u64>().unwrap().into());
                    self.posts.push(body.clone());
                    body
                });
                // Any other fault comes after the message is made, as when only the answer is lost.
                fault.map_or(reply(200, posted), |status| {
                    reply(status, json!({ "code": 0, "message": "Failed" }))
                })
            }
            ("PATCH", ["channels", _, "messages", id]) => {
                let post = self.posts.iter_mut().find(|post| post["id"] == *id).unwrap();
                post.as_object_mut().unwrap().extend(body.as_object().unwrap().clone());
                reply(200, post.clone())
            }
            _ => {
                self.others.push((path.into(), body));
                reply(200, json!({}))
            }
        }
    }
}

fn rate_limited(mut response: Response) -> Response {
    let headers =
        [("scope", "user"), ("bucket", "posts"), ("limit", "5"), ("remaining", "0"), ("reset-after", "0.5")];
    for (name, value) in headers {
        let name: warp::http::HeaderName = format!("x-ratelimit-{name}").parse().unwrap();
        response.headers_mut().insert(name, value.parse().unwrap());
    }
    response
}

fn user(id: u64) -> Value {
    json!({
        "id": id.to_string(), "username": format!("user{id}"), "discriminator": "0", "avatar": null, "bot": id == BOT,
        "mfa_enabled": false,
    })
}

fn member(id: u64) -> Value {
    json!({ "user": user(id), "roles": [], "joined_at": TIME, "deaf": false, "mute": false, "flags": 0 })
}
