//! The way to this home's Core: the one that is running, or one started inside this process.

use std::{
    fs,
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context as _, Result, bail};
use futures::FutureExt;
use jarvis_actors::{Core, CoreParts};
use jarvis_client::Dialer;
use jarvis_gateway::{Gateway, GatewaySettings, local_dialer};
use jarvis_memory::OnnxEmbedder;
use jarvis_protocol::{ErrorCode, Member, Refusal};
use jarvis_providers::Models;
use jarvis_store::{CoreLock, Store, StoreError};
use tokio::{net::TcpStream, sync::Mutex};

use crate::{context::Context, lone_node::LoneNode, owner::ensure_owner, settings::Settings};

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
    core: Core,
    gateway: Gateway,
    _lock: CoreLock,
}

impl Host {
    /// Uses the running Core, or else runs one, on any free port, until `stop`.
    pub async fn reach(context: &Context, settings: &Settings) -> Result<Self> {
        let host = Self::open(context, settings).await?;
        host.find_core().await?;
        Ok(host)
    }

    /// Runs the Core at the address in the settings. Fails if this home has one already.
    pub async fn serve(context: &Context, settings: &Settings) -> Result<(Self, SocketAddr)> {
        let lock = CoreLock::acquire(&context.home)?;
        let host = Self::open(context, settings).await?;
        let own = host.start_core(lock, settings.gateway.listen).await?;
        let address = own.gateway.address();
        *host.0.own.lock().await = Some(own);
        Ok((host, address))
    }

    async fn open(context: &Context, settings: &Settings) -> Result<Self> {
        let store = context.open_store(settings).await?;
        let member = ensure_owner(context, &store).await?;
        let (context, settings) = (context.clone(), settings.clone());
        Ok(Self(Arc::new(Inner { context, settings, store, member, own: Mutex::default() })))
    }

    /// Each dial finds the Core afresh, so a command carries on when the one that it was using exits.
    pub fn dialer(&self) -> Dialer {
        let host = self.clone();
        Arc::new(move |hello| {
            let host = host.clone();
            // In a task of its own, so that a caller who gives up leaves no Core half started.
            let found = tokio::spawn(async move { host.find_core().await });
            async move {
                let dialer = found.await.map_err(anyhow::Error::from).flatten();
                dialer.map_err(|error| Refusal::new(ErrorCode::Unavailable, format!("{error:#}")))?(hello)
                    .await
            }
            .boxed()
        })
    }

    /// Loads the models in the background, if the Core is in this process.
    pub async fn warm_up(&self) {
        if let Some(core) = self.0.own.lock().await.as_ref().map(|own| own.core.clone()) {
            tokio::spawn(async move { core.warm_up().await });
        }
    }

    pub async fn stop(self) {
        if let Some(own) = self.0.own.lock().await.take() {
            let _ = fs::remove_file(address_file(&self.0.context));
            own.gateway.stop().await;
            own.core.stop().await;
        }
        let _ = self.0.store.close().await;
    }

    async fn find_core(&self) -> Result<Dialer> {
        let Inner { context, store, member, own, .. } = &*self.0;
        let mut own = own.lock().await;
        let started = Instant::now();
        loop {
            if let Some(own) = &*own {
                return Ok(own.core.dialer(*member));
            }
            match CoreLock::acquire(&context.home) {
                Ok(lock) => *own = Some(self.start_core(lock, (Ipv4Addr::LOCALHOST, 0).into()).await?),
                Err(StoreError::CoreRunning(_)) => match running_core(context).await {
                    Some(address) => return Ok(local_dialer(address, store.clone(), *member)),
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

    async fn start_core(&self, lock: CoreLock, listen: SocketAddr) -> Result<OwnCore> {
        let Inner { context, settings, store, .. } = &*self.0;
        let _ = fs::remove_file(address_file(context));
        let (mcp_servers, ticket_server) = settings.mcp_servers(&context.home)?;
        let models = Models::new()?;
        let embedder =
            Arc::new(OnnxEmbedder::load(&models.onnx_environment().await?, &models.embedding().await?)?);
        let model = settings.language.open(&models).await?;
        let turn_settings = jarvis_orchestrator::Settings {
            tickets: settings.tickets.clone(),
            ticket_server,
            policies: settings.tools.clone(),
            time_zone: settings.time_zone()?,
            context_tokens: model.context_tokens(),
        };
        let parts = CoreParts {
            store: store.clone(),
            model,
            embedder,
            mcp_servers,
            mcp_settings: settings.mcp,
            settings: turn_settings,
        };
        let core = Core::start(parts).await?;
        let served = core.clone();
        let gateway_settings = GatewaySettings { listen, ..settings.gateway.clone() };
        let gateway = match Gateway::start(
            &gateway_settings,
            store.clone(),
            Arc::new(move |member| served.dialer(member)),
            Arc::new(LoneNode),
        )
        .await
        {
            Ok(gateway) => gateway,
            Err(error) => {
                core.stop().await;
                return Err(error.into());
            }
        };
        fs::write(address_file(context), gateway.address().to_string())
            .context("cannot write to the home folder")?;
        Ok(OwnCore { core, gateway, _lock: lock })
    }
}

fn address_file(context: &Context) -> PathBuf {
    context.home.join("core.address")
}

/// Where the Core that holds this home's lock listens, once it does.
pub async fn running_core(context: &Context) -> Option<SocketAddr> {
    let address = fs::read_to_string(address_file(context)).ok()?.parse().ok()?;
    TcpStream::connect(address).await.ok().map(|_| address)
}
