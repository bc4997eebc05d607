//! What the inspector shows, and what each key does. It knows no terminal, network or clock.

mod draw;
mod steps;
mod text;
mod tree;

use jarvis_protocol::*;
use jiff::tz::TimeZone;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::Serialize;
use steps::Steps;
pub use text::{step_line, tree_lines};
use tree::{Subject, Tree};

const FILTER_CHARS: usize = 100;

pub enum Reading {
    Tree(ClusterView),
    Steps(StepsView),
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Quit,
    Give(Order),
}

/// As JSON, the body of its route.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Order {
    Restart { node: String, actor: String },
    Drain { node: String, draining: bool },
}

impl Order {
    fn question(&self) -> String {
        match self {
            Self::Restart { node, actor } => format!("Restart {actor} on {node}?"),
            Self::Drain { node, draining: true } => format!("Drain {node}, moving its Sessions away?"),
            Self::Drain { node, draining: false } => format!("Let {node} take Sessions again?"),
        }
    }

    pub fn done(&self) -> String {
        match self {
            Self::Restart { node, actor } => format!("Restarted {actor} on {node}."),
            Self::Drain { node, draining: true } => format!("{node} is draining."),
            Self::Drain { node, draining: false } => format!("{node} takes Sessions again."),
        }
    }
}

enum Mode {
    Browsing,
    Filtering,
    /// The order names its target, so a tree that moves meanwhile cannot change it.
    Confirming(Order),
    Help,
}

pub struct View {
    zone: TimeZone,
    tree: Tree,
    followed: Option<Steps>,
    mode: Mode,
    /// Shown until the next key.
    notice: Option<String>,
    /// Why the last reading failed.
    out_of_touch: Option<String>,
}

impl View {
    pub fn new(zone: TimeZone) -> Self {
        Self {
            zone,
            tree: Tree::default(),
            followed: None,
            mode: Mode::Browsing,
            notice: None,
            out_of_touch: None,
        }
    }

    pub fn follow(&mut self, session: SessionId) {
        self.followed = Some(Steps::new(session));
    }

    /// What to read next: a Session and the last step that is shown of it, or else the tree.
    pub fn wanted(&self) -> Option<(SessionId, Option<Seq>)> {
        self.followed.as_ref().map(|steps| (steps.id, steps.last_seq()))
    }

    pub fn show(&mut self, reading: Reading) {
        self.out_of_touch = None;
        match (reading, &mut self.followed) {
            (Reading::Tree(cluster), _) => self.tree.update(cluster),
            (Reading::Steps(page), Some(steps)) if page.session.id == steps.id => steps.extend(page),
            (Reading::Steps(_), _) => {}
        }
    }

    pub fn lose_touch(&mut self, cause: Refusal) {
        self.out_of_touch = Some(cause.message);
    }

    pub fn report(&mut self, order: &Order, outcome: Result<(), Refusal>) {
        self.notice = Some(outcome.map_or_else(|refusal| format!("Failed: {refusal}"), |()| order.done()));
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Action> {
        if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) {
            return (key.code == KeyCode::Char('c')).then_some(Action::Quit);
        }
        self.notice = None;
        match std::mem::replace(&mut self.mode, Mode::Browsing) {
            Mode::Confirming(order) if matches!(key.code, KeyCode::Char('y' | 'Y')) => {
                self.notice = Some("Asking the Core…".into());
                return Some(Action::Give(order));
            }
            Mode::Confirming(_) | Mode::Help => {}
            Mode::Filtering => self.edit_filter(key.code),
            Mode::Browsing if key.code == KeyCode::Char('q') => return Some(Action::Quit),
            Mode::Browsing if key.code == KeyCode::Char('?') => self.mode = Mode::Help,
            Mode::Browsing => match (&mut self.followed, key.code) {
                (Some(_), KeyCode::Esc | KeyCode::Left | KeyCode::Char('h')) => self.followed = None,
                (Some(steps), code) => steps.cursor.press(code, steps.items.len()),
                (None, code) => self.press_in_tree(code),
            },
        }
        None
    }

    fn edit_filter(&mut self, code: KeyCode) {
        let mut filter = self.tree.filter.clone();
        match code {
            KeyCode::Char(letter) if filter.chars().count() < FILTER_CHARS => filter.push(letter),
            KeyCode::Backspace => drop(filter.pop()),
            KeyCode::Esc => filter.clear(),
            _ => {}
        }
        self.tree.set_filter(filter);
        if !matches!(code, KeyCode::Enter | KeyCode::Esc) {
            self.mode = Mode::Filtering;
        }
    }

    fn press_in_tree(&mut self, code: KeyCode) {
        match code {
            KeyCode::Char('/') => self.mode = Mode::Filtering,
            KeyCode::Esc => self.tree.set_filter(String::new()),
            KeyCode::Char('s') => self.tree.next_order(),
            KeyCode::Left | KeyCode::Char('h') => self.tree.fold_or_ascend(),
            KeyCode::Right | KeyCode::Char('l') => self.tree.set_open(true),
            KeyCode::Enter => match self.tree.selected().map(|row| (row.subject, row.is_open)) {
                Some((Subject::Actor { session: Some(session) }, _)) => self.follow(session),
                Some((_, is_open)) => self.tree.set_open(!is_open),
                None => {}
            },
            KeyCode::Char(letter @ ('r' | 'd')) => match self.order(letter) {
                Ok(order) => self.mode = Mode::Confirming(order),
                Err(hint) => self.notice = Some(hint.into()),
            },
            code => self.tree.cursor.press(code, self.tree.rows.len()),
        }
    }

    fn order(&self, letter: char) -> Result<Order, &'static str> {
        let row = self.tree.selected().ok_or("Nothing is selected.")?;
        let node = row.key.node.to_string();
        match (letter, row.subject) {
            ('r', Subject::Actor { .. }) => Ok(Order::Restart { node, actor: row.name.clone() }),
            ('r', _) => Err("Select an actor under a supervisor to restart it."),
            (_, Subject::Node(NodeKind::Core, state)) => {
                Ok(Order::Drain { node, draining: state != NodeState::Draining })
            }
            _ => Err("Select a Core node to drain it."),
        }
    }
}

/// The selected line of a list, and the part of the list that is on screen.
#[derive(Default)]
struct Cursor {
    at: usize,
    top: usize,
    height: usize,
}

impl Cursor {
    fn press(&mut self, code: KeyCode, length: usize) {
        let at = match code {
            KeyCode::Up | KeyCode::Char('k') => self.at.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => self.at + 1,
            KeyCode::PageUp => self.at.saturating_sub(self.height),
            KeyCode::PageDown => self.at + self.height,
            KeyCode::Home | KeyCode::Char('g') => 0,
            KeyCode::End | KeyCode::Char('G') => length,
            _ => self.at,
        };
        self.move_to(at, length);
    }

    fn move_to(&mut self, at: usize, length: usize) {
        self.at = at.min(length.saturating_sub(1));
    }

    /// Scrolls as little as keeps the selection in sight.
    fn visible(&mut self, height: usize, length: usize) -> std::ops::Range<usize> {
        self.height = height;
        let top = self.top.min(length.saturating_sub(height)).max((self.at + 1).saturating_sub(height));
        self.top = top.min(self.at);
        self.top..(self.top + height).min(length)
    }
}
