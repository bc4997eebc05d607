//! Starting and stopping the Core, and opening Connections to it.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::FutureExt;
use jarvis_client::{Dialer, Link};
use jarvis_mcp::ServerConfig;
use jarvis_memory::Embedder;
use jarvis_orchestrator::{Settings, example_texts, warm_up_prompts};
use jarvis_protocol::*;
use jarvis_providers::LanguageModel;
use jarvis_store::Store;
use jarvis_supervisor::{Address, Child, Restart, Supervisor};
use tokio::sync::{mpsc, oneshot};

use crate::{
    McpSettings,
    connection::{self, ConnectionActor, Line, Progress, UNREAD_EVENTS},
    embeddings::Embeddings,
    mcp_server::McpServers,
    services::{Services, refusal},
    sessions::Sessions,
};

const WELCOME_DEADLINE: Duration = Duration::from_secs(30);
/// How long a shutdown waits for Tool Calls under way, whose outcome would otherwise be unknown.
const CALLS_ALLOWANCE: Duration = Duration::from_secs(10);

pub struct CoreParts {
    pub store: Store,
    pub model: Arc<dyn LanguageModel>,
    pub embedder: Arc<dyn Embedder>,
    pub mcp_servers: Vec<ServerConfig>,
    pub mcp_settings: McpSettings,
    pub settings: Settings,
}

#[derive(Clone)]
pub struct Core {
    services: Arc<Services>,
    sessions: Sessions,
    connections: Supervisor,
    mcp_servers: Supervisor,
}

impl Core {
    /// Also takes up every turn that an earlier run left unfinished.
    pub async fn start(parts: CoreParts) -> anyhow::Result<Self> {
        let CoreParts { store, model, embedder, mcp_servers, mcp_settings, settings } = parts;
        store.close_connections(Timestamp::now()).await?;
        let unsettled = store.unsettled_sessions().await?;
        let (mcp_servers, mcp_children) = McpServers::new(mcp_servers, mcp_settings);
        let embeddings = Embeddings::new(embedder);
        let services =
            Arc::new(Services { store, model, embeddings, mcp_servers, settings, calls: Default::default() });
        let core = Self {
            sessions: Sessions::new(services.clone(), Supervisor::start("Sessions", Vec::new()).await?),
            connections: Supervisor::start("Connections", Vec::new()).await?,
            mcp_servers: Supervisor::start("McpServers", mcp_children).await?,
            services,
        };
        for session in &unsettled {
            core.sessions.load(session, None);
        }
        Ok(core)
    }

    /// Does ahead of time what the first turn would otherwise wait for.
    pub async fn warm_up(&self) {
        let services = self.services.clone();
        let _ = tokio::task::spawn_blocking(move || services.embeddings.of(&example_texts())).await;
        for prompt in warm_up_prompts(&self.services.settings) {
            self.services.model.warm(prompt).await;
        }
    }

    /// The caller has authenticated `member`.
    pub fn dialer(&self, member: Member) -> Dialer {
        let core = self.clone();
        Arc::new(move |hello| core.clone().connect(member, hello).boxed())
    }

    async fn connect(self, member: Member, hello: Hello) -> Result<Link, Refusal> {
        hello.validate()?;
        let (store, now) = (&self.services.store, Timestamp::now());
        let today = self.services.settings_for(member.user).await.map_err(refusal)?.local(now).date();
        let session = store.join_session(member, hello.join, today).await.map_err(refusal)?;
        let record = Arc::new(Connection {
            id: ConnectionId::generate(),
            session: session.id,
            user: member.user,
            connector_type: hello.connector_type,
            link_id: hello.link_id,
            capabilities: hello.capabilities,
            tools: hello.tools,
            status: ConnectionStatus::Connected,
            connected_at: now,
            disconnected_at: None,
        });
        store.connection_opened(member.workspace, &record).await.map_err(refusal)?;
        let (to_client, from_core) = mpsc::channel(UNREAD_EVENTS);
        let (to_core, from_client) = mpsc::channel(limits::INPUTS_IN_FLIGHT);
        let (welcome, welcomed) = oneshot::channel();
        let address = Address::default();
        let name = format!("Connection {}", record.id);
        let line = Arc::new(Line {
            session: self.sessions.load(&session, Some((record.id, address.clone()))),
            record,
            member,
            services: self.services.clone(),
            to_client,
            progress: Mutex::new(Progress::new(hello.cursor, welcome)),
        });
        tokio::spawn(connection::admit(from_client, Arc::downgrade(&line), address.clone()));
        self.connections
            .add(Child::new(name, Restart::OnFailure, &address, move || (ConnectionActor, line.clone())));
        match tokio::time::timeout(WELCOME_DEADLINE, welcomed).await {
            Ok(Ok(())) => Ok(Link { to_core, from_core }),
            _ => Err(Refusal::new(
                ErrorCode::Unavailable,
                "the Session could not be loaded; the Core's log has the cause",
            )),
        }
    }

    /// Ends a Session's actor as a crash would. It restarts from the database.
    pub fn restart_session(&self, session: SessionId) {
        if let Some(loaded) = self.sessions.find(session) {
            loaded.address.kill();
        }
    }

    pub fn restart_connection(&self, session: SessionId, connection: ConnectionId) {
        if let Some(address) =
            self.sessions.find(session).and_then(|loaded| loaded.attached.lock().get(&connection).cloned())
        {
            address.kill();
        }
    }

    pub fn restart_mcp_server(&self, name: &str) {
        self.services.mcp_servers.kill(name);
    }

    pub async fn stop(&self) {
        self.services.calls.close();
        let _ = tokio::time::timeout(CALLS_ALLOWANCE, self.services.calls.wait()).await;
        self.connections.stop().await;
        self.sessions.stop().await;
        self.mcp_servers.stop().await;
    }
}
