//! The way to a Core: a cluster's, the one that runs in this home, or one started inside this process.

use std::{
    fs,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context as _, Result, bail};
use futures::{FutureExt, TryFutureExt, future::BoxFuture};
use jarvis_actors::Core;
use jarvis_client::{Dialer, RestClient};
use jarvis_gateway::{FindGateway, local_client, local_dialer, local_login};
use jarvis_protocol::{ErrorCode, Member, Refusal, Tokens, User};
use jarvis_store::{CoreLock, NodeRecord, Store, StoreError};
use tokio::{net::TcpStream, sync::Mutex, time::timeout};

use crate::{
    bots::Bots,
    context::Context,
    owner::ensure_owner,
    restart,
    server::{Plan, Server},
    settings::Settings,
};

/// A Core with no cluster leaves its addresses in its home, for other commands.
const GATEWAY_FILE: &str = "core.address";
const LINK_FILE: &str = "link.address";
pub const NO_NODE: &str =
    "no node of the cluster is running, or none has a gateway that can be reached from here";
const CLOSE_ALLOWANCE: Duration = Duration::from_secs(5);
const GATEWAY_ANSWERS_WITHIN: Duration = Duration::from_secs(2);
/// Another process holds the lock, and may be fetching models before it listens.
const OTHER_CORE_STARTS_WITHIN: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct Host(Arc<Inner>);

struct Inner {
    context: Context,
    settings: Settings,
    store: Store,
    member: Member,
    own: Mutex<Option<OwnCore>>,
}

struct OwnCore {
    server: Server,
    bots: Option<Bots>,
    /// A cluster's nodes may share a home, and have none.
    lock: Option<CoreLock>,
}

struct FoundCore {
    gateway: SocketAddr,
    /// If it is in this process.
    core: Option<Core>,
}

pub struct Serving {
    pub core: Core,
    pub gateway: SocketAddr,
    pub tls: Option<SocketAddr>,
    pub link: Option<SocketAddr>,
}

impl Serving {
    pub fn urls(&self) -> String {
        let secure = self.tls.map(|address| format!(" and https://{address}"));
        format!("http://{}{}", self.gateway, secure.unwrap_or_default())
    }
}

impl Host {
    /// Uses the running Core, or else runs one, on any free port, until `stop`.
    pub async fn reach(context: &Context, settings: &Settings) -> Result<Self> {
        let host = Self::open(context, settings).await?;
        host.find_core().await?;
        Ok(host)
    }

    /// The lock for `serve`. With no cluster, it fails if this home has a Core already.
    pub fn claim(context: &Context, plan: &Plan) -> Result<Option<CoreLock>> {
        if plan.node.is_none() && context.cluster.is_some() {
            bail!(
                "this runs a Core of its own; leave out --cluster, or pair with the cluster and run `jarvis bridge`"
            );
        }
        plan.node.is_none().then(|| restart::claim(&context.home)).transpose()
    }

    pub async fn serve(
        context: &Context,
        settings: &Settings,
        plan: Plan,
        lock: Option<CoreLock>,
    ) -> Result<(Self, Serving)> {
        let host = Self::open(context, settings).await?;
        let mut own = host.start_core(lock, plan).await?;
        let gateway = own.server.gateway();
        let find: FindGateway = Arc::new(move || std::future::ready(Ok(gateway)).boxed());
        own.bots = Bots::start(settings, host.store(), &find).await?;
        let Server { core, link, .. } = &own.server;
        let serving = Serving {
            core: core.clone(),
            gateway,
            tls: own.server.tls_gateway(),
            link: link.as_ref().map(|link| link.0),
        };
        *host.0.own.lock().await = Some(own);
        Ok((host, serving))
    }

    /// Finds no Core until one is needed.
    pub async fn open(context: &Context, settings: &Settings) -> Result<Self> {
        let store = context.open_store(settings).await?;
        let member = ensure_owner(context, &store).await?;
        let (context, settings) = (context.clone(), settings.clone());
        Ok(Self(Arc::new(Inner { context, settings, store, member, own: Mutex::default() })))
    }

    /// Each dial finds the Core afresh, so a command carries on when the one that it was using exits.
    pub fn dialer(&self) -> Dialer {
        let host = self.clone();
        Arc::new(move |hello| {
            let (found, Inner { store, member, .. }) = (host.found(), &*host.0);
            let (store, member) = (store.clone(), *member);
            async move {
                let dialer = match found.await? {
                    FoundCore { core: Some(core), .. } => core.dialer(member),
                    FoundCore { gateway, .. } => local_dialer(gateway, store, member),
                };
                dialer(hello).await
            }
            .boxed()
        })
    }

    pub fn gateway_finder(&self) -> FindGateway {
        let host = self.clone();
        Arc::new(move || host.found().map_ok(|found| found.gateway).boxed())
    }

    pub fn store(&self) -> &Store {
        &self.0.store
    }

    pub async fn rest_client(&self) -> Result<RestClient> {
        Ok(local_client(self.find_core().await?.gateway, self.0.store.clone(), self.0.member)?)
    }

    /// Of the Core that runs now. It starts none.
    pub async fn gateway(&self) -> Option<SocketAddr> {
        match self.0.context.cluster {
            Some(_) => cluster_gateway(&self.0.store).await.ok()?,
            None => running_core(&self.0.context).await,
        }
    }

    pub async fn log_in(&self) -> Result<Tokens> {
        Ok(local_login(&self.0.store, self.0.member, &self.0.settings.gateway).await?)
    }

