//! One person's Connection to a Room's Session. It dials again until they are unlinked or put out.

use std::{sync::Arc, time::Duration};

use jarvis_client::{Link, Registry};
use jarvis_protocol::*;
use tokio::{
    sync::{mpsc, oneshot},
    time::{sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::Merge;
use crate::platform::pause_after;

/// Under the 30 seconds that Google Chat waits.
const COMMIT_DEADLINE: Duration = Duration::from_secs(25);
const QUEUE: usize = 64;
/// A Core that is back should be found soon.
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

type Sent = (Input, oneshot::Sender<Result<(), Refusal>>);

pub(crate) struct Seat {
    pub account: String,
    pub member: Member,
    inputs: mpsc::Sender<Sent>,
    _task: AbortOnDropHandle<()>,
}

impl Seat {
    pub(super) fn take(
        registry: Arc<dyn Registry>,
        account: &str,
        member: Member,
        hello: Hello,
        merge: Arc<Merge>,
    ) -> Self {
        let (inputs, queue) = mpsc::channel(QUEUE);
        let line = Line { registry, account: account.into(), member, merge, queue, waiting: Vec::new() };
        Self {
            account: account.into(),
            member,
            inputs,
            _task: AbortOnDropHandle::new(tokio::spawn(line.run(hello))),
        }
    }

    pub fn is_open(&self) -> bool {
        !self.inputs.is_closed()
    }

    /// Returns once it is committed. If the Core is unavailable, it is safe to send again.
    pub async fn send(&self, input: Input) -> Result<(), Refusal> {
        let (done, outcome) = oneshot::channel();
        let sending = async {
            self.inputs.send((input, done)).await.ok()?;
            outcome.await.ok()
        };
        let outcome = timeout(COMMIT_DEADLINE, sending).await;
        outcome
            .map_err(|_| Refusal::unavailable("the Core does not answer"))?
            .unwrap_or_else(|| Err(Refusal::new(ErrorCode::NotFound, "you are no longer in this Session")))
    }
}

struct Line {
    registry: Arc<dyn Registry>,
    account: String,
    member: Member,
    merge: Arc<Merge>,
    queue: mpsc::Receiver<Sent>,
    waiting: Vec<Sent>,
}

impl Line {
    async fn run(mut self, hello: Hello) {
        let mut failures = 0;
        loop {
            let hello = Hello { cursor: Some(self.merge.cursor().await), ..hello.clone() };
            let ended = match self.registry.dialer(self.member)(hello).await {
                Ok(link) => {
                    failures = 0;
                    self.converse(link).await
                }
                Err(refusal) => Err(refusal),
            };
            if ended
                .is_err_and(|refusal| matches!(refusal.code, ErrorCode::NotFound | ErrorCode::Unauthorized))
            {
                return;
            }
            sleep(pause_after(failures).min(LONGEST_PAUSE)).await;
            failures += 1;
        }
    }

    /// The account may have been unlinked from anywhere, and then nothing more may reach it.
    async fn check_link(&self) -> Result<(), Refusal> {
        let now = self.registry.identify(&self.account).await?;
        let is_same =
            now.is_some_and(|now| (now.workspace, now.user) == (self.member.workspace, self.member.user));
        is_same.then_some(()).ok_or_else(|| Refusal::new(ErrorCode::Unauthorized, "the account is unlinked"))
    }

    async fn converse(&mut self, Link { to_core, mut from_core }: Link) -> Result<(), Refusal> {
        self.waiting.retain(|(_, done)| !done.is_closed());
        // A lost link shows as the end of `from_core`.
        for (input, _) in &self.waiting {
            let _ = to_core.send(ClientEvent::Input(input.clone())).await;
        }
        loop {
            let envelope = tokio::select! {
                Some((input, done)) = self.queue.recv() => {
                    if !done.is_closed() {
                        self.waiting.push((input.clone(), done));
                        let _ = to_core.send(ClientEvent::Input(input)).await;
                    }
                    continue;
                }
                envelope = from_core.recv() => envelope,
            };
            let Some(Envelope { event, connection, .. }) = envelope else { return Ok(()) };
            match event {
                ServerEvent::Accepted { input, .. } => self.settle(input, &Ok(())),
                ServerEvent::Error(refusal @ Refusal { input: Some(input), .. }) => {
                    self.settle(input, &Err(refusal))
                }
                ServerEvent::Message(message) => {
                    if message.level != Level::Background {
                        self.check_link().await?;
                    }
                    self.merge.message(message).await;
                }
                ServerEvent::Token { reply, text, device, .. } => {
                    self.merge.token(connection, reply, text, device).await
                }
                _ => {}
            }
        }
    }

    fn settle(&mut self, id: MessageId, outcome: &Result<(), Refusal>) {
        for (_, done) in self.waiting.extract_if(.., |(input, _)| input.id == id) {
            let _ = done.send(outcome.clone());
        }
    }
}
