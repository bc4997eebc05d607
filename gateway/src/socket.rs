//! The two halves of a WebSocket, in events. Every wait on the peer has a deadline.

use std::{error::Error as _, time::Duration};

use futures::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use jarvis_protocol::{ClientEvent, ErrorCode, Refusal, limits::FRAME_BYTES};
use serde::Serialize;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::{self, protocol::frame::coding::CloseCode};
use warp::ws::{Message, WebSocket};

use crate::frames::{self, Ids};

/// Closing a socket with unread data resets it, which can discard the cause before the peer reads it.
const LINGER: Duration = Duration::from_secs(1);

/// Why a socket ends.
pub enum Ending {
    PeerGone,
    /// The peer is told the cause first.
    Refused(Refusal),
    LinkLost,
    Stopping,
}

pub struct Socket {
    pub inbound: Inbound,
    pub outbound: Outbound,
    pub ids: Ids,
}

pub struct Inbound {
    frames: SplitStream<WebSocket>,
    patience: Duration,
}

pub struct Outbound {
    frames: SplitSink<WebSocket, Message>,
    patience: Duration,
}

impl Socket {
    /// A peer that neither sends nor reads for `patience` is gone.
    pub fn new(socket: WebSocket, ids: Ids, patience: Duration) -> Self {
        let (sink, stream) = socket.split();
        Self {
            inbound: Inbound { frames: stream, patience },
            outbound: Outbound { frames: sink, patience },
            ids,
        }
    }

    pub async fn close(mut self, ending: Ending) {
        let (code, reason) = match &ending {
            Ending::PeerGone => (CloseCode::Away, "no answer to pings"),
            Ending::Refused(refusal) if refusal.code == ErrorCode::TooLarge => (CloseCode::Size, "too_large"),
            Ending::Refused(refusal) => (CloseCode::Policy, refusal.code.as_str()),
            Ending::LinkLost => (CloseCode::Again, "the Connection ended; reconnect with a cursor"),
            Ending::Stopping => (CloseCode::Away, "the Core is stopping"),
        };
        let farewell = async {
            if let Ending::Refused(refusal) = ending {
                let _ = self.outbound.send(&self.ids.error(refusal)).await;
            }
            let _ = self.outbound.write(Message::close_with(code, reason)).await;
            while let Some(Ok(frame)) = self.inbound.frames.next().await {
                if frame.is_close() {
                    return;
                }
            }
            // After a frame that broke the stream, the rest cannot be read away.
            if !matches!(code, CloseCode::Away) {
                sleep(LINGER).await;
            }
        };
        let _ = timeout(LINGER, farewell).await;
    }
}

impl Inbound {
    /// The next event, or why its frame was refused. After a refusal the socket is still good.
    pub async fn next(&mut self, ids: Ids) -> Result<Result<ClientEvent, Refusal>, Ending> {
        loop {
            let frame = timeout(self.patience, self.frames.next()).await.ok().flatten();
            let frame = frame.ok_or(Ending::PeerGone)?.map_err(|error| broken(&error))?;
            if frame.as_bytes().len() > FRAME_BYTES {
                return Err(oversized());
            } else if let Ok(text) = frame.to_str() {
                return Ok(frames::decode(text, ids));
            } else if frame.is_binary() {
                return Ok(Err(Refusal::new(ErrorCode::Malformed, "the frame is binary; send JSON as text")));
            } else if frame.is_close() {
                return Err(Ending::PeerGone);
            }
        }
    }
}

impl Outbound {
    pub async fn send(&mut self, frame: &impl Serialize) -> Result<(), Ending> {
        let json = serde_json::to_string(frame).expect("the protocol's types have only string keys");
        self.write(Message::text(json)).await
    }

    pub async fn ping(&mut self) -> Result<(), Ending> {
        self.write(Message::ping(Vec::new())).await
    }

    async fn write(&mut self, frame: Message) -> Result<(), Ending> {
        match timeout(self.patience, self.frames.send(frame)).await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(_)) | Err(_) => Err(Ending::PeerGone),
        }
    }
}

fn broken(error: &warp::Error) -> Ending {
    match error.source().and_then(|source| source.downcast_ref()) {
        Some(tungstenite::Error::Capacity(_)) => oversized(),
        Some(tungstenite::Error::Utf8(_)) => Ending::Refused(Refusal::new(
            ErrorCode::Malformed,
            "the frame's text is not UTF-8; reconnect, and encode it so",
        )),
        _ => Ending::PeerGone,
    }
}

fn oversized() -> Ending {
    let message = format!("a frame is limited to {FRAME_BYTES} bytes; reconnect, and send less at once");
    Ending::Refused(Refusal::new(ErrorCode::TooLarge, message))
}
