//! Wraps one run of an actor, to keep its vitals without its help.

use std::sync::{Arc, OnceLock, atomic::Ordering::Relaxed};

use ractor::{Actor, ActorCell, ActorId, ActorProcessingErr, ActorRef, SpawnErr, SupervisionEvent};

use crate::{
    mailbox::Mailbox,
    vitals::{Listing, Vitals},
};

/// Starts an actor that `parent` supervises by its own rules, and lists it there as `kind` and a number.
pub async fn spawn_under<A: Actor>(
    parent: ActorCell,
    kind: &str,
    actor: A,
    arguments: A::Arguments,
) -> Result<ActorRef<A::Msg>, SpawnErr> {
    let siblings = Mailbox::of(&parent.get_id()).map(|mailbox| mailbox.owner.children.clone());
    let watched = Watched::listed(actor, siblings.unwrap_or_default().list(Vitals::numbered(kind)));
    Ok(Actor::spawn_linked(None, watched, arguments, parent).await?.0)
}

pub(crate) struct Watched<A> {
    actor: A,
    pub mailbox: Arc<Mailbox>,
    run: OnceLock<ActorId>,
    _listing: Option<Listing>,
}

impl<A> Watched<A> {
    pub fn new(actor: A, vitals: Arc<Vitals>) -> Self {
        Self { actor, mailbox: Mailbox::new(vitals), run: OnceLock::new(), _listing: None }
    }

    /// For an actor that has one run only, and leaves the tree with it.
    pub fn listed(actor: A, listing: Listing) -> Self {
        let mut watched = Self::new(actor, listing.vitals.clone());
        watched._listing = Some(listing);
        watched
    }
}

impl<A> Drop for Watched<A> {
    fn drop(&mut self) {
        self.run.get().into_iter().for_each(Mailbox::close);
    }
}

type Handled = Result<(), ActorProcessingErr>;

impl<A: Actor> Actor for Watched<A> {
    type Msg = A::Msg;
    type State = A::State;
    type Arguments = A::Arguments;

    async fn pre_start(
        &self,
        myself: ActorRef<A::Msg>,
        arguments: A::Arguments,
    ) -> Result<A::State, ActorProcessingErr> {
        self.mailbox.open(*self.run.get_or_init(|| myself.get_id()));
        self.mailbox.owner.starting(myself.get_cell());
        self.actor.pre_start(myself, arguments).await
    }

    async fn post_start(&self, myself: ActorRef<A::Msg>, state: &mut A::State) -> Handled {
        self.actor.post_start(myself, state).await?;
        self.mailbox.owner.running();
        Ok(())
    }

    async fn handle(&self, myself: ActorRef<A::Msg>, message: A::Msg, state: &mut A::State) -> Handled {
        self.mailbox.taken();
        self.mailbox.owner.handled.fetch_add(1, Relaxed);
        self.actor.handle(myself, message, state).await
    }

    async fn handle_supervisor_evt(
        &self,
        myself: ActorRef<A::Msg>,
        event: SupervisionEvent,
        state: &mut A::State,
    ) -> Handled {
        self.actor.handle_supervisor_evt(myself, event, state).await
    }

    async fn post_stop(&self, myself: ActorRef<A::Msg>, state: &mut A::State) -> Handled {
        self.actor.post_stop(myself, state).await
    }
}
