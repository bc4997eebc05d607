//! The Session that is being followed.

use jarvis_protocol::*;

use super::Cursor;

const KEPT_STEPS: usize = 5000;

pub struct Steps {
    pub id: SessionId,
    /// The Session, and whether it is the admin's own, once it has been read.
    pub about: Option<(Session, bool)>,
    pub items: Vec<StepView>,
    pub cursor: Cursor,
}

impl Steps {
    pub fn new(id: SessionId) -> Self {
        Self { id, about: None, items: Vec::new(), cursor: Cursor::default() }
    }

    pub fn last_seq(&self) -> Option<Seq> {
        self.about.as_ref().map(|_| self.items.last().map_or(0, |step| step.seq))
    }

    /// A selection on the last step stays on the last. Any other stays where it is.
    pub fn extend(&mut self, page: StepsView) {
        let (at_end, last_seq) = (self.cursor.at + 1 >= self.items.len(), self.last_seq());
        self.about = Some((page.session, page.own));
        self.items.extend(page.items.into_iter().filter(|step| Some(step.seq) > last_seq));
        let dropped = self.items.drain(..self.items.len().saturating_sub(KEPT_STEPS)).count();
        let at = if at_end { self.items.len() } else { self.cursor.at.saturating_sub(dropped) };
        self.cursor.move_to(at, self.items.len());
    }
}
