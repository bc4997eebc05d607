//! `/api`, passed on to the Core's gateway. The gateway authenticates it; the panel adds no credentials.

use std::{sync::Arc, time::Duration};

use futures::{Sink, SinkExt, Stream, StreamExt};
use jarvis_protocol::{ErrorCode, Refusal, limits::FRAME_BYTES};
use reqwest::{Client, Upgraded, Url, redirect};
use tokio::time::timeout;
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Message as Frame,
        handshake::client::generate_key,
        protocol::{CloseFrame, Role},
    },
};
use warp::{
    Reply,
    http::{HeaderMap, HeaderName, StatusCode, header::*},
    reply::Response,
    ws::{Message, WebSocket},
};

use crate::{Shared, error::Refused, routes::Request, socket::close};

const CONNECTS_WITHIN: Duration = Duration::from_secs(5);
const ANSWERS_WITHIN: Duration = Duration::from_secs(120);
/// Over the gateway's limit, so that it is the gateway that refuses a frame, with its reason.
const RELAYED_BYTES: usize = 4 * FRAME_BYTES;

pub(crate) fn client() -> reqwest::Result<Client> {
    let builder = Client::builder().no_proxy().http1_only().redirect(redirect::Policy::none());
    builder.connect_timeout(CONNECTS_WITHIN).build()
}

pub(crate) async fn forward(shared: &Arc<Shared>, request: Request) -> Result<Response, Refused> {
    let Request { method, path, query, headers, upgrade, body } = request;
    let url = target(&shared.computer.gateway().await?, path.as_str(), &query)?;
    let passed = only(&headers, [AUTHORIZATION, CONTENT_TYPE, SEC_WEBSOCKET_PROTOCOL]);
    let mut outgoing = shared.client.request(method.clone(), url).headers(passed);
    if upgrade.is_some() {
        outgoing = outgoing
            .header(CONNECTION, "upgrade")
            .header(UPGRADE, "websocket")
            .header(SEC_WEBSOCKET_VERSION, "13")
            .header(SEC_WEBSOCKET_KEY, generate_key());
    } else if !method.is_safe() {
        outgoing = outgoing.header(CONTENT_LENGTH, body.len()).body(body);
    }
    let answer = timeout(ANSWERS_WITHIN, outgoing.send()).await;
    let answer =
        answer.map_err(|_| away("it does not answer"))?.map_err(|error| away(&root_cause(&error)))?;

    let status = answer.status();
    let passed = only(answer.headers(), [RETRY_AFTER, WWW_AUTHENTICATE, SEC_WEBSOCKET_PROTOCOL]);
    let is_json = answer
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
    let mut response = match upgrade {
        Some(upgrade) if status == StatusCode::SWITCHING_PROTOCOLS => {
            let stream = answer.upgrade().await.map_err(|error| away(&root_cause(&error)))?;
            let (core, shared) =
                (WebSocketStream::from_raw_socket(stream, Role::Client, None).await, shared.clone());
            let upgrade = upgrade.max_frame_size(RELAYED_BYTES).max_message_size(RELAYED_BYTES);
            upgrade
                .on_upgrade(|page| shared.sockets.clone().track_future(relay(shared, page, core)))
                .into_response()
        }
        // A reverse proxy's own page, which the dashboard could not read.
        _ if !status.is_success() && !is_json => {
            return Err(away(&format!("its address answers {status}")).into());
        }
        _ => warp::reply::with_status(warp::reply::stream(answer.bytes_stream()), status).into_response(),
    };
    response.headers_mut().extend(passed);
    Ok(response)
}

fn target(gateway: &str, path: &str, query: &str) -> Result<Url, Refusal> {
    let parse = |path: &str| {
        Url::parse(&format!("{}{path}", gateway.trim_end_matches('/')))
            .map_err(|_| away("its address is no URL"))
    };
    let mut url = parse(path)?;
    if !url.as_str().starts_with(parse("/api/")?.as_str()) {
        return Err(Refusal::new(ErrorCode::NotFound, "that path leads out of /api; see docs/api.md"));
    }
    url.set_query(Some(query).filter(|query| !query.is_empty()));
    Ok(url)
}

fn only(headers: &HeaderMap, names: [HeaderName; 3]) -> HeaderMap {
    let kept = headers.iter().filter(|(name, _)| names.contains(name));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn away(cause: &str) -> Refusal {
    Refusal::unavailable(format!("the Core cannot be reached ({cause}); check that it runs, and try again"))
}

/// The outer messages quote the URL, whose query may hold the user's words.
fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(std::error::Error::source(error), |cause| cause.source());
    causes.last().map_or_else(|| "the request failed".into(), ToString::to_string)
}

/// Each end answers its own peer's pings. When either end goes, so does the other.
async fn relay(shared: Arc<Shared>, page: WebSocket, core: WebSocketStream<Upgraded>) {
    let ((mut to_page, from_page), (mut to_core, from_core)) = (page.split(), core.split());
    tokio::select! {
        () = pass(from_page, &mut to_core, for_the_core) => {}
        () = pass(from_core, &mut to_page, for_the_page) => {}
        () = shared.stopping.cancelled() => {}
    }
    tokio::join!(close(to_page), close(to_core));
}

async fn pass<In, Out, E>(
    mut from: impl Stream<Item = Result<In, E>> + Unpin,
    to: &mut (impl Sink<Out> + Unpin),
    convert: fn(In) -> Option<Out>,
) {
    while let Some(frame) = from.next().await.and_then(Result::ok) {
        let Some(frame) = convert(frame) else { continue };
        if to.send(frame).await.is_err() {
            return;
        }
    }
}

fn for_the_core(message: Message) -> Option<Frame> {
    if message.is_close() {
        let frame = message.close_frame();
        return Some(Frame::Close(
            frame.map(|(code, reason)| CloseFrame { code: code.into(), reason: reason.into() }),
        ));
    }
    match message.to_str() {
        Ok(text) => Some(Frame::text(text)),
        Err(()) => message.is_binary().then(|| Frame::binary(message.into_bytes())),
    }
}

fn for_the_page(frame: Frame) -> Option<Message> {
    match frame {
        Frame::Text(text) => Some(Message::text(text.as_str())),
        Frame::Binary(bytes) => Some(Message::binary(bytes)),
        Frame::Close(Some(CloseFrame { code, reason })) => {
            Some(Message::close_with(code, reason.to_string()))
        }
        Frame::Close(None) => Some(Message::close()),
        Frame::Ping(_) | Frame::Pong(_) | Frame::Frame(_) => None,
    }
}
