//! REST, the WebSockets, webhooks and the dashboard's files. A webhook needs a signature, and every route
//! under `/api` that is not a way in needs a token.
//!
//! This crate knows no SQL, prompt or actor: it reads through `Store` and `Memories`, and reaches the Core through
//! a `Dialer`, an `Operator` and a `Steward`.

mod access;
mod account;
mod activity;
mod admin;
mod api_tokens;
mod auth;
mod changes;
mod error;
mod frames;
mod history;
mod identities;
mod invitations;
mod listening;
mod local;
mod memory;
mod monitoring;
mod operator;
mod paging;
mod passwords;
mod registry;
mod route_table;
mod routes;
mod settings;
mod sharing;
mod socket;
mod steps;
mod team;
mod throttle;
mod tokens;
mod tools;
mod upload;
mod webhooks;
mod websocket;

use std::{
    net::SocketAddr,
    sync::{Arc, OnceLock},
    time::Duration,
};

pub use api_tokens::issue_api_token;
pub use error::GatewayError;
use futures::{FutureExt, future::join_all};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
pub use identities::issue_link_code;
pub use invitations::invite;
use jarvis_client::{Dialer, Steward};
use jarvis_protocol::{Concern, ErrorCode, Member, Tokens, Topic, UserId};
use jarvis_store::Store;
pub use local::{local_client, local_dialer, local_login, local_url};
pub use memory::MemoryAccess;
pub use operator::Operator;
pub use passwords::{Owner, first_start, generate_password, hash_password};
pub use registry::{FindGateway, local_registry};
pub use settings::{GatewaySettings, TlsSettings, WebhookSettings};
pub use tokens::mint_access_token;
use tokio::{sync::broadcast, task::JoinHandle, time::timeout};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

/// How long `stop` waits for requests in flight and for sockets to say goodbye.
const STOP_ALLOWANCE: Duration = Duration::from_secs(3);

/// Gives the way into the Core for a Member whom the gateway has authenticated.
pub type DialerFor = Arc<dyn Fn(Member) -> Dialer + Send + Sync>;

/// A listening gateway. Dropping it stops it too, without waiting.
pub struct Gateway {
    address: SocketAddr,
    tls_address: Option<SocketAddr>,
    server: JoinHandle<()>,
    sockets: TaskTracker,
    running: DropGuard,
}

struct Shared {
    settings: GatewaySettings,
    store: Store,
    dialer_for: DialerFor,
    operator: Arc<dyn Operator>,
    steward: Option<Arc<dyn Steward>>,
    memory: Option<MemoryAccess>,
    signer: tokens::Signer,
    passwords: passwords::PasswordChecker,
    throttle: throttle::Throttle,
    instructions: DefaultKeyedRateLimiter<UserId>,
    guesses: DefaultKeyedRateLimiter<UserId>,
    /// Users whose open sockets should make sure that they are still let in.
    doubted: broadcast::Sender<UserId>,
    openapi: OnceLock<serde_json::Value>,
    requests: monitoring::Requests,
    sockets: TaskTracker,
    stopping: CancellationToken,
}

impl Shared {
    fn steward(&self) -> Result<&dyn Steward, error::Refused> {
        let absent =
            || error::Refused::new(ErrorCode::Unavailable, "this Core serves only Sessions; use another");
        self.steward.as_deref().ok_or_else(absent)
    }

    async fn log_in(&self, member: Member) -> Result<Tokens, error::Refused> {
        Ok(auth::open_login(&self.store, &self.signer, &self.settings, member).await?)
    }

    fn check_sockets_of(&self, user: UserId) {
        let _ = self.doubted.send(user);
    }

    fn changed(&self, topic: Topic, concern: Concern) {
        self.steward.iter().for_each(|steward| steward.changed(topic, concern));
    }
}

impl Gateway {
    pub async fn start(
        settings: &GatewaySettings,
        store: Store,
        dialer_for: DialerFor,
        operator: Arc<dyn Operator>,
        memory: Option<MemoryAccess>,
        steward: Option<Arc<dyn Steward>>,
    ) -> Result<Self, GatewayError> {
        let plain = listening::Listener::plain(settings.listen)?;
        let secure = settings.tls.as_ref().map(listening::Listener::secure).transpose()?;
        let (address, tls_address) = (plain.address, secure.as_ref().map(|secure| secure.address));
        let (sockets, stopping) = (TaskTracker::new(), CancellationToken::new());
        let shared = Shared {
            settings: settings.clone(),
            signer: tokens::Signer::load(&store).await?,
            store,
            dialer_for,
            operator,
            steward,
            memory,
            passwords: passwords::PasswordChecker::new(),
            throttle: throttle::Throttle::default(),
            instructions: RateLimiter::keyed(Quota::per_minute(settings.instructions_per_minute)),
            guesses: RateLimiter::keyed(Quota::per_minute(settings.instructions_per_minute)),
            doubted: broadcast::Sender::new(64),
            openapi: OnceLock::new(),
            requests: monitoring::Requests::new(),
            sockets: sockets.clone(),
            stopping: stopping.clone(),
        };
        let shared = Arc::new(shared);
        let routes = routes::routes(shared.clone());
        let serving =
            [plain].into_iter().chain(secure).map(|listener| listener.serve(routes.clone(), shared.clone()));
        let server = tokio::spawn(join_all(serving).map(drop));
        Ok(Self { address, tls_address, server, sockets, running: stopping.drop_guard() })
    }

    /// Where it listens, with the real port if the settings said 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn tls_address(&self) -> Option<SocketAddr> {
        self.tls_address
    }

    pub async fn stop(self) {
        let Self { mut server, sockets, running, .. } = self;
        drop(running);
        sockets.close();
        let _ = timeout(STOP_ALLOWANCE, async { tokio::join!(&mut server, sockets.wait()) }).await;
        server.abort();
    }
}
