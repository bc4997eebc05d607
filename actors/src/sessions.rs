//! Which Sessions are in memory, and the Connections attached to each. This outlives their restarts.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use jarvis_protocol::{ConnectionId, Session, SessionId};
use jarvis_supervisor::{Address, Child, Restart, Supervisor};

use crate::{connection, services::Services, session};

#[derive(Clone)]
pub(crate) struct Sessions {
    services: Arc<Services>,
    supervisor: Supervisor,
    loaded: Arc<Mutex<HashMap<SessionId, Loaded>>>,
}

#[derive(Clone, Default)]
pub(crate) struct Loaded {
    pub address: Address<session::Msg>,
    pub attached: Attached,
}

#[derive(Clone, Default)]
pub(crate) struct Attached(Arc<Mutex<HashMap<ConnectionId, Address<connection::Msg>>>>);

/// Nothing here is left half-changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Attached {
    pub fn lock(&self) -> MutexGuard<'_, HashMap<ConnectionId, Address<connection::Msg>>> {
        lock(&self.0)
    }
}

impl Sessions {
    pub fn new(services: Arc<Services>, supervisor: Supervisor) -> Self {
        Self { services, supervisor, loaded: Arc::default() }
    }

    /// Brings the Session into memory if need be, and attaches a Connection in the same breath.
    pub fn load(
        &self,
        session: &Session,
        attach: Option<(ConnectionId, Address<connection::Msg>)>,
    ) -> Loaded {
        let mut all = lock(&self.loaded);
        let loaded = all.entry(session.id).or_insert_with(|| {
            let loaded = Loaded::default();
            let arguments = session::Arguments {
                workspace: session.workspace,
                id: session.id,
                services: self.services.clone(),
                sessions: self.clone(),
                attached: loaded.attached.clone(),
                _presence: Arc::new(Presence {
                    id: session.id,
                    attached: loaded.attached.clone(),
                    all: self.loaded.clone(),
                }),
            };
            let make = move || (session::SessionActor, arguments.clone());
            self.supervisor.add(Child::new(
                format!("Session {}", session.id),
                Restart::OnFailure,
                &loaded.address,
                make,
            ));
            loaded
        });
        loaded.attached.lock().extend(attach);
        loaded.clone()
    }

    /// Lets a Session leave memory, unless a Connection is attached.
    pub fn release(&self, id: SessionId) -> bool {
        let mut all = lock(&self.loaded);
        let is_free = all.get(&id).is_none_or(|loaded| loaded.attached.lock().is_empty());
        if is_free {
            all.remove(&id);
        }
        is_free
    }

    pub fn find(&self, id: SessionId) -> Option<Loaded> {
        lock(&self.loaded).get(&id).cloned()
    }

    pub async fn stop(&self) {
        self.supervisor.stop().await;
    }
}

/// Dropped when the supervisor lets go of a Session. Its Connections then close, so that their
/// clients dial again and load it afresh.
pub(crate) struct Presence {
    id: SessionId,
    attached: Attached,
    all: Arc<Mutex<HashMap<SessionId, Loaded>>>,
}

impl Drop for Presence {
    fn drop(&mut self) {
        let mut all = lock(&self.all);
        if all.get(&self.id).is_some_and(|loaded| Arc::ptr_eq(&loaded.attached.0, &self.attached.0)) {
            all.remove(&self.id);
        }
        for connection in self.attached.lock().values() {
            connection.send(connection::Msg::Close);
        }
    }
}
