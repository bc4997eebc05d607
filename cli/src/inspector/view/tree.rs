//! The nodes and their actors as a list of rows: summed, sorted, filtered and folded.

use std::{collections::HashMap, rc::Rc};

use jarvis_protocol::*;

use super::Cursor;

/// A supervisor that has more children than this when it is first seen starts folded.
const OPEN_UP_TO: usize = 20;

/// What a row stands for, from one snapshot to the next.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub node: Rc<str>,
    actor: Option<u64>,
}

#[derive(Clone, Copy)]
pub enum Subject {
    Node(NodeKind, NodeState),
    Supervisor,
    Actor { session: Option<SessionId> },
}

#[derive(Clone)]
pub struct Row {
    pub key: Key,
    pub subject: Subject,
    pub depth: usize,
    pub name: String,
    pub state: &'static str,
    pub is_well: bool,
    pub children: usize,
    pub is_open: bool,
    pub figures: Figures,
}

/// A node's or supervisor's figures include those of every actor under it.
#[derive(Clone, Default)]
pub struct Figures {
    pub backlog: u64,
    pub handled: u64,
    /// Messages a second since the snapshot before, if there was one.
    pub rate: Option<f64>,
    pub restarts: u64,
    pub last_failure: Option<Failure>,
}

impl Figures {
    fn add(&mut self, other: &Self) {
        self.backlog = self.backlog.saturating_add(other.backlog);
        self.handled = self.handled.saturating_add(other.handled);
        self.restarts = self.restarts.saturating_add(other.restarts);
        self.rate = [self.rate, other.rate].into_iter().flatten().reduce(|sum, rate| sum + rate);
        let time = |figures: &Self| figures.last_failure.as_ref().map(|failure| failure.time);
        if time(other) > time(self) {
            self.last_failure.clone_from(&other.last_failure);
        }
    }
}

struct Branch {
    row: Row,
    /// With everything under it.
    total: Figures,
    children: Vec<Branch>,
}

impl Branch {
    fn new(mut row: Row, children: Vec<Branch>) -> Self {
        let mut total = row.figures.clone();
        children.iter().for_each(|child| total.add(&child.total));
        if !matches!(row.subject, Subject::Actor { .. }) {
            row.figures = total.clone();
        }
        Self { row: Row { children: children.len(), ..row }, total, children }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sort {
    #[default]
    Age,
    Backlog,
    Rate,
    Restarts,
}

impl Sort {
    pub fn name(self) -> &'static str {
        match self {
            Self::Age => "age",
            Self::Backlog => "backlog",
            Self::Rate => "rate",
            Self::Restarts => "restarts",
        }
    }

    fn weight(self, figures: &Figures) -> f64 {
        match self {
            Self::Age => 0.0,
            Self::Backlog => figures.backlog as f64,
            Self::Rate => figures.rate.unwrap_or(0.0),
            Self::Restarts => figures.restarts as f64,
        }
    }
}

#[derive(Default)]
pub struct Tree {
    pub time: Option<Timestamp>,
    nodes: Vec<Branch>,
    handled: HashMap<Key, u64>,
    open: HashMap<Key, bool>,
    pub sort: Sort,
    pub filter: String,
    pub rows: Vec<Row>,
    pub cursor: Cursor,
}

impl Tree {
    /// Every row, with none folded away.
    pub fn unfolded(cluster: ClusterView) -> Vec<Row> {
        let mut tree = Self::default();
        tree.update(cluster);
        tree.open.clear();
        tree.list();
        tree.rows
    }

    pub fn update(&mut self, cluster: ClusterView) {
        let elapsed =
            self.time.replace(cluster.time).map(|last| cluster.time.duration_since(last).as_secs_f64());
        let mut earlier = Earlier {
            seconds: elapsed.filter(|seconds| *seconds > 0.0),
            handled: std::mem::take(&mut self.handled),
            open: std::mem::take(&mut self.open),
        };
        self.nodes = cluster.nodes.into_iter().map(|node| self.node(node, &mut earlier)).collect();
        self.list();
    }

    fn node(&mut self, node: NodeView, earlier: &mut Earlier) -> Branch {
        let key = Key { node: node.name.as_str().into(), actor: None };
        self.open.extend(earlier.open.remove_entry(&key));
        let actors = node.actors.into_iter().map(|actor| self.actor(&key.node, actor, 1, earlier)).collect();
        let address = node.address.map(|address| format!(", {address}")).unwrap_or_default();
        let row = Row {
            key,
            subject: Subject::Node(node.kind, node.state),
            depth: 0,
            name: format!("{} ({}{address})", node.name, node.kind),
            state: node.state.as_str(),
            is_well: node.state == NodeState::Up,
            children: 0,
            is_open: true,
            figures: Figures::default(),
        };
        Branch::new(row, actors)
    }

