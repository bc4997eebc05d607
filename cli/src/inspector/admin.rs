//! The gateway's admin routes, at a URL or wherever this home's Core listens now.

use std::{sync::Arc, time::Duration};

use jarvis_client::RestClient;
use jarvis_gateway::local_client;
use jarvis_protocol::*;
use jarvis_store::Store;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::Order;
use crate::{context::Context, host::running_core};

const PAGE: u64 = 200;
/// A frozen Core must not pass for a quiet one.
const READ_DEADLINE: Duration = Duration::from_secs(15);
const LOG_OUT_ALLOWANCE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Admin(Arc<Way>);

enum Way {
    Remote(RestClient),
    /// A Core that starts again may listen elsewhere, so `found` is forgotten when it does not answer.
    Home {
        context: Box<Context>,
        store: Box<Store>,
        owner: Member,
        found: Mutex<Option<RestClient>>,
    },
}

impl Admin {
    pub fn remote(url: &str, username: &str, password: &str) -> Result<Self, Refusal> {
        Ok(Self(Arc::new(Way::Remote(RestClient::with_password(url, username, password)?))))
    }

    pub fn of_home(context: Context, store: Store, owner: Member) -> Self {
        Self(Arc::new(Way::Home {
            context: Box::new(context),
            store: Box::new(store),
            owner,
            found: Mutex::default(),
        }))
    }

    pub async fn snapshot(&self) -> Result<ClusterView, Refusal> {
        self.read("admin/cluster").await
    }

    pub async fn steps(&self, session: SessionId, after: Seq) -> Result<StepsView, Refusal> {
        self.read(&format!("admin/sessions/{session}/steps?after={after}&limit={PAGE}")).await
    }

    pub async fn latest_steps(&self, session: SessionId) -> Result<StepsView, Refusal> {
        let last_seq = self.steps(session, Seq::MAX).await?.session.last_seq;
        self.steps(session, last_seq.saturating_sub(PAGE)).await
    }

    pub async fn give(&self, order: &Order) -> Result<(), Refusal> {
        let route = match order {
            Order::Restart { .. } => "admin/restart",
            Order::Drain { .. } => "admin/drain",
        };
        self.client().await?.post(route, order).await
    }

    pub async fn close(&self) {
        match &*self.0 {
            Way::Remote(client) => drop(timeout(LOG_OUT_ALLOWANCE, client.log_out()).await),
            Way::Home { store, .. } => drop(store.close().await),
        }
    }

    async fn read<T: DeserializeOwned>(&self, route: &str) -> Result<T, Refusal> {
        let answer = timeout(READ_DEADLINE, async { self.client().await?.get(route).await }).await;
        let silent = |_| Refusal::new(ErrorCode::Unavailable, "the Core does not answer; check that it runs");
        let answer = answer.map_err(silent).flatten();
        if let (Err(_), Way::Home { found, .. }) = (&answer, &*self.0) {
            *found.lock() = None;
        }
        answer
    }

    async fn client(&self) -> Result<RestClient, Refusal> {
        let (context, store, owner, found) = match &*self.0 {
            Way::Remote(client) => return Ok(client.clone()),
            Way::Home { context, store, owner, found } => (context, store, owner, found),
        };
        if let Some(client) = found.lock().clone() {
            return Ok(client);
        }
        let address = running_core(context).await.ok_or_else(|| {
            let message = "no Core is running; start one with `jarvis up`, or name one with --url and --user";
            Refusal::new(ErrorCode::Unavailable, message)
        })?;
        Ok(found.lock().insert(local_client(address, Store::clone(store), *owner)?).clone())
    }
}
