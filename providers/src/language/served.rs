//! A model behind an OpenAI-compatible server, such as Ollama, llama-server or a hosted service.

use std::{net::IpAddr, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use eventsource_stream::Eventsource;
use futures::StreamExt;
use jarvis_protocol::{ModelRequest, Role};
use jiff::{Timestamp, fmt::rfc2822};
use reqwest::{Client, Response, StatusCode, Url, header::HeaderMap};
use serde_json::{Value, json};
use tokio::{
    sync::mpsc::UnboundedSender,
    time::{sleep, timeout},
};

use super::{LanguageModel, LanguageSettings, ModelError};

const RETRIES: u32 = 2;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// Someone is waiting for the reply, so a server that asks for longer is reported instead.
const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(20);
const STREAM_BYTES: usize = 32 << 20;
const ERROR_BYTES: usize = 16 << 10;

/// Not `Debug`: it holds the key.
pub(super) struct ServedModel {
    client: Client,
    endpoint: Url,
    model: String,
    key: Option<String>,
    context_tokens: usize,
    timeout: Duration,
}

impl ServedModel {
    pub fn new(url: &str, settings: &LanguageSettings) -> Result<Self> {
        const EXAMPLE: &str = "http://127.0.0.1:11434/v1";
        let mut endpoint = (Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https")))
            .with_context(|| {
                format!("the language model's `url` is no HTTP address; write one like {EXAMPLE}")
            })?;
        ensure!(
            endpoint.username().is_empty() && endpoint.password().is_none(),
            "the language model's `url` holds a login; put the key in the variable that `api_key_env` names"
        );
        let base = endpoint.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        endpoint.set_path(&format!("{}/chat/completions", if base.is_empty() { "/v1" } else { base }));
        let model =
            settings.model.clone().context("`url` needs `model` too: the server's name for the model")?;

        let mut client = Client::builder().connect_timeout(Duration::from_secs(10));
        let host = endpoint.host_str().unwrap_or_default().trim_matches(['[', ']']);
        if host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()) {
            // What is meant for this machine must not leave it through HTTP_PROXY.
            client = client.no_proxy();
        }
        Ok(Self {
            client: client.build()?,
            endpoint,
            model,
            key: settings.api_key_env.as_deref().map(read_key).transpose()?,
            context_tokens: settings.context_tokens as usize,
            timeout: settings.timeout(),
        })
    }

    fn body(&self, request: ModelRequest) -> Value {
        let messages = request.messages.into_iter().map(|message| {
            // The API's `tool` role must answer a call made through the API.
            let role = if message.role == Role::Tool { Role::User } else { message.role };
            json!({ "role": role, "content": message.text })
        });
        let mut body = json!({
            "model": self.model,
            "messages": Vec::from_iter(messages),
            "stream": true,
            "temperature": 0,
            "max_tokens": request.max_tokens,
        });
        if let Some(schema) = request.schema {
            let format = json!({ "name": "reply", "strict": is_closed(&schema), "schema": schema });
            body["response_format"] = json!({ "type": "json_schema", "json_schema": format });
        }
        body
    }

    /// Retries only here, before any of the reply has been passed on.
    async fn send(&self, body: &Value) -> Result<Response, ModelError> {
        let mut retries = 0;
        loop {
            let mut request = self.client.post(self.endpoint.clone()).json(body);
            if let Some(key) = &self.key {
                request = request.bearer_auth(key);
            }
            let backoff = FIRST_BACKOFF * 2_u32.pow(retries);
            let (failure, wait) =
                match timeout(self.timeout, request.send()).await.map_err(|_| self.silent())? {
                    Ok(response) if response.status().is_success() => return Ok(response),
                    Ok(response) => {
                        let passing = matches!(response.status().as_u16(), 408 | 409 | 429 | 500..);
                        let wait = passing.then(|| asked_wait(response.headers()).unwrap_or(backoff));
                        (self.refusal(response).await, wait)
                    }
                    Err(error) => {
                        let cause = anyhow::Error::new(error.without_url()).root_cause().to_string();
                        (
                            self.failure(&format!("cannot be reached ({cause})"), "start it, or check `url`"),
                            Some(backoff),
                        )
                    }
                };
            match wait {
                Some(wait) if retries < RETRIES && wait <= LONGEST_RETRY_WAIT => sleep(wait).await,
                _ => return Err(failure),
            }
            retries += 1;
        }
    }

    async fn refusal(&self, mut response: Response) -> ModelError {
        let status = response.status();
        let mut body = Vec::new();
        let read = async {
            while body.len() < ERROR_BYTES
                && let Ok(Some(chunk)) = response.chunk().await
            {
                body.extend(chunk);
            }
        };
        // The status alone will do.
        let _ = timeout(Duration::from_secs(5), read).await;
        let reason = serde_json::from_slice(&body).ok().and_then(|body| self.reason(&body));
        let (reason, remedy) = match status {
            // Some services quote part of the key in these.
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                (None, "check the key that `api_key_env` names")
            }
            StatusCode::TOO_MANY_REQUESTS => (reason, "try again later, or check the account's limits"),
            _ if status.is_client_error() => (reason, "check `url` and `model`"),
            _ => (reason, "try again later, or look at the server's log"),
        };
        let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
        self.failure(&format!("answered {status}{reason}"), remedy)
    }

    /// The server's own words for an error, without the key.
    fn reason(&self, body: &Value) -> Option<String> {
        let reason = body["error"]["message"].as_str().or(body["error"].as_str())?;
        let reason = self.key.as_ref().map_or_else(|| reason.to_owned(), |key| reason.replace(key, "[key]"));
        Some(reason.chars().take(300).collect())
    }

    fn silent(&self) -> ModelError {
        let what = format!("sent nothing for {} seconds", self.timeout.as_secs());
        self.failure(&what, "check it, or raise `timeout_seconds`")
    }

    fn failure(&self, what: &str, remedy: &str) -> ModelError {
        // Only the origin, since some services take a key in the path or query.
        let origin = self.endpoint.origin().ascii_serialization();
        ModelError::Failed(format!("The language model server at {origin} {what}; {remedy}."))
    }
}

