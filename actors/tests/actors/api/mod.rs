//! The routes that a dashboard uses, through a real gateway in front of the Core.

mod access;
mod account;
mod channels;
mod devices;
mod servers;
mod sessions;
mod sharing;
mod team;

use std::{net::Ipv4Addr, ops::Deref, sync::Arc};

use futures::future::BoxFuture;
use jarvis_client::RestClient;
use jarvis_gateway::{Gateway, GatewaySettings, MemoryAccess, Operator, local_client, mint_access_token};
use jarvis_protocol::*;
use jarvis_testkit::{ChangeFeed, TestClient, eventually};
use serde_json::{Value, json};

use crate::fixture::*;

struct Served {
    running: Running,
    gateway: Gateway,
    /// As the owner.
    api: RestClient,
    /// A Member of the same Workspace, who is no admin.
    grace: Member,
}

impl Deref for Served {
    type Target = Running;

    fn deref(&self) -> &Running {
        &self.running
    }
}

impl Served {
    async fn start(setup: Setup) -> Self {
        let running = setup.start().await;
        let Running { core, store, owner, .. } = &running;
        let settings = GatewaySettings { listen: (Ipv4Addr::LOCALHOST, 0).into(), ..Default::default() };
        let (dialled, time_zone) = (core.clone(), jiff::tz::TimeZone::UTC);
        let gateway = Gateway::start(
            &settings,
            store.clone(),
            Arc::new(move |member| dialled.dialer(member)),
            Arc::new(NoOperator),
            core.memories().map(|memories| MemoryAccess { memories, time_zone }),
            Some(Arc::new(core.clone())),
        );
        let gateway = gateway.await.unwrap();
        let user = store.create_user("grace", "hash").await.unwrap().id;
        let grace = store.add_member(owner.workspace, user, MemberRole::Member).await.unwrap();
        let api = local_client(gateway.address(), store.clone(), *owner).unwrap();
        Self { running, gateway, api, grace }
    }

    fn api_of(&self, member: Member) -> RestClient {
        local_client(self.gateway.address(), self.store.clone(), member).unwrap()
    }

    /// The status and the body.
    async fn request(&self, token: Option<&str>, route: &str, body: &Value) -> (u16, Value) {
        let (method, path) = route.split_once(' ').unwrap();
        let http = http();
        let url = format!("http://{}/api/{path}", self.gateway.address());
        let mut request = if method == "GET" { http.get(url) } else { http.post(url).json(body) };
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        let response = request.send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    async fn add(&self, username: &str, role: MemberRole) -> Member {
        self.store.create_member(username, "hash", self.owner.workspace, role).await.unwrap()
    }

    fn dialer_with(&self, token: &str) -> jarvis_client::Dialer {
        let token = token.to_owned();
        let tokens = Arc::new(move || Box::pin(std::future::ready(Ok(token.clone()))) as BoxFuture<_>);
        jarvis_client::websocket_dialer(format!("ws://{}/api/connect", self.gateway.address()), tokens)
    }

    fn registry(&self, connector_type: &'static str) -> Arc<dyn jarvis_client::Registry> {
        let address = self.gateway.address();
        let find = Arc::new(move || Box::pin(std::future::ready(Ok(address))) as BoxFuture<_>);
        jarvis_gateway::local_registry(connector_type, self.store.clone(), find)
    }

    async fn feed(&self, member: Member) -> ChangeFeed {
        ChangeFeed::open(self.gateway.address(), &mint_access_token(&self.store, member).await.unwrap()).await
    }
}

fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

async fn refusal(api: &RestClient, route: &str, body: Value) -> ErrorCode {
    api.post::<Value>(route, &body).await.unwrap_err().code
}

struct NoOperator;

impl Operator for NoOperator {
    fn snapshot(&self) -> BoxFuture<'_, Result<ClusterView, Refusal>> {
        Box::pin(async { Err(Refusal::new(ErrorCode::Unavailable, "no cluster")) })
    }

    fn restart(&self, _: String, _: String) -> BoxFuture<'_, Result<(), Refusal>> {
        Box::pin(async { Err(Refusal::new(ErrorCode::Unavailable, "no cluster")) })
    }

    fn drain(&self, _: String, _: bool) -> BoxFuture<'_, Result<(), Refusal>> {
        Box::pin(async { Err(Refusal::new(ErrorCode::Unavailable, "no cluster")) })
    }
}
