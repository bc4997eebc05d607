//! A Core in this process, with its gateway and, if it takes Bridges or other nodes, its link.

use std::{net::SocketAddr, sync::Arc};

use anyhow::{Context as _, Result};
use futures::{FutureExt, future::BoxFuture};
use jarvis_actors::{Core, CoreParts, LearningParts, LinkParts};
use jarvis_gateway::{Gateway, GatewaySettings, MemoryAccess, Operator};
use jarvis_mcp::ServerList;
use jarvis_memory::OnnxEmbedder;
use jarvis_protocol::{ClusterView, NodeVitals, Refusal};
use jarvis_store::Store;
use tokio::net::TcpListener;

use crate::{context::Context, language, memory_parts::open_memories, settings::Settings};

pub struct Plan {
    /// Its name in a cluster.
    pub node: Option<String>,
    pub gateway: SocketAddr,
    pub link: Option<SocketAddr>,
    pub advertise: Option<String>,
}

pub struct Server {
    pub core: Core,
    gateway: Gateway,
    /// Where the link listens, and where others dial it.
    pub link: Option<(SocketAddr, String)>,
}

impl Server {
    pub async fn start(context: &Context, settings: &Settings, store: &Store, plan: Plan) -> Result<Self> {
        let (mut listener, time_zone) = (None, settings.time_zone()?);
        if let Some(address) = plan.link {
            let cannot =
                || format!("cannot listen on {address}; stop what uses it, or give the link another port");
            listener = Some(TcpListener::bind(address).await.with_context(cannot)?);
        }
        let mcp_list = ServerList::load(&context.home)?;
        let core = Core::start(core_parts(context, settings, store, plan.node).await?).await?;
        core.follow_mcp_list(mcp_list);
        let served = core.clone();
        let gateway_settings = GatewaySettings { listen: plan.gateway, ..settings.gateway.clone() };
        let gateway = Gateway::start(
            &gateway_settings,
            store.clone(),
            Arc::new(move |member| served.dialer(member)),
            Arc::new(CoreOperator(core.clone())),
            core.memories().map(|memories| MemoryAccess { memories, time_zone }),
            Some(Arc::new(core.clone())),
        );
        let mut server = match gateway.await {
            Ok(gateway) => Self { core, gateway, link: None },
            Err(error) => {
                core.stop().await;
                return Err(error.into());
            }
        };
        if let Some(listener) = listener
            && let Err(error) = server.open_link(listener, plan.advertise).await
        {
            server.stop().await;
            return Err(error);
        }
        Ok(server)
    }

    async fn open_link(&mut self, listener: TcpListener, advertise: Option<String>) -> Result<()> {
        let (listening, gateway) = (listener.local_addr()?, self.gateway.address());
        let link_address = match advertise {
            Some(address) => address,
            None if listening.ip().is_unspecified() => {
                format!("{}:{}", nix::unistd::gethostname()?.to_string_lossy(), listening.port())
            }
            None => listening.to_string(),
        };
        let gateway_address = match link_address.rsplit_once(':') {
            Some((host, _)) if gateway.ip().is_unspecified() => format!("{host}:{}", gateway.port()),
            _ => gateway.to_string(),
        };
        self.link = Some((listening, link_address.clone()));
        self.core.open_link(LinkParts { listener, link_address, gateway_address }).await
    }

    pub fn gateway(&self) -> SocketAddr {
        self.gateway.address()
    }

    pub fn tls_gateway(&self) -> Option<SocketAddr> {
        self.gateway.tls_address()
    }

    /// Clients stay until the Sessions have gone, so that they see the Tool Calls under way finish.
    pub async fn stop(self) {
        self.core.hand_over().await;
        self.gateway.stop().await;
        self.core.stop().await;
    }
}

async fn core_parts(
    context: &Context,
    settings: &Settings,
    store: &Store,
    node: Option<String>,
) -> Result<CoreParts> {
    let (mcp_servers, ticket_server) = settings.mcp_servers(&context.home)?;
    let github = settings.github.server(&mcp_servers)?;
    let polling = settings.github.polling(github, &settings.gateway.webhooks)?;
    let models = settings.models()?;
    let embedder = Arc::new(OnnxEmbedder::load_for_routing(
        models.onnx_on_demand().await?,
        &models.embedding().await?,
        models.unload_after(),
    )?);
    let language_models = language::open(settings, &models).await?;
    let turn_settings = jarvis_orchestrator::Settings {
        tickets: settings.tickets.clone(),
        ticket_server,
        policies: settings.tools.clone(),
        time_zone: settings.time_zone()?,
        models: language::choices(settings),
        github_server: github.map(|server| server.name.clone()),
        agents: settings.agents.clone(),
        other_servers: Vec::new(),
        guests: Default::default(),
    };
    let learning = LearningParts::choose(
        settings.memory.learning,
        &settings.language,
        &language_models.default,
        &models,
    )
    .await?;
    let memories = Some(
        open_memories(context, &settings.memory, models, store, embedder.clone(), node.as_deref()).await?,
    );
    let (store, mcp_settings) = (store.clone(), settings.mcp);
    Ok(CoreParts {
        node,
        store,
        models: language_models,
        embedder,
        memories,
        learning,
        mcp_servers,
        mcp_settings,
        polling,
        settings: turn_settings,
    })
}

struct CoreOperator(Core);

impl Operator for CoreOperator {
    fn snapshot(&self) -> BoxFuture<'_, Result<ClusterView, Refusal>> {
        self.0.inspect().map(Ok).boxed()
    }

    fn restart(&self, node: String, actor: String) -> BoxFuture<'_, Result<(), Refusal>> {
        async move { self.0.restart(&node, &actor).await }.boxed()
    }

    fn drain(&self, node: String, draining: bool) -> BoxFuture<'_, Result<(), Refusal>> {
        async move { self.0.drain(&node, draining).await }.boxed()
    }

    fn vitals(&self) -> NodeVitals {
        self.0.vitals()
    }

    fn notices_posted(&self) {
        self.0.notices_posted();
    }
}
