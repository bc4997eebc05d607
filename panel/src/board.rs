//! What the sockets are shown. Publishing never waits, and a socket that falls behind holds a bounded amount.

use std::{collections::VecDeque, mem::discriminant, sync::Arc};

use jarvis_protocol::{BridgeState, DeviceDay, PanelEvent, SetupState};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, watch};

pub(crate) const SOCKETS: usize = 32;
const UNREAD_ALERTS: usize = 16;

#[derive(Clone)]
pub struct Board {
    posted: Arc<Mutex<Posted>>,
    audience: watch::Sender<Audience>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Audience {
    pub is_present: bool,
    /// Whether any of it wants levels and partial words.
    pub is_watching: bool,
}

struct Posted {
    states: [PanelEvent; 4],
    inboxes: Vec<Arc<Inbox>>,
}

struct Inbox {
    is_quiet: bool,
    unread: Mutex<VecDeque<PanelEvent>>,
    news: Notify,
}

/// One socket's place in the audience.
pub struct Reader {
    board: Board,
    inbox: Arc<Inbox>,
}

impl Board {
    pub fn new(bridge: BridgeState, setup: SetupState) -> Self {
        let states = [
            PanelEvent::Bridge(Box::new(bridge)),
            PanelEvent::Setup(setup),
            PanelEvent::Consent(None),
            PanelEvent::Day(DeviceDay::default()),
        ];
        let posted = Arc::new(Mutex::new(Posted { states, inboxes: Vec::new() }));
        Self { posted, audience: watch::Sender::default() }
    }

    pub fn publish(&self, event: PanelEvent) {
        let mut posted = locked(&self.posted);
        posted.inboxes.iter().for_each(|inbox| inbox.deliver(&event));
        if let Some(state) = posted.states.iter_mut().find(|state| replaces(&event, state)) {
            *state = event;
        }
    }

    pub fn audience(&self) -> watch::Receiver<Audience> {
        self.audience.subscribe()
    }

    /// It is given the latest states first. None if the audience is full.
    pub fn reader(&self, is_quiet: bool) -> Option<Reader> {
        let mut posted = locked(&self.posted);
        if posted.inboxes.len() >= SOCKETS {
            return None;
        }
        let unread = Mutex::new(posted.states.clone().into());
        let inbox = Arc::new(Inbox { is_quiet, unread, news: Notify::new() });
        posted.inboxes.push(inbox.clone());
        self.count(&posted);
        Some(Reader { board: self.clone(), inbox })
    }

    fn count(&self, Posted { inboxes, .. }: &Posted) {
        let is_watching = inboxes.iter().any(|inbox| !inbox.is_quiet);
        self.audience.send_replace(Audience { is_present: !inboxes.is_empty(), is_watching });
    }
}

impl Inbox {
    fn deliver(&self, event: &PanelEvent) {
        if self.is_quiet && matches!(event, PanelEvent::Level { .. } | PanelEvent::Partial { .. }) {
            return;
        }
        let mut unread = locked(&self.unread);
        match unread.iter_mut().find(|earlier| replaces(event, earlier)) {
            Some(earlier) => earlier.clone_from(event),
            None => unread.push_back(event.clone()),
        }
        let is_alert = |event: &PanelEvent| matches!(event, PanelEvent::Alert { .. });
        if unread.iter().filter(|event| is_alert(event)).count() > UNREAD_ALERTS
            && let Some(oldest) = unread.iter().position(is_alert)
        {
            unread.remove(oldest);
        }
        self.news.notify_one();
    }
}

impl Reader {
    /// It is safe to cancel.
    pub async fn next(&mut self) -> PanelEvent {
        loop {
            if let Some(event) = locked(&self.inbox.unread).pop_front() {
                return event;
            }
            self.inbox.news.notified().await;
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let mut posted = locked(&self.board.posted);
        posted.inboxes.retain(|inbox| !Arc::ptr_eq(inbox, &self.inbox));
        self.board.count(&posted);
    }
}

fn replaces(later: &PanelEvent, earlier: &PanelEvent) -> bool {
    use PanelEvent::{Alert, Level, Partial};
    match (later, earlier) {
        (Level { track, .. }, Level { track: other, .. })
        | (Partial { track, .. }, Partial { track: other, .. }) => track == other,
        (Alert { .. }, _) => false,
        _ => discriminant(later) == discriminant(earlier),
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock()
}
