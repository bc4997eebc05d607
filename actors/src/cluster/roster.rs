//! What this node knows of the others, and what follows for where a Session belongs.
//!
//! A mistake here costs time but no data, since the epoch fences whichever writer loses.

use std::{
    cmp::Reverse,
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    time::{Duration, Instant},
};

use jarvis_cluster::Peer;
use jarvis_protocol::SessionId;
use jarvis_store::{LEASE, NodeRecord};

/// The name of a Core that has no cluster.
pub(crate) const ALONE: &str = "local";
/// After the database has been away, every lease has run out. The others get this long to renew theirs.
const GRACE: Duration = Duration::from_millis(1500);
/// A node that renews its lease this long after its link went is cut off, and not dead.
const ESTRANGEMENT: Duration = Duration::from_secs(1);

pub(crate) struct Roster {
    /// None for a Core with no cluster.
    name: Option<String>,
    nodes: Vec<NodeRecord>,
    links: HashMap<String, Peer>,
    /// On the database's clock.
    unlinked_since: HashMap<String, Duration>,
    /// The first and the last reading of the database in an unbroken run.
    in_touch: Option<(Instant, Instant)>,
    is_stopping: bool,
}

pub(crate) enum Host {
    Here,
    There(String, Peer),
}

/// How another node stands, as the owner of a Session that is wanted here.
pub(crate) enum Standing {
    Linked(Peer),
    Lapsed,
    /// It lives but has no link to this node, which has the better claim: more peers, or else the earlier name.
    CutOff,
    /// The same, but it has the better claim.
    BeyondReach,
    Unsure,
}

impl Roster {
    pub fn new(name: Option<String>) -> Self {
        let (nodes, links, unlinked_since) = Default::default();
        Self { name, nodes, links, unlinked_since, in_touch: None, is_stopping: false }
    }

    pub fn read(&mut self, nodes: Vec<NodeRecord>) {
        let now = Instant::now();
        let since = self.in_touch.filter(|_| self.is_in_touch()).map(|(since, _)| since);
        self.in_touch = Some((since.unwrap_or(now), now));
        let unlinked = nodes.iter().filter(|node| node.is_live() && !self.links.contains_key(&node.name));
        let first_missed = |node: &NodeRecord| since.and(self.unlinked_since.get(&node.name).copied());
        self.unlinked_since =
            unlinked.map(|node| (node.name.clone(), first_missed(node).unwrap_or(node.read_at))).collect();
        self.nodes = nodes;
    }

    pub fn link(&mut self, node: &str, peer: Peer) {
        self.unlinked_since.remove(node);
        self.links.insert(node.to_owned(), peer);
    }

    pub fn unlink(&mut self, peer: &Peer) {
        self.links.retain(|_, link| !link.is(peer));
    }

    /// Says whether it had not begun already.
    pub fn begin_stopping(&mut self) -> bool {
        !std::mem::replace(&mut self.is_stopping, true)
    }

    pub fn nodes(&self) -> &[NodeRecord] {
        &self.nodes
    }

    pub fn links(&self) -> &HashMap<String, Peer> {
        &self.links
    }

    pub fn is_alone(&self) -> bool {
        self.name.is_none()
    }

    pub fn is_serving(&self) -> bool {
        !self.is_stopping && (self.is_alone() || self.in_touch.is_some())
    }

    pub fn is_in_touch(&self) -> bool {
        self.in_touch.is_some_and(|(_, last)| last.elapsed() < GRACE)
    }

    /// Whether it has lost the database and all the peers that it had, so that none can tell it that it has lapsed.
    pub fn is_stranded(&self) -> bool {
        let had_peers =
            self.nodes.iter().any(|node| node.is_live() && Some(&node.name) != self.name.as_ref());
        had_peers && self.links.is_empty() && self.in_touch.is_some_and(|(_, last)| last.elapsed() > LEASE)
    }

    /// Whether a lease that has run out means anything.
    pub fn may_judge(&self) -> bool {
        self.is_alone()
            || (self.is_in_touch() && self.in_touch.is_some_and(|(since, last)| last - since >= GRACE))
    }

    /// A draining node still takes Sessions if no other would.
    pub fn takes_sessions(&self) -> bool {
        let is_draining =
            self.nodes.iter().any(|node| node.draining && Some(&node.name) == self.name.as_ref());
        self.is_serving() && (!is_draining || self.other_hosts().next().is_none())
    }

    /// Where a Session with no owner belongs. By rendezvous hashing, so that nodes agree without asking.
    pub fn host_for(&self, session: SessionId) -> Option<Host> {
        let here = self.takes_sessions().then(|| (self.name.as_deref().unwrap_or(ALONE), None));
        let hosts = self.other_hosts().map(|(name, peer)| (name, Some(peer))).chain(here);
        let (name, peer) = hosts.max_by_key(|(name, _)| {
            let mut hasher = DefaultHasher::new();
            (session, name).hash(&mut hasher);
            hasher.finish()
        })?;
        Some(peer.map_or(Host::Here, |peer| Host::There(name.to_owned(), peer.clone())))
    }

    pub fn standing(&self, owner: &str) -> Standing {
        let live = self.nodes.iter().find(|node| node.name == owner && node.is_live());
        match (self.links.get(owner), live) {
            (Some(peer), _) if live.is_some() || !self.may_judge() => Standing::Linked(peer.clone()),
            _ if !self.may_judge() => Standing::Unsure,
            (_, None) => Standing::Lapsed,
            (_, Some(node)) => {
                let since = self.unlinked_since.get(owner);
                let own_claim = (self.links.len(), Reverse(self.name.as_deref()));
                match since.is_some_and(|since| node.renewed_at >= *since + ESTRANGEMENT) {
                    true if own_claim > (node.peers as usize, Reverse(Some(owner))) => Standing::CutOff,
                    true => Standing::BeyondReach,
                    false => Standing::Unsure,
                }
            }
        }
    }

    fn other_hosts(&self) -> impl Iterator<Item = (&str, &Peer)> {
        let willing = self.nodes.iter().filter(|node| node.is_live() && !node.draining);
        willing.filter_map(|node| Some((node.name.as_str(), self.links.get(&node.name)?)))
    }
}
