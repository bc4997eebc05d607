//! What each platform gives the `Hub`.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use jarvis_protocol::{MessageId, Refusal};
use uuid::Uuid;

use crate::{
    Hub, Place,
    markup::{Dialect, Span},
};

const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[async_trait]
pub trait Platform: Send + Sync {
    fn dialect(&self) -> Dialect;

    /// How often a reply that is still being written may be edited.
    fn edit_every(&self, place: &Place) -> Duration;

    /// Checks the credentials, and gives the bot's name.
    async fn greet(&self) -> Result<String, Fault>;

    /// Passes events to the hub, until something goes wrong.
    async fn serve(&self, hub: &Arc<Hub>) -> Fault;

    /// Gives the platform's id for the new message.
    async fn post(&self, post: Post<'_>) -> Result<String, Fault>;

    async fn edit(&self, posted: &str, post: Post<'_>) -> Result<(), Fault>;
}

/// One message, which fits the platform's limit.
#[derive(Clone, Copy)]
pub struct Post<'a> {
    pub place: &'a Place,
    pub spans: &'a [Span],
    /// It gets a Yes and a No button, which answer this.
    pub question: Option<MessageId>,
    /// The same on each attempt, for a platform that can then post it once.
    pub key: Uuid,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    /// Nothing will work until somebody mends it.
    #[error("{0}")]
    SetUp(String),
    /// This request will never work.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Passing(String),
    #[error("the platform's rate limit was reached")]
    Wait(Duration),
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Self::Passing(refusal.message)
    }
}

impl Fault {
    pub(crate) fn pause(&self, failures: u32) -> Duration {
        match self {
            Self::Wait(time) => *time,
            _ => pause_after(failures),
        }
    }
}

pub(crate) fn pause_after(failures: u32) -> Duration {
    Duration::from_millis(500 << failures.min(8)).min(LONGEST_PAUSE)
}

/// Tries until it works, is refused, or has failed `tries` times.
pub(crate) async fn persist<T, F>(tries: u32, attempt: impl Fn() -> F) -> Result<T, Fault>
where
    F: Future<Output = Result<T, Fault>>,
{
    let mut failures = 0;
    loop {
        match attempt().await {
            Err(fault) if !matches!(fault, Fault::Refused(_)) && failures + 1 < tries => {
                tracing::debug!("a request is tried again: {fault}");
                tokio::time::sleep(fault.pause(failures)).await;
                failures += 1;
            }
            outcome => return outcome,
        }
    }
}
