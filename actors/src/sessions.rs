//! The Sessions that this node has to do with, and keeping each one's Seat pointed at its writer.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use jarvis_cluster::Peer;
use jarvis_protocol::{Refusal, SessionId, WorkspaceId};
use jarvis_store::StoreError;
use jarvis_supervisor::{Address, Child, Restart, Supervisor};
use parking_lot::Mutex;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::{
    cluster::{Host, Standing},
    seat::{Route, Seat},
    services::{Services, refusal},
    session::{self, Tenure},
};

/// Between attempts to find a writer, while the nodes disagree about where it belongs.
const RETRY: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(crate) struct Sessions {
    services: Arc<Services>,
    supervisor: Supervisor,
    seats: Arc<Mutex<HashMap<SessionId, Arc<Seat>>>>,
}

enum Whereabouts {
    Here,
    There(String, Peer),
    BeyondReach(String),
    Unsettled,
}

impl Sessions {
    pub fn new(services: Arc<Services>, supervisor: Supervisor) -> Self {
        Self { services, supervisor, seats: Arc::default() }
    }

    /// `occupy` runs before the Seat can be given up as unwanted.
    pub fn seat(&self, workspace: WorkspaceId, id: SessionId, occupy: impl FnOnce(&Seat)) -> Arc<Seat> {
        let mut seats = self.seats.lock();
        let is_new = !seats.contains_key(&id);
        let seat = seats.entry(id).or_insert_with(|| Arc::new(Seat::new(workspace, id))).clone();
        occupy(&seat);
        if is_new {
            tokio::spawn(
                self.services.stopped.clone().run_until_cancelled_owned(self.clone().keep(seat.clone())),
            );
        }
        seat
    }

