//! The questions that a client with no user to ask has declined, by the call that they belong to.

use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

const MAX_QUESTION_CHARS: usize = 300;

/// The first question that was declined in one call. The call is in flight while this is held.
pub type Question = Arc<OnceLock<String>>;

#[derive(Default)]
pub struct Declined(Mutex<Vec<Weak<OnceLock<String>>>>);

impl Declined {
    pub fn begin_call(&self) -> Question {
        let (question, mut calls) = (Question::default(), self.0.lock());
        calls.retain(|call| call.strong_count() > 0);
        calls.push(Arc::downgrade(&question));
        question
    }

    /// Before 2026-07-28 a question does not say which call it is for. Of several, any may be another Member's.
    pub fn only_call(&self) -> Option<Question> {
        let calls = self.0.lock();
        let mut in_flight = calls.iter().filter_map(Weak::upgrade);
        in_flight.next().filter(|_| in_flight.next().is_none())
    }
}

pub fn note(call: &Question, asked: &str) {
    let asked = asked.split_whitespace().collect::<Vec<_>>().join(" ");
    let _ = call.set(format!("{asked:.MAX_QUESTION_CHARS$}"));
}
