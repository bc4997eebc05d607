//! What a sentence can be in a conversation, and what can follow what.

use serde::Deserialize;

use self::{Kind::*, Place::*};

/// What a topic is.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Social,
    Work,
    /// A problem that is fixed, or that someone already has in hand.
    Settled,
    Problem,
    /// An interruption, after which the same problem goes on.
    Aside,
}

/// Where in its topic a sentence stands. The only sentence of a topic opens it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Opening,
    Middle,
    Closing,
    /// The sentence after a problem's opening, which tends to state it.
    Second,
    /// The first after an aside.
    Resuming,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label(pub Kind, pub Place);

#[rustfmt::skip]
pub const LABELS: [Label; 17] = [
    Label(Social, Opening), Label(Social, Middle), Label(Social, Closing),
    Label(Work, Opening), Label(Work, Middle), Label(Work, Closing),
    Label(Settled, Opening), Label(Settled, Middle), Label(Settled, Closing),
    Label(Aside, Opening), Label(Aside, Middle), Label(Aside, Closing),
    Label(Problem, Opening), Label(Problem, Middle), Label(Problem, Closing),
    Label(Problem, Second), Label(Problem, Resuming),
];

impl Label {
    pub(crate) fn starts_afresh(self) -> bool {
        self.1 == Opening && self.0 != Aside
    }

    pub(super) fn may_follow(self, before: Self) -> bool {
        let may_end = matches!(before.1, Opening | Closing | Resuming);
        let opens_problem = before == Self(Problem, Opening);
        match self {
            Self(Aside, Opening) => before.0 == Problem && before.1 != Closing,
            Self(_, Opening) => before.0 != Aside && may_end,
            Self(_, Resuming) => before.0 == Aside && may_end,
            Self(_, Second) => opens_problem,
            Self(_, Middle) if opens_problem => false,
            Self(kind, Middle | Closing) => before.0 == kind && before.1 != Closing,
        }
    }
}
