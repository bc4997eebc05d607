//! The `Registry` of a bot that can open the database. It reaches Sessions through the gateway, as any client.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use async_trait::async_trait;
use futures::future::BoxFuture;
use jarvis_client::{Dialer, Registry, RestClient};
use jarvis_protocol::*;
use jarvis_store::{Store, StoreError};
use uuid::Uuid;

use crate::{
    error::{Refused, or_absent},
    identities::hash_of,
    local_client, local_dialer,
};

/// It is asked each time, since a Core may have moved.
pub type FindGateway = Arc<dyn Fn() -> BoxFuture<'static, Result<SocketAddr, Refusal>> + Send + Sync>;

pub fn local_registry(connector_type: &'static str, store: Store, gateway: FindGateway) -> Arc<dyn Registry> {
    Arc::new(LocalRegistry { connector_type, run: Uuid::new_v4(), store, gateway })
}

struct LocalRegistry {
    connector_type: &'static str,
    run: Uuid,
    store: Store,
    gateway: FindGateway,
}

#[async_trait]
impl Registry for LocalRegistry {
    async fn hold(&self, time: Duration) -> Result<bool, Refusal> {
        self.store.hold_channel(self.connector_type, self.run, time).await.map_err(refusal)
    }

    async fn values(&self) -> Result<Vec<(String, String)>, Refusal> {
        self.store.channel_values(self.connector_type).await.map_err(refusal)
    }

    async fn set_value(&self, key: &str, value: Option<&str>) -> Result<(), Refusal> {
        self.store.set_channel_value(self.connector_type, key, value).await.map_err(refusal)
    }

    async fn link(&self, code: &str, account: &str, name: &str) -> Result<String, Refusal> {
        let identity = Identity {
            id: IdentityId::generate(),
            connector_type: self.connector_type.into(),
            account: account.into(),
            name: name.into(),
            linked_at: Timestamp::now(),
        };
        let linked = self.store.link_identity(&hash_of(code), &identity).await;
        let user = or_absent(linked, "that code is wrong, used or expired; make another");
        let user = user.map_err(|refused| refused.refusal)?;
        tracing::info!(%user, channel = self.connector_type, "an account was linked");
        Ok(self.store.user(user).await.map_err(refusal)?.username)
    }

    async fn unlink(&self, account: &str) -> Result<(), Refusal> {
        match self.store.identified(self.connector_type, account).await.map_err(refusal)? {
            Some((id, member)) => self.store.unlink_identity(member, id).await.map_err(refusal),
            None => Ok(()),
        }
    }

    async fn identify(&self, account: &str) -> Result<Option<Member>, Refusal> {
        let found = self.store.identified(self.connector_type, account).await.map_err(refusal)?;
        Ok(found.map(|(_, member)| member))
    }

    fn dialer(&self, member: Member) -> Dialer {
        let (gateway, store) = (self.gateway.clone(), self.store.clone());
        Arc::new(move |hello| {
            let (found, store) = (gateway(), store.clone());
            Box::pin(async move { local_dialer(found.await?, store, member)(hello).await })
        })
    }

    async fn api(&self, member: Member) -> Result<RestClient, Refusal> {
        local_client((self.gateway)().await?, self.store.clone(), member)
    }
}

fn refusal(error: StoreError) -> Refusal {
    Refused::from(error).refusal
}
