//! The Core under load: a real one with its gateway, in a process of its own, whose models take no time.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    net::{Ipv4Addr, SocketAddr},
    process::Stdio,
    sync::Arc,
};

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures::future::BoxFuture;
use jarvis_actors::{Core, CoreParts};
use jarvis_gateway::{Gateway, GatewaySettings, Operator};
use jarvis_memory::Embedder;
use jarvis_orchestrator::{Settings, TicketServer};
use jarvis_protocol::{ClusterView, ErrorCode, ModelRequest, Refusal};
use jarvis_providers::{LanguageModel, ModelError, ModelReply};
use jarvis_store::Store;
use jarvis_testkit::Script;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::{Child, Command},
    sync::mpsc::UnboundedSender,
};

/// As the real embedding model has, so that routing does the same arithmetic.
const DIMENSIONS: usize = 384;

#[derive(clap::Args)]
pub struct Options {
    database_url: String,
}

/// The process, as the benchmark holds it.
pub struct Node {
    pub gateway: SocketAddr,
    process: Child,
}

impl Node {
    pub async fn start(database_url: &str) -> Result<Self> {
        let mut process = Command::new(std::env::current_exe()?)
            .args(["load-node", database_url])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().expect("it is piped")).read_line(&mut line).await?;
        Ok(Self { gateway: line.trim().parse().context("the Core did not start")?, process })
    }

    pub fn resident_megabytes(&self) -> Result<u64> {
        crate::figures::resident_megabytes(self.process.id().context("the Core has exited")?)
    }
}

/// Prints the gateway's address, and serves until standard input ends.
pub async fn serve(Options { database_url }: Options) -> Result<Value> {
    let store = Store::open_postgres(&database_url).await?;
    let ticket_server = TicketServer { name: "tickets".into(), site: None };
    let settings =
        Settings::new(ticket_server, jarvis_orchestrator::ModelChoices::only(InstantModel.context_tokens()));
    let parts = CoreParts {
        node: None,
        store: store.clone(),
        models: jarvis_actors::LanguageModels::only(Arc::new(InstantModel)),
        embedder: Arc::new(InstantEmbedder),
        memories: None,
        learning: None,
        mcp_servers: Vec::new(),
        mcp_settings: Default::default(),
        polling: None,
        settings,
    };
    let core = Core::start(parts).await?;
    core.warm_up().await;
    // One User stands for a whole crowd.
    let settings = GatewaySettings {
        listen: (Ipv4Addr::LOCALHOST, 0).into(),
        instructions_per_minute: std::num::NonZeroU32::MAX,
        ..Default::default()
    };
    let dialer_for = Arc::new(move |member| core.dialer(member));
    let gateway = Gateway::start(&settings, store, dialer_for, Arc::new(NoOperator), None, None).await?;
    println!("{}", gateway.address());
    tokio::io::stdin().read_to_end(&mut Vec::new()).await?;
    Ok(json!({}))
}

struct NoOperator;

impl NoOperator {
    fn refuse<T>() -> BoxFuture<'static, Result<T, Refusal>> {
        Box::pin(async { Err(Refusal::new(ErrorCode::Unavailable, "a benchmark's Core has no inspector")) })
    }
}

impl Operator for NoOperator {
    fn snapshot(&self) -> BoxFuture<'_, Result<ClusterView, Refusal>> {
        Self::refuse()
    }

    fn restart(&self, _: String, _: String) -> BoxFuture<'_, Result<(), Refusal>> {
        Self::refuse()
    }

    fn drain(&self, _: String, _: bool) -> BoxFuture<'_, Result<(), Refusal>> {
        Self::refuse()
    }
}

/// Unlike a `ScriptedModel` it keeps no requests, which would count as the Core's memory.
struct InstantModel;

#[async_trait]
impl LanguageModel for InstantModel {
    async fn generate(
        &self,
        _: ModelRequest,
        tokens: UnboundedSender<String>,
    ) -> Result<ModelReply, ModelError> {
        for word in Script::CHAT_REPLY.split_inclusive(' ') {
            let _ = tokens.send(word.into());
        }
        Ok(ModelReply { text: Script::CHAT_REPLY.into(), used: None })
    }

    fn context_tokens(&self) -> usize {
        4096
    }
}

/// Each text gets a random direction of its own. So a request is like no example, and is routed to chat.
struct InstantEmbedder;

impl Embedder for InstantEmbedder {
    fn identity(&self) -> String {
        "instant".into()
    }

    fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let step = (DIMENSIONS as f32).sqrt().recip();
        let direction = |text: &String| {
            let mut hasher = DefaultHasher::new();
            text.hash(&mut hasher);
            let mut rng = fastrand::Rng::with_seed(hasher.finish());
            (0..DIMENSIONS).map(|_| if rng.bool() { step } else { -step }).collect()
        };
        Ok(texts.iter().map(direction).collect())
    }
}
