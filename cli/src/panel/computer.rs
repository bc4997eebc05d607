//! What stands behind the panel: this home's Bridge, its settings and its way to the Core.

use std::sync::OnceLock;

use futures::{FutureExt, future::BoxFuture};
use jarvis_bridge::BridgeHandle;
use jarvis_gateway::local_url;
use jarvis_local_tools::Exclusions;
use jarvis_panel::{Board, Computer, GatewayUrl, PanelFolder};
use jarvis_protocol::{BridgeState, ConsentAnswer, ErrorCode, PanelAction, Refusal, SetupState, Tokens};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot, watch};

use super::{device_settings::SettingsFile, downloads::Downloads};
use crate::{context::Context, device::host_name, host::Host, settings::Settings};

const NO_GATEWAY: &str = "this device does not know the address of its Core's API; set `gateway` under [panel] in \
    jarvis.toml, as docs/panel.md describes";

pub struct ThisComputer {
    pub board: Board,
    pub(super) downloads: Downloads,
    pub(super) settings: SettingsFile,
    core: OnceLock<CoreApi>,
    bridge: watch::Sender<Option<RunningBridge>>,
}

pub enum CoreApi {
    /// Whoever has a key could open its database, and so needs no password.
    OfHome(Host),
    Paired(Option<GatewayUrl>),
}

#[derive(Clone)]
struct RunningBridge {
    handle: BridgeHandle,
    exclusions: Exclusions,
    replies: mpsc::Sender<ConsentReply>,
}

pub struct ConsentReply {
    pub question: u64,
    pub answer: ConsentAnswer,
    /// Dropped if that question is no longer open.
    pub taken: oneshot::Sender<()>,
}

impl ThisComputer {
    pub(super) fn new(context: &Context, settings: &Settings, has_audio: bool) -> Self {
        let board =
            Board::new(BridgeState { device: host_name(), ..BridgeState::default() }, SetupState::default());
        Self {
            downloads: Downloads::new(board.clone(), PanelFolder::of_home(&context.home)),
            settings: SettingsFile::new(context.settings_file(), settings, has_audio),
            board,
            core: OnceLock::new(),
            bridge: watch::Sender::default(),
        }
    }

    pub fn core_is_at(&self, api: CoreApi) {
        let _ = self.core.set(api);
    }

    /// Gives the answers to this Bridge's consent questions.
    pub fn bridge_runs(&self, handle: BridgeHandle, exclusions: Exclusions) -> mpsc::Receiver<ConsentReply> {
        let (replies, waiting) = mpsc::channel(1);
        self.bridge.send_replace(Some(RunningBridge { handle, exclusions, replies }));
        waiting
    }

    fn bridge(&self) -> Result<RunningBridge, Refusal> {
        self.bridge.borrow().clone().ok_or_else(still_starting)
    }

    fn core(&self) -> Result<&CoreApi, Refusal> {
        self.core.get().ok_or_else(still_starting)
    }

    async fn perform(&self, action: PanelAction) -> Result<Value, Refusal> {
        match action {
            PanelAction::Control { control } => self.bridge()?.handle.control(control).await?,
            PanelAction::Type { text } => self.bridge()?.handle.type_line(text).await?,
            PanelAction::Consent { question, answer } => {
                let (taken, was_taken) = oneshot::channel();
                let _ = self.bridge()?.replies.send(ConsentReply { question, answer, taken }).await;
                let closed = |_| Refusal::new(ErrorCode::NotFound, "that question is no longer open");
                was_taken.await.map_err(closed)?;
            }
            PanelAction::ReadSettings => return Ok(json!(self.settings.view().await?)),
            PanelAction::WriteSettings { settings } => {
                let written = self.settings.write(&settings)?;
                if let Ok(RunningBridge { handle, exclusions, .. }) = self.bridge() {
                    exclusions.set(&written.desktop.excluded_applications);
                    handle.configure(written.bridge).await?;
                }
                return Ok(json!(self.settings.view().await?));
            }
            PanelAction::FetchModels => self.downloads.retry(),
            PanelAction::FinishFirstRun => self.downloads.finish_first_run()?,
        }
        Ok(Value::Null)
    }
}

impl Computer for ThisComputer {
    fn act(&self, action: PanelAction) -> BoxFuture<'_, Result<Value, Refusal>> {
        self.perform(action).boxed()
    }

    fn log_in(&self) -> BoxFuture<'_, Result<Tokens, Refusal>> {
        Box::pin(async {
            match self.core()? {
                CoreApi::OfHome(host) => {
                    host.log_in().await.map_err(|error| Refusal::unavailable(format!("{error:#}")))
                }
                CoreApi::Paired(_) => Err(Refusal::new(
                    ErrorCode::NotFound,
                    "this device's Core is elsewhere; log in with your password",
                )),
            }
        })
    }

    fn gateway(&self) -> BoxFuture<'_, Result<String, Refusal>> {
        Box::pin(async {
            match self.core()? {
                CoreApi::OfHome(host) => host
                    .gateway()
                    .await
                    .map(local_url)
                    .ok_or_else(|| Refusal::unavailable("the Core is not running")),
                CoreApi::Paired(Some(url)) => Ok(url.as_str().to_owned()),
                CoreApi::Paired(None) => Err(Refusal::unavailable(NO_GATEWAY)),
            }
        })
    }
}

fn still_starting() -> Refusal {
    Refusal::unavailable("Jarvis is still starting; try again in a moment")
}
