//! `get_session_context`. The other two default tools, which send replies, are done once committed.

use jarvis_orchestrator::{ContextRequest, Line, SessionContext};
use jarvis_protocol::*;
use jarvis_store::Store;
use jiff::SignedDuration;
use serde_json::{Value, json};

pub(crate) async fn get_session_context(
    store: &Store,
    member: Member,
    session: SessionId,
    arguments: Value,
) -> ToolResult {
    match read(store, member, session, arguments).await {
        Ok(context) => ToolResult::Succeeded { output: json!(context) },
        Err(error) => ToolResult::Failed { error: error.to_string() },
    }
}

async fn read(
    store: &Store,
    member: Member,
    session: SessionId,
    arguments: Value,
) -> anyhow::Result<SessionContext> {
    let request: ContextRequest = serde_json::from_value(arguments)?;
    let since = Timestamp::now().checked_sub(SignedDuration::from_mins(request.overheard_minutes))?;
    let tools: Vec<&str> = request.call_tools.iter().map(String::as_str).collect();
    let lines = |messages: Vec<Message>| messages.iter().map(Line::from).collect();
    Ok(SessionContext {
        exchange: lines(store.recent_exchange(member, session, request.exchange_lines).await?),
        overheard: lines(store.overheard(member, session, since, request.overheard_lines).await?),
        calls: store.recent_calls(member, &tools, request.calls).await?,
        offers: Vec::new(),
    })
}
