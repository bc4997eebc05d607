//! How a command reaches the Core that runs from the same home.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
};

use jarvis_client::{Dialer, RestClient, TokenSource, websocket_dialer};
use jarvis_protocol::{ErrorCode, Member, Refusal, Tokens};
use jarvis_store::Store;

use crate::{GatewayError, GatewaySettings, auth, mint_access_token, tokens::Signer};

/// Dials the gateway that listens on `address`, with tokens minted from its own database.
pub fn local_dialer(address: SocketAddr, store: Store, member: Member) -> Dialer {
    websocket_dialer(format!("ws://{}/api/connect", reachable(address)), minted(store, member))
}

/// The same, for REST.
pub fn local_client(address: SocketAddr, store: Store, member: Member) -> Result<RestClient, Refusal> {
    RestClient::new(&local_url(address), minted(store, member))
}

pub fn local_url(address: SocketAddr) -> String {
    format!("http://{}", reachable(address))
}

/// A login with no password, for whoever can open the database anyway.
pub async fn local_login(
    store: &Store,
    member: Member,
    settings: &GatewaySettings,
) -> Result<Tokens, GatewayError> {
    auth::open_login(store, &Signer::load(store).await?, settings, member).await
}

fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    address
}

fn minted(store: Store, member: Member) -> TokenSource {
    Arc::new(move || {
        let store = store.clone();
        Box::pin(async move {
            let token = mint_access_token(&store, member).await;
            token.map_err(|error| Refusal::new(ErrorCode::Unavailable, error.to_string()))
        })
    })
}