    pub fn member(&self) -> Member {
        self.0.member
    }

    pub async fn user(&self) -> Result<User> {
        Ok(self.0.store.user(self.0.member.user).await?)
    }

    /// Whether the Core is in this process.
    pub async fn runs_core(&self) -> bool {
        self.0.own.lock().await.is_some()
    }

    /// Loads the models in the background, if the Core is in this process and keeps them.
    pub async fn warm_up(&self) {
        if let Some(core) = self.0.own.lock().await.as_ref().map(|own| own.server.core.clone())
            && self.0.settings.unload_after_minutes.is_none()
        {
            tokio::spawn(async move { core.warm_up().await });
        }
    }

    pub async fn stop(self) {
        if let Some(own) = self.0.own.lock().await.take() {
            if own.lock.is_some() {
                forget_addresses(&self.0.context);
            }
            if let Some(bots) = own.bots {
                bots.stop().await;
            }
            own.server.stop().await;
        }
        // A query to a database that is away would never end.
        let _ = timeout(CLOSE_ALLOWANCE, self.0.store.close()).await;
    }

    /// In a task of its own, so that a caller who gives up leaves no Core half started.
    fn found(&self) -> BoxFuture<'static, Result<FoundCore, Refusal>> {
        let host = self.clone();
        let found = tokio::spawn(async move { host.find_core().await });
        let refuse = |error| Refusal::new(ErrorCode::Unavailable, format!("{error:#}"));
        found.map(move |found| found.map_err(anyhow::Error::from).flatten().map_err(refuse)).boxed()
    }

    async fn find_core(&self) -> Result<FoundCore> {
        let Inner { context, store, own, .. } = &*self.0;
        if context.cluster.is_some() {
            let gateway = cluster_gateway(store).await?.context(NO_NODE)?;
            return Ok(FoundCore { gateway, core: None });
        }
        let mut own = own.lock().await;
        let started = Instant::now();
        loop {
            if let Some(own) = &*own {
                return Ok(FoundCore { gateway: own.server.gateway(), core: Some(own.server.core.clone()) });
            }
            match CoreLock::acquire(&context.home) {
                Ok(lock) => {
                    let plan = Plan {
                        node: None,
                        gateway: (Ipv4Addr::LOCALHOST, 0).into(),
                        link: None,
                        advertise: None,
                    };
                    *own = Some(self.start_core(Some(lock), plan).await?);
                }
                Err(StoreError::CoreRunning(_)) => match running_core(context).await {
                    Some(gateway) => return Ok(FoundCore { gateway, core: None }),
                    None if started.elapsed() < OTHER_CORE_STARTS_WITHIN => {
                        tokio::time::sleep(Duration::from_millis(100)).await
                    }
                    None => bail!(
                        "another Jarvis holds {} but does not answer; wait for it to start, or stop it",
                        context.home.display()
                    ),
                },
                Err(error) => return Err(error.into()),
            }
        }
    }

    async fn start_core(&self, lock: Option<CoreLock>, plan: Plan) -> Result<OwnCore> {
        let Inner { context, settings, store, .. } = &*self.0;
        if lock.is_some() {
            forget_addresses(context);
        }
        let server = Server::start(context, settings, store, plan).await?;
        if lock.is_some() {
            let link = server.link.as_ref().map(|(_, advertised)| (LINK_FILE, advertised.clone()));
            for (file, address) in link.into_iter().chain([(GATEWAY_FILE, server.gateway().to_string())]) {
                fs::write(context.home.join(file), address).context("cannot write to the home folder")?;
            }
        }
        Ok(OwnCore { server, bots: None, lock })
    }
}

fn forget_addresses(context: &Context) {
    for file in [GATEWAY_FILE, LINK_FILE] {
        let _ = fs::remove_file(context.home.join(file));
    }
}

/// The gateway of a live node of the cluster, or else of the Core that holds this home's lock.
pub async fn running_core(context: &Context) -> Option<SocketAddr> {
    if context.cluster.is_some() {
        let store = context.open_store(&context.settings().ok()?).await.ok()?;
        let gateway = cluster_gateway(&store).await;
        let _ = store.close().await;
        return gateway.ok()?;
    }
    answering(&fs::read_to_string(context.home.join(GATEWAY_FILE)).ok()?).await
}

/// Where a Bridge dials the running Core, or a live node.
pub async fn running_link(context: &Context, store: &Store) -> Result<Option<String>> {
    if let Some(node) = live_nodes(store).await?.into_iter().next() {
        return Ok(Some(node.link));
    }
    Ok(running_core(context).await.and_then(|_| fs::read_to_string(context.home.join(LINK_FILE)).ok()))
}

async fn cluster_gateway(store: &Store) -> Result<Option<SocketAddr>> {
    for node in live_nodes(store).await? {
        if let Some(address) = answering(&node.gateway).await {
            return Ok(Some(address));
        }
    }
    Ok(None)
}

/// Those most likely to serve come first. A node that has just frozen has the oldest renewal.
async fn live_nodes(store: &Store) -> Result<Vec<NodeRecord>> {
    let mut nodes = store.nodes().await?;
    nodes.retain(NodeRecord::is_live);
    nodes.sort_by_key(|node| (node.draining, std::cmp::Reverse((node.peers, node.renewed_at))));
    Ok(nodes)
}

pub async fn answering(address: &str) -> Option<SocketAddr> {
    timeout(GATEWAY_ANSWERS_WITHIN, TcpStream::connect(address)).await.ok()?.ok()?.peer_addr().ok()
}
