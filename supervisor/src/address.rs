//! An actor's identity, apart from any one run of it.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use parking_lot::{Mutex, MutexGuard};
use ractor::{ActorRef, Message, MessagingErr};

use crate::mailbox::Mailbox;

/// Messages held for an actor that is starting. Senders that cannot lose one wait for an answer.
const HELD_MESSAGES: usize = 4096;

/// Delivers to the actor's current run, and holds messages between runs.
pub struct Address<M> {
    target: Arc<Mutex<Target<M>>>,
    pub(crate) held: Arc<AtomicU64>,
}

enum Target<M> {
    Starting(Vec<M>),
    Running(ActorRef<M>, Arc<Mailbox>),
    Gone,
}

impl<M> Clone for Address<M> {
    fn clone(&self) -> Self {
        Self { target: self.target.clone(), held: self.held.clone() }
    }
}

impl<M> Default for Address<M> {
    fn default() -> Self {
        Self { target: Arc::new(Mutex::new(Target::Starting(Vec::new()))), held: Arc::default() }
    }
}

impl<M: Message> Address<M> {
    /// Returns false if the message was dropped, because the actor has stopped for good or is far behind.
    pub fn send(&self, message: M) -> bool {
        let mut target = self.target();
        match &mut *target {
            Target::Running(actor, mailbox) => match deliver(actor, mailbox, message) {
                Ok(()) => true,
                Err(MessagingErr::SendErr(message)) => {
                    *target = Target::Starting(vec![message]);
                    self.held.store(1, Relaxed);
                    true
                }
                Err(_) => false,
            },
            Target::Starting(held) if held.len() < HELD_MESSAGES => {
                held.push(message);
                self.held.fetch_add(1, Relaxed);
                true
            }
            Target::Starting(_) | Target::Gone => false,
        }
    }

    /// Ends the current run as a crash would, so that its supervisor starts another.
    pub fn kill(&self) {
        if let Target::Running(actor, _) = &*self.target() {
            actor.kill();
        }
    }

    pub(crate) fn point_at(&self, actor: ActorRef<M>, mailbox: Arc<Mailbox>) {
        let mut target = self.target();
        let running = Target::Running(actor.clone(), mailbox.clone());
        if let Target::Starting(held) = std::mem::replace(&mut *target, running) {
            self.held.store(0, Relaxed);
            for message in held {
                let _ = deliver(&actor, &mailbox, message);
            }
        }
    }

    pub(crate) fn retire(&self) {
        let retired = std::mem::replace(&mut *self.target(), Target::Gone);
        self.held.store(0, Relaxed);
        // Held messages may own things whose `Drop` sends here, so the lock is released first.
        drop(retired);
    }

    fn target(&self) -> MutexGuard<'_, Target<M>> {
        self.target.lock()
    }
}

fn deliver<M: Message>(actor: &ActorRef<M>, mailbox: &Mailbox, message: M) -> Result<(), MessagingErr<M>> {
    mailbox.addressed();
    actor.send_message(message)
}
