//! The process's tree of actors. It is read without asking any of them, so a stuck one shows too.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use jarvis_protocol::{ActorState, ActorView, Failure, Timestamp};
use parking_lot::Mutex;
use ractor::{ActorCell, ActorStatus};
use tokio::sync::watch;

use crate::mailbox::Mailbox;

const CAUSE_CHARS: usize = 300;

static SUPERVISORS: LazyLock<Siblings> = LazyLock::new(Siblings::default);
static CHANGED: LazyLock<watch::Sender<()>> = LazyLock::new(watch::Sender::default);
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// Every live supervisor of this process, with the actors under it, oldest first.
pub fn inspect() -> Vec<ActorView> {
    SUPERVISORS.views()
}

/// Marked when an actor has started, failed or left the tree, but not when its counters move.
pub fn tree_changes() -> watch::Receiver<()> {
    CHANGED.subscribe()
}

/// Ends the actor's current run as a crash would. False if no running child has this name.
pub fn restart(name: &str) -> bool {
    SUPERVISORS
        .all()
        .iter()
        .find_map(|supervisor| supervisor.children.run_of(name))
        .map(|run| run.kill())
        .is_some()
}

/// What is known of one actor, over all its runs.
pub(crate) struct Vitals {
    id: u64,
    pub name: String,
    is_supervisor: bool,
    /// Messages that its `Address` holds between runs.
    pub held: Arc<AtomicU64>,
    pub handled: AtomicU64,
    life: Mutex<Life>,
    pub children: Siblings,
}

struct Life {
    state: ActorState,
    run: Option<ActorCell>,
    restarts: u64,
    last_failure: Option<Failure>,
}

impl Vitals {
    pub fn new(name: String, held: Arc<AtomicU64>) -> Arc<Self> {
        Arc::new(Self::blank(name, held))
    }

    /// Its name ends with its id, so that `restart` can tell it from others of its kind.
    pub fn numbered(kind: &str) -> Arc<Self> {
        let blank = Self::blank(String::new(), Arc::default());
        Arc::new(Self { name: format!("{kind} {}", blank.id), ..blank })
    }

    pub fn supervisor(name: String) -> Listing {
        SUPERVISORS.list(Arc::new(Self { is_supervisor: true, ..Self::blank(name, Arc::default()) }))
    }

    fn blank(name: String, held: Arc<AtomicU64>) -> Self {
        let life = Life { state: ActorState::Starting, run: None, restarts: 0, last_failure: None };
        Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            name,
            is_supervisor: false,
            held,
            handled: 0.into(),
            life: Mutex::new(life),
            children: Siblings::default(),
        }
    }

    pub fn starting(&self, run: ActorCell) {
        let mut life = self.life.lock();
        life.restarts += u64::from(life.state == ActorState::Restarting);
        (life.state, life.run) = (ActorState::Starting, Some(run));
    }

    pub fn running(&self) {
        self.life.lock().state = ActorState::Running;
        CHANGED.send_replace(());
    }

    pub fn ended(&self, next: ActorState, cause: Option<&str>) {
        let mut life = self.life.lock();
        (life.state, life.run) = (next, None);
        if let Some(cause) = cause {
            life.last_failure =
                Some(Failure { time: Timestamp::now(), cause: format!("{cause:.CAUSE_CHARS$}") });
        }
        CHANGED.send_replace(());
    }

    fn live_run(&self) -> Option<ActorCell> {
        self.life.lock().run.clone().filter(|run| run.get_status() < ActorStatus::Stopping)
    }

    fn view(&self) -> ActorView {
        let mailbox = self.live_run().and_then(|run| Mailbox::of(&run.get_id()));
        let children = self.children.views();
        let life = self.life.lock();
        ActorView {
            id: self.id,
            name: self.name.clone(),
            supervisor: self.is_supervisor,
            state: life.state,
            backlog: self.held.load(Relaxed) + mailbox.map_or(0, |mailbox| mailbox.waiting()),
            handled: self.handled.load(Relaxed),
            restarts: life.restarts,
            last_failure: life.last_failure.clone(),
            children,
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Siblings(Arc<Mutex<BTreeMap<u64, Arc<Vitals>>>>);

impl Siblings {
    pub fn list(&self, vitals: Arc<Vitals>) -> Listing {
        self.0.lock().insert(vitals.id, vitals.clone());
        Listing { among: self.clone(), vitals }
    }

    /// A copy, so that reading thousands of actors holds up no start or stop.
    fn all(&self) -> Vec<Arc<Vitals>> {
        self.0.lock().values().cloned().collect()
    }

    fn views(&self) -> Vec<ActorView> {
        self.all().iter().map(|vitals| vitals.view()).collect()
    }

    fn run_of(&self, name: &str) -> Option<ActorCell> {
        self.all().iter().find_map(|vitals| {
            (vitals.name == name)
                .then(|| vitals.live_run())
                .flatten()
                .or_else(|| vitals.children.run_of(name))
        })
    }
}

/// Keeps an actor in the tree until it is dropped.
pub(crate) struct Listing {
    among: Siblings,
    pub vitals: Arc<Vitals>,
}

impl Drop for Listing {
    fn drop(&mut self) {
        self.among.0.lock().remove(&self.vitals.id);
        CHANGED.send_replace(());
    }
}
