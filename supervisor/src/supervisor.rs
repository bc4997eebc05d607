//! The supervising actor: one for one, with backoff.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use jarvis_protocol::ActorState;
use ractor::{Actor, ActorCell, ActorId, ActorProcessingErr, ActorRef, SpawnErr, SupervisionEvent};

use crate::{
    Child,
    vitals::{Listing, Siblings, Vitals},
    watched::Watched,
};

/// A run this long clears the count of failures.
const HEALTHY_RUN: Duration = Duration::from_secs(60);
const SHUTDOWN_ALLOWANCE: Duration = Duration::from_secs(5);
/// How long `inspect` still shows a child that was given up on.
const FAILED_SHOWN: Duration = Duration::from_secs(10 * 60);

/// A handle to a running supervisor.
#[derive(Clone)]
pub struct Supervisor {
    actor: ActorRef<Msg>,
    children: Siblings,
}

impl Supervisor {
    /// Children start side by side, and a child that cannot start is retried like one that failed.
    pub async fn start(name: impl Into<String>, children: Vec<Child>) -> Result<Self, SpawnErr> {
        let listing = Vitals::supervisor(name.into());
        let siblings = listing.vitals.children.clone();
        let (actor, _) = Actor::spawn(None, Watched::listed(Supervising, listing), ()).await?;
        let supervisor = Self { actor, children: siblings };
        children.into_iter().for_each(|child| supervisor.add(child));
        Ok(supervisor)
    }

    pub fn add(&self, child: Child) {
        let listing = self.children.list(child.vitals.clone());
        let _ = self.actor.send_message(Msg::Start(Supervised { child, listing, failures: 0 }));
    }

    /// Stops every child for good, and waits for them.
    pub async fn stop(&self) {
        let _ = self.actor.stop_and_wait(None, Some(SHUTDOWN_ALLOWANCE * 2)).await;
    }
}

enum Msg {
    Start(Supervised),
    Started(Supervised, Result<ActorCell, String>),
}

crate::counted_message!(Msg);

#[derive(Default)]
struct State {
    running: HashMap<ActorId, (Supervised, Instant)>,
    /// A child can end before word of its start arrives.
    ended_early: HashMap<ActorId, Option<String>>,
}

struct Supervised {
    child: Child,
    listing: Listing,
    failures: u32,
}

impl Supervised {
    fn ended(mut self, failure: Option<String>, supervisor: &ActorRef<Msg>) {
        self.failures = self.failures.saturating_add(1);
        let delay = self.child.restart.delay(failure.is_some(), self.failures);
        let vitals = &self.child.vitals;
        match (failure.as_deref(), delay) {
            (cause, Some(delay)) => {
                if let Some(cause) = cause {
                    tracing::info!("{} restarts in {delay:?}: {cause}", vitals.name);
                }
                vitals.ended(ActorState::Restarting, cause);
                supervisor.send_after(delay, || Msg::Start(self));
            }
            (Some(cause), None) => {
                tracing::error!("{} keeps failing, and is left stopped: {cause}", vitals.name);
                vitals.ended(ActorState::Failed, Some(cause));
                let listing = self.listing;
                tokio::spawn(async move {
                    tokio::time::sleep(FAILED_SHOWN).await;
                    drop(listing);
                });
            }
            (None, None) => {}
        }
    }
}

struct Supervising;

impl Actor for Supervising {
    type Msg = Msg;
    type State = State;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Msg>, (): ()) -> Result<State, ActorProcessingErr> {
        Ok(State::default())
    }

    async fn handle(
        &self,
        myself: ActorRef<Msg>,
        message: Msg,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            Msg::Start(supervised) => {
                tokio::spawn(async move {
                    // A task of its own, so that a panic while starting is a failure like any other.
                    let started = tokio::spawn((supervised.child.start)(myself.get_cell())).await;
                    let started = started.unwrap_or_else(|panic| Err(panic.to_string()));
                    let _ = myself.send_message(Msg::Started(supervised, started));
                });
            }
            Msg::Started(supervised, Err(cause)) => supervised.ended(Some(cause), &myself),
            Msg::Started(supervised, Ok(cell)) => match state.ended_early.remove(&cell.get_id()) {
                Some(failure) => supervised.ended(failure, &myself),
                None => {
                    state.running.insert(cell.get_id(), (supervised, Instant::now()));
                }
            },
        }
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        myself: ActorRef<Msg>,
        event: SupervisionEvent,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let (cell, failure) = match event {
            SupervisionEvent::ActorFailed(cell, cause) => (cell, Some(cause.to_string())),
            SupervisionEvent::ActorTerminated(cell, _, reason) => {
                (cell, reason.filter(|reason| reason == "killed"))
            }
            _ => return Ok(()),
        };
        match state.running.remove(&cell.get_id()) {
            Some((mut supervised, since)) => {
                if since.elapsed() >= HEALTHY_RUN {
                    supervised.failures = 0;
                }
                supervised.ended(failure, &myself);
            }
            None => {
                state.ended_early.insert(cell.get_id(), failure);
            }
        }
        Ok(())
    }

    async fn post_stop(&self, myself: ActorRef<Msg>, _: &mut State) -> Result<(), ActorProcessingErr> {
        myself.stop_children_and_wait(None, Some(SHUTDOWN_ALLOWANCE)).await;
        Ok(())
    }
}
