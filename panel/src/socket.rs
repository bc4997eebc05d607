//! `/bridge`: the Board's events out, and requests in.

use std::{sync::Arc, time::Duration};

use futures::{
    Sink, SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use jarvis_protocol::{
    Control, ErrorCode, PanelAction, PanelEvent, PanelRequest, Refusal, limits::FRAME_BYTES,
};
use serde_json::Value;
use tokio::{
    sync::mpsc,
    time::{Instant, MissedTickBehavior, interval_at, timeout},
};
use tokio_util::sync::CancellationToken;
use warp::{
    Reply,
    http::{HeaderValue, header},
    reply::Response,
    ws::{Message, WebSocket},
};

use crate::{
    Reader, Shared,
    board::SOCKETS,
    error::Refused,
    routes::{Request, signed_out, subprotocols},
};

const SUBPROTOCOL: &str = "jarvis";
const READS_WITHIN: Duration = Duration::from_secs(30);
const PING_EVERY: Duration = Duration::from_secs(20);
const CLOSE_ALLOWANCE: Duration = Duration::from_secs(1);

pub(crate) fn upgrade(shared: Arc<Shared>, key: String, request: Request) -> Result<Response, Refused> {
    let upgrade =
        request.upgrade.ok_or_else(|| Refused::new(ErrorCode::Malformed, "this route is a WebSocket"))?;
    let reader = shared.board.reader(request.query == "quiet").ok_or_else(|| {
        Refused::new(ErrorCode::TooMany, format!("{SOCKETS} dashboards are open already; close one"))
    })?;
    let mut response = upgrade
        .max_frame_size(FRAME_BYTES)
        .max_message_size(FRAME_BYTES)
        .on_upgrade(|socket| shared.sockets.clone().track_future(serve(shared, key, reader, socket)))
        .into_response();
    if subprotocols(&request.headers).any(|name| name == SUBPROTOCOL) {
        response.headers_mut().insert(header::SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(SUBPROTOCOL));
    }
    Ok(response)
}

async fn serve(shared: Arc<Shared>, key: String, reader: Reader, socket: WebSocket) {
    let ((mut sink, stream), (reply, replies)) = (socket.split(), mpsc::channel(1));
    let ended = shared.stopping.child_token();
    let sending = async {
        shared.stopping.run_until_cancelled(send_events(&shared, &key, reader, replies, &mut sink)).await;
        ended.cancel();
    };
    tokio::join!(sending, take_requests(&shared, &key, stream, reply, &ended));
    close(sink).await;
}

/// Returns when there will be no more replies, or the peer is gone, stuck or signed out.
async fn send_events(
    shared: &Shared,
    key: &str,
    mut reader: Reader,
    mut replies: mpsc::Receiver<PanelEvent>,
    sink: &mut SplitSink<WebSocket, Message>,
) {
    let frame = |event: PanelEvent| Message::text(serde_json::json!(event).to_string());
    let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let next = tokio::select! {
            // What a request has published goes out before its reply.
            biased;
            _ = pings.tick() => shared.folder.keys().renew(key).then(|| Message::ping(Vec::new())),
            event = reader.next() => Some(frame(event)),
            reply = replies.recv() => reply.map(frame),
        };
        let Some(message) = next else { return };
        if !matches!(timeout(READS_WITHIN, sink.send(message)).await, Ok(Ok(()))) {
            return;
        }
    }
}

/// A request that has begun is finished, whatever becomes of the socket.
async fn take_requests(
    shared: &Shared,
    key: &str,
    mut stream: SplitStream<WebSocket>,
    reply: mpsc::Sender<PanelEvent>,
    ended: &CancellationToken,
) {
    let mut holds_push_to_talk = false;
    while let Some(Some(Ok(message))) = ended.run_until_cancelled(stream.next()).await {
        if !message.is_text() && !message.is_binary() {
            continue;
        }
        let (id, action) = read_request(message.as_bytes());
        if !shared.folder.keys().renew(key) {
            let _ = reply.send(PanelEvent::Refused { id, refusal: signed_out() }).await;
            break;
        }
        if let Ok(PanelAction::Control { control: Control::PushToTalk { held } }) = action {
            holds_push_to_talk = held;
        }
        let event = match async { shared.computer.act(action?).await }.await {
            Ok(result) => PanelEvent::Done { id, result },
            Err(refusal) => PanelEvent::Refused { id, refusal },
        };
        let _ = reply.send(event).await;
    }
    if holds_push_to_talk {
        let _ =
            shared.computer.act(PanelAction::Control { control: Control::PushToTalk { held: false } }).await;
    }
}

fn read_request(bytes: &[u8]) -> (u64, Result<PanelAction, Refusal>) {
    match serde_json::from_slice(bytes) {
        Ok(PanelRequest { id, action }) => (id, Ok(action)),
        Err(error) => {
            let id = serde_json::from_slice::<Value>(bytes).ok().and_then(|request| request["id"].as_u64());
            let message = format!("the request is wrong: {:.300}; see docs/panel.md", error.to_string());
            (id.unwrap_or(0), Err(Refusal::new(ErrorCode::Malformed, message)))
        }
    }
}

pub(crate) async fn close<Frame>(mut sink: impl Sink<Frame> + Unpin) {
    let _ = timeout(CLOSE_ALLOWANCE, sink.close()).await;
}