#[async_trait]
impl LanguageModel for ServedModel {
    async fn generate(
        &self,
        request: ModelRequest,
        tokens: UnboundedSender<String>,
    ) -> Result<String, ModelError> {
        let wants_json = request.schema.is_some();
        let response = self.send(&self.body(request)).await?;
        let mut received = 0;
        let bytes = response.bytes_stream().take_while(move |chunk| {
            received += chunk.as_ref().map_or(0, |chunk| chunk.len());
            std::future::ready(received <= STREAM_BYTES)
        });
        let mut events = std::pin::pin!(bytes.eventsource());
        let broken = |what| self.failure(what, "try again, and check that `url` is an OpenAI-compatible API");
        let mut reply = String::new();
        let finish = loop {
            let Some(Ok(event)) = timeout(self.timeout, events.next()).await.map_err(|_| self.silent())?
            else {
                return Err(broken("broke off before the reply was complete"));
            };
            if event.data == "[DONE]" {
                break Value::Null;
            } else if event.data.is_empty() || event.event == "ping" {
                continue;
            }
            let chunk: Value =
                serde_json::from_str(&event.data).map_err(|_| broken("sent a malformed event"))?;
            if !chunk["error"].is_null() {
                let reason = self.reason(&chunk).unwrap_or_else(|| "no reason given".into());
                return Err(self.failure(&format!("failed during the reply ({reason})"), "try again"));
            }
            let choice = &chunk["choices"][0];
            if let Some(text) = choice["delta"]["content"].as_str().filter(|text| !text.is_empty()) {
                reply.push_str(text);
                // The reply is still wanted when nobody follows it as it comes.
                let _ = tokens.send(text.to_owned());
            }
            if choice["finish_reason"].as_str().is_some_and(|reason| !reason.is_empty()) {
                break choice["finish_reason"].clone();
            }
        };
        let usable =
            if wants_json { serde_json::from_str::<Value>(&reply).is_ok() } else { !reply.is_empty() };
        match finish.as_str() {
            Some("content_filter") => Err(self.failure("withheld the reply", "say it in other words")),
            _ if usable => Ok(reply),
            Some("length") => Err(ModelError::CutOff),
            _ if wants_json => {
                Err(self.failure("ignored the JSON schema", "choose a model with structured output"))
            }
            _ => Err(self.failure("sent an empty reply", "try again, or check `model`")),
        }
    }

    fn context_tokens(&self) -> usize {
        self.context_tokens
    }
}

fn read_key(variable: &str) -> Result<String> {
    // The name is left out of these errors, in case it is the key itself, put in the wrong place.
    let key = std::env::var(variable).unwrap_or_default();
    match key.trim() {
        "" => bail!("the environment variable that `api_key_env` names is not set; export the key in it"),
        key if key.chars().all(|letter| letter.is_ascii_graphic()) => Ok(key.to_owned()),
        _ => bail!("the key that `api_key_env` names holds spaces or unusual characters; copy it again"),
    }
}

/// OpenAI refuses `strict` unless every object requires all its properties and allows no others.
fn is_closed(schema: &Value) -> bool {
    match schema {
        Value::Object(keywords) => {
            let required = schema["required"].as_array().map_or(0, Vec::len);
            let properties = schema["properties"].as_object().map_or(0, |properties| properties.len());
            (schema["type"] != "object"
                || (schema["additionalProperties"] == false && required == properties))
                && keywords.values().all(is_closed)
        }
        Value::Array(schemas) => schemas.iter().all(is_closed),
        _ => true,
    }
}

fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds =
        |text: &str, scale: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * scale).ok();
    header("retry-after-ms").and_then(|text| seconds(text, 0.001)).or_else(|| {
        let text = header("retry-after")?;
        seconds(text, 1.0).or_else(|| {
            let until = rfc2822::parse(text).ok()?.timestamp();
            Some(until.duration_since(Timestamp::now()).try_into().unwrap_or_default())
        })
    })
}
