//! Starting and stopping the Core, and opening Connections to it.

use std::{sync::Arc, time::Duration};

use futures::FutureExt;
use jarvis_client::{Dialer, Link};
use jarvis_mcp::{ServerConfig, ServerList};
use jarvis_memory::{Embedder, Memories};
use jarvis_orchestrator::{Settings, example_texts, warm_up_prompts};
use jarvis_protocol::*;
use jarvis_store::Store;
use jarvis_supervisor::{Address, Child, Restart, Supervisor, routine};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};

use crate::{
    LanguageModels, LearningParts, McpSettings, PollingParts, changes,
    cluster::{ALONE, Membership, Roster},
    connection::{self, ConnectionActor, Line, Progress, UNREAD_EVENTS},
    connection_tools::ConnectionTools,
    embeddings::Embeddings,
    mcp_server::McpServers,
    memory, polling, scheduler,
    services::{Services, refusal},
    session::CALLS_ALLOWANCE,
    sessions::Sessions,
};

const WELCOME_DEADLINE: Duration = Duration::from_secs(30);
/// For releasing the Sessions, after their Tool Calls have had their time.
const RELEASE_ALLOWANCE: Duration = Duration::from_secs(3);
const HAND_OVER_AGAIN: Duration = Duration::from_millis(20);

pub struct CoreParts {
    /// Its name in a cluster, which it enters with `open_link`. With none, it is the only Core.
    pub node: Option<String>,
    pub store: Store,
    pub models: LanguageModels,
    pub embedder: Arc<dyn Embedder>,
    /// With none, turns recall nothing and nothing is indexed.
    pub memories: Option<Memories>,
    /// With none, no facts are distilled.
    pub learning: Option<LearningParts>,
    pub mcp_servers: Vec<ServerConfig>,
    pub mcp_settings: McpSettings,
    /// With none, only webhooks tell of pull requests.
    pub polling: Option<PollingParts>,
    pub settings: Settings,
}

#[derive(Clone)]
pub struct Core {
    pub(crate) services: Arc<Services>,
    pub(crate) sessions: Sessions,
    pub(crate) membership: Arc<Membership>,
    connections: Supervisor,
    memory: Supervisor,
    notices: Supervisor,
}

impl Core {
    /// The only Core also takes up every turn that an earlier run left unfinished.
    pub async fn start(parts: CoreParts) -> anyhow::Result<Self> {
        let CoreParts {
            node,
            store,
            models,
            embedder,
            memories,
            learning,
            mcp_servers,
            mcp_settings,
            polling,
            settings,
        } = parts;
        if node.is_none() {
            if let Some(live) = store.nodes().await?.iter().find(|node| node.is_live()) {
                anyhow::bail!(
                    "a cluster is using this database, as node `{}`; name its file with --cluster",
                    live.name
                );
            }
            store.forget_earlier_run(ALONE).await?;
        }
        let roster = watch::Sender::new(Roster::new(node.clone()));
        let node = node.unwrap_or_else(|| ALONE.to_owned());
        let mcp_servers = McpServers::start(mcp_servers, mcp_settings).await?;
        let services = Arc::new(Services {
            store: store.on_node(&node),
            node,
            roster,
            models,
            embeddings: Embeddings::new(embedder),
            memories,
            mcp_servers,
            connection_tools: ConnectionTools::new(mcp_settings.call_deadline()),
            logins: Default::default(),
            changes: Default::default(),
            tally: Default::default(),
            settings,
            scheduler: Default::default(),
            stopped: Default::default(),
        });
        let sessions = Sessions::new(services.clone(), Supervisor::start("Sessions", Vec::new()).await?);
        let mut notices = vec![
            routine("Scheduler", (services.clone(), sessions.clone()), scheduler::keep_delivering),
            routine("Changes", services.clone(), changes::keep_relaying),
        ];
        notices.extend(polling.map(|parts| polling::child(services.clone(), parts)));
        let core = Self {
            sessions,
            connections: Supervisor::start("Connections", Vec::new()).await?,
            memory: Supervisor::start("Memory", memory::children(&services, learning)).await?,
            notices: Supervisor::start("Notices", notices).await?,
            membership: Arc::default(),
            services,
        };
        core.sessions.adopt_unattended().await?;
        Ok(core)
    }

