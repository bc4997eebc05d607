//! A Session's one writer, as an actor: claiming the Session, and letting go of it.

mod preferences;
mod rehearsal;
mod seen_ids;
mod writer;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use jarvis_orchestrator::Event;
use jarvis_protocol::*;
use jarvis_store::{Delivery, StoreError};
use ractor::{Actor, ActorProcessingErr, ActorRef, SupervisionEvent};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use writer::Writer;

use crate::{connection::News, inbox::Item, seat::Seat, services::Services};

/// How long a handover waits for Tool Calls under way, whose outcome would otherwise be unknown.
pub(crate) const CALLS_ALLOWANCE: Duration = Duration::from_secs(10);

pub(crate) enum Msg {
    /// Asks for a `Snapshot`, which then marks a place in the stream of events.
    Sync(ConnectionId),
    FromConnection(Box<Sent>),
    FromRun(Box<Event>),
    Notice(Box<Delivery>),
    Tick,
    HandOver,
}

jarvis_supervisor::counted_message!(Msg);

/// One run of a Session's writer, on whichever node. An event sent to an earlier one is ignored: its sender
/// sends all that is unanswered again, and so keeps its order.
pub(crate) type Epoch = u64;

#[derive(Serialize, Deserialize)]
pub(crate) struct Sent {
    pub connection: ConnectionId,
    pub user: UserId,
    pub connector_type: String,
    pub link_id: String,
    pub epoch: Epoch,
    pub item: Item,
}

/// This node's time as a Session's owner, across restarts of the actor.
#[derive(Default)]
pub(crate) struct Tenure {
    /// Cancelled when the Session has been released or taken.
    pub ended: CancellationToken,
    has_claimed: AtomicBool,
    was_fenced: AtomicBool,
    database_failed: AtomicBool,
}

impl Tenure {
    pub fn was_fenced(&self) -> bool {
        self.was_fenced.load(Ordering::Acquire)
    }

    /// What its Connections are told of its writer's failure.
    pub fn refusal(&self) -> Refusal {
        Refusal::unavailable(match self.database_failed.load(Ordering::Acquire) {
            true => "the database takes no writes, as when its disk is full; the Core's log has the cause",
            false => "the Session could not be loaded; the Core's log has the cause",
        })
    }

    pub fn has_claimed(&self) -> bool {
        self.has_claimed.load(Ordering::Acquire)
    }
}

#[derive(Clone)]
pub(crate) struct Arguments {
    pub seat: Arc<Seat>,
    pub services: Arc<Services>,
    pub tenure: Arc<Tenure>,
}

pub(crate) struct State {
    arguments: Arguments,
    writer: Option<Writer>,
}

pub(crate) struct SessionActor;

impl Actor for SessionActor {
    type Msg = Msg;
    type State = State;
    type Arguments = Arguments;

    async fn pre_start(&self, _: ActorRef<Msg>, arguments: Arguments) -> Result<State, ActorProcessingErr> {
        Ok(State { arguments, writer: None })
    }

    /// The claim is made here, since only an actor that has started can stop for good.
    async fn post_start(&self, myself: ActorRef<Msg>, state: &mut State) -> Result<(), ActorProcessingErr> {
        let State { arguments, writer } = state;
        let loading = async {
            let writer = writer.insert(Writer::load(myself.clone(), arguments.clone()).await?);
            arguments.tenure.has_claimed.store(true, Ordering::Release);
            writer.start().await
        };
        while_owner(&myself, &arguments.tenure, loading).await
    }

    async fn handle(
        &self,
        myself: ActorRef<Msg>,
        message: Msg,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let Some(writer) = &mut state.writer else { return Ok(()) };
        let Arguments { tenure, seat, .. } = &state.arguments;
        let handled = while_owner(&myself, tenure, Box::pin(writer.handle(message))).await;
        // The restarts that follow take a minute to give up, and nobody should wait for that in the dark.
        if handled.is_err() && tenure.database_failed.load(Ordering::Acquire) {
            seat.tell(None, News::Event(Arc::new(ServerEvent::Error(tenure.refusal()))));
        }
        handled
    }

    async fn handle_supervisor_evt(
        &self,
        myself: ActorRef<Msg>,
        event: SupervisionEvent,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let (SupervisionEvent::ActorTerminated(ended, ..) | SupervisionEvent::ActorFailed(ended, _)) = &event
        else {
            return Ok(());
        };
        if let SupervisionEvent::ActorFailed(_, cause) = &event {
            tracing::error!("an Agent run of Session {} failed: {cause}", state.arguments.seat.id);
        }
        if let Some(work) = state.writer.as_mut().and_then(|writer| writer.run_ended(ended)) {
            // Through the mailbox, so that a result already there comes first and makes this moot.
            myself
                .send_message(Msg::FromRun(Box::new(Event::Lost { work })))
                .map_err(|error| error.to_string())?;
        }
        Ok(())
    }
}

/// Being fenced is no failure: the actor stops, and its Seat finds the writer. Any other error restarts it.
async fn while_owner(
    myself: &ActorRef<Msg>,
    tenure: &Tenure,
    work: impl Future<Output = Result<(), ActorProcessingErr>>,
) -> Result<(), ActorProcessingErr> {
    match tenure.ended.run_until_cancelled(work).await {
        Some(Err(error)) if matches!(error.downcast_ref(), Some(StoreError::Fenced)) => {
            tenure.was_fenced.store(true, Ordering::Release);
            tenure.ended.cancel();
        }
        Some(Err(error)) => {
            tenure
                .database_failed
                .store(matches!(error.downcast_ref(), Some(StoreError::Database(_))), Ordering::Release);
            return Err(error);
        }
        Some(Ok(())) | None => {}
    }
    if tenure.ended.is_cancelled() {
        myself.stop(None);
    }
    Ok(())
}
