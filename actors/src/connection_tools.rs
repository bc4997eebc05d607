//! The tools that Connections register. They are found in the database, and called on whichever node.

use std::{collections::HashMap, time::Duration};

use jarvis_cluster::Peer;
use jarvis_orchestrator::Offer;
use jarvis_protocol::*;
use jarvis_store::{Store, StoreError};
use jarvis_supervisor::Address;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::{sync::oneshot, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::{
    cluster::{Letter, Standing},
    connection::Msg,
    services::Services,
};

/// How long a person has to answer the device's question, and how long its tool may then run.
const CONSENT_WITHIN: Duration = Duration::from_secs(2 * 60);
const LONGEST_RUN: Duration = Duration::from_secs(11 * 60);
/// How long a cancelled call has to say what became of it.
const CANCEL_ALLOWANCE: Duration = Duration::from_secs(10);

/// The Connections on this node that have tools.
pub(crate) struct ConnectionTools {
    providers: Mutex<HashMap<ConnectionId, Provider>>,
    /// For a Connection that asks nobody's consent.
    call_deadline: Duration,
}

struct Provider {
    address: Address<Msg>,
    unanswered: HashMap<CallId, oneshot::Sender<ToolResult>>,
}

impl ConnectionTools {
    pub fn new(call_deadline: Duration) -> Self {
        Self { providers: Mutex::default(), call_deadline }
    }

    pub fn register(&self, connection: ConnectionId, address: Address<Msg>) {
        self.providers.lock().insert(connection, Provider { address, unanswered: HashMap::new() });
    }

    pub fn withdraw(&self, connection: ConnectionId) {
        self.providers.lock().remove(&connection);
    }

    /// Only the Connection that was asked can answer.
    pub fn answer(&self, from: ConnectionId, call: CallId, result: ToolResult) {
        let caller =
            self.providers.lock().get_mut(&from).and_then(|provider| provider.unanswered.remove(&call));
        let _ = caller.map(|caller| caller.send(result));
    }

    pub fn cancel(&self, connection: ConnectionId, call: CallId) {
        if let Some(provider) = self.providers.lock().get(&connection)
            && provider.unanswered.contains_key(&call)
        {
            provider.address.send(Msg::Aside(Box::new(ServerEvent::ToolCancelled { call })));
        }
    }

    /// Sends the request at once, so that a `cancel` cannot overtake it.
    pub fn call(
        &self,
        connection: ConnectionId,
        request: ToolRequest,
    ) -> impl Future<Output = ToolResult> + use<> {
        let answer = self.providers.lock().get_mut(&connection).map(|provider| {
            let (caller, answer) = oneshot::channel();
            provider.unanswered.retain(|_, caller| !caller.is_closed());
            provider.unanswered.insert(request.call, caller);
            provider.address.send(Msg::Aside(Box::new(ServerEvent::ToolCall(Box::new(request)))));
            answer
        });
        async move {
            match answer {
                Some(answer) => answer.await.unwrap_or_else(|_| link_lost()),
                None => gone(),
            }
        }
    }
}

/// One for each link id, newest first. An older Connection of the same id is one that has yet to time out.
pub(crate) async fn offers(
    store: &Store,
    member: Member,
    session: SessionId,
) -> Result<Vec<Offer>, StoreError> {
    let (live, withheld) = tokio::try_join!(store.connections_with_tools(member), store.withheld(member))?;
    let mut offers: Vec<Offer> = Vec::new();
    for (mut connection, _) in live {
        connection.tools.retain(|tool| !withheld.has(&connection.link_id, &tool.name));
        if offers.iter().all(|offer| offer.link_id != connection.link_id) {
            offers.push(Offer {
                server: format!("{CONNECTION_SERVER_PREFIX}{}", connection.link_id),
                in_this_session: connection.session == session,
                asks_consent: asks_consent(&connection),
                link_id: connection.link_id,
                tools: connection.tools,
            });
        }
    }
    Ok(offers)
}

pub(crate) struct Call<'a> {
    pub id: CallId,
    pub member: Member,
    pub session: SessionId,
    pub link_id: &'a str,
    pub tool: String,
    pub arguments: Value,
}

/// Reaches only the acting Member's own Connections. Dropping the future cancels the call.
pub(crate) async fn call(services: &Services, call: Call<'_>, withdrawn: &CancellationToken) -> ToolResult {
    let Call { id, member, session, link_id, tool, arguments } = call;
    let store = &services.store;
    let read = || async { tokio::try_join!(store.connections_with_tools(member), store.withheld(member)) };
    let found = match services.patiently(read).await {
        Ok((_, withheld)) if withheld.has(link_id, &tool) => {
            return ToolResult::NotSent {
                error: format!("{tool} is switched off for {link_id}; switch it on under Tools"),
            };
        }
        Ok((live, _)) => live.into_iter().find(|(connection, _)| connection.link_id == link_id),
        Err(error) => return ToolResult::NotSent { error: error.to_string() },
    };
    let has_tool =
        |(connection, _): &(Connection, _)| connection.tools.iter().any(|offered| offered.name == tool);
    let Some((connection, node)) = found.filter(has_tool) else { return gone() };
    let peer = match services.roster.borrow().standing(&node) {
        _ if node == services.node => None,
        Standing::Linked(peer) => Some(peer),
        _ => return gone(),
    };
    if withdrawn.is_cancelled() {
        return ToolResult::NotSent { error: "it was cancelled before it was sent".into() };
    }
    let (to_start, to_finish) = match asks_consent(&connection) {
        true => (CONSENT_WITHIN, CONSENT_WITHIN + LONGEST_RUN),
        false => (services.connection_tools.call_deadline, services.connection_tools.call_deadline),
    };
    let request = ToolRequest { call: id, session, tool, arguments, expires: Timestamp::now() + to_start };
    let underway = Underway { services, peer, connection: connection.id, call: id };
    let mut answer = std::pin::pin!(underway.send(request));
    tokio::select! {
        biased;
        result = &mut answer => return result,
        _ = timeout(to_finish, withdrawn.cancelled()) => underway.cancel(),
    }
    let unanswered = || ToolResult::Unknown { error: format!("{link_id} did not answer in time") };
    timeout(CANCEL_ALLOWANCE, answer).await.unwrap_or_else(|_| unanswered())
}

struct Underway<'a> {
    services: &'a Services,
    /// The Connection's node, if not this one.
    peer: Option<Peer>,
    connection: ConnectionId,
    call: CallId,
}

impl Underway<'_> {
    async fn send(&self, request: ToolRequest) -> ToolResult {
        let connection = self.connection;
        match &self.peer {
            Some(peer) => {
                peer.ask(&Letter::CallTool { connection, request }).await.unwrap_or_else(|_| link_lost())
            }
            None => self.services.connection_tools.call(connection, request).await,
        }
    }

    /// Does nothing to a call that has been answered.
    fn cancel(&self) {
        let Self { connection, call, .. } = *self;
        match &self.peer {
            Some(peer) => peer.tell(&Letter::CancelTool { connection, call }),
            None => self.services.connection_tools.cancel(connection, call),
        }
    }
}

impl Drop for Underway<'_> {
    fn drop(&mut self) {
        self.cancel();
    }
}

fn asks_consent(connection: &Connection) -> bool {
    connection.capabilities.iter().any(|name| name == capability::CONSENT)
}

fn gone() -> ToolResult {
    ToolResult::NotSent { error: DEVICE_GONE.into() }
}

fn link_lost() -> ToolResult {
    ToolResult::Unknown { error: "the link to the device was lost before it answered".into() }
}
