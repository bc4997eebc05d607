//! One link, as its users see it. Letters arrive once and in order until it ends. A new link is a new `Peer`.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use jarvis_protocol::{ErrorCode, Refusal};
use parking_lot::Mutex;
use ractor::ActorRef;
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::{SetOnce, mpsc, oneshot, watch};

use crate::{Identity, greeting::check_protocol, mailroom::Letter, malformed};

/// `Peer::room` waits while more than this is queued for the socket.
const QUEUED_BYTES: usize = 1024 * 1024;
const TELL: &str = "tell";
const ASK: &str = "ask";
const ANSWER: &str = "answer";

/// A letter's number if it wants an answer, and its JSON.
type Arrival = (Option<u64>, Vec<u8>);

/// What the link's handles, its pump and the Mailroom share.
pub(crate) struct Ends {
    pub identity: Identity,
    /// None if this side dialled.
    pub callers_run: Option<u32>,
    /// The peer's Mailroom, once ractor_cluster has finished its handshake.
    pub remote: SetOnce<ActorRef<Letter>>,
    pub ending: SetOnce<Refusal>,
    pub queued_bytes: watch::Sender<usize>,
    arrivals: mpsc::UnboundedSender<Arrival>,
    asked: AtomicU64,
    unanswered: Mutex<HashMap<u64, oneshot::Sender<Vec<u8>>>>,
}

#[derive(Clone)]
pub struct Peer(pub(crate) Arc<Ends>);

/// Dropping it ends the link.
pub struct Incoming {
    peer: Peer,
    arrivals: mpsc::UnboundedReceiver<Arrival>,
}

/// The way to answer a letter that was sent with `ask`.
pub struct Reply {
    peer: Peer,
    number: Option<u64>,
}

pub(crate) fn open(identity: Identity, callers_run: Option<u32>) -> (Peer, Incoming) {
    let (sender, arrivals) = mpsc::unbounded_channel();
    let peer = Peer(Arc::new(Ends {
        identity,
        callers_run,
        remote: SetOnce::new(),
        ending: SetOnce::new(),
        queued_bytes: watch::Sender::new(0),
        arrivals: sender,
        asked: AtomicU64::new(0),
        unanswered: Mutex::default(),
    }));
    (peer.clone(), Incoming { peer, arrivals })
}

impl Ends {
    /// The first cause stands.
    pub fn close(&self, cause: Refusal) {
        let _ = self.ending.set(cause);
    }

    pub fn receive(&self, letter: Letter) -> Result<(), Refusal> {
        let garbled = || malformed("a letter's heading is garbled; check that both run one version");
        let (protocol, kind, number) = letter.read_heading().ok_or_else(garbled)?;
        check_protocol(protocol)?;
        match kind {
            TELL => drop(self.arrivals.send((None, letter.json))),
            ASK => drop(self.arrivals.send((Some(number), letter.json))),
            ANSWER => drop(self.unanswered.lock().remove(&number).map(|asker| asker.send(letter.json))),
            _ => return Err(garbled()),
        }
        Ok(())
    }
}

impl Peer {
    /// Why a link ends when another process links with the same certificate.
    pub fn replaced() -> Refusal {
        let message = "a newer link uses this certificate; run one Bridge for each pairing";
        Refusal::new(ErrorCode::Unauthorized, message)
    }

    pub fn identity(&self) -> &Identity {
        &self.0.identity
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Does nothing once the link has ended.
    pub fn tell(&self, body: &impl Serialize) {
        self.post(TELL, 0, body);
    }

    /// Waits for as long as the link lasts. The caller sets any deadline.
    pub async fn ask<A: DeserializeOwned>(&self, body: &impl Serialize) -> Result<A, Refusal> {
        let number = self.0.asked.fetch_add(1, Ordering::Relaxed);
        let (asker, answer) = oneshot::channel();
        {
            let mut unanswered = self.0.unanswered.lock();
            unanswered.retain(|_, asker| !asker.is_closed());
            unanswered.insert(number, asker);
        }
        self.post(ASK, number, body);
        tokio::select! {
            biased;
            Ok(json) = answer => self.decode(&json),
            cause = self.closed() => Err(cause),
        }
    }

    /// Waits until the socket has caught up, for a sender that could otherwise queue without end.
    pub async fn room(&self) {
        let mut queued = self.0.queued_bytes.subscribe();
        tokio::select! {
            _ = queued.wait_for(|bytes| *bytes < QUEUED_BYTES) => {}
            _ = self.closed() => {}
        }
    }

    /// The peer is told the cause.
    pub fn close(&self, cause: Refusal) {
        self.0.close(cause);
    }

    pub fn is_open(&self) -> bool {
        !self.0.ending.initialized()
    }

    pub async fn closed(&self) -> Refusal {
        self.0.ending.wait().await.clone()
    }

    fn post(&self, kind: &str, number: u64, body: &impl Serialize) {
        let (Some(remote), true) = (self.0.remote.get(), self.is_open()) else { return };
        let json = serde_json::to_vec(body).expect("letters have only string keys");
        self.0.queued_bytes.send_modify(|bytes| *bytes += json.len());
        if remote.send_message(Letter::new(kind, number, json)).is_err() {
            self.close(Refusal::unavailable("the link was closed"));
        }
    }

    /// A letter that cannot be read ends the link, since skipping it would leave a gap.
    fn decode<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T, Refusal> {
        serde_json::from_slice(json).map_err(|error| {
            // serde's own message could quote what was said.
            let column = error.column();
            let cause =
                malformed(format!("a letter is of no kind that this link carries, at column {column}"));
            self.close(cause.clone());
            cause
        })
    }
}

impl Incoming {
    /// The next letter, or why the link ended. It can be cancelled without losing one.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Result<(T, Reply), Refusal> {
        tokio::select! {
            biased;
            cause = self.peer.closed() => Err(cause),
            Some((number, json)) = self.arrivals.recv() => {
                Ok((self.peer.decode(&json)?, Reply { peer: self.peer.clone(), number }))
            }
        }
    }
}

impl Drop for Incoming {
    fn drop(&mut self) {
        self.peer.close(Refusal::unavailable("the link was closed"));
    }
}

impl Reply {
    pub fn send(self, body: &impl Serialize) {
        if let Some(number) = self.number {
            self.peer.post(ANSWER, number, body);
        }
    }
}
