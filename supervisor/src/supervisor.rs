//! The supervising actor: one for one, with backoff.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use ractor::{Actor, ActorCell, ActorId, ActorProcessingErr, ActorRef, SpawnErr, SupervisionEvent};

use crate::Child;

/// A run this long clears the count of failures.
const HEALTHY_RUN: Duration = Duration::from_secs(60);
const SHUTDOWN_ALLOWANCE: Duration = Duration::from_secs(5);

/// A handle to a running supervisor.
#[derive(Clone)]
pub struct Supervisor(ActorRef<Msg>);

impl Supervisor {
    /// Children start side by side, and a child that cannot start is retried like one that failed.
    pub async fn start(children: Vec<Child>) -> Result<Self, SpawnErr> {
        let supervisor = Self(Actor::spawn(None, Supervising, ()).await?.0);
        children.into_iter().for_each(|child| supervisor.add(child));
        Ok(supervisor)
    }

    pub fn add(&self, child: Child) {
        let _ = self.0.send_message(Msg::Start(Supervised { child, failures: 0 }));
    }

    /// Stops every child for good, and waits for them.
    pub async fn stop(&self) {
        let _ = self.0.stop_and_wait(None, Some(SHUTDOWN_ALLOWANCE * 2)).await;
    }
}

enum Msg {
    Start(Supervised),
    Started(Supervised, Result<ActorCell, String>),
}

impl ractor::Message for Msg {}

#[derive(Default)]
struct State {
    running: HashMap<ActorId, (Supervised, Instant)>,
    /// A child can end before word of its start arrives.
    ended_early: HashMap<ActorId, Option<String>>,
}

struct Supervised {
    child: Child,
    failures: u32,
}

impl Supervised {
    fn ended(mut self, failure: Option<String>, supervisor: &ActorRef<Msg>) {
        self.failures = self.failures.saturating_add(1);
        let delay = self.child.restart.delay(failure.is_some(), self.failures);
        match (&failure, delay) {
            (Some(cause), Some(delay)) => {
                tracing::info!("{} restarts in {delay:?}: {cause}", self.child.name)
            }
            (Some(cause), None) => {
                tracing::error!("{} keeps failing, and is left stopped: {cause}", self.child.name)
            }
            (None, _) => {}
        }
        if let Some(delay) = delay {
            supervisor.send_after(delay, || Msg::Start(self));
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
