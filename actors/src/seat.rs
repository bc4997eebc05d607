//! One Session as one node sees it: where its writer is, and which Connections listen from here.
//!
//! A Connection stays on the node that its client dialled. If the writer is on another node, the Connection
//! is a guest in the Seat there, and what the Session publishes crosses the link once for all of them.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use jarvis_cluster::Peer;
use jarvis_protocol::{ConnectionId, Refusal, SessionId, WorkspaceId};
use jarvis_supervisor::Address;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{
    cluster::Letter,
    connection::{self, News},
    session::{self, Sent, Tenure},
};

pub(crate) struct Seat {
    pub workspace: WorkspaceId,
    pub id: SessionId,
    /// A Connection has left, or the writer has.
    pub changed: Notify,
    state: Mutex<State>,
}

#[derive(Clone, Default)]
pub(crate) enum Route {
    #[default]
    Unknown,
    Here(Address<session::Msg>, Arc<Tenure>),
    There(Peer),
}

/// Counts a Seat's routes. What was sent by an earlier one may be lost, so nothing may follow it by a later.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct RouteNumber(u64);

#[derive(Default)]
struct State {
    route: Route,
    number: RouteNumber,
    connections: HashMap<ConnectionId, Address<connection::Msg>>,
    guests: Vec<(Peer, HashSet<ConnectionId>)>,
}

impl Seat {
    pub fn new(workspace: WorkspaceId, id: SessionId) -> Self {
        Self { workspace, id, changed: Notify::new(), state: Mutex::default() }
    }

    pub fn route(&self) -> Route {
        self.state.lock().route.clone()
    }

    /// Every Connection starts over, before it hears anything by the new route.
    pub fn set_route(&self, route: Route) {
        let mut state = self.state.lock();
        if let Route::There(peer) = std::mem::replace(&mut state.route, route) {
            for &connection in state.connections.keys() {
                peer.tell(&Letter::Detach { session: self.id, connection });
            }
        }
        state.number.0 += 1;
        for connection in state.connections.values() {
            connection.send(connection::Msg::Rerouted);
        }
    }

    pub fn has_connections(&self) -> bool {
        !self.state.lock().connections.is_empty()
    }

    pub fn has_guests(&self) -> bool {
        !self.state.lock().guests.is_empty()
    }

    pub fn is_wanted(&self) -> bool {
        self.has_connections() || self.has_guests()
    }

    pub fn attach(&self, id: ConnectionId, address: Address<connection::Msg>) {
        self.state.lock().connections.insert(id, address);
    }

    pub fn detach(&self, connection: ConnectionId) {
        let mut state = self.state.lock();
        let _address = state.connections.remove(&connection);
        if let Route::There(peer) = &state.route {
            peer.tell(&Letter::Detach { session: self.id, connection });
            self.changed.notify_one();
        }
    }

    pub fn close_connections(&self, cause: &Refusal) {
        for connection in self.state.lock().connections.values() {
            connection.send(connection::Msg::Close(cause.clone()));
        }
    }

    /// Asks the writer for a `Snapshot`, and says which route the Connection's events may then take.
    pub fn sync(&self, connection: ConnectionId) -> RouteNumber {
        let state = self.state.lock();
        match &state.route {
            Route::Unknown => {}
            Route::Here(writer, _) => _ = writer.send(session::Msg::Sync(connection)),
            Route::There(peer) => {
                peer.tell(&Letter::Attach { workspace: self.workspace, session: self.id, connection })
            }
        }
        state.number
    }

    pub fn forward(&self, route: RouteNumber, sent: Sent) {
        let state = self.state.lock();
        match &state.route {
            Route::Here(writer, _) if route == state.number => {
                writer.send(session::Msg::FromConnection(Box::new(sent)));
            }
            Route::There(peer) if route == state.number => {
                peer.tell(&Letter::FromConnection { session: self.id, sent: Box::new(sent) })
            }
            _ => {}
        }
    }

    /// From the writer on this node, to one Connection or to all.
    pub fn tell(&self, to: Option<ConnectionId>, news: News) {
        let state = self.state.lock();
        state.tell_own(to, &news);
        for (peer, guests) in &state.guests {
            if to.is_none_or(|to| guests.contains(&to)) {
                peer.tell(&Letter::ToConnection { session: self.id, to, news: news.clone() });
            }
        }
    }

    /// From the writer on another node.
    pub fn relay(&self, from: &Peer, to: Option<ConnectionId>, news: &News) {
        let state = self.state.lock();
        if state.leads_to(from) {
            state.tell_own(to, news);
        }
    }

    pub fn writer_left(&self, from: &Peer) {
        let mut state = self.state.lock();
        if state.leads_to(from) {
            state.route = Route::Unknown;
            self.changed.notify_one();
        }
    }

    /// A Seat never passes a guest on: its own node finds the writer.
    pub fn admit_guest(&self, from: &Peer, connection: ConnectionId) {
        let mut state = self.state.lock();
        match &state.route {
            Route::Unknown => {}
            Route::Here(writer, _) => _ = writer.send(session::Msg::Sync(connection)),
            Route::There(_) => return from.tell(&Letter::Moved { session: self.id }),
        }
        match state.guests.iter_mut().find(|(peer, _)| peer.is(from)) {
            Some((_, guests)) => _ = guests.insert(connection),
            None => state.guests.push((from.clone(), [connection].into())),
        }
    }

    /// One guest of that node, or all.
    pub fn drop_guest(&self, from: &Peer, connection: Option<ConnectionId>) {
        self.state.lock().guests.retain_mut(|(peer, guests)| {
            if peer.is(from) {
                guests.retain(|guest| connection.is_some_and(|leaving| leaving != *guest));
            }
            !guests.is_empty()
        });
    }

    pub fn dismiss_guests(&self) {
        for (peer, _) in self.state.lock().guests.drain(..) {
            peer.tell(&Letter::Moved { session: self.id });
        }
    }

    pub fn is_listening(&self, connection: ConnectionId) -> bool {
        let state = self.state.lock();
        state.connections.contains_key(&connection)
            || state.guests.iter().any(|(_, guests)| guests.contains(&connection))
    }
}

impl State {
    fn leads_to(&self, peer: &Peer) -> bool {
        matches!(&self.route, Route::There(writer) if writer.is(peer))
    }

    fn tell_own(&self, to: Option<ConnectionId>, news: &News) {
        let send = |connection: &Address<_>| _ = connection.send(connection::Msg::News(news.clone()));
        match to {
            Some(to) => self.connections.get(&to).into_iter().for_each(send),
            None => self.connections.values().for_each(send),
        }
    }
}
