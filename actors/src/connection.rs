//! One Channel's link to a Session. It gives its client every Message once and in order, and keeps
//! each input until the Session has dealt with it, across restarts of either actor.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use jarvis_protocol::*;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use crate::{
    services::Services,
    session,
    sessions::{Loaded, lock},
};

/// Events that a client may leave unread. Past this it is cut off, and can resume from its cursor.
pub(crate) const UNREAD_EVENTS: usize = 4096;
const HISTORY_PAGE: usize = 256;
const SLOW_READER: Duration = Duration::from_secs(30);

pub(crate) enum Msg {
    Synced(Box<Snapshot>),
    Deliver(Arc<ServerEvent>),
    /// There are new inputs in `Progress`.
    Forward,
    /// Anything from the client but an input.
    Control(ClientEvent),
    Close,
}

pub(crate) struct Snapshot {
    pub run: session::Run,
    pub session: Session,
    pub questions: Vec<(UserId, Message)>,
}

/// What a Connection keeps across restarts. Dropping it ends the Connection.
pub(crate) struct Line {
    pub record: Arc<Connection>,
    pub member: Member,
    pub services: Arc<Services>,
    pub session: Loaded,
    pub to_client: mpsc::Sender<Envelope<ServerEvent>>,
    pub progress: Mutex<Progress>,
}

pub(crate) struct Progress {
    /// The last Message delivered. `None` until the Welcome of a client that gave no cursor.
    pub cursor: Option<Seq>,
    /// Told when the Welcome has been sent.
    pub welcome: Option<oneshot::Sender<()>>,
    pub inputs: Vec<Pending>,
}

pub(crate) struct Pending {
    input: Input,
    /// The run of the Session that it last went to, from this run of the Connection.
    sent_to: Option<session::Run>,
    _place: OwnedSemaphorePermit,
}

pub(crate) struct State {
    line: Arc<Line>,
    /// `None` until the first `Snapshot`.
    session_run: Option<session::Run>,
}

pub(crate) struct ConnectionActor;

impl Actor for ConnectionActor {
    type Msg = Msg;
    type State = State;
    type Arguments = Arc<Line>;

    async fn pre_start(&self, _: ActorRef<Msg>, line: Arc<Line>) -> Result<State, ActorProcessingErr> {
        lock(&line.progress).inputs.iter_mut().for_each(|pending| pending.sent_to = None);
        line.session.address.send(session::Msg::Sync(line.record.id));
        Ok(State { line, session_run: None })
    }

    async fn handle(
        &self,
        myself: ActorRef<Msg>,
        message: Msg,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let is_open = match message {
            Msg::Synced(snapshot) if state.session_run == Some(snapshot.run) => true,
            Msg::Synced(snapshot) => state.catch_up(*snapshot).await?,
            // Whatever comes before the Snapshot is made up for after it.
            Msg::Deliver(event) => {
                state.session_run.is_none() || state.line.deliver(Arc::unwrap_or_clone(event))
            }
            Msg::Forward => true,
            Msg::Control(event) => {
                state.send(state.session_run.unwrap_or(myself.get_id()), event);
                true
            }
            Msg::Close => false,
        };
        state.forward_inputs();
        if !is_open {
            myself.stop(None);
        }
        Ok(())
    }

    async fn post_stop(&self, _: ActorRef<Msg>, state: &mut State) -> Result<(), ActorProcessingErr> {
        let Line { services, member, record, .. } = &*state.line;
        if let Err(error) =
            services.store.connection_closed(member.workspace, record.id, Timestamp::now()).await
        {
            tracing::warn!("Connection {} could not be recorded as closed: {error}", record.id);
        }
        Ok(())
    }
}

impl State {
    fn send(&self, run: session::Run, event: ClientEvent) {
        self.line.session.address.send(session::Msg::FromConnection {
            connection: self.line.record.clone(),
            run,
            event,
        });
    }

    fn forward_inputs(&self) {
        let Some(run) = self.session_run else { return };
        for pending in
            lock(&self.line.progress).inputs.iter_mut().filter(|pending| pending.sent_to != Some(run))
        {
            pending.sent_to = Some(run);
            self.send(run, ClientEvent::Input(pending.input.clone()));
        }
    }

    /// Sends the Messages up to the Snapshot from the database. Returns whether the client kept up.
    async fn catch_up(
        &mut self,
        Snapshot { run, session, questions }: Snapshot,
    ) -> Result<bool, ActorProcessingErr> {
        let line = &self.line;
        let last = session.last_seq;
        let (mut cursor, welcome) = {
            let mut progress = lock(&line.progress);
            let cursor = progress.cursor.unwrap_or(last).min(last);
            progress.cursor = Some(cursor);
            (cursor, progress.welcome.take())
        };
        if let Some(welcome) = welcome {
            let question = questions.into_iter().find(|(user, _)| *user == line.member.user);
            line.deliver(ServerEvent::Welcome {
                session,
                question: question.map(|(_, question)| Box::new(question)),
            });
            let _ = welcome.send(());
        }
        while cursor < last {
            let page = line
                .services
                .store
                .messages(line.member, line.record.session, cursor, HISTORY_PAGE as u64)
                .await?;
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
        self.session_run = Some(run);
        Ok(true)
    }
}

impl Line {
    /// Returns whether the client is there and keeping up.
    fn deliver(&self, event: ServerEvent) -> bool {
        let mut progress = lock(&self.progress);
        match &event {
            ServerEvent::Message(message)
                if Some(message.seq) <= progress.cursor || !message.audience.includes(self.member.user) =>
            {
                return true;
            }
            ServerEvent::Message(message) => progress.cursor = Some(message.seq),
            ServerEvent::Accepted { input, .. } => {
                progress
                    .inputs
                    .retain(|pending| pending.input.id != *input || pending.input.level != Level::Background);
            }
            ServerEvent::Handled { input, .. } | ServerEvent::Error(Refusal { input: Some(input), .. }) => {
                progress.inputs.retain(|pending| pending.input.id != *input);
            }
            _ => {}
        }
        self.to_client.try_send(envelope(&self.record, event)).is_ok()
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.session.attached.lock().remove(&self.record.id);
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
            Ok(ClientEvent::Input(input)) => {
                lock(&line.progress).inputs.push(Pending { input, sent_to: None, _place: place });
                Msg::Forward
            }
            Ok(event) => Msg::Control(event),
            Err(refusal) => Msg::Deliver(Arc::new(ServerEvent::Error(refusal))),
        });
    }
    address.send(Msg::Close);
}
