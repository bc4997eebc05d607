//! One link to the Core: the task that dials it, and carries events both ways until it ends.

use std::time::Duration;

use jarvis_client::{Dialer, Link};
use jarvis_protocol::{CallId, ClientEvent, Envelope, Hello, Refusal, ServerEvent, ToolResult};
use tokio::sync::mpsc;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

const DIAL_DEADLINE: Duration = Duration::from_secs(60);

/// The link that a Tool Call came over. Its result goes back over that link, or not at all.
#[derive(Clone)]
pub(crate) struct Caller {
    outgoing: mpsc::UnboundedSender<ClientEvent>,
    pub link_lost: CancellationToken,
}

impl Caller {
    pub fn answer(&self, call: CallId, result: ToolResult) {
        let _ = self.outgoing.send(ClientEvent::ToolResult { call, result });
    }
}

/// Dropping it ends the link.
pub(super) struct Carrier {
    pub caller: Caller,
    _task: AbortOnDropHandle<()>,
}

impl Carrier {
    /// `report` gets each event, and last of all the reason for the link's end.
    pub fn dial(
        dialer: Dialer,
        hello: Hello,
        delay: Duration,
        report: impl Fn(Result<Envelope<ServerEvent>, Refusal>) + Send + Sync + 'static,
    ) -> Self {
        let (sender, outgoing) = mpsc::unbounded_channel();
        let caller = Caller { outgoing: sender, link_lost: CancellationToken::new() };
        let link_lost = caller.link_lost.clone().drop_guard();
        let task = tokio::spawn(async move {
            let _link_lost = link_lost;
            tokio::time::sleep(delay).await;
            let ending = match tokio::time::timeout(DIAL_DEADLINE, dialer(hello)).await {
                Ok(Ok(link)) => carry(link, outgoing, |envelope| report(Ok(envelope))).await,
                Ok(Err(refusal)) => refusal,
                Err(_) => Refusal::unavailable("it does not answer"),
            };
            report(Err(ending));
        });
        Self { caller, _task: AbortOnDropHandle::new(task) }
    }

    pub fn send(&self, event: ClientEvent) {
        let _ = self.caller.outgoing.send(event);
    }

    pub fn awaits_result(&self) -> bool {
        self.caller.outgoing.strong_count() > 1
    }
}

/// Neither direction waits for the other.
async fn carry(
    Link { to_core, mut from_core }: Link,
    mut outgoing: mpsc::UnboundedReceiver<ClientEvent>,
    received: impl Fn(Envelope<ServerEvent>),
) -> Refusal {
    let _sending = AbortOnDropHandle::new(tokio::spawn(async move {
        while let Some(event) = outgoing.recv().await
            && to_core.send(event).await.is_ok()
        {}
    }));
    while let Some(envelope) = from_core.recv().await {
        received(envelope);
    }
    Refusal::unavailable("the link was closed")
}
