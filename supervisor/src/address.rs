//! An actor's identity, apart from any one run of it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ractor::{ActorRef, Message, MessagingErr};

/// Messages held for an actor that is starting. Senders that cannot lose one wait for an answer.
const HELD_MESSAGES: usize = 4096;

/// Delivers to the actor's current run, and holds messages between runs.
pub struct Address<M>(Arc<Mutex<Target<M>>>);

enum Target<M> {
    Starting(Vec<M>),
    Running(ActorRef<M>),
    Gone,
}

impl<M> Clone for Address<M> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<M> Default for Address<M> {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Target::Starting(Vec::new()))))
    }
}

impl<M: Message> Address<M> {
    /// Returns false if the message was dropped, because the actor has stopped for good or is far behind.
    pub fn send(&self, message: M) -> bool {
        let mut target = self.target();
        match &mut *target {
            Target::Running(actor) => match actor.send_message(message) {
                Ok(()) => true,
                Err(MessagingErr::SendErr(message)) => {
                    *target = Target::Starting(vec![message]);
                    true
                }
                Err(_) => false,
            },
            Target::Starting(held) if held.len() < HELD_MESSAGES => {
                held.push(message);
                true
            }
            Target::Starting(_) | Target::Gone => false,
        }
    }

    /// Ends the current run as a crash would, so that its supervisor starts another.
    pub fn kill(&self) {
        if let Target::Running(actor) = &*self.target() {
            actor.kill();
        }
    }

    pub(crate) fn point_at(&self, actor: ActorRef<M>) {
        let mut target = self.target();
        if let Target::Starting(held) = std::mem::replace(&mut *target, Target::Running(actor.clone())) {
            for message in held {
                let _ = actor.send_message(message);
            }
        }
    }

    pub(crate) fn retire(&self) {
        let retired = std::mem::replace(&mut *self.target(), Target::Gone);
        // Held messages may own things whose `Drop` sends here, so the lock is released first.
        drop(retired);
    }

    fn target(&self) -> MutexGuard<'_, Target<M>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
