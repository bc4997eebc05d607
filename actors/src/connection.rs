//! One Channel's link to a Session. It gives its client every Message once and in order, and keeps
//! what the client sent, in order, until the Session has dealt with it, across restarts of either actor and
//! moves of the Session.

use std::{sync::Arc, time::Duration};

use jarvis_protocol::*;
use parking_lot::Mutex;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::{Semaphore, mpsc, oneshot},
    task::JoinHandle,
};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    inbox::Inbox,
    reports,
    seat::{RouteNumber, Seat},
    services::{Services, refusal},
    session::{Epoch, Sent},
    vocabulary, withholding,
};

/// Events that a client may leave unread. Past this it is cut off, and can resume from its cursor.
pub(crate) const UNREAD_EVENTS: usize = 4096;
const HISTORY_PAGE: usize = 256;
const SLOW_READER: Duration = Duration::from_secs(30);
const RECORDING_ALLOWANCE: Duration = Duration::from_secs(3);

pub(crate) enum Msg {
    News(News),
    /// The way to the Session has changed, and anything on the old one may be lost.
    Rerouted,
    /// `Progress` has more from the client.
    Forward,
    /// From this node and not from the Session, so it has no place in the Session's order.
    Aside(Box<ServerEvent>),
    Close(Refusal),
}

impl ractor::Message for Msg {}

/// What a Session says to its Connections.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum News {
    Synced(Arc<Snapshot>),
    Event(Arc<ServerEvent>),
    /// The client's event of this number, which was no input, has had its effect.
    Dealt(u64),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub epoch: Epoch,
    pub session: Session,
    pub questions: Vec<(UserId, Message)>,
}

/// What a Connection keeps across restarts. Dropping it ends the Connection.
pub(crate) struct Line {
    pub record: Arc<Connection>,
    pub member: Member,
    pub services: Arc<Services>,
    pub seat: Arc<Seat>,
    pub to_client: mpsc::Sender<Envelope<ServerEvent>>,
    pub progress: Mutex<Progress>,
}

pub(crate) struct Progress {
    /// The last Message delivered. `None` until the Welcome of a client that gave no cursor.
    cursor: Option<Seq>,
    /// Told when the Welcome has been sent, or why it will not be.
    welcome: Option<oneshot::Sender<Result<(), Refusal>>>,
    /// The Session's status as the client last heard it.
    status: Option<SessionStatus>,
    inbox: Inbox,
}

impl Progress {
    pub fn new(cursor: Option<Seq>, welcome: oneshot::Sender<Result<(), Refusal>>) -> Self {
        Self { cursor, welcome: Some(welcome), status: None, inbox: Inbox::default() }
    }
}

pub(crate) struct State {
    line: Arc<Line>,
    route: RouteNumber,
    /// `None` until the first `Snapshot` by this route.
    epoch: Option<Epoch>,
    /// What keeps the client told of its vocabulary and its switches.
    informers: Option<Vec<AbortOnDropHandle<()>>>,
}

pub(crate) struct ConnectionActor;

impl Actor for ConnectionActor {
    type Msg = Msg;
    type State = State;
    type Arguments = Arc<Line>;

    async fn pre_start(&self, _: ActorRef<Msg>, line: Arc<Line>) -> Result<State, ActorProcessingErr> {
        Ok(State::unsynced(line))
    }

    async fn handle(
        &self,
        myself: ActorRef<Msg>,
        message: Msg,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let is_open = match message {
            Msg::News(News::Synced(snapshot)) if state.epoch == Some(snapshot.epoch) => true,
            Msg::News(News::Synced(snapshot)) => {
                let has_kept_up = state.catch_up(Arc::unwrap_or_clone(snapshot)).await?;
                state.start_informers(&myself);
                has_kept_up
            }
            // Whatever comes before the Snapshot is made up for after it.
            Msg::News(News::Event(event)) => {
                state.epoch.is_none() || state.line.deliver(Arc::unwrap_or_clone(event))
            }
            Msg::News(News::Dealt(number)) => {
                state.line.progress.lock().inbox.dealt(number);
                true
            }
            Msg::Rerouted => {
                *state = State::unsynced(state.line.clone());
                true
            }
            Msg::Forward => true,
            Msg::Aside(event) => state.line.deliver(*event),
            Msg::Close(cause) => {
                let welcome = state.line.progress.lock().welcome.take();
                match welcome {
                    Some(welcome) => _ = welcome.send(Err(cause)),
                    None => _ = state.line.deliver(ServerEvent::Error(cause)),
                }
                false
            }
        };
        let has_more_to_come = state.forward();
        if !(is_open && has_more_to_come) {
            myself.stop(None);
        }
        Ok(())
    }

