//! npm's `telegram-test-api`: a Bot API server that others wrote, with routes for acting as a person.

use std::{
    io::ErrorKind,
    net::{TcpListener, TcpStream},
    process::Command,
};

use serde_json::{Value, json};

use crate::{eventually, program::Running, skip};

pub struct TelegramTestApi {
    pub url: String,
    http: reqwest::Client,
    _server: Running,
}

impl TelegramTestApi {
    pub const TOKEN: &str = "412:test-token";

    /// Reports a skip if it is not installed.
    pub async fn start() -> Option<Self> {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let server = match Command::new("telegram-test-api").arg(address.port().to_string()).spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                skip("telegram-test-api is not installed");
                return None;
            }
            started => Running(started.unwrap()),
        };
        eventually("telegram-test-api", async || TcpStream::connect(address).ok()).await;
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Some(Self { url: format!("http://{address}"), http, _server: server })
    }

    /// In the person's private chat.
    pub async fn write(&self, person: i64, text: &str) {
        let mut message = from(person);
        (message["text"], message["botToken"]) = (text.into(), Self::TOKEN.into());
        self.post("sendMessage", &message).await;
    }

    pub async fn press(&self, person: i64, data: &Value) {
        let message = from(person);
        let query =
            json!({ "botToken": Self::TOKEN, "from": message["from"], "message": message, "data": data });
        self.post("sendCallback", &query).await;
    }

    /// The bot's message, as last edited, that holds `part`.
    pub async fn shows(&self, part: &str) -> Value {
        eventually(&format!("`{part}` on Telegram"), async || {
            let history = self.post("getUpdatesHistory", &json!({ "token": Self::TOKEN })).await;
            let mut messages = history["result"].as_array()?.iter().map(|update| &update["message"]);
            let is_it = |message: &&Value| message["text"].as_str().is_some_and(|text| text.contains(part));
            messages.find(|message| !message["chat_id"].is_null() && is_it(message)).cloned()
        })
        .await
    }

    async fn post(&self, route: &str, body: &Value) -> Value {
        let answer = self.http.post(format!("{}/{route}", self.url)).json(body).send().await.unwrap();
        answer.error_for_status().unwrap().json().await.unwrap()
    }
}

fn from(person: i64) -> Value {
    json!({
        "date": 1,
        "from": { "id": person, "first_name": "Ada", "is_bot": false },
        "chat": { "id": person, "type": "private" },
    })
}
