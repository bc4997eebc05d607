//! Reaching a server and shaking hands with it, in the old protocol or the new.

use std::time::Duration;

use jarvis_protocol::ToolSchema;
use rmcp::{
    RoleClient,
    model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion},
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService},
    transport::IntoTransport,
};
use tokio::time::timeout;

use super::{
    http::{self, Reach},
    process::Process,
    secrets::Secrets,
};
use crate::{Transport, tickets};

pub const CREDENTIALS_REMEDY: &str =
    "Put a valid token in its \"headers\" in mcp.json; signing in with OAuth is not supported";

pub type Service = RunningService<RoleClient, ClientConfig>;

pub struct Link {
    pub service: Service,
    pub process: Option<Process>,
    pub tools: Vec<ToolSchema>,
}

struct Failure {
    cause: String,
    /// The server answered, and would have none of this handshake.
    refused: bool,
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self { cause, refused: false }
    }
}

impl Link {
    pub async fn open(transport: &Transport, secrets: &Secrets, deadline: Duration) -> Result<Self, String> {
        let mut process = None;
        let cause = match timeout(deadline, negotiate(transport, &mut process)).await {
            Ok(Ok((service, tools))) => return Ok(Self { service, process, tools }),
            Ok(Err(failure)) => failure.cause,
            Err(_) => format!("it did not answer within {deadline:?}. {}", remedy(transport)),
        };
        let account = match process {
            Some(process) => process.stop(secrets).await,
            None => String::new(),
        };
        Err(format!("{cause}.{account}"))
    }
}

/// The old handshake goes first. A server that knows only the new one refuses it at once, whereas an old
/// server may meet the new one with silence, or by exiting.
async fn negotiate(
    transport: &Transport,
    process: &mut Option<Process>,
) -> Result<(Service, Vec<ToolSchema>), Failure> {
    let new = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    let service = if matches!(transport, Transport::Tickets { .. }) {
        dial(transport, new, process).await?
    } else {
        match dial(transport, ClientLifecycleMode::Initialize, process).await {
            Err(old) if old.refused => dial(transport, new, process).await.map_err(|_| old)?,
            outcome => outcome?,
        }
    };
    if service.peer_info().is_some_and(|server| server.capabilities.tools.is_none()) {
        return Ok((service, Vec::new()));
    }
    let tools = service
        .list_all_tools()
        .await
        .map_err(|error| format!("it did not list its tools ({error}). {}", remedy(transport)))?;
    let tools = tools.into_iter().map(|tool| ToolSchema {
        name: tool.name.into_owned(),
        description: tool.description.unwrap_or_default().into_owned(),
        input_schema: tool.input_schema.as_ref().clone().into(),
    });
    Ok((service, tools.collect()))
}

async fn dial(
    transport: &Transport,
    lifecycle: ClientLifecycleMode,
    process: &mut Option<Process>,
) -> Result<Service, Failure> {
    match transport {
        Transport::Stdio { command, args, env, cwd } => {
            let (started, stdout, stdin) = Process::start(command, args, env, cwd.as_deref())?;
            *process = Some(started);
            shake_hands((stdout, stdin), lifecycle, transport).await
        }
        Transport::Http { url, headers } => {
            shake_hands(http::transport(url, headers)?, lifecycle, transport).await
        }
        Transport::Tickets { folder } => shake_hands(tickets::serve(folder)?, lifecycle, transport).await,
    }
}

async fn shake_hands<E: std::error::Error + Send + Sync + 'static, A>(
    stream: impl IntoTransport<RoleClient, E, A>,
    lifecycle: ClientLifecycleMode,
    transport: &Transport,
) -> Result<Service, Failure> {
    let jarvis = Implementation::new("jarvis", env!("CARGO_PKG_VERSION"));
    let mut client = ClientConfig::new(ClientCapabilities::default(), jarvis);
    if lifecycle == ClientLifecycleMode::Initialize {
        client.protocol_version = ProtocolVersion::V_2025_11_25;
    }
    client.serve_with_lifecycle(stream, lifecycle).await.map_err(|error| explain(error, transport))
}

fn explain(error: ClientInitializeError, transport: &Transport) -> Failure {
    let remedy = remedy(transport);
    let refusal =
        |why| Failure { cause: format!("it refused the handshake ({why}). {remedy}"), refused: true };
    match (error, transport) {
        (ClientInitializeError::TransportError { error, .. }, Transport::Http { .. }) => {
            match http::reach(&error) {
                (Reach::Nowhere, why) => {
                    format!("{} cannot be reached ({why}). {remedy}", transport.target()).into()
                }
                (Reach::Unauthorised, why) => {
                    format!("it wants credentials ({why}). {CREDENTIALS_REMEDY}").into()
                }
                (_, why) => refusal(why),
            }
        }
        (ClientInitializeError::TransportError { .. } | ClientInitializeError::ConnectionClosed(_), _) => {
            format!("it stopped before answering. {remedy}").into()
        }
        (error, _) => refusal(error.to_string()),
    }
}

fn remedy(transport: &Transport) -> &'static str {
    match transport {
        Transport::Stdio { .. } => "Check its command, arguments and env in mcp.json",
        Transport::Http { url, .. } if url.trim_end_matches('/').ends_with("/sse") => {
            "The old SSE transport is not supported: use its streamable HTTP address, which often ends in /mcp"
        }
        Transport::Http { .. } => "Check that it is running, and its address in mcp.json",
        Transport::Tickets { .. } => "Check that the tickets folder is writable",
    }
}