    pub fn find(&self, id: SessionId) -> Option<Arc<Seat>> {
        self.seats.lock().get(&id).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Seat>> {
        self.seats.lock().values().cloned().collect()
    }

    /// Takes up the unfinished turns that no live node has, and that fall to this one.
    pub async fn adopt_unattended(&self) -> Result<(), StoreError> {
        for session in self.services.store.unattended_sessions().await? {
            if matches!(self.services.roster.borrow().host_for(session.id), Some(Host::Here)) {
                self.seat(session.workspace, session.id, |_| {});
            }
        }
        Ok(())
    }

    /// Stops the writers whose Sessions were taken. One that had nothing to append would never find out.
    pub async fn drop_taken(&self) -> Result<(), StoreError> {
        let mut writers = self.writers();
        writers.retain(|(_, _, tenure)| tenure.has_claimed());
        if !writers.is_empty() {
            let owned = self.services.store.sessions_owned_by(&self.services.node).await?;
            let owned: HashSet<SessionId> = owned.into_iter().collect();
            for (_, writer, tenure) in writers.iter().filter(|(id, ..)| !owned.contains(id)) {
                tenure.ended.cancel();
                writer.send(session::Msg::Tick);
            }
        }
        Ok(())
    }

    /// Asks every writer here to release its Session, and says how many there still are.
    pub fn hand_over(&self) -> usize {
        let writers = self.writers();
        writers.iter().for_each(|(_, writer, _)| _ = writer.send(session::Msg::HandOver));
        writers.len()
    }

    pub async fn stop(&self) {
        self.supervisor.stop().await;
    }

    fn writers(&self) -> Vec<(SessionId, Address<session::Msg>, Arc<Tenure>)> {
        let writer = |seat: Arc<Seat>| match seat.route() {
            Route::Here(writer, tenure) => Some((seat.id, writer, tenure)),
            _ => None,
        };
        self.all().into_iter().filter_map(writer).collect()
    }

    async fn keep(self, seat: Arc<Seat>) {
        loop {
            let mut roster = self.services.roster.subscribe();
            match self.services.patiently(|| self.locate(&seat)).await {
                Ok(Whereabouts::Here) => {
                    // It may have fenced itself, by repeating a commit whose answer was lost. Then the
                    // Session is still this node's, and nobody else would finish its turn.
                    if self.host(&seat).await.was_fenced() {
                        continue;
                    }
                }
                Ok(Whereabouts::There(node, peer)) => self.follow(&seat, &node, peer).await,
                Ok(Whereabouts::Unsettled) => _ = tokio::time::timeout(LONGEST_WAIT, roster.changed()).await,
                Ok(Whereabouts::BeyondReach(node)) => {
                    let cause =
                        format!("this node is cut off from `{node}`, which has the Session; dial another");
                    seat.close_connections(&Refusal::unavailable(cause));
                    seat.dismiss_guests();
                    sleep(RETRY).await;
                }
                Err(error) => {
                    seat.close_connections(&refusal(error));
                    seat.dismiss_guests();
                    sleep(LONGEST_WAIT).await;
                }
            }
            let mut seats = self.seats.lock();
            if !seat.is_wanted() {
                seats.remove(&seat.id);
                return;
            }
        }
    }

    /// Frees the Session first, if its owner has lost the right to it.
    async fn locate(&self, seat: &Seat) -> Result<Whereabouts, StoreError> {
        let Services { store, roster, node, .. } = &*self.services;
        if let Some(owner) = store.owner_node(seat.workspace, seat.id).await? {
            let (standing, takes_sessions) = {
                let roster = roster.borrow();
                (roster.standing(&owner), roster.takes_sessions())
            };
            let is_freed = match standing {
                _ if owner == *node && takes_sessions => return Ok(Whereabouts::Here),
                _ if owner == *node => store.free_from_cut_off(seat.workspace, seat.id, node).await?,
                Standing::Linked(peer) => return Ok(Whereabouts::There(owner, peer)),
                Standing::Lapsed => store.free_from_lapsed(seat.workspace, seat.id, &owner).await?,
                Standing::CutOff => store.free_from_cut_off(seat.workspace, seat.id, &owner).await?,
                Standing::BeyondReach => return Ok(Whereabouts::BeyondReach(owner)),
                Standing::Unsure => false,
            };
            if !is_freed {
                return Ok(Whereabouts::Unsettled);
            }
        }
        // A guest's node has chosen this one, and may see the cluster differently.
        let was_chosen = seat.has_guests();
        let roster = roster.borrow();
        Ok(match roster.host_for(seat.id) {
            _ if was_chosen && roster.takes_sessions() => Whereabouts::Here,
            Some(Host::Here) => Whereabouts::Here,
            Some(Host::There(node, peer)) => Whereabouts::There(node, peer),
            None => Whereabouts::Unsettled,
        })
    }

    /// Runs the writer on this node until it leaves, is fenced, or fails too often.
    async fn host(&self, seat: &Arc<Seat>) -> Arc<Tenure> {
        let (address, tenure, let_go) =
            (Address::default(), Arc::<Tenure>::default(), CancellationToken::new());
        seat.set_route(Route::Here(address.clone(), tenure.clone()));
        let arguments = session::Arguments {
            seat: seat.clone(),
            services: self.services.clone(),
            tenure: tenure.clone(),
        };
        let held_by_supervisor = let_go.clone().drop_guard();
        let make = move || {
            let _held = &held_by_supervisor;
            (session::SessionActor, arguments.clone())
        };
        self.supervisor.add(Child::new(format!("Session {}", seat.id), Restart::OnFailure, &address, make));
        let_go.cancelled().await;
        seat.set_route(Route::Unknown);
        seat.dismiss_guests();
        if !tenure.ended.is_cancelled() {
            seat.close_connections(&tenure.refusal());
            sleep(LONGEST_WAIT).await;
        }
        tenure
    }

    /// Uses the writer on another node for as long as it is there and wanted.
    async fn follow(&self, seat: &Seat, node: &str, peer: Peer) {
        let mut roster = self.services.roster.subscribe();
        seat.set_route(Route::There(peer.clone()));
        seat.dismiss_guests();
        while seat.has_connections()
            && matches!(seat.route(), Route::There(_))
            && matches!(roster.borrow_and_update().standing(node), Standing::Linked(link) if link.is(&peer))
        {
            tokio::select! {
                () = seat.changed.notified() => {}
                _ = roster.changed() => {}
            }
        }
        seat.set_route(Route::Unknown);
        sleep(RETRY).await;
    }
}
