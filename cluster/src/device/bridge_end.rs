//! A Bridge's end of its link: a `Dialer` that reaches whichever Core node answers.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::Result;
use futures::FutureExt;
use jarvis_client::{Dialer, Link};
use jarvis_protocol::{Envelope, ErrorCode, Hello, Refusal, ServerEvent};
use jarvis_supervisor::Supervisor;
use parking_lot::Mutex;
use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};

use super::{Pairing, ToCore, ToDevice};
use crate::{Incoming, Node, Peer};

const WELCOME_DEADLINE: Duration = Duration::from_secs(15);
const QUEUE: usize = 256;

pub struct DeviceLink {
    route: Arc<tokio::sync::Mutex<Route>>,
    supervisor: Supervisor,
}

struct Route {
    node: Node,
    pairing: Pairing,
    /// Counts on through the Core's addresses, so that a node that has failed is tried last.
    next_address: usize,
    lines_opened: u64,
    current: Option<(Peer, Lines)>,
    /// The Core's last word, after which dialling again would only take the link from a newer Bridge.
    dismissal: Option<Refusal>,
}

type Lines = Arc<Mutex<HashMap<u64, Line>>>;

struct Line {
    events: mpsc::Sender<Envelope<ServerEvent>>,
    /// Told of the first event, or of the refusal that comes in its place.
    opened: Option<oneshot::Sender<Result<(), Refusal>>>,
}

impl DeviceLink {
    /// Dials nothing until the dialer is used.
    pub async fn start(pairing: Pairing) -> Result<Self> {
        let (node, child) = Node::new(pairing.credentials())?;
        let supervisor = Supervisor::start("Cluster", vec![child]).await?;
        let route = Route { node, pairing, next_address: 0, lines_opened: 0, current: None, dismissal: None };
        Ok(Self { route: Arc::new(route.into()), supervisor })
    }

    pub fn dialer(&self) -> Dialer {
        let route = self.route.clone();
        Arc::new(move |hello| open(route.clone(), hello).boxed())
    }

    pub async fn stop(self) {
        self.supervisor.stop().await;
    }
}

impl Route {
    async fn link(&mut self) -> Result<(Peer, Lines), Refusal> {
        match self.current.take_if(|(peer, _)| !peer.is_open()) {
            Some((ended, _)) => {
                self.dismissal =
                    Some(ended.closed().await).filter(|cause| cause.code == ErrorCode::Unauthorized)
            }
            None if let Some(current) = &self.current => return Ok(current.clone()),
            None => {}
        }
        if let Some(dismissal) = &self.dismissal {
            return Err(dismissal.clone());
        }
        let addresses = self.pairing.addresses();
        let mut refusals = Vec::new();
        for _ in 0..addresses.len() {
            let address = &addresses[self.next_address % addresses.len()];
            self.next_address += 1;
            match self.node.dial(address).await {
                Ok((peer, incoming, live)) => {
                    self.pairing.learn(live);
                    let lines = Lines::default();
                    tokio::spawn(sort(incoming, lines.clone()));
                    return Ok(self.current.insert((peer, lines)).clone());
                }
                Err(refusal) => refusals.push(refusal),
            }
        }
        let causes: Vec<_> = refusals.iter().map(|refusal| refusal.message.as_str()).collect();
        let away = Refusal::unavailable(format!("no Core answers ({})", causes.join("; ")));
        Err(refusals.into_iter().find(|refusal| refusal.code != ErrorCode::Unavailable).unwrap_or(away))
    }
}

async fn open(route: Arc<tokio::sync::Mutex<Route>>, hello: Hello) -> Result<Link, Refusal> {
    hello.validate()?;
    let ((peer, lines), line) = {
        let mut route = route.lock().await;
        route.lines_opened += 1;
        (route.link().await?, route.lines_opened)
    };
    let (events, from_core) = mpsc::channel(QUEUE);
    let (to_core, mut outgoing) = mpsc::channel(QUEUE);
    let (opened, outcome) = oneshot::channel();
    lines.lock().insert(line, Line { events, opened: Some(opened) });
    peer.tell(&ToCore::Open { line, hello });
    let sender = peer.clone();
    tokio::spawn(async move {
        while let Some(event) = outgoing.recv().await {
            sender.room().await;
            sender.tell(&ToCore::Event { line, event });
        }
        sender.tell(&ToCore::Close { line });
        lines.lock().remove(&line);
    });
    let outcome = tokio::select! {
        Ok(outcome) = async { timeout(WELCOME_DEADLINE, outcome).await.unwrap_or(Ok(Err(stalled()))) } => outcome,
        cause = peer.closed() => Err(cause),
    };
    if let Some(cause) = outcome.as_ref().err().filter(|cause| cause.code == ErrorCode::Unavailable) {
        // Another node may be better off.
        peer.close(cause.clone());
    }
    outcome.map(|()| Link { to_core, from_core })
}

fn stalled() -> Refusal {
    Refusal::unavailable("the Core did not open the Session in time")
}

/// Gives each of the Core's letters to its Connection, until the link ends.
async fn sort(mut incoming: Incoming, lines: Lines) {
    while let Ok((letter, reply)) = incoming.next().await {
        match letter {
            ToDevice::Event { line, envelope } => {
                let line = lines.lock().get_mut(&line).map(|line| (line.events.clone(), line.opened.take()));
                if let Some((events, opened)) = line {
                    let _ = opened.map(|opened| opened.send(Ok(())));
                    let _ = events.send(*envelope).await;
                }
            }
            ToDevice::Closed { line, cause } => {
                let opened = lines.lock().remove(&line).and_then(|line| line.opened);
                let _ = opened.map(|opened| opened.send(Err(cause)));
            }
            ToDevice::Inspect => reply.send(&jarvis_supervisor::inspect()),
            ToDevice::Restart { actor } => reply.send(&jarvis_supervisor::restart(&actor)),
        }
    }
    lines.lock().clear();
}
