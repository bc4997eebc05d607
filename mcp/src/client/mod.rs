//! One connection to one MCP server. It never reconnects and never repeats a call: both are its owner's
//! to decide.

mod http;
mod link;
mod process;
mod secrets;

use std::{sync::Arc, time::Duration};

use jarvis_protocol::{ToolResult, ToolSchema};
use rmcp::{
    Peer, RoleClient, ServiceError,
    model::{CallToolRequestParams, CallToolResponse, CallToolResult},
};
use serde_json::{Map, Value};
use tokio::{sync::watch, time::timeout};

use self::{
    http::Reach,
    link::{CREDENTIALS_REMEDY, Link, Service},
    process::Process,
    secrets::Secrets,
};
use crate::{ServerConfig, config::variables};

const MAX_ARGUMENT_BYTES: usize = 1 << 20;
const MAX_OUTPUT_BYTES: usize = 256 << 10;
const MAX_ERROR_BYTES: usize = 2000;
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);
/// What rmcp makes up, in the server's name, when a session expires in the middle of an answer.
const EXPIRED_WHILE_ANSWERING: &str = "Session expired (HTTP 404)";

/// Says the cause and the remedy, and holds no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("MCP server \"{server}\" is not available: {cause}")]
pub struct McpError {
    pub server: String,
    pub cause: String,
}

/// Dropping the last clone ends the connection and the server's process.
#[derive(Clone)]
pub struct McpClient(Arc<Connection>);

struct Connection {
    name: String,
    peer: Peer<RoleClient>,
    tools: Vec<ToolSchema>,
    secrets: Arc<Secrets>,
    closing: watch::Sender<bool>,
    /// How the server ended, once it has.
    ending: watch::Receiver<Option<String>>,
}

impl std::fmt::Debug for McpClient {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("McpClient").field(&self.0.name).finish()
    }
}

impl McpClient {
    /// Starts or reaches the server, and lists its tools.
    pub async fn connect(config: &ServerConfig, deadline: Duration) -> Result<Self, McpError> {
        let failed = |cause| McpError { server: config.name.clone(), cause };
        let (transport, variables) = variables::resolve(&config.transport).map_err(failed)?;
        let secrets = Arc::new(Secrets::of(&transport, &variables));
        let Link { service, process, tools } = Link::open(&transport, &secrets, deadline)
            .await
            .map_err(|cause| failed(presentable(&cause, &secrets)))?;

        let peer = service.peer().clone();
        let (closing, asked_to_close) = watch::channel(false);
        let (ended, ending) = watch::channel(None);
        tokio::spawn(attend(service, process, secrets.clone(), asked_to_close, ended));
        Ok(Self(Arc::new(Connection { name: config.name.clone(), peer, tools, secrets, closing, ending })))
    }

    /// The tools that the server listed on connecting.
    pub fn tools(&self) -> &[ToolSchema] {
        &self.0.tools
    }

    /// Sends the call at most once. At the deadline, or if this future is dropped, the server is told to
    /// cancel, which it may ignore.
    pub async fn call(&self, tool: &str, arguments: Value, deadline: Duration) -> ToolResult {
        let request = match self.request(tool, arguments) {
            Ok(request) => request,
            Err(cause) => return ToolResult::NotSent { error: self.about_server(&cause) },
        };
        let unknown = |cause: &str| ToolResult::Unknown { error: self.about_server(cause) };
        match timeout(deadline, self.0.peer.call_tool_once(request)).await {
            Ok(Ok(CallToolResponse::Complete(result))) => self.answer(result),
            Ok(Ok(CallToolResponse::InputRequired(_))) => ToolResult::Failed {
                error: self.about_server("asked for input, which Jarvis cannot give it"),
            },
            Ok(Ok(_)) => unknown("started a background task, which Jarvis cannot follow"),
            Ok(Err(error)) => self.fault(error),
            Err(_) => unknown(&format!("did not answer within {deadline:?}")),
        }
    }

    /// Resolves when the server is gone. An HTTP server is known to be gone only once a call has failed.
    pub async fn closed(&self) {
        let _ = self.0.ending.clone().wait_for(Option::is_some).await;
    }

    /// Once the server is gone, how it ended: with its exit status and last output, if it was a process.
    pub fn ending(&self) -> Option<String> {
        self.0.ending.borrow().as_ref().map(|account| self.about_server(&format!("has stopped.{account}")))
    }

    /// Ends the connection for every clone, and waits until the server's process has ended.
    pub async fn close(&self) {
        self.0.closing.send_replace(true);
        self.closed().await;
    }

