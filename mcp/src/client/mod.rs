//! One connection to one MCP server. It never reconnects and never repeats a call: both are its owner's
//! to decide.

mod bearer;
mod declined;
mod handler;
mod http;
mod link;
mod outcome;
mod process;
mod respite;
mod secrets;
mod tools;

use std::{sync::Arc, time::Duration};

use jarvis_protocol::{ServerTool, ToolResult, ToolSchema};
use rmcp::{
    Peer, RoleClient,
    model::{CallToolRequestParams, CallToolResponse, InputRequest, InputResponses},
};
use serde_json::{Map, Value, json};
use tokio::{sync::watch, time::timeout};

use self::{
    declined::Question,
    handler::Handler,
    link::{Link, Route, Service},
    process::Process,
    tools::{Listed, Tools},
};
pub(crate) use self::{
    http::{http_client, is_loopback},
    respite::Respite,
    secrets::{Secrets, is_secret_name},
    tools::described,
};
use crate::{Asker, ServerConfig, atlassian::Adapter};

const MAX_ARGUMENT_BYTES: usize = 1 << 20;
const MAX_ERROR_BYTES: usize = 2000;
/// How often a server may answer one call by asking for more.
const MAX_ROUNDS: usize = 10;
/// Before a call goes on whose server asked for nothing but time.
const ROUND_PAUSE: Duration = Duration::from_millis(250);
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

/// Says the cause and the remedy, and holds no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("MCP server \"{server}\" is not available: {cause}")]
pub struct McpError {
    pub server: String,
    pub cause: String,
}

/// The remedy when a server that is being added refuses its credentials.
const GIVE_CREDENTIALS: &str = "Give a valid token with --token or --secret, or use --login";

impl McpError {
    /// If a server that is being added refused its credentials, the same error with no command's flags in it.
    pub fn about_credentials(&self) -> Option<Self> {
        let cause = self.cause.replace(GIVE_CREDENTIALS, "Check the token");
        (cause != self.cause).then(|| Self { server: self.server.clone(), cause })
    }
}

/// Dropping the last clone ends the connection and the server's process.
#[derive(Clone)]
pub struct McpClient(Arc<Connection>);

struct Connection {
    name: String,
    peer: Peer<RoleClient>,
    tools: Arc<Tools>,
    atlassian: Adapter,
    route: Arc<Route>,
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
    /// Starts or reaches the server, and lists its tools. Its questions for the user are declined.
    pub async fn connect(config: &ServerConfig, deadline: Duration) -> Result<Self, McpError> {
        Self::connect_asking(config, deadline, None).await
    }

    pub async fn connect_asking(
        config: &ServerConfig,
        deadline: Duration,
        asker: Option<Box<dyn Asker>>,
    ) -> Result<Self, McpError> {
        let failed = |cause| McpError { server: config.name.clone(), cause };
        let route = Arc::new(Route::to(config, Handler::new(&config.name, asker)).map_err(failed)?);
        let Link { service, process, tools } =
            route.open(deadline).await.map_err(|cause| failed(presentable(&cause, &route.secrets)))?;

        let (peer, tools) = (service.peer().clone(), Arc::new(tools));
        let (closing, asked_to_close) = watch::channel(false);
        let (ended, ending) = watch::channel(None);
        tokio::spawn(attend(service, process, tools.clone(), route.clone(), asked_to_close, ended));
        let (name, atlassian) = (config.name.clone(), Adapter::new(config.jira_site.clone()));
        Ok(Self(Arc::new(Connection { name, peer, tools, atlassian, route, closing, ending })))
    }

    /// The server's tools now. They follow the changes that it announces.
    pub fn tools(&self) -> Arc<[ToolSchema]> {
        let listed = self.listed();
        let added = self.0.atlassian.tools(&listed).into_iter().map(|(tool, _)| tool);
        listed.iter().cloned().chain(added).collect()
    }

    /// Its tools for Agents to choose from, each with what the server claims of it.
    pub fn claimed_tools(&self) -> Vec<ServerTool> {
        let (Listed { schemas, claims }, atlassian) = (self.0.tools.current(), &self.0.atlassian);
        let own = schemas.iter().cloned().zip(claims.iter().copied());
        let all = own
            .filter(|(tool, _)| !atlassian.replaces(&schemas, &tool.name))
            .chain(atlassian.tools(&schemas));
        all.map(|(schema, claim)| ServerTool { server: self.0.name.clone(), schema, claim }).collect()
    }

