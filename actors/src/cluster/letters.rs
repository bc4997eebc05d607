//! What Core nodes say to each other. No device can send these: its link is read as another type.

use jarvis_cluster::{Incoming, Peer, Reply};
use jarvis_memory::Memories;
use jarvis_protocol::*;
use serde::{Deserialize, Serialize};

use crate::{
    Core,
    connection::News,
    seat::Route,
    session::{self, Sent},
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Letter {
    /// Makes the Connection a guest, if it is not one, and asks for a `Snapshot`.
    Attach {
        workspace: WorkspaceId,
        session: SessionId,
        connection: ConnectionId,
    },
    Detach {
        session: SessionId,
        connection: ConnectionId,
    },
    FromConnection {
        session: SessionId,
        sent: Box<Sent>,
    },
    ToConnection {
        session: SessionId,
        to: Option<ConnectionId>,
        news: News,
    },
    /// The sender does not have this Session, and has let go of its guests.
    Moved {
        session: SessionId,
    },
    /// The receiver's lease has run out, though the database is there for the sender.
    Lapsed,
    CallTool {
        connection: ConnectionId,
        request: ToolRequest,
    },
    CancelTool {
        connection: ConnectionId,
        call: CallId,
    },
    /// The log has moved on, and the receiver's index should follow.
    MemoryChanged,
    NoticesPosted,
    Changed {
        changes: Vec<(Topic, Concern)>,
    },
    Inspect,
    Restart {
        node: String,
        actor: String,
    },
}

/// A link, for as long as it is in the roster.
struct Linked<'a> {
    core: &'a Core,
    peer: Peer,
}

impl Drop for Linked<'_> {
    fn drop(&mut self) {
        self.core.services.roster.send_modify(|roster| roster.unlink(&self.peer));
        self.core.sessions.all().iter().for_each(|seat| seat.drop_guest(&self.peer, None));
    }
}

/// Reads one node's letters, in order, until the link ends. Nothing here waits.
pub(super) async fn serve(core: &Core, node: &str, peer: Peer, mut incoming: Incoming) -> Refusal {
    core.services.roster.send_modify(|roster| roster.link(node, peer.clone()));
    let linked = Linked { core, peer };
    loop {
        match incoming.next().await {
            Ok((letter, reply)) => linked.receive(letter, reply),
            Err(cause) => {
                tracing::info!("the link with node `{node}` ended: {cause}");
                return cause;
            }
        }
    }
}

impl Linked<'_> {
    fn receive(&self, letter: Letter, reply: Reply) {
        let (core, peer) = (self.core, &self.peer);
        let seat = |session| core.sessions.find(session).into_iter();
        match letter {
            Letter::Attach { workspace, session, connection } => {
                core.sessions.seat(workspace, session, |seat| seat.admit_guest(peer, connection));
            }
            Letter::Detach { session, connection } => {
                seat(session).for_each(|seat| seat.drop_guest(peer, Some(connection)))
            }
            Letter::FromConnection { session, sent } => {
                if let Some(Route::Here(writer, _)) = seat(session).next().map(|seat| seat.route()) {
                    writer.send(session::Msg::FromConnection(sent));
                }
            }
            Letter::ToConnection { session, to, news } => {
                seat(session).for_each(|seat| seat.relay(peer, to, &news))
            }
            Letter::Moved { session } => seat(session).for_each(|seat| seat.writer_left(peer)),
            Letter::Lapsed => {
                if !core.services.roster.borrow().is_in_touch() {
                    core.close_connections("this node is cut off from the database; dial another");
                }
            }
            Letter::CallTool { connection, request } => {
                let (core, peer, call) = (core.clone(), peer.clone(), request.call);
                let mut answer = Box::pin(core.services.connection_tools.call(connection, request));
                tokio::spawn(async move {
                    tokio::select! {
                        result = &mut answer => reply.send(&result),
                        _ = peer.closed() => core.services.connection_tools.cancel(connection, call),
                    }
                });
            }
            Letter::CancelTool { connection, call } => {
                core.services.connection_tools.cancel(connection, call)
            }
            Letter::MemoryChanged => core.services.memories.iter().for_each(Memories::changed_elsewhere),
            Letter::NoticesPosted => core.services.scheduler.notify_one(),
            Letter::Changed { changes } => changes
                .into_iter()
                .for_each(|(topic, concern)| core.services.changes.tell_here(&[topic], concern)),
            Letter::Inspect => {
                let core = core.clone();
                tokio::spawn(async move { reply.send(&core.inspect_here().await) });
            }
            Letter::Restart { node, actor } => {
                let core = core.clone();
                tokio::spawn(async move { reply.send(&core.restart_here(&node, actor).await) });
            }
        }
    }
}
