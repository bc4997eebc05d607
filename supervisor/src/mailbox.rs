//! Counting the messages that wait for an actor, since ractor does not give a mailbox's length.

use std::{
    collections::HashMap,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::RwLock;
use ractor::{
    ActorId, Message,
    message::{BoxedDowncastErr, BoxedMessage},
};

use crate::vitals::Vitals;

/// The mailbox of every watched run in this process.
static OPEN: LazyLock<RwLock<HashMap<ActorId, Arc<Mailbox>>>> = LazyLock::new(RwLock::default);

/// Stands in for `impl ractor::Message for Msg {}` where messages are also sent through an `ActorRef`, as
/// when an actor sends to itself. Without it, backlog counts only what was sent through an `Address`.
#[macro_export]
macro_rules! counted_message {
    ($message:ty) => {
        impl ::ractor::Message for $message {
            fn box_message(
                self,
                to: &::ractor::ActorId,
            ) -> ::core::result::Result<::ractor::message::BoxedMessage, ::ractor::message::BoxedDowncastErr>
            {
                $crate::Counted::wrap(self, to)
            }

            fn from_boxed(
                boxed: ::ractor::message::BoxedMessage,
            ) -> ::core::result::Result<Self, ::ractor::message::BoxedDowncastErr> {
                $crate::Counted::unwrap(boxed)
            }
        }
    };
}

/// Lets `counted_message!` reach ractor's own boxing, which it overrides.
#[doc(hidden)]
pub struct Counted<M>(M);

impl<M: Send + 'static> Message for Counted<M> {}

impl<M: Send + 'static> Counted<M> {
    pub fn wrap(message: M, to: &ActorId) -> Result<BoxedMessage, BoxedDowncastErr> {
        if let Some(mailbox) = Mailbox::of(to) {
            mailbox.sent_any_way.fetch_add(1, Relaxed);
        }
        Self(message).box_message(to)
    }

    pub fn unwrap(boxed: BoxedMessage) -> Result<M, BoxedDowncastErr> {
        Self::from_boxed(boxed).map(|counted| counted.0)
    }
}

/// One run's counts. Neither exceeds the mailbox's length, so the larger is the better.
pub(crate) struct Mailbox {
    pub owner: Arc<Vitals>,
    sent_to_address: AtomicU64,
    sent_any_way: AtomicU64,
}

impl Mailbox {
    pub fn new(owner: Arc<Vitals>) -> Arc<Self> {
        Arc::new(Self { owner, sent_to_address: 0.into(), sent_any_way: 0.into() })
    }

    pub fn of(run: &ActorId) -> Option<Arc<Self>> {
        OPEN.read().get(run).cloned()
    }

    pub fn open(self: &Arc<Self>, run: ActorId) {
        OPEN.write().insert(run, self.clone());
    }

    pub fn close(run: &ActorId) {
        OPEN.write().remove(run);
    }

    /// Called before the message is sent, so that it cannot be taken first.
    pub fn addressed(&self) {
        self.sent_to_address.fetch_add(1, Relaxed);
    }

    pub fn taken(&self) {
        for count in [&self.sent_to_address, &self.sent_any_way] {
            // Only the actor itself subtracts, so the count cannot fall in between.
            if count.load(Relaxed) > 0 {
                count.fetch_sub(1, Relaxed);
            }
        }
    }

    pub fn waiting(&self) -> u64 {
        self.sent_to_address.load(Relaxed).max(self.sent_any_way.load(Relaxed))
    }
}