    async fn post_stop(&self, _: ActorRef<Msg>, state: &mut State) -> Result<(), ActorProcessingErr> {
        let Line { services, member, record, .. } = &*state.line;
        let recording = record_closed(services.clone(), member.workspace, record.clone());
        // It goes on by itself if the database is away.
        let _ = tokio::time::timeout(RECORDING_ALLOWANCE, recording).await;
        Ok(())
    }
}

pub(crate) fn record_closed(
    services: Arc<Services>,
    workspace: WorkspaceId,
    record: Arc<Connection>,
) -> JoinHandle<()> {
    let (id, now) = (record.id, Timestamp::now());
    tokio::spawn(async move {
        let recorded = services.patiently(|| services.store.connection_closed(workspace, id, now)).await;
        // What a Core leaves open as it stops is closed when it next starts.
        if let Some(error) = recorded.err().filter(|_| !services.stopped.is_cancelled()) {
            tracing::warn!("Connection {id} could not be recorded as closed: {error}");
        }
        services.changes.connection_changed(&record);
        // It may have been in a call, for which Notices waited.
        services.notices_posted();
    })
}

impl State {
    fn unsynced(line: Arc<Line>) -> Self {
        line.progress.lock().inbox.mark_unsent();
        Self { route: line.seat.sync(line.record.id), epoch: None, informers: None, line }
    }

    /// Only after the Welcome, which must be the first event.
    fn start_informers(&mut self, myself: &ActorRef<Msg>) {
        let Line { record, services, member, .. } = &*self.line;
        self.informers.get_or_insert_with(|| {
            let hears = record.capabilities.iter().any(|name| name == capability::MICROPHONE);
            let vocabulary = hears
                .then(|| tokio::spawn(vocabulary::keep_sending(services.clone(), *member, myself.clone())));
            let switches = record.switchable().next().map(|_| {
                tokio::spawn(withholding::keep_sending(
                    services.clone(),
                    *member,
                    record.clone(),
                    myself.clone(),
                ))
            });
            vocabulary.into_iter().chain(switches).map(AbortOnDropHandle::new).collect()
        });
    }

    /// Passes on what is new. Returns false once the client has hung up and nothing of its is held back.
    fn forward(&self) -> bool {
        let Connection { id: connection, user, connector_type, link_id, .. } = &*self.line.record;
        let inbox = &mut self.line.progress.lock().inbox;
        let Some(epoch) = self.epoch else { return !(inbox.has_hung_up && inbox.is_empty()) };
        for item in inbox.take_unsent(epoch) {
            let (connector_type, link_id) = (connector_type.clone(), link_id.clone());
            let sent = Sent { connection: *connection, user: *user, connector_type, link_id, epoch, item };
            self.line.seat.forward(self.route, sent);
        }
        !inbox.has_hung_up
    }

    /// Sends the Messages up to the Snapshot from the database. Returns whether the client kept up.
    async fn catch_up(
        &mut self,
        Snapshot { epoch, session, questions }: Snapshot,
    ) -> Result<bool, ActorProcessingErr> {
        let line = &self.line;
        let (last, status) = (session.last_seq, session.status);
        let (mut cursor, welcome) = {
            let mut progress = line.progress.lock();
            let cursor = progress.cursor.unwrap_or(last);
            // A client is ahead of a database that was restored.
            let cursor = if progress.welcome.is_some() { cursor.min(last) } else { cursor };
            progress.cursor = Some(cursor);
            (cursor, progress.welcome.take())
        };
        if let Some(welcome) = welcome {
            let question = questions.into_iter().find(|(user, _)| *user == line.member.user);
            line.deliver(ServerEvent::Welcome {
                session,
                question: question.map(|(_, question)| Box::new(question)),
            });
            let _ = welcome.send(Ok(()));
        }
        while cursor < last {
            let page = || {
                line.services.store.messages(line.member, line.record.session, cursor, HISTORY_PAGE as u64)
            };
            let page = line.services.patiently(page).await?;
            cursor = page.last().map_or(last, |message| message.seq);
            // Leaves half of the room for the live events that are queuing meanwhile.
            let room =
                tokio::time::timeout(SLOW_READER, line.to_client.reserve_many(UNREAD_EVENTS / 2)).await;
            if !room.is_ok_and(|room| room.is_ok()) {
                return Ok(false);
            }
            for message in page.into_iter().filter(|message| message.seq <= last) {
                line.deliver(ServerEvent::Message(Box::new(message)));
            }
        }
        // The news may have been lost with an earlier run of either actor.
        if line.progress.lock().status != Some(status) {
            line.deliver(ServerEvent::StatusChanged { status });
        }
        self.epoch = Some(epoch);
        Ok(true)
    }
}

