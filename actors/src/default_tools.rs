//! `get_session_context`. The other two default tools, which send replies, are done once committed.

use jarvis_orchestrator::{ContextRequest, Line, SessionContext};
use jarvis_protocol::*;
use jarvis_store::{Store, StoreError};
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::{connection_tools::offers, services::Services};

pub(crate) async fn get_session_context(
    services: &Services,
    member: Member,
    session: SessionId,
    arguments: Value,
) -> ToolResult {
    let reading = async {
        let request: ContextRequest = serde_json::from_value(arguments)?;
        let since = Timestamp::now().checked_sub(SignedDuration::from_mins(request.overheard_minutes))?;
        anyhow::Ok(services.patiently(|| read(&services.store, member, session, &request, since)).await?)
    };
    match reading.await {
        Ok(context) => ToolResult::Succeeded { output: json!(context) },
        Err(error) => ToolResult::Failed { error: error.to_string() },
    }
}

async fn read(
    store: &Store,
    member: Member,
    session: SessionId,
    request: &ContextRequest,
    since: Timestamp,
) -> Result<SessionContext, StoreError> {
    let tools: Vec<&str> = request.call_tools.iter().map(String::as_str).collect();
    let (exchange, overheard, calls, offers) = tokio::try_join!(
        if_wanted(request.exchange_lines > 0, store.recent_exchange(member, session, request.exchange_lines)),
        if_wanted(
            request.overheard_lines > 0,
            store.overheard(member, session, since, request.overheard_lines)
        ),
        if_wanted(request.calls > 0, store.recent_calls(member, &tools, request.calls)),
        if_wanted(request.offers, offers(store, member, session)),
    )?;
    let lines = |messages: Vec<Message>| messages.iter().map(Line::from).collect();
    Ok(SessionContext { exchange: lines(exchange), overheard: lines(overheard), calls, offers })
}

async fn if_wanted<T>(
    is_wanted: bool,
    query: impl Future<Output = Result<Vec<T>, StoreError>>,
) -> Result<Vec<T>, StoreError> {
    if is_wanted { query.await } else { Ok(Vec::new()) }
}