    pub fn memories(&self) -> Option<Memories> {
        self.services.memories.clone()
    }

    /// Does ahead of time what the first turn would otherwise wait for.
    pub async fn warm_up(&self) {
        let services = self.services.clone();
        let _ = tokio::task::spawn_blocking(move || services.embeddings.of(&example_texts())).await;
        for prompt in warm_up_prompts(&self.services.settings) {
            self.services.models.default.warm(prompt).await;
        }
    }

    /// The caller has authenticated `member`.
    pub fn dialer(&self, member: Member) -> Dialer {
        let core = self.clone();
        Arc::new(move |hello| {
            // In a task of its own, so that a caller who gives up leaves no Connection half opened.
            let connecting = tokio::spawn(core.clone().connect(member, hello));
            connecting
                .map(|connected| {
                    connected.unwrap_or_else(|_| Err(Refusal::unavailable("the Core is stopping")))
                })
                .boxed()
        })
    }

    async fn connect(self, member: Member, hello: Hello) -> Result<Link, Refusal> {
        hello.validate()?;
        if !self.services.roster.borrow().is_serving() {
            return Err(Refusal::unavailable(
                "this node is starting or stopping; dial another, or try again shortly",
            ));
        }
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
        if let Err(error) = store.connection_opened(member.workspace, &record).await {
            // The commit may have gone through all the same.
            connection::record_closed(self.services.clone(), member.workspace, record);
            return Err(refusal(error));
        }
        let (to_client, from_core) = mpsc::channel(UNREAD_EVENTS);
        let (to_core, from_client) = mpsc::channel(limits::INPUTS_IN_FLIGHT);
        let (welcome, welcomed) = oneshot::channel();
        let address = Address::default();
        let name = format!("Connection {}", record.id);
        // Not against a Snapshot, which may come from a writer that has yet to learn that it was fenced.
        let cursor = hello.cursor.map(|cursor| cursor.min(session.last_seq));
        let line = Arc::new(Line {
            seat: self
                .sessions
                .seat(session.workspace, session.id, |seat| seat.attach(record.id, address.clone())),
            record,
            member,
            services: self.services.clone(),
            to_client,
            progress: Mutex::new(Progress::new(cursor, welcome)),
        });
        let open_line = Arc::downgrade(&line);
        tokio::spawn(connection::admit(from_client, open_line.clone(), address.clone()));
        self.connections
            .add(Child::new(name, Restart::OnFailure, &address, move || (ConnectionActor, line.clone())));
        let welcomed = tokio::time::timeout(WELCOME_DEADLINE, welcomed).await.ok().and_then(Result::ok);
        welcomed.ok_or_else(|| {
            Refusal::unavailable("the Session could not be loaded; the Core's log has the cause")
        })??;
        // Only now, since no Tool Call may come before the Welcome.
        if let Some(line) = open_line.upgrade() {
            if !line.record.tools.is_empty() {
                self.services.connection_tools.register(line.record.id, address);
            }
            self.services.changes.connection_changed(&line.record);
        }
        Ok(Link { to_core, from_core })
    }

    /// From now on, servers that are added to this list, changed or removed are taken up.
    pub fn follow_mcp_list(&self, list: ServerList) {
        self.services.mcp_servers.follow(list);
    }

    /// Ends the server's actor as a crash would.
    pub fn restart_mcp_server(&self, name: &str) {
        self.services.mcp_servers.kill(name);
    }

    /// Releases every Session, for the other nodes to take, and takes no more. Connections go on working.
    pub async fn hand_over(&self) {
        if self.services.roster.send_if_modified(Roster::begin_stopping) {
            let releasing = async {
                self.announce_leaving().await;
                while self.sessions.hand_over() > 0 {
                    tokio::time::sleep(HAND_OVER_AGAIN).await;
                }
            };
            let _ = tokio::time::timeout(CALLS_ALLOWANCE + RELEASE_ALLOWANCE, releasing).await;
        }
    }

    pub async fn stop(&self) {
        self.hand_over().await;
        self.services.stopped.cancel();
        self.notices.stop().await;
        self.connections.stop().await;
        self.sessions.stop().await;
        self.memory.stop().await;
        self.close_link().await;
        self.services.mcp_servers.stop().await;
    }
}