impl Line {
    /// Returns whether the client is there and keeping up.
    fn deliver(&self, event: ServerEvent) -> bool {
        let mut progress = self.progress.lock();
        match &event {
            ServerEvent::Message(message)
                if Some(message.seq) <= progress.cursor || !message.audience.includes(self.member.user) =>
            {
                return true;
            }
            ServerEvent::Message(message) => progress.cursor = Some(message.seq),
            ServerEvent::Welcome { session: Session { status, .. }, .. }
            | ServerEvent::StatusChanged { status } => {
                progress.status = Some(*status);
            }
            event => progress.inbox.settle(event),
        }
        self.to_client.try_send(envelope(&self.record, event)).is_ok()
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.services.connection_tools.withdraw(self.record.id);
        self.seat.detach(self.record.id);
    }
}

fn envelope(connection: &Connection, event: ServerEvent) -> Envelope<ServerEvent> {
    let Connection { session, id, user, .. } = *connection;
    Envelope { event, session: Some(session), connection: Some(id), user: Some(user), time: Timestamp::now() }
}

/// Where a client's events enter the Core, and so where they are checked and bounded.
pub(crate) async fn admit(
    mut from_client: mpsc::Receiver<ClientEvent>,
    line: std::sync::Weak<Line>,
    address: jarvis_supervisor::Address<Msg>,
) {
    let places = Arc::new(Semaphore::new(limits::INPUTS_IN_FLIGHT));
    while let Some(event) = from_client.recv().await {
        // A sender that is too far ahead waits here. Closing the Connection frees every place.
        let (Ok(place), Some(line)) = (places.clone().acquire_owned().await, line.upgrade()) else { return };
        let checked = match event {
            ClientEvent::Hello(_) => {
                Err(Refusal::new(ErrorCode::Malformed, "`hello` may only be the first event"))
            }
            event => event.validate().map(|()| event),
        };
        address.send(match checked {
            Ok(ClientEvent::ToolResult { call, result }) => {
                line.services.connection_tools.answer(line.record.id, call, result);
                continue;
            }
            Ok(ClientEvent::Report { report, run }) => {
                let (services, member, address) = (line.services.clone(), line.member, address.clone());
                let device = line.record.link_id.clone();
                tokio::spawn(async move {
                    let answer = reports::take(&services, member, &device, report, &run).await;
                    address.send(Msg::Aside(Box::new(answer)));
                    drop(place);
                });
                continue;
            }
            Ok(ClientEvent::InCall { in_call }) => {
                let (services, workspace, id) =
                    (line.services.clone(), line.member.workspace, line.record.id);
                drop(line);
                // Awaited, so that a call's end cannot overtake its start.
                match services.patiently(|| services.store.set_in_call(workspace, id, in_call)).await {
                    Ok(()) => {
                        services.notices_posted();
                        continue;
                    }
                    Err(error) => Msg::Aside(Box::new(ServerEvent::Error(refusal(error)))),
                }
            }
            Ok(event) => {
                line.progress.lock().inbox.push(event, place);
                Msg::Forward
            }
            Err(refusal) => Msg::Aside(Box::new(ServerEvent::Error(refusal))),
        });
    }
    if let Some(line) = line.upgrade() {
        line.progress.lock().inbox.has_hung_up = true;
        address.send(Msg::Forward);
    }
}
