//! Taking connections, plain or over TLS, and serving HTTP/1.1 on each.

use std::{
    convert::Infallible,
    io,
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use hyper::{
    Request, StatusCode,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use jarvis_protocol::TRACES;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpSocket},
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::aws_lc_rs,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};
use tracing::{Instrument, field::Empty};
use warp::{filters::BoxedFilter, reply::Response};

use crate::{GatewayError, Shared, settings::TlsSettings};

const BACKLOG: u32 = 1024;
/// A WebSocket no longer counts once it is open. Past this, callers wait in the backlog.
const OPEN_AT_ONCE: usize = 2048;
const HEADER_BYTES: usize = 64 * 1024;
/// It bounds a kept connection's idle time too, so it is longer than clients keep one.
const HEADER_DEADLINE: Duration = Duration::from_secs(100);
const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(10);
/// As when no file can be opened.
const AFTER_A_FAILURE: Duration = Duration::from_millis(100);

/// Where a request came from.
#[derive(Clone, Copy)]
pub(crate) struct Peer(pub SocketAddr);

pub(crate) struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    pub fn plain(address: SocketAddr) -> Result<Self, GatewayError> {
        let listen = || -> io::Result<Self> {
            let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
            socket.set_reuseaddr(true)?;
            // Accepted sockets inherit this. Without it a streamed token waits for the last one's ACK.
            socket.set_nodelay(true)?;
            socket.bind(address)?;
            Ok(Self { address: socket.local_addr()?, socket: socket.listen(BACKLOG)?, tls: None })
        };
        listen().map_err(|cause| GatewayError::Listen { address, cause })
    }

    pub fn secure(TlsSettings { listen, certificate, key }: &TlsSettings) -> Result<Self, GatewayError> {
        let unusable = |file: &std::path::Path, cause: String| GatewayError::Tls { file: file.into(), cause };
        let chain =
            CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain = chain.map_err(|error| unusable(certificate, error.to_string()))?;
        let private = PrivateKeyDer::from_pem_file(key).map_err(|error| unusable(key, error.to_string()))?;
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, private))
            .map_err(|error| unusable(certificate, error.to_string()))?;
        Ok(Self { tls: Some(Arc::new(config).into()), ..Self::plain(*listen)? })
    }

    /// Returns once the gateway is stopping, and the requests in flight have been answered.
    pub async fn serve(self, routes: BoxedFilter<(Response,)>, shared: Arc<Shared>) {
        let mut open = JoinSet::new();
        loop {
            let accepted = tokio::select! {
                () = shared.stopping.cancelled() => break,
                Some(_) = open.join_next() => continue,
                accepted = self.socket.accept(), if open.len() < OPEN_AT_ONCE => accepted,
            };
            let Ok((stream, peer)) = accepted else {
                sleep(AFTER_A_FAILURE).await;
                continue;
            };
            let (tls, routes, shared) = (self.tls.clone(), routes.clone(), shared.clone());
            open.spawn(async move {
                let Some(tls) = tls else { return answer(stream, peer, routes, shared).await };
                if let Ok(Ok(stream)) = timeout(HANDSHAKE_DEADLINE, tls.accept(stream)).await {
                    answer(stream, peer, routes, shared).await;
                }
            });
        }
        drop(self);
        while open.join_next().await.is_some() {}
    }
}

async fn answer(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    peer: SocketAddr,
    routes: BoxedFilter<(Response,)>,
    shared: Arc<Shared>,
) {
    let (routes, stopping) = (TowerToHyperService::new(warp::service(routes)), shared.stopping.clone());
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(Peer(peer));
        let span = tracing::info_span!(target: TRACES, "request", route = Empty, status = Empty);
        let (route, started) = (format!("{} {}", request.method(), request.uri().path()), Instant::now());
        let (answering, shared) = (routes.call(request).instrument(span.clone()), shared.clone());
        async move {
            let response = answering.await?;
            shared.requests.count(response.status(), started.elapsed());
            span.record("status", response.status().as_u16());
            // Only a route of ours is known to hold nothing but ids.
            if response.status().is_success() || response.status() == StatusCode::SWITCHING_PROTOCOLS {
                span.record("route", route);
            }
            Ok::<_, Infallible>(response)
        }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_DEADLINE)
        .max_buf_size(HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades();
    let mut connection = std::pin::pin!(connection);
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
