//! Word of what has changed, to the pages and Connections that it concerns, on every node.
//!
//! Only a topic travels. Whoever is told reads the rest with their own rights.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use jarvis_memory::Touch;
use jarvis_protocol::*;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep, timeout_at},
};

use crate::{cluster::Letter, services::Services};

const REPEAT_AFTER: Duration = Duration::from_millis(250);
/// Every line changes Today, and reading it embeds hundreds of sentences.
const REPEAT_TODAY_AFTER: Duration = Duration::from_secs(3);
const GATHER: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(crate) struct Changes {
    watchers: Mutex<HashMap<UserId, Vec<Weak<Watcher>>>>,
    /// What the other nodes have yet to be told.
    unsent: Mutex<HashSet<(Topic, Concern)>>,
    has_unsent: Notify,
    settings_edition: AtomicU64,
}

struct Watcher {
    workspace: WorkspaceId,
    is_admin: bool,
    topics: &'static [Topic],
    pending: Mutex<HashSet<Topic>>,
    has_pending: Notify,
}

pub(crate) struct Watch {
    watcher: Arc<Watcher>,
    quiet_until: HashMap<Topic, Instant>,
}

impl Changes {
    pub fn watch(&self, member: Member, is_admin: bool, topics: &'static [Topic]) -> Watch {
        let (workspace, pending, has_pending) = (member.workspace, Mutex::default(), Notify::new());
        let watcher = Arc::new(Watcher { workspace, is_admin, topics, pending, has_pending });
        let mut watchers = self.watchers.lock();
        let own = watchers.entry(member.user).or_default();
        own.retain(|earlier| earlier.strong_count() > 0);
        own.push(Arc::downgrade(&watcher));
        Watch { watcher, quiet_until: HashMap::new() }
    }

    /// Moves whenever a policy, a server or somebody's Preferences may have.
    pub fn settings_edition(&self) -> u64 {
        self.settings_edition.load(Ordering::Acquire)
    }

    pub fn tell(&self, topics: &[Topic], concern: Concern) {
        self.tell_here(topics, concern);
        self.unsent.lock().extend(topics.iter().map(|topic| (*topic, concern)));
        self.has_unsent.notify_one();
    }

    pub fn tell_here(&self, topics: &[Topic], concern: Concern) {
        if topics.iter().any(|topic| matches!(topic, Topic::Tools | Topic::Account)) {
            self.settings_edition.fetch_add(1, Ordering::Release);
        }
        let watchers = self.watchers.lock();
        let candidates: Vec<_> = match concern {
            Concern::User(user) => watchers.get(&user).into_iter().collect(),
            _ => watchers.values().collect(),
        };
        let is_concerned = |watcher: &Arc<Watcher>| match concern {
            Concern::Workspace(workspace) => watcher.workspace == workspace,
            Concern::Admins => watcher.is_admin,
            Concern::User(_) | Concern::Everyone => true,
        };
        for watcher in candidates.into_iter().flatten().filter_map(Weak::upgrade).filter(is_concerned) {
            let is_wanted = |topic: &&Topic| {
                watcher.topics.contains(topic) && (watcher.is_admin || **topic != Topic::Cluster)
            };
            for topic in topics.iter().filter(is_wanted) {
                watcher.pending.lock().insert(*topic);
                watcher.has_pending.notify_one();
            }
        }
    }

    pub fn committed(&self, concern: Concern, entries: &[Entry]) {
        let mut topics = vec![Topic::Sessions];
        for entry in entries {
            topics.extend(match entry.fact {
                Fact::InputAccepted { .. } => &[Topic::Memories, Topic::Today][..],
                Fact::QuestionAsked { .. } | Fact::QuestionAnswered { .. } | Fact::TurnEnded { .. } => {
                    &[Topic::Turns, Topic::Today]
                }
                _ => &[Topic::Turns],
            });
            let mut calls = entry.message.iter().flat_map(|message| &message.tool_calls);
            topics.extend(
                calls.any(|call| code_tool::ALL.contains(&call.tool.as_str())).then_some(Topic::Runs),
            );
        }
        self.tell(&topics, concern);
    }

