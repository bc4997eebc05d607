//! A language model that says what a test tells it to, in-process or as an OpenAI-compatible server.

use std::{
    convert::Infallible,
    future::pending,
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use futures::{StreamExt, stream};
use jarvis_protocol::{ModelRequest, Picture, PromptMessage, ToolChoice, ToolSchema};
use jarvis_providers::{LanguageModel, LanguageSettings, ModelError, ModelReply};
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::mpsc::UnboundedSender, task::JoinHandle};
use warp::{Filter, Reply, http::StatusCode, sse::Event};

#[derive(Clone, Debug)]
pub enum Script {
    /// Streamed word by word. For a request with `tools`, it is a `ToolChoice` as JSON.
    Text(String),
    Fail(String),
    Hang,
    TextThenHang(String),
    /// A server ends its stream with no reply instead.
    Panic,
}

/// Clones share the script and the record of requests.
#[derive(Clone)]
pub struct ScriptedModel {
    script: Arc<dyn Fn(&ModelRequest) -> Script + Send + Sync>,
    requests: Arc<Mutex<Vec<ModelRequest>>>,
    context_tokens: usize,
}

impl ScriptedModel {
    pub fn new(script: impl Fn(&ModelRequest) -> Script + Send + Sync + 'static) -> Self {
        Self { script: Arc::new(script), requests: Arc::default(), context_tokens: 4096 }
    }

    pub fn with_context_tokens(self, context_tokens: usize) -> Self {
        Self { context_tokens, ..self }
    }

    /// Every request for a reply so far, in order.
    pub fn requests(&self) -> Vec<ModelRequest> {
        self.requests.lock().unwrap().clone()
    }

    /// Serves on a loopback port, on the caller's runtime, until the result is dropped.
    pub async fn serve(&self) -> ScriptedServer {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let model = self.clone();
        let route = warp::path!("v1" / "chat" / "completions").and(warp::post()).and(warp::body::json()).map(
            move |body| {
                let request = read_request(body);
                let words =
                    request.messages.iter().map(|message| message.text.split_whitespace().count()).sum();
                let has_tools = !request.tools.is_empty();
                respond(model.play(request), words, has_tools)
            },
        );
        ScriptedServer { url, task: tokio::spawn(warp::serve(route).incoming(listener).run()) }
    }

    fn play(&self, request: ModelRequest) -> Script {
        self.requests.lock().unwrap().push(request.clone());
        (self.script)(&request)
    }
}

#[async_trait]
impl LanguageModel for ScriptedModel {
    async fn generate(
        &self,
        request: ModelRequest,
        tokens: UnboundedSender<String>,
    ) -> Result<ModelReply, ModelError> {
        let script = self.play(request);
        for word in words(&script) {
            let _ = tokens.send(word);
            tokio::task::yield_now().await;
        }
        match script {
            Script::Text(text) => Ok(ModelReply { text, used: None }),
            Script::Fail(cause) => Err(ModelError::Failed(cause)),
            Script::Hang | Script::TextThenHang(_) => pending().await,
            Script::Panic => panic!("the scripted model panics, as told"),
        }
    }

    fn context_tokens(&self) -> usize {
        self.context_tokens
    }

    fn is_free(&self) -> bool {
        true
    }
}

pub struct ScriptedServer {
    /// For the `url` setting. Any `model` is accepted.
    pub url: String,
    task: JoinHandle<()>,
}

impl ScriptedServer {
    pub fn settings(&self) -> LanguageSettings {
        LanguageSettings { url: Some(self.url.clone()), model: Some("scripted".into()), ..Default::default() }
    }
}

impl Drop for ScriptedServer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

fn words(script: &Script) -> Vec<String> {
    match script {
        Script::Text(text) | Script::TextThenHang(text) => {
            text.split_inclusive(' ').map(String::from).collect()
        }
        Script::Fail(_) | Script::Hang | Script::Panic => Vec::new(),
    }
}

fn read_request(body: Value) -> ModelRequest {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let parts = |message: &Value| message["content"].as_array().cloned().unwrap_or_default();
    let sent = body["messages"].as_array().unwrap();
    let messages = sent.iter().map(|message| PromptMessage {
        role: text(&message["role"]).parse().unwrap(),
        text: text(parts(message).iter().find_map(|part| part.get("text")).unwrap_or(&message["content"])),
    });
    let pictures = sent.iter().flat_map(parts).filter_map(|part| {
        Some(Picture {
            png: part["image_url"]["url"].as_str()?.strip_prefix("data:image/png;base64,")?.into(),
        })
    });
    let tools = body["tools"].as_array().into_iter().flatten().map(|tool| ToolSchema {
        name: text(&tool["function"]["name"]),
        description: text(&tool["function"]["description"]),
        input_schema: tool["function"]["parameters"].clone(),
    });
    ModelRequest {
        messages: messages.collect(),
        schema: body.pointer("/response_format/json_schema/schema").cloned(),
        max_tokens: body["max_tokens"].as_u64().unwrap() as u32,
        tools: tools.collect(),
        pictures: pictures.collect(),
        model: None,
    }
}

/// A word counts as a token.
fn respond(mut script: Script, prompt_words: usize, has_tools: bool) -> warp::reply::Response {
    let mut call = None;
    if let (Script::Text(text), true) = (&mut script, has_tools) {
        match serde_json::from_str(text) {
            Ok(ToolChoice::Call { tool, arguments }) => {
                call = Some(json!({ "name": tool, "arguments": arguments.to_string() }));
                text.clear();
            }
            Ok(ToolChoice::Text(said)) => *text = said,
            Err(_) => {}
        }
    }
    let chunk =
        |delta, finish| json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }] });
    let mut events: Vec<String> =
        words(&script).iter().map(|word| chunk(json!({ "content": word }), None).to_string()).collect();
    let reason = if call.is_some() { "tool_calls" } else { "stop" };
    events.extend(call.map(|function| {
        let call = json!({ "index": 0, "id": "call_1", "type": "function", "function": function });
        chunk(json!({ "tool_calls": [call] }), None).to_string()
    }));
    let hangs = matches!(script, Script::Hang | Script::TextThenHang(_));
    match script {
        Script::Text(_) => {
            let usage = json!({ "prompt_tokens": prompt_words, "completion_tokens": events.len() });
            let end = [chunk(json!({}), Some(reason)), json!({ "choices": [], "usage": usage })];
            events.extend(end.iter().map(Value::to_string).chain(["[DONE]".into()]));
        }
        Script::Fail(cause) => {
            // Not a 5xx, which the client would retry, playing the script again.
            let error = warp::reply::json(&json!({ "error": { "message": cause } }));
            return warp::reply::with_status(error, StatusCode::BAD_REQUEST).into_response();
        }
        Script::Hang | Script::TextThenHang(_) | Script::Panic => {}
    }
    let events = stream::iter(events).chain(stream::pending().take(usize::from(hangs)));
    warp::sse::reply(events.map(|data| Ok::<_, Infallible>(Event::default().data(data)))).into_response()
}
