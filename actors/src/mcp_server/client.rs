//! One actor per MCP server and owner of credentials. It holds the client, and fails when the server does, to
//! be restarted.

use std::time::Duration;

use jarvis_mcp::{McpClient, McpError, Owner, ServerConfig};
use jarvis_supervisor::{Address, Child, Restart, Supervisor};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::{sync::watch, time::Instant};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::AbortOnDropHandle,
};

enum Msg {
    Connected(Result<McpClient, McpError>),
    Closed,
    /// A call got no answer. A stuck server answers nothing else either.
    Unresponsive,
    Retired,
}

jarvis_supervisor::counted_message!(Msg);

#[derive(Clone)]
struct Arguments {
    config: ServerConfig,
    start_deadline: Duration,
    availability: watch::Sender<Availability>,
}

struct State {
    arguments: Arguments,
    client: Option<McpClient>,
    /// Connects, and then watches for the end.
    _watcher: AbortOnDropHandle<()>,
}

#[derive(Clone)]
pub enum Availability {
    Starting,
    Up(McpClient),
    Down(String),
}

/// The way to the actor, which ends when this is dropped. A call holds it, so that it is not cut short.
pub struct Client {
    pub config: ServerConfig,
    pub started: Instant,
    address: Address<Msg>,
    availability: watch::Sender<Availability>,
    _in_use: DropGuard,
}

impl Client {
    pub fn start(config: ServerConfig, start_deadline: Duration, supervisor: &Supervisor) -> Self {
        let name = match config.owner() {
            Owner::Home => format!("MCP server {}", config.name),
            owner => format!("MCP server {} of {owner}", config.name),
        };
        let (address, availability) = (Address::default(), watch::Sender::new(Availability::Starting));
        let retirement = CancellationToken::new();
        let _in_use = retirement.clone().drop_guard();
        let arguments =
            Arguments { config: config.clone(), start_deadline, availability: availability.clone() };
        let make = move || (McpServer { retirement: retirement.clone() }, arguments.clone());
        supervisor.add(Child::new(name, Restart::UntilStopped, &address, make));
        Self { config, started: Instant::now(), address, availability, _in_use }
    }

    /// As soon as it is up or down, and otherwise at the deadline.
    pub async fn availability(&self, deadline: Instant) -> Availability {
        let mut watching = self.availability.subscribe();
        let started = watching.wait_for(|availability| !matches!(availability, Availability::Starting));
        drop(tokio::time::timeout_at(deadline, started).await);
        self.availability_now()
    }

    pub fn availability_now(&self) -> Availability {
        self.availability.borrow().clone()
    }

    /// Runs until the actor has ended. A failure that merely repeats is no change.
    pub fn report_changes(&self, changed: watch::Sender<()>) -> impl Future<Output = ()> + use<> {
        let (mut availability, mut last_cause) = (self.availability.subscribe(), None);
        async move {
            while availability.changed().await.is_ok() {
                let cause = match &*availability.borrow_and_update() {
                    Availability::Down(cause) => Some(cause.clone()),
                    _ => None,
                };
                if cause.is_none() || cause != last_cause {
                    changed.send_replace(());
                }
                last_cause = cause;
            }
        }
    }

    /// Takes effect at once, so that the caller's next call waits for the restart.
    pub fn report_unresponsive(&self) {
        if withdraw_tools(&self.availability) {
            self.address.send(Msg::Unresponsive);
        }
    }

    pub fn kill(&self) {
        self.address.kill();
    }
}

struct McpServer {
    /// Not a message, which a run that is failing would take with it.
    retirement: CancellationToken,
}

impl Actor for McpServer {
    type Msg = Msg;
    type State = State;
    type Arguments = Arguments;

    async fn pre_start(
        &self,
        myself: ActorRef<Msg>,
        arguments: Arguments,
    ) -> Result<State, ActorProcessingErr> {
        withdraw_tools(&arguments.availability);
        let (config, deadline) = (arguments.config.clone(), arguments.start_deadline);
        let retirement = self.retirement.clone();
        let watcher = tokio::spawn(async move {
            let attending = async {
                let connected = McpClient::connect(&config, deadline).await;
                let client = connected.as_ref().ok().cloned();
                let _ = myself.send_message(Msg::Connected(connected));
                if let Some(client) = client {
                    client.closed().await;
                    let _ = myself.send_message(Msg::Closed);
                }
            };
            tokio::select! {
                biased;
                () = retirement.cancelled() => drop(myself.send_message(Msg::Retired)),
                () = attending => {}
            }
        });
        Ok(State { arguments, client: None, _watcher: AbortOnDropHandle::new(watcher) })
    }

    async fn handle(
        &self,
        myself: ActorRef<Msg>,
        message: Msg,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let Arguments { config, availability, .. } = &state.arguments;
        match message {
            Msg::Connected(Ok(client)) => {
                state.client = Some(client.clone());
                availability.send_replace(Availability::Up(client));
            }
            Msg::Connected(Err(error)) => {
                if !matches!(
                    availability.send_replace(Availability::Down(error.to_string())),
                    Availability::Down(_)
                ) {
                    tracing::warn!("{error}");
                }
                return Err(error.into());
            }
            Msg::Closed | Msg::Unresponsive => {
                let Some(client) = state.client.take() else { return Ok(()) };
                let cause = client.ending().unwrap_or_else(|| "no answer".into());
                tracing::warn!("the MCP server `{}` is being restarted: {cause}", config.name);
                withdraw_tools(availability);
                client.close().await;
                return Err(cause.into());
            }
            Msg::Retired => myself.stop(None),
        }
        Ok(())
    }

    async fn post_stop(&self, _: ActorRef<Msg>, state: &mut State) -> Result<(), ActorProcessingErr> {
        if let Some(client) = state.client.take() {
            client.close().await;
        }
        Ok(())
    }
}

/// Returns whether the server had been up.
fn withdraw_tools(availability: &watch::Sender<Availability>) -> bool {
    availability.send_if_modified(|availability| {
        let was_up = matches!(availability, Availability::Up(_));
        if was_up {
            *availability = Availability::Starting;
        }
        was_up
    })
}