    fn actor(&mut self, node: &Rc<str>, actor: ActorView, depth: usize, earlier: &mut Earlier) -> Branch {
        let key = Key { node: node.clone(), actor: Some(actor.id) };
        let at_first = actor.supervisor.then_some(actor.children.len() <= OPEN_UP_TO);
        self.open.extend(earlier.open.remove(&key).or(at_first).map(|open| (key.clone(), open)));
        self.handled.insert(key.clone(), actor.handled);
        let rate = earlier.rate(&key, actor.handled);
        let subject =
            if actor.supervisor { Subject::Supervisor } else { Subject::Actor { session: actor.session() } };
        let ActorView { name, state, backlog, handled, restarts, last_failure, children, .. } = actor;
        let row = Row {
            key,
            subject,
            depth,
            name,
            state: state.as_str(),
            is_well: state == ActorState::Running,
            children: 0,
            is_open: true,
            figures: Figures { backlog, handled, rate, restarts, last_failure },
        };
        Branch::new(
            row,
            children.into_iter().map(|child| self.actor(node, child, depth + 1, earlier)).collect(),
        )
    }

    /// How many nodes and actors there are.
    pub fn size(&self) -> (usize, usize) {
        (self.nodes.len(), self.handled.len())
    }

    pub fn selected(&self) -> Option<&Row> {
        self.rows.get(self.cursor.at)
    }

    pub fn set_filter(&mut self, filter: String) {
        self.filter = filter;
        self.list();
    }

    pub fn next_order(&mut self) {
        self.sort = match self.sort {
            Sort::Age => Sort::Backlog,
            Sort::Backlog => Sort::Rate,
            Sort::Rate => Sort::Restarts,
            Sort::Restarts => Sort::Age,
        };
        self.list();
    }

    pub fn set_open(&mut self, open: bool) {
        if let Some(row) = self.selected().filter(|row| row.children > 0) {
            self.open.insert(row.key.clone(), open);
            self.list();
        }
    }

    pub fn fold_or_ascend(&mut self) {
        let Some(row) = self.selected() else { return };
        if row.children > 0 && row.is_open && self.filter.is_empty() {
            return self.set_open(false);
        }
        let parent = self.rows[..self.cursor.at].iter().rposition(|above| above.depth < row.depth);
        self.cursor.at = parent.unwrap_or(self.cursor.at);
    }

    /// The selection stays with its actor wherever that moves, and otherwise on its line.
    fn list(&mut self) {
        let mut rows = Vec::new();
        let filter = self.filter.trim().to_lowercase();
        self.nodes.iter().for_each(|node| self.list_branch(node, &filter, &mut rows));
        let same = self.selected().and_then(|selected| rows.iter().position(|row| row.key == selected.key));
        self.cursor.move_to(same.unwrap_or(self.cursor.at), rows.len());
        self.rows = rows;
    }

    /// A filter looks inside what is folded, and keeps the ancestors of what it finds.
    fn list_branch(&self, Branch { row, children, .. }: &Branch, filter: &str, rows: &mut Vec<Row>) {
        let is_match = row.name.to_lowercase().contains(filter) || row.state.starts_with(filter);
        let is_open = !filter.is_empty() || self.open.get(&row.key) != Some(&false);
        rows.push(Row { is_open, ..row.clone() });
        let listed = rows.len();
        if is_open {
            let mut children: Vec<_> = children.iter().collect();
            children.sort_by(|one, other| {
                self.sort.weight(&other.total).total_cmp(&self.sort.weight(&one.total))
            });
            children.into_iter().for_each(|child| self.list_branch(child, filter, rows));
        }
        if !is_match && rows.len() == listed {
            rows.pop();
        }
    }
}

/// What is kept from the snapshot before.
struct Earlier {
    seconds: Option<f64>,
    handled: HashMap<Key, u64>,
    open: HashMap<Key, bool>,
}

impl Earlier {
    /// An actor that was not seen before has no rate yet: its node may only have been out of reach.
    fn rate(&self, key: &Key, handled: u64) -> Option<f64> {
        Some(handled.checked_sub(*self.handled.get(key)?)? as f64 / self.seconds?)
    }
}
