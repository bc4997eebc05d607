//! How a command reaches the Core that runs from the same home.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
};

use jarvis_client::{Dialer, TokenSource, websocket_dialer};
use jarvis_protocol::{ErrorCode, Member, Refusal};
use jarvis_store::Store;

use crate::mint_access_token;

/// Dials the gateway that listens on `address`, with tokens minted from its own database.
pub fn local_dialer(mut address: SocketAddr, store: Store, member: Member) -> Dialer {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    let tokens: TokenSource = Arc::new(move || {
        let store = store.clone();
        Box::pin(async move {
            let token = mint_access_token(&store, member).await;
            token.map_err(|error| Refusal::new(ErrorCode::Unavailable, error.to_string()))
        })
    });
    websocket_dialer(format!("ws://{address}/api/connect"), tokens)
}
