//! What every actor of one Core shares.

use std::{collections::BTreeMap, time::Duration};

use jarvis_memory::Memories;
use jarvis_orchestrator::{Settings, TicketServer};
use jarvis_protocol::{ErrorCode, Policy, Refusal, Tally, UserId};
use jarvis_store::{Store, StoreError};
use jiff::tz::TimeZone;
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use crate::{
    LanguageModels, changes::Changes, cluster::Roster, connection_tools::ConnectionTools,
    embeddings::Embeddings, mcp_server::McpServers, steward::Logins,
};

/// Failures of one query, with the database there, after which the fault is taken to be the query's.
const TRIES: u32 = 5;
/// Longer than the wait for a connection. A database host that vanishes sends no error.
pub(crate) const QUERY_DEADLINE: Duration = Duration::from_secs(35);
const PING_DEADLINE: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(200);

pub(crate) struct Services {
    /// This node's name.
    pub node: String,
    pub roster: watch::Sender<Roster>,
    pub store: Store,
    pub models: LanguageModels,
    pub embeddings: Embeddings,
    pub memories: Option<Memories>,
    pub mcp_servers: McpServers,
    pub connection_tools: ConnectionTools,
    pub logins: Logins,
    pub changes: Changes,
    pub tally: parking_lot::Mutex<Tally>,
    pub settings: Settings,
    /// Has the Scheduler look again.
    pub scheduler: Notify,
    pub stopped: CancellationToken,
}

impl Services {
    /// The settings, with the User's Preferences over them.
    pub async fn settings_for(&self, user: UserId) -> Result<Settings, StoreError> {
        let preferences = self.store.user(user).await?.preferences;
        let time_zone = preferences.time_zone.as_ref().and_then(|name| TimeZone::get(name).ok());
        Ok(Settings {
            time_zone: time_zone.unwrap_or_else(|| self.settings.time_zone.clone()),
            models: self.settings.models.preferring(&preferences),
            ..self.settings.clone()
        })
    }

    /// The same, with the policies and servers as they are now.
    pub async fn turn_settings(&self, user: UserId) -> Result<Settings, StoreError> {
        let (mut settings, policies) = tokio::try_join!(self.settings_for(user), self.policies())?;
        settings.policies = policies;
        self.choose_servers(&mut settings);
        Ok(settings)
    }

    /// Those that admins have set come before the settings' own.
    pub async fn policies(&self) -> Result<BTreeMap<String, Policy>, StoreError> {
        Ok(self.settings.policies.clone().into_iter().chain(self.store.policies().await?).collect())
    }

    pub fn choose_servers(&self, settings: &mut Settings) {
        settings.ticket_server = self.ticket_server();
        settings.other_servers = self.mcp_servers.names();
        let keeps_tickets = [&settings.ticket_server.name, &self.settings.ticket_server.name];
        settings.other_servers.retain(|name| !keeps_tickets.contains(&name));
    }

    /// A Jira that is added takes over from the embedded server, as it would at the next start.
    pub fn ticket_server(&self) -> TicketServer {
        let chosen = &self.settings.ticket_server;
        let jira = self.mcp_servers.is_embedded(&chosen.name).then(|| self.mcp_servers.jira()).flatten();
        jira.map_or_else(|| chosen.clone(), |jira| TicketServer { site: jira.jira_url(), name: jira.name })
    }

    /// Waits out the database's absence, and asks again. The query must be safe to repeat.
    pub async fn patiently<T, F>(&self, query: impl Fn() -> F) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        let mut tries = 1;
        loop {
            // Boxed, since a query's future is large and every caller's would hold it.
            match within(QUERY_DEADLINE, Box::pin(query())).await {
                Err(StoreError::Database(_)) if tries < TRIES && !self.stopped.is_cancelled() => tries += 1,
                outcome => return outcome,
            }
            tokio::time::sleep(RETRY).await;
            while !tokio::time::timeout(PING_DEADLINE, self.store.is_reachable()).await.unwrap_or(false)
                && !self.stopped.is_cancelled()
            {
                tries = 1;
                tokio::time::sleep(RETRY).await;
            }
        }
    }
}

pub(crate) async fn within<T>(
    deadline: Duration,
    query: impl Future<Output = Result<T, StoreError>>,
) -> Result<T, StoreError> {
    let answer = tokio::time::timeout(deadline, query).await;
    answer.unwrap_or_else(|_| Err(StoreError::Database("it does not answer".into())))
}

pub(crate) fn refusal(error: StoreError) -> Refusal {
    match error {
        StoreError::NotFound => {
            Refusal::new(ErrorCode::NotFound, "you have no such Session; list yours to find its id")
        }
        error => {
            tracing::warn!("the database failed: {error}");
            Refusal::unavailable("the database is not available, or its disk is full; try again shortly")
        }
    }
}
