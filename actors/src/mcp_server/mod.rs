//! The MCP servers' tools, as each Member has them.

mod client;
mod clients;
mod views;

use std::{sync::Arc, time::Duration};

use jarvis_mcp::{Owner, ServerConfig, ServerList, Transport};
use jarvis_protocol::{Member, ServerTool, ToolResult};
use jarvis_supervisor::{Supervisor, routine};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::{sync::watch, time::Instant};
use tokio_util::sync::CancellationToken;

use self::{
    client::{Availability, Client},
    clients::Clients,
};

const TIDY_AGAIN: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpSettings {
    /// How long a server may take to start.
    pub start_seconds: u32,
    /// How long one Tool Call may take.
    pub call_seconds: u32,
    /// How long after a server's first start a turn still waits for its tools.
    pub list_seconds: u32,
    /// How long a Workspace's or a User's client is kept unused.
    pub idle_seconds: u32,
}

impl Default for McpSettings {
    fn default() -> Self {
        Self { start_seconds: 90, call_seconds: 30, list_seconds: 10, idle_seconds: 1800 }
    }
}

impl McpSettings {
    pub fn start_deadline(self) -> Duration {
        Duration::from_secs(self.start_seconds.into())
    }

    pub(crate) fn call_deadline(self) -> Duration {
        Duration::from_secs(self.call_seconds.into())
    }

    fn list_patience(self) -> Duration {
        Duration::from_secs(self.list_seconds.into())
    }

    fn idle_limit(self) -> Duration {
        Duration::from_secs(self.idle_seconds.into())
    }
}

/// The way to the servers' tools. A call runs in its caller's task, so that none waits behind another.
pub struct McpServers {
    clients: Arc<Mutex<Clients>>,
    settings: McpSettings,
    supervisor: Supervisor,
}

impl McpServers {
    pub async fn start(configs: Vec<ServerConfig>, settings: McpSettings) -> anyhow::Result<Self> {
        let supervisor = Supervisor::start("McpServers", Vec::new()).await?;
        let clients = Arc::new(Mutex::new(Clients::start(configs, settings, supervisor.clone())));
        supervisor.add(routine("MCP upkeep", clients.clone(), keep_tidy));
        Ok(Self { clients, settings, supervisor })
    }

    pub async fn stop(&self) {
        self.supervisor.stop().await;
    }

    /// From now on the servers are this list's, as it changes, and the embedded one.
    pub fn follow(&self, list: ServerList) {
        self.clients.lock().follow(list);
    }

    pub async fn call(
        &self,
        member: Member,
        server: &str,
        tool: &str,
        arguments: Value,
        withdrawn: &CancellationToken,
    ) -> ToolResult {
        let not_sent = |error: String| ToolResult::NotSent { error };
        let client = match self.client(member, server) {
            Ok(client) => client,
            Err(cause) => return not_sent(cause),
        };
        let started = client.availability(Instant::now() + self.settings.start_deadline());
        let connection =
            match withdrawn.run_until_cancelled(started).await.filter(|_| !withdrawn.is_cancelled()) {
                None => return not_sent("it was cancelled before it was sent".into()),
                Some(Availability::Up(connection)) => connection,
                Some(Availability::Down(cause)) => return not_sent(cause),
                Some(Availability::Starting) => return not_sent(not_started(server)),
            };
        let result = connection.call(tool, arguments, self.settings.call_deadline()).await;
        if matches!(result, ToolResult::Unknown { .. }) {
            client.report_unresponsive();
        }
        result
    }

    /// The tools of the servers that are up, as they are for this Member.
    pub async fn tools(&self, member: Member) -> Vec<ServerTool> {
        let clients = self.clients.lock().of(member);
        let mut tools = Vec::new();
        for client in clients.into_iter().filter_map(|(_, client)| client.ok()) {
            // Counted from the start, so that a server that hangs holds up only the first turns.
            if let Availability::Up(up) =
                client.availability(client.started + self.settings.list_patience()).await
            {
                tools.extend(up.claimed_tools());
            }
        }
        tools
    }

    /// Each server that has no tools for this Member just now, with the cause and the remedy.
    pub fn troubles(&self, member: Member) -> Vec<(String, String)> {
        let trouble = |(server, client): (String, Result<Arc<Client>, String>)| {
            let cause = match client.map(|client| client.availability_now()) {
                Ok(Availability::Up(_)) => return None,
                Ok(Availability::Starting) => not_started(&server),
                Ok(Availability::Down(cause)) | Err(cause) => cause,
            };
            Some((server, cause))
        };
        self.clients.lock().of(member).into_iter().filter_map(trouble).collect()
    }

    /// Of all that are in use, whether up or not.
    pub(crate) fn names(&self) -> Vec<String> {
        self.clients.lock().names()
    }

    /// The server as this Member reaches it.
    pub(crate) fn config(&self, member: Member, server: &str) -> Result<ServerConfig, String> {
        self.clients.lock().config(member, server)
    }

    pub(crate) fn is_embedded(&self, server: &str) -> bool {
        let is_it = |config: &ServerConfig| {
            config.name == server && matches!(config.transport, Transport::Tickets { .. })
        };
        self.clients.lock().configs().iter().any(is_it)
    }

    /// The first of the list's servers that is a Jira.
    pub(crate) fn jira(&self) -> Option<ServerConfig> {
        self.clients.lock().jira()
    }

    /// Whether the name is taken, by a server that is in use or not.
    pub(crate) fn is_listed(&self, server: &str) -> bool {
        self.is_embedded(server) || self.edit(|list| list.has(server)).unwrap_or(false)
    }

    /// What it changes is taken up at once. None if no list is followed.
    pub(crate) fn edit<T>(&self, edit: impl FnOnce(&mut ServerList) -> T) -> Option<T> {
        self.clients.lock().edit(edit)
    }

    /// Marked when a server comes, goes, starts or fails.
    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.clients.lock().changed.subscribe()
    }

    pub(crate) fn start_deadline(&self) -> Duration {
        self.settings.start_deadline()
    }

    /// With no wait for a backoff. Calls under way finish first. With no `owner`, everyone's clients.
    pub(crate) fn start_afresh(&self, server: &str, owner: Option<Owner>) {
        self.clients.lock().start_afresh(server, owner);
    }

    pub(crate) fn kill(&self, server: &str) {
        self.clients.lock().kill(server);
    }

    fn client(&self, member: Member, server: &str) -> Result<Arc<Client>, String> {
        let mut clients = self.clients.lock();
        let config = clients.config(member, server)?;
        Ok(clients.client(config))
    }
}

async fn keep_tidy(clients: Arc<Mutex<Clients>>) {
    loop {
        tokio::time::sleep(TIDY_AGAIN).await;
        clients.lock().tidy();
    }
}

fn not_started(server: &str) -> String {
    format!("the MCP server `{server}` has not started yet; try again, or run `jarvis doctor`")
}