    fn request(&self, tool: &str, arguments: Value) -> Result<CallToolRequestParams, String> {
        if *self.0.closing.borrow() || self.0.peer.is_transport_closed() || self.0.ending.borrow().is_some() {
            return Err("is not running".into());
        }
        if !self.0.tools.iter().any(|known| known.name == tool) {
            return Err(format!("has no tool {tool}. Check which tools its settings enable"));
        }
        if arguments.to_string().len() > MAX_ARGUMENT_BYTES {
            return Err(format!("is sent no arguments over {} MiB", MAX_ARGUMENT_BYTES >> 20));
        }
        let arguments = match arguments {
            Value::Object(arguments) => arguments,
            Value::Null => Map::new(),
            _ => return Err("takes arguments as a JSON object".into()),
        };
        Ok(CallToolRequestParams::new(tool.to_string()).with_arguments(arguments))
    }

    fn answer(&self, result: CallToolResult) -> ToolResult {
        let texts: Vec<&str> =
            result.content.iter().filter_map(|block| Some(&*block.as_text()?.text)).collect();
        let text = match result.structured_content {
            Some(structured) if texts.is_empty() => structured.to_string(),
            _ => texts.join("\n"),
        };
        if result.is_error == Some(true) {
            let error = if text.trim().is_empty() { "The tool failed and gave no reason" } else { &text };
            return ToolResult::Failed { error: presentable(error, &self.0.secrets) };
        }
        let text = shortened(text, MAX_OUTPUT_BYTES);
        ToolResult::Succeeded { output: serde_json::from_str(&text).unwrap_or(Value::String(text)) }
    }

    fn fault(&self, error: ServiceError) -> ToolResult {
        let unknown = |cause: &str| ToolResult::Unknown { error: self.about_server(cause) };
        let failed = |cause: &str| ToolResult::Failed { error: self.about_server(cause) };
        let result = match error {
            ServiceError::McpError(error) if error.message != EXPIRED_WHILE_ANSWERING => {
                return failed(&format!("answered with an error: {}", error.message));
            }
            ServiceError::McpError(_) | ServiceError::TransportClosed => unknown("stopped before answering"),
            ServiceError::TransportSend(error) => match http::reach(&error) {
                (Reach::Nowhere, why) => {
                    ToolResult::NotSent { error: self.about_server(&format!("cannot be reached ({why})")) }
                }
                (Reach::Unauthorised, why) => {
                    failed(&format!("wants credentials ({why}). {CREDENTIALS_REMEDY}"))
                }
                (Reach::SessionExpired, _) => {
                    failed("has forgotten this connection, and did nothing. Try again")
                }
                (Reach::Unknown, why) => unknown(&format!("gave no answer ({why})")),
            },
            ServiceError::ResponseTooLarge { max_line_length } => {
                return unknown(&format!("gave an answer of over {} MiB", max_line_length >> 20));
            }
            error => return unknown(&format!("gave an answer that cannot be read ({error})")),
        };
        // The transport is broken, and only a new connection mends that.
        self.0.closing.send_replace(true);
        result
    }

    fn about_server(&self, cause: &str) -> String {
        format!("MCP server \"{}\" {}", self.0.name, presentable(cause, &self.0.secrets))
    }
}

/// Owns the connection until the server goes, it is closed, or its last client is dropped.
async fn attend(
    service: Service,
    mut process: Option<Process>,
    secrets: Arc<Secrets>,
    mut asked_to_close: watch::Receiver<bool>,
    ended: watch::Sender<Option<String>>,
) {
    let cancel = service.cancellation_token();
    let mut serving = Box::pin(service.waiting());
    let exited = async {
        match &mut process {
            Some(process) => process.exited().await,
            None => std::future::pending().await,
        }
        // Its last answer may still be in the pipe, which a child of its own may keep open.
        tokio::time::sleep(CLOSE_PATIENCE).await;
    };
    let still_serving = tokio::select! {
        _ = &mut serving => false,
        _ = exited => true,
        _ = asked_to_close.wait_for(|asked| *asked) => true,
    };
    if still_serving {
        cancel.cancel();
        let _ = timeout(CLOSE_PATIENCE, serving).await;
    }
    let account = match process {
        Some(process) => process.stop(&secrets).await,
        None => String::new(),
    };
    ended.send_replace(Some(account));
}

/// Scrubbed before it is cut, so that no half of a secret is left.
fn presentable(error: &str, secrets: &Secrets) -> String {
    shortened(secrets.scrub(error), MAX_ERROR_BYTES)
}

fn shortened(mut text: String, limit: usize) -> String {
    if text.len() > limit {
        let whole = text.len();
        text.truncate(text.floor_char_boundary(limit));
        text += &format!("… [cut from {whole} bytes]");
    }
    text
}
