//! Keeps a Jarvis running, the app's own or one that it found, and stays joined to its panel.

use std::{
    sync::mpsc::Sender,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use futures_util::{SinkExt, StreamExt};
use jarvis_protocol::{PanelEvent, PanelRequest};
use tokio::{sync::mpsc, task::spawn_blocking, time::sleep};
use tokio_tungstenite::tungstenite::Message as Frame;

use crate::{
    app::Event,
    options::Options,
    panel::{Panel, Socket},
    process::{Plan, Process, link_to_running},
    settings::Core,
};

/// A second crash within this long of a restart is left to the user.
const RESTART_ONCE_IN: Duration = Duration::from_secs(300);
const REJOIN_AFTER: Duration = Duration::from_secs(1);

pub enum Order {
    /// Stops the child first, if there is one.
    Start(Plan),
    Quit,
}

pub enum Phase {
    Starting,
    /// Nothing runs, and the user has yet to choose a Core.
    Unchosen,
    Running {
        panel: Panel,
        requests: mpsc::UnboundedSender<PanelRequest>,
        is_own: bool,
    },
    Stopped {
        reason: String,
        detail: String,
    },
}

pub struct Runner {
    child: Option<Process>,
    client: Client,
}

struct Client {
    options: Options,
    events: Sender<Event>,
    /// Whether this child got as far as a Session. One that did not would only fail again.
    has_worked: bool,
}

impl Runner {
    pub fn new(options: Options, events: Sender<Event>) -> Self {
        Self { child: None, client: Client { options, events, has_worked: false } }
    }

    pub async fn run(mut self, mut orders: mpsc::UnboundedReceiver<Order>) {
        let mut order = orders.recv().await;
        while let Some(Order::Start(plan)) = order {
            order = tokio::select! {
                order = orders.recv() => order,
                last = self.follow(plan) => {
                    self.stop_child().await;
                    self.client.report(last);
                    orders.recv().await
                }
            };
            self.client.report(Phase::Starting);
            self.stop_child().await;
        }
        let _ = self.client.events.send(Event::Finished);
    }

    /// Returns the Phase in which it gave up.
    async fn follow(&mut self, plan: Plan) -> Phase {
        let ended = match (link_to_running(&self.client.options).await, plan.core) {
            (Some(link), _) => self.client.stay_joined(link, false).await.map(|()| Phase::Stopped {
                reason: "Jarvis was stopped".to_owned(),
                detail: "It had been started outside this app.".to_owned(),
            }),
            (None, None) => Ok(Phase::Unchosen),
            (None, Some(_)) => self.supervise(plan).await,
        };
        ended.unwrap_or_else(|error| Phase::Stopped {
            reason: "Jarvis could not start".to_owned(),
            detail: format!("{error:#}"),
        })
    }

    async fn supervise(&mut self, mut plan: Plan) -> Result<Phase> {
        // An unpaired `jarvis bridge` would start a Core here, which is not what was chosen.
        let has_core =
            plan.core == Some(Core::Local) || plan.pairing_code.is_some() || self.client.options.is_paired();
        ensure!(has_core, "This computer is not paired. Run `jarvis pair` at the Core, and enter its code.");
        let mut restarted: Option<Instant> = None;
        loop {
            self.client.has_worked = false;
            let child = Process::start(&self.client.options, &plan)?;
            // A code works once.
            plan.pairing_code = None;
            let child = self.child.insert(child);
            let (mut link, mut joined) = (child.link().await?, Ok(()));
            while let Some(latest) = link.take() {
                joined = self.client.stay_joined(latest, true).await;
                // After a restore or an update, it starts again in the same process.
                if joined.is_ok() {
                    link = child.link().await?;
                }
            }
            // A child that fails takes its panel with it, and its own error says more than ours.
            let Some(status) = child.ended().await else {
                joined?;
                bail!("It runs, but its panel does not answer.");
            };
            let reason = match (status.success(), self.client.has_worked) {
                (true, _) => "Jarvis was stopped".to_owned(),
                (false, false) => "Jarvis could not start".to_owned(),
                (false, true) if restarted.is_some_and(|at| at.elapsed() < RESTART_ONCE_IN) => {
                    "Jarvis stopped unexpectedly".to_owned()
                }
                (false, true) => {
                    restarted = Some(Instant::now());
                    let _ = self.client.events.send(Event::Crashed(status));
                    continue;
                }
            };
            let detail =
                if status.success() { String::new() } else { format!("{}\n{status}", child.last_words()) };
            return Ok(Phase::Stopped { reason, detail });
        }
    }

    async fn stop_child(&mut self) {
        if let Some(child) = self.child.take() {
            child.stop().await;
        }
    }
}

impl Client {
    /// Returns once no Jarvis runs in this home. A socket can close sooner, as when its key is signed out.
    async fn stay_joined(&mut self, mut link: String, is_own: bool) -> Result<()> {
        let mut is_first = true;
        loop {
            match join(link).await {
                Ok((panel, socket)) => self.relay(panel, socket, is_own).await,
                Err(error) if is_first => return Err(error),
                Err(_) => {}
            }
            is_first = false;
            self.report(Phase::Starting);
            sleep(REJOIN_AFTER).await;
            let Some(next) = link_to_running(&self.options).await else { return Ok(()) };
            link = next;
        }
    }

    async fn relay(&mut self, panel: Panel, mut socket: Socket, is_own: bool) {
        let (requests, mut waiting) = mpsc::unbounded_channel();
        self.report(Phase::Running { panel, requests, is_own });
        loop {
            tokio::select! {
                frame = socket.next() => match frame {
                    Some(Ok(Frame::Text(text))) => self.pass_on(&text),
                    Some(Ok(_)) => {}
                    Some(Err(_)) | None => return,
                },
                Some(request) = waiting.recv() => {
                    if socket.send(Frame::text(serde_json::json!(request).to_string())).await.is_err() {
                        return;
                    }
                }
            }
        }
    }

    /// A newer Jarvis may send events that this app does not know.
    fn pass_on(&mut self, text: &str) {
        let Ok(event) = serde_json::from_str(text) else { return };
        self.has_worked |= matches!(&event, PanelEvent::Bridge(state) if state.session.is_some());
        let _ = self.events.send(Event::Panel(event));
    }

    fn report(&self, phase: Phase) {
        let _ = self.events.send(Event::Entered(phase));
    }
}

async fn join(link: String) -> Result<(Panel, Socket)> {
    let panel = spawn_blocking(move || Panel::open(&link)).await??;
    let socket = panel.connect().await?;
    Ok((panel, socket))
}