    /// Only those that the server itself has.
    pub(crate) fn listed(&self) -> Arc<[ToolSchema]> {
        self.0.tools.current().schemas
    }

    /// Has the call carried out at most once. At the deadline, or if this future is dropped, the server is
    /// told to cancel, which it may ignore. The time that a user takes over a question does not count.
    pub async fn call(&self, tool: &str, arguments: Value, deadline: Duration) -> ToolResult {
        match self.0.atlassian.call(self, tool, &arguments, deadline).await {
            Some(result) => result,
            None => self.call_listed(tool, arguments, deadline).await,
        }
    }

    pub(crate) async fn call_listed(&self, tool: &str, arguments: Value, deadline: Duration) -> ToolResult {
        let request = match self.request(tool, arguments, deadline).await {
            Ok(request) => request,
            Err(cause) => return ToolResult::NotSent { error: self.about_server(&cause) },
        };
        let handler = &self.0.route.handler;
        let declined = handler.declined.begin_call();
        match (handler.within(deadline, self.converse(request, &declined)).await, declined.get()) {
            (Some(result), None) => result,
            (Some(result), Some(question)) => self.unanswered(tool, question, result),
            (None, _) => ToolResult::Unknown {
                error: self.about_server(&format!("did not answer within {deadline:?}")),
            },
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

    async fn request(
        &self,
        tool: &str,
        arguments: Value,
        deadline: Duration,
    ) -> Result<CallToolRequestParams, String> {
        if *self.0.closing.borrow() || self.0.peer.is_transport_closed() || self.0.ending.borrow().is_some() {
            return Err("is not running".into());
        }
        if !self.0.tools.include(tool, deadline).await {
            let command = &self.0.route.tools_command;
            return Err(format!("has no tool {tool}. `{command}` lists those that it has"));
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

    /// Since 2026-07-28 a server that needs input ends the request, and the next one carries the answers.
    async fn converse(&self, mut request: CallToolRequestParams, declined: &Question) -> ToolResult {
        let failed = |cause: &str| ToolResult::Failed { error: self.about_server(cause) };
        for round in 0..MAX_ROUNDS {
            let wanted = match self.0.peer.call_tool_once(request.clone()).await {
                Ok(CallToolResponse::Complete(result)) => return self.answer(result),
                Ok(CallToolResponse::InputRequired(wanted)) => wanted,
                Ok(_) => {
                    let error = self.about_server("started a background task, which Jarvis cannot follow");
                    return ToolResult::Unknown { error };
                }
                Err(error) => {
                    return match self.fault(error) {
                        ToolResult::NotSent { error } if round > 0 => ToolResult::Failed { error },
                        result => result,
                    };
                }
            };
            let mut answers = InputResponses::new();
            for (key, question) in wanted.input_requests.unwrap_or_default() {
                let InputRequest::Elicitation(question) = question else {
                    return failed("asked for a model or for folders, which Jarvis does not lend");
                };
                answers.insert(
                    key,
                    json!(self.0.route.handler.answer(question.params, Some(declined.clone())).await),
                );
            }
            if answers.is_empty() {
                // With nothing to add, the next request would be the first one over again.
                if wanted.request_state.is_none() {
                    return failed("asked for input without saying which");
                }
                tokio::time::sleep(ROUND_PAUSE).await;
            }
            request.input_responses = Some(answers).filter(|answers| !answers.is_empty());
            request.request_state = wanted.request_state;
        }
        failed(&format!("still wanted more input after {MAX_ROUNDS} rounds"))
    }

    fn about_server(&self, cause: &str) -> String {
        format!("MCP server \"{}\" {}", self.0.name, presentable(cause, &self.0.route.secrets))
    }
}

/// Owns the connection until the server goes, it is closed, or its last client is dropped.
async fn attend(
    service: Service,
    mut process: Option<Process>,
    tools: Arc<Tools>,
    route: Arc<Route>,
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
        never = tools.follow(&route.handler.tools_changed) => match never {},
        _ = asked_to_close.wait_for(|asked| *asked) => true,
    };
    if still_serving {
        cancel.cancel();
        let _ = timeout(CLOSE_PATIENCE, serving).await;
    }
    let account = match process {
        Some(process) => process.stop(&route.secrets).await,
        None => String::new(),
    };
    ended.send_replace(Some(account));
}

/// Scrubbed before it is cut, so that no half of a secret is left.
pub(crate) fn presentable(error: &str, secrets: &Secrets) -> String {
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
