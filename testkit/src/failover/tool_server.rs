//! A ticket server over MCP's streamable HTTP. It outlives every node, and makes a ticket for every create.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use http_body_util::{BodyExt, Full};
use rmcp::{
    ServerHandler,
    handler::server::wrapper::Parameters,
    tool, tool_handler, tool_router,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::{bytes::Bytes, task::AbortOnDropHandle};
use warp::{
    Filter,
    http::{HeaderMap, Method, Request, Response},
};

use super::{history::Write, lines::PROJECT};

/// From the write to its answer. A fault in between leaves the outcome unknown.
const ANSWERS_AFTER: Duration = Duration::from_millis(200);

pub(super) struct ToolServer {
    url: String,
    tickets: Tickets,
    _task: AbortOnDropHandle<()>,
}

impl ToolServer {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free loopback port");
        let url = format!("http://{}/mcp", listener.local_addr().expect("a bound address"));
        let tickets = Tickets::default();
        let served = tickets.clone();
        let service = StreamableHttpService::new(
            move || Ok(served.clone()),
            Arc::new(NeverSessionManager::default()),
            StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true),
        );
        let route = (warp::method().and(warp::header::headers_cloned()).and(warp::body::bytes()))
            .then(move |method, headers, body| answer(service.clone(), method, headers, body));
        let task = tokio::spawn(warp::serve(route).incoming(listener).run());
        Self { url, tickets, _task: AbortOnDropHandle::new(task) }
    }

    /// An `mcpServers` file. The name is what makes tickets go here.
    pub fn mcp_config(&self) -> Value {
        json!({ "mcpServers": { "jira": { "url": self.url } } })
    }

    pub fn writes(&self) -> Vec<Write> {
        let tickets = self.tickets.0.lock().unwrap();
        let write = |(index, ticket): (usize, &Create)| Write {
            key: key(index),
            description: ticket.description.clone(),
        };
        tickets.iter().enumerate().map(write).collect()
    }
}

async fn answer(
    service: StreamableHttpService<Tickets, NeverSessionManager>,
    method: Method,
    headers: HeaderMap,
    body: Bytes,
) -> Response<Bytes> {
    let mut request = Request::new(Full::new(body));
    (*request.method_mut(), *request.headers_mut()) = (method, headers);
    // In a task of its own, so that a call that has arrived is recorded even if its sender dies.
    let handling = tokio::spawn(async move { service.handle(request).await });
    let (head, body) = handling.await.expect("the tool server does not panic").into_parts();
    let Ok(body) = body.collect().await;
    Response::from_parts(head, body.to_bytes())
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    summary: String,
    description: String,
    /// JSON, with the labels.
    additional_fields: String,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// Only `labels = "x"`.
    jql: String,
}

#[derive(Clone, Default)]
struct Tickets(Arc<Mutex<Vec<Create>>>);

#[tool_router]
impl Tickets {
    #[tool(description = "Create a ticket")]
    async fn jira_create_issue(&self, Parameters(create): Parameters<Create>) -> String {
        let created = {
            let mut tickets = self.0.lock().unwrap();
            let created = issue((tickets.len(), &create));
            tickets.push(create);
            created
        };
        tokio::time::sleep(ANSWERS_AFTER).await;
        json!({ "issue": created }).to_string()
    }

    #[tool(description = "Find tickets by a label")]
    async fn jira_search(&self, Parameters(Search { jql }): Parameters<Search>) -> Result<String, String> {
        let label = jql.strip_prefix("labels = ").ok_or("only labels can be searched")?;
        let tickets = self.0.lock().unwrap();
        let found = tickets.iter().enumerate().filter(|(_, ticket)| ticket.additional_fields.contains(label));
        Ok(json!({ "issues": found.map(issue).collect::<Vec<_>>() }).to_string())
    }
}

#[tool_handler(name = "recording-tickets")]
impl ServerHandler for Tickets {}

fn key(index: usize) -> String {
    format!("{PROJECT}-{}", index + 1)
}

fn issue((index, ticket): (usize, &Create)) -> Value {
    json!({ "key": key(index), "summary": ticket.summary })
}
