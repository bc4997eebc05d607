//! This process as a ractor_cluster node: the supervised Link actor, and making links through it.

use std::{
    net::Ipv4Addr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use anyhow::Result;
use jarvis_protocol::Refusal;
use jarvis_supervisor::{Address, Child, Restart};
use ractor::{Actor, ActorId, ActorProcessingErr, ActorRef};
use ractor_cluster::{
    BoxRead, BoxWrite, ClusterBidiStream, IncomingEncryptionMode, NodeEventSubscription, NodeServer,
    NodeServerMessage,
    node::{NodeConnectionMode, NodeServerSessionInformation as SessionInformation},
};
use tokio::{io::DuplexStream, sync::watch, time::timeout};
use tokio_rustls::TlsConnector;

use crate::{
    Credentials, Filter, Identity, Incoming, Peer,
    frames::CORE_FRAME_BYTES,
    greeting::{self, Answer, GREETING_DEADLINE, Greeting, Stream},
    mailroom::{GROUP, Links, Mailroom},
    malformed, peer,
    pump::{self, Terms},
    tls,
};

/// Certificates do the authenticating, so ractor_cluster's own shared secret is no secret.
const COOKIE: &str = "jarvis";
const PIPE_BYTES: usize = 64 * 1024;

#[derive(Clone)]
pub struct Node(Arc<Shared>);

struct Shared {
    identity: Identity,
    run: u32,
    connector: TlsConnector,
    links: Links,
    links_made: AtomicU64,
    running: watch::Sender<Option<Running>>,
}

#[derive(Clone)]
struct Running {
    server: ActorRef<NodeServerMessage>,
    mailroom: u64,
}

impl Node {
    /// Links can be made once the child is under a supervisor. Its restart ends them all.
    pub fn new(own: &Credentials) -> Result<(Self, Child)> {
        let node = Self(Arc::new(Shared {
            identity: own.identity()?,
            run: getrandom::u32()?,
            connector: tls::connector(own.pin()?, Some(own))?,
            links: Links::default(),
            links_made: AtomicU64::new(0),
            running: watch::Sender::new(None),
        }));
        let arguments = node.clone();
        Ok((
            node,
            Child::new("Link", Restart::Always, &Address::default(), move || (Link, arguments.clone())),
        ))
    }

    /// Links to the Core node at `address`, which also says where all the live ones are.
    pub async fn dial(&self, address: &str) -> Result<(Peer, Incoming, Vec<String>), Refusal> {
        match greeting::call(&self.0.connector, address, &Greeting::Link { run: self.0.run }).await? {
            (stream, identity, Answer::Welcome { addresses }) => {
                let (peer, incoming) = self.link(stream, identity, None).await?;
                Ok((peer, incoming, addresses))
            }
            _ => Err(malformed("the Core gave the wrong answer to a greeting")),
        }
    }

    pub(crate) async fn link(
        &self,
        socket: Stream,
        identity: Identity,
        callers_run: Option<u32>,
    ) -> Result<(Peer, Incoming), Refusal> {
        let (peer, incoming) = peer::open(identity, callers_run);
        let linking = async {
            let mut running = self.0.running.subscribe();
            let running = running.wait_for(Option::is_some).await.ok().and_then(|running| running.clone());
            let running = running.ok_or_else(|| Refusal::unavailable("the Link has stopped"))?;
            let stream = Box::new(self.pump(socket, &peer, running.mailroom));
            let opened =
                NodeServerMessage::ConnectionOpenedExternal { stream, is_server: callers_run.is_some() };
            running.server.cast(opened).map_err(|_| Refusal::unavailable("the Link is restarting"))?;
            tokio::select! {
                _ = peer.0.remote.wait() => Ok(()),
                cause = peer.closed() => Err(cause),
            }
        };
        timeout(GREETING_DEADLINE, linking)
            .await
            .map_err(|_| Refusal::unavailable("the handshake stalled"))??;
        Ok((peer, incoming))
    }

    /// Starts moving the socket's frames, and gives ractor_cluster's end of them.
    fn pump(&self, socket: Stream, peer: &Peer, mailroom: u64) -> Pipe {
        let (ends, links) = (peer.0.clone(), self.0.links.clone());
        let number = self.0.links_made.fetch_add(1, Ordering::Relaxed);
        {
            let mut links = links.lock();
            for older in links.values().filter(|older| older.identity == ends.identity) {
                let is_redial = older.callers_run == ends.callers_run;
                older.close(if is_redial {
                    Refusal::unavailable("it dialled again")
                } else {
                    Peer::replaced()
                });
            }
            links.insert(number, ends.clone());
        }
        let (ours, theirs) = tokio::io::duplex(PIPE_BYTES);
        let filter = Filter::new(ends.identity.clone(), number, mailroom);
        let terms = Terms::new(self.0.identity.is_device(), ends.identity.is_device());
        tokio::spawn(async move {
            pump::run(socket, ours, filter, terms, &ends).await;
            links.lock().remove(&number);
        });
        Pipe { number, stream: theirs }
    }
}

struct Pipe {
    number: u64,
    stream: DuplexStream,
}

impl ClusterBidiStream for Pipe {
    fn split(self: Box<Self>) -> (BoxRead, BoxWrite) {
        let (reader, writer) = tokio::io::split(self.stream);
        (Box::new(reader), Box::new(writer))
    }

    fn peer_label(&self) -> Option<String> {
        Some(self.number.to_string())
    }
}

/// Hears from ractor_cluster how each link stands.
struct Sessions(Links);

impl Sessions {
    fn link(&self, session: &SessionInformation) -> Option<Peer> {
        self.0.lock().get(&session.peer_addr.parse().ok()?).cloned().map(Peer)
    }
}

impl NodeEventSubscription for Sessions {
    fn node_session_opened(&self, _: SessionInformation) {}

    fn node_session_authenticated(&self, _: SessionInformation) {}

    fn node_session_ready(&self, session: SessionInformation) {
        let Some(peer) = self.link(&session) else { return };
        let is_theirs = |id| matches!(id, ActorId::Remote { node_id, .. } if node_id == session.node_id);
        match ractor::pg::get_members(&GROUP.to_owned()).into_iter().find(|actor| is_theirs(actor.get_id())) {
            Some(mailroom) => drop(peer.0.remote.set(mailroom.into())),
            None => peer.close(Refusal::unavailable("the peer has no actor to write to")),
        }
    }

    fn node_session_disconnected(&self, session: SessionInformation) {
        if let Some(peer) = self.link(&session) {
            peer.close(Refusal::unavailable("the link was closed"));
        }
    }
}

/// The parent of ractor_cluster's server and of the Mailroom. It stops when either does.
struct Link;

enum Msg {}

impl ractor::Message for Msg {}

struct State(Node);

impl Drop for State {
    fn drop(&mut self) {
        self.0.0.running.send_replace(None);
        self.0
            .0
            .links
            .lock()
            .values()
            .for_each(|link| link.close(Refusal::unavailable("the node's Link has stopped")));
    }
}

impl Actor for Link {
    type Msg = Msg;
    type State = State;
    type Arguments = Node;

    async fn pre_start(&self, myself: ActorRef<Msg>, node: Node) -> Result<State, ActorProcessingErr> {
        let Shared { identity, links, running, .. } = &*node.0;
        let (mailroom, _) = Actor::spawn_linked(None, Mailroom, links.clone(), myself.get_cell()).await?;
        let (name, kind) = identity.parts();
        // The server always listens, so it gets a loopback port on which nobody can finish a handshake.
        let nobody = IncomingEncryptionMode::Tls(tls::acceptor_of_nobody()?);
        let server = NodeServer::new(
            0,
            COOKIE.into(),
            name,
            kind.into(),
            Some(nobody),
            Some(NodeConnectionMode::Isolated),
        )
        .with_listen_addr(Ipv4Addr::LOCALHOST.into())
        .with_max_inbound_frame_size(2 * CORE_FRAME_BYTES as u64);
        let (server, _) = Actor::spawn_linked(None, server, (), myself.get_cell()).await?;
        let subscription = Box::new(Sessions(links.clone()));
        server
            .cast(NodeServerMessage::SubscribeToEvents { id: GROUP.into(), subscription })
            .map_err(|error| error.to_string())?;
        running.send_replace(Some(Running { server, mailroom: mailroom.get_id().pid() }));
        Ok(State(node))
    }
}