    pub fn connection_changed(&self, connection: &Connection) {
        let runs = (!connection.tools.is_empty()).then_some(Topic::Runs);
        let topics = Vec::from_iter([Topic::Sessions, Topic::Connections].into_iter().chain(runs));
        self.tell(&topics, Concern::User(connection.user));
    }

    pub fn device_changed(&self, user: UserId) {
        self.tell(&[Topic::Devices], Concern::User(user));
        self.tell(&[Topic::Devices, Topic::Cluster], Concern::Admins);
    }
}

impl Watch {
    /// A topic comes at once, unless it has just come. Then it comes once more, a little later.
    pub async fn next(&mut self) -> Topic {
        loop {
            let now = Instant::now();
            let due = |topic: &Topic| (*topic, self.quiet_until.get(topic).copied().unwrap_or(now));
            let first = self.watcher.pending.lock().iter().map(due).min_by_key(|(_, time)| *time);
            match first {
                Some((topic, time)) if time <= now => {
                    self.watcher.pending.lock().remove(&topic);
                    let quiet = if topic == Topic::Today { REPEAT_TODAY_AFTER } else { REPEAT_AFTER };
                    self.quiet_until.insert(topic, now + quiet);
                    return topic;
                }
                Some((_, time)) => _ = timeout_at(time, self.watcher.has_pending.notified()).await,
                None => self.watcher.has_pending.notified().await,
            }
        }
    }
}

/// Brings in the changes of the parts that know nothing of topics, and passes all on to the other nodes.
pub(crate) async fn keep_relaying(services: Arc<Services>) {
    tokio::join!(
        relay(&services, jarvis_supervisor::tree_changes(), Topic::Cluster, Concern::Admins),
        relay(&services, services.mcp_servers.changes(), Topic::Tools, Concern::Everyone),
        relay_memory(&services),
        follow_nodes(&services),
        tell_other_nodes(&services),
    );
}

async fn relay(services: &Services, mut source: watch::Receiver<()>, topic: Topic, concern: Concern) {
    while source.changed().await.is_ok() {
        services.changes.tell(&[topic], concern);
        sleep(GATHER).await;
    }
}

async fn relay_memory(services: &Services) {
    use Topic::*;
    let Some(memories) = &services.memories else { return };
    let mut touches = memories.touches();
    loop {
        // It can only have fallen behind, since Memory outlives this.
        let Touch { concern, has_erased } =
            touches.recv().await.unwrap_or(Touch { concern: Concern::Everyone, has_erased: true });
        let topics =
            if has_erased { &[Memories, Today, Forgotten, Sessions, Turns][..] } else { &[Memories, Today] };
        services.changes.tell(topics, concern);
    }
}

/// When a node or a link comes or goes, word of anything may have been lost.
async fn follow_nodes(services: &Services) {
    let (mut roster, mut known) = (services.roster.subscribe(), None);
    loop {
        let standings: HashSet<_> = {
            let roster = roster.borrow_and_update();
            let standing = |node: &jarvis_store::NodeRecord| {
                let is_linked = roster.links().contains_key(&node.name);
                (node.name.clone(), node.is_live(), node.draining, node.given_up, is_linked)
            };
            roster.nodes().iter().map(standing).collect()
        };
        if known.as_ref().is_some_and(|known| *known != standings) {
            services.changes.tell_here(&Topic::ALL, Concern::Everyone);
        }
        known = Some(standings);
        if roster.changed().await.is_err() {
            return;
        }
    }
}

async fn tell_other_nodes(services: &Services) {
    loop {
        services.changes.has_unsent.notified().await;
        let changes = Vec::from_iter(services.changes.unsent.lock().drain());
        for changes in changes.chunks(1000) {
            let letter = Letter::Changed { changes: changes.to_vec() };
            services.roster.borrow().links().values().for_each(|peer| peer.tell(&letter));
        }
        sleep(GATHER).await;
    }
}
