//! Reaching a server and shaking hands with it, in the old protocol or the new.

use std::{sync::Arc, time::Duration};

use rmcp::{
    RoleClient, ServiceError,
    model::ProtocolVersion,
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService},
    transport::{DynamicTransportError, IntoTransport},
};
use tokio::time::timeout;

use super::{
    bearer::Bearer,
    handler::Handler,
    http::{self, Reach},
    process::Process,
    respite::Respite,
    secrets::Secrets,
    tools::Tools,
};
use crate::{Owner, ServerConfig, Transport, credentials::Keeper, tickets};

pub type Service = RunningService<RoleClient, Handler>;

/// The way to a server, with its variables and credentials filled in.
pub struct Route {
    transport: Transport,
    bearer: Option<Arc<Bearer>>,
    respite: Arc<Respite>,
    pub handler: Handler,
    pub secrets: Arc<Secrets>,
    /// What to do if the server turns the credentials down.
    pub credentials_remedy: String,
    pub tools_command: String,
    pub call_command: String,
}

pub struct Link {
    pub service: Service,
    pub process: Option<Process>,
    pub tools: Tools,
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

impl Route {
    pub fn to(config: &ServerConfig, handler: Handler) -> Result<Self, String> {
        let stored = config.stored()?;
        let (transport, variables) = config.resolve(&stored)?;
        let secrets = Arc::new(Secrets::default());
        secrets.learn(&transport, &variables);
        let login = stored.login.filter(|login| {
            let Transport::Http { url, headers } = &transport else { return false };
            let has_token = headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization"));
            *url == login.url && (login.tokens.is_some() || !has_token)
        });
        let bearer = login.map(|login| {
            let (login_command, keeper) = (config.command("login"), config.credentials.clone());
            Arc::new(Bearer { login_command, url: login.url, keeper, secrets: secrets.clone() })
        });
        let (add, login) = (config.command("add"), config.command("login"));
        let credentials_remedy = match config.credentials {
            Keeper::Draft { .. } => super::GIVE_CREDENTIALS.into(),
            _ if bearer.is_some() => format!("Run `{login}`"),
            _ if !stored.secrets.is_empty() => format!("Give a new token with `{add} --replace`"),
            _ if config.owner != Owner::Home => format!("Run `{login}`"),
            _ => format!("Put a valid token in its \"headers\" in mcp.json, or run `{login}`"),
        };
        Ok(Self {
            transport,
            bearer,
            respite: config.respite.clone(),
            handler,
            secrets,
            credentials_remedy,
            tools_command: config.command("tools"),
            call_command: config.command("call"),
        })
    }

    pub async fn open(&self, deadline: Duration) -> Result<Link, String> {
        let mut process = None;
        let cause = match timeout(deadline, self.negotiate(&mut process)).await {
            Ok(Ok((service, tools))) => return Ok(Link { service, process, tools }),
            Ok(Err(failure)) => failure.cause,
            Err(_) => format!("it did not answer within {deadline:?}. {}", remedy(&self.transport)),
        };
        let account = match process {
            Some(process) => process.stop(&self.secrets).await,
            None => String::new(),
        };
        Err(format!("{cause}.{account}"))
    }

    /// The old handshake goes first. A server that knows only the new one refuses it at once, whereas an old
    /// server may meet the new one with silence, or by exiting.
    async fn negotiate(&self, process: &mut Option<Process>) -> Result<(Service, Tools), Failure> {
        let new = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
        let service = if matches!(self.transport, Transport::Tickets { .. }) {
            self.dial(new, process).await?
        } else {
            match self.dial(ClientLifecycleMode::Initialize, process).await {
                Err(old) if old.refused => self.dial(new, process).await.map_err(|_| old)?,
                outcome => outcome?,
            }
        };
        let tools = Tools::of(service.peer().clone()).await.map_err(|error| {
            let known = match &error {
                ServiceError::TransportSend(error) => self.out_of_reach(error).ok(),
                _ => None,
            };
            known.unwrap_or_else(|| {
                format!("it did not list its tools ({error}). {}", remedy(&self.transport))
            })
        })?;
        Ok((service, tools))
    }

    async fn dial(
        &self,
        lifecycle: ClientLifecycleMode,
        process: &mut Option<Process>,
    ) -> Result<Service, Failure> {
        match &self.transport {
            Transport::Stdio { command, args, env, cwd } => {
                let (started, stdout, stdin) = Process::start(command, args, env, cwd.as_deref())?;
                *process = Some(started);
                self.shake_hands((stdout, stdin), lifecycle).await
            }
            Transport::Http { url, headers } => {
                let stream = http::transport(url, headers, self.bearer.clone(), self.respite.clone())?;
                self.shake_hands(stream, lifecycle).await
            }
            Transport::Tickets { folder } => self.shake_hands(tickets::serve(folder)?, lifecycle).await,
        }
    }

    async fn shake_hands<E: std::error::Error + Send + Sync + 'static, A>(
        &self,
        stream: impl IntoTransport<RoleClient, E, A>,
        lifecycle: ClientLifecycleMode,
    ) -> Result<Service, Failure> {
        let mut handler = self.handler.clone();
        if lifecycle != ClientLifecycleMode::Initialize {
            handler.revision = ProtocolVersion::V_2026_07_28;
        }
        handler.serve_with_lifecycle(stream, lifecycle).await.map_err(|error| self.explain(error))
    }

    fn explain(&self, error: ClientInitializeError) -> Failure {
        let remedy = remedy(&self.transport);
        let refusal =
            |why| Failure { cause: format!("it refused the handshake ({why}). {remedy}"), refused: true };
        match (error, &self.transport) {
            (ClientInitializeError::TransportError { error, .. }, Transport::Http { .. }) => {
                self.out_of_reach(&error).map_or_else(refusal, Failure::from)
            }
            (
                ClientInitializeError::TransportError { .. } | ClientInitializeError::ConnectionClosed(_),
                _,
            ) => format!("it stopped before answering. {remedy}").into(),
            (error, _) => refusal(error.to_string()),
        }
    }

    /// The cause and remedy if the server never read the request, and otherwise the bare error.
    fn out_of_reach(&self, error: &DynamicTransportError) -> Result<String, String> {
        match http::reach(error) {
            (Reach::Nowhere, why) => Ok(format!(
                "{} cannot be reached ({why}). {}",
                self.transport.target(),
                remedy(&self.transport)
            )),
            (Reach::Unauthorised, why) => {
                Ok(format!("it wants credentials ({why}). {}", self.credentials_remedy))
            }
            (Reach::NoLogin, why) => Ok(why),
            (Reach::Throttled, why) => Ok(format!("it {why}")),
            (Reach::SessionExpired | Reach::Unknown, why) => Err(why),
        }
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
