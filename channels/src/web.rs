//! HTTP, out and in.

use std::{error::Error, net::SocketAddr, time::Duration};

use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use warp::{
    Filter,
    http::{HeaderMap, StatusCode},
};

use crate::Fault;

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const EVENT_BYTES: u64 = 1024 * 1024;

pub(crate) fn client(deadline: Duration) -> Result<reqwest::Client, Fault> {
    let builder = reqwest::Client::builder().connect_timeout(CONNECT_DEADLINE).timeout(deadline);
    let built = builder.redirect(reqwest::redirect::Policy::none()).build();
    built.map_err(|error| Fault::SetUp(format!("cannot set up HTTPS: {}", root_cause(&error))))
}

/// The outer messages say only that a request failed, and may name its address, which may hold a token.
pub(crate) fn root_cause(error: &dyn Error) -> String {
    let mut cause = error;
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    cause.to_string()
}

pub(crate) async fn listen(address: SocketAddr) -> Result<TcpListener, Fault> {
    let taken = |error| {
        Fault::Passing(format!("cannot listen on {address}: {error}; stop what uses it, or change `listen`"))
    };
    TcpListener::bind(address).await.map_err(taken)
}

/// Answers a POST to any path with JSON. Dropping it closes the connections too.
pub(crate) async fn serve<F>(
    listener: TcpListener,
    answer: impl Fn(HeaderMap, Vec<u8>) -> F + Clone + Send + Sync + 'static,
) -> Fault
where
    F: Future<Output = (StatusCode, serde_json::Value)> + Send + 'static,
{
    let route = warp::post()
        .and(warp::header::headers_cloned())
        .and(warp::body::content_length_limit(EVENT_BYTES))
        .and(warp::body::bytes().map(Vec::<u8>::from))
        .then(answer)
        .map(|(status, body)| warp::reply::with_status(warp::reply::json(&body), status))
        .boxed();
    let stopping = CancellationToken::new();
    let _running = stopping.clone().drop_guard();
    let _ =
        tokio::spawn(warp::serve(route).incoming(listener).graceful(stopping.cancelled_owned()).run()).await;
    Fault::Passing("the listener stopped".into())
}
