//! How a panel tells a running Bridge what to do.

use std::time::Duration;

use jarvis_protocol::{Control, Refusal};
use jarvis_supervisor::Address;
use tokio::sync::oneshot;

use crate::{BridgeSettings, audience::Audience, bridge};

const ANSWER_DEADLINE: Duration = Duration::from_secs(20);

pub(crate) enum Request {
    Control(Control),
    Type(String),
    Configure(BridgeSettings),
}

pub(crate) type Answer = oneshot::Sender<Result<(), Refusal>>;

#[derive(Clone)]
pub struct BridgeHandle {
    pub(crate) actor: Address<bridge::Msg>,
    pub(crate) audience: Audience,
}

impl BridgeHandle {
    /// When it returns, a switch is stored and in force, and a `Join` has been welcomed.
    pub async fn control(&self, control: Control) -> Result<(), Refusal> {
        self.ask(Request::Control(control)).await
    }

    /// An instruction, into the Bridge's Session.
    pub async fn type_line(&self, text: String) -> Result<(), Refusal> {
        self.ask(Request::Type(text)).await
    }

    pub async fn configure(&self, settings: BridgeSettings) -> Result<(), Refusal> {
        self.ask(Request::Configure(settings)).await
    }

    /// Levels and partial text are made only while someone watches.
    pub fn set_watched(&self, is_watched: bool) {
        self.audience.set_watching(is_watched);
    }

    async fn ask(&self, request: Request) -> Result<(), Refusal> {
        let (answer, answered) = oneshot::channel();
        self.actor.send(bridge::Msg::Asked(Box::new(request), answer));
        let answered = tokio::time::timeout(ANSWER_DEADLINE, answered).await.ok().and_then(Result::ok);
        answered.unwrap_or_else(|| Err(Refusal::unavailable("the Bridge did not answer; try again")))
    }
}
