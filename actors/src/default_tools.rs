//! `get_session_context`. The two default tools that send replies are done once committed.

use jarvis_orchestrator::{ContextRequest, Line, SessionContext};
use jarvis_protocol::*;
use jarvis_store::{Store, StoreError};
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::{connection_tools::offers, memory_tools, reach::Reach, services::Services};

/// An earlier call's result is wanted for its ids, and a long one would be journalled again with every read.
const LONGEST_RESULT_BYTES: usize = 2000;

pub(crate) async fn get_session_context(
    services: &Services,
    member: Member,
    session: SessionId,
    arguments: Value,
) -> ToolResult {
    let reading = async {
        let request: ContextRequest = serde_json::from_value(arguments)?;
        let since = Timestamp::now().checked_sub(SignedDuration::from_mins(request.overheard_minutes))?;
        let reach = Reach::in_session(services, member, session).await?;
        let (context, recalled) = tokio::join!(
            services.patiently(|| read(&services.store, member, session, &request, since)),
            memory_tools::recall(services, &reach, request.recall.as_ref()),
        );
        let mut context = SessionContext { recalled, ..context? };
        if let Some(question) = request.answer_to {
            context.answered_from = memory_tools::answered_from(services, &reach, question).await?;
        }
        if request.off_the_record {
            context.off_the_record = Some(memory_tools::is_off_the_record(services, member).await?);
            context.blank_until = services.store.blank_until(member).await?;
        }
        if request.notices {
            context.notices = services.store.waiting_notices(member).await?;
        }
        if let Some(server) = &request.calls_to {
            context.server_calls = calls_to(services, member, server, request.calls).await?;
        }
        context.calls.retain(|call| reach.includes(call.planned));
        context.server_calls.retain(|call| reach.includes(call.planned));
        // One with no source is known only by its Session.
        let origin =
            |notice: &Notice| notice.source.unwrap_or(EntryRef { session: notice.session, seq: Seq::MAX });
        context.notices.retain(|notice| reach.includes(origin(notice)));
        anyhow::Ok(context)
    };
    match reading.await {
        Ok(context) => ToolResult::Succeeded { output: json!(context) },
        Err(error) => ToolResult::Failed { error: error.to_string() },
    }
}

async fn calls_to(
    services: &Services,
    member: Member,
    server: &str,
    limit: u64,
) -> Result<Vec<ToolCall>, StoreError> {
    let tools = services.mcp_servers.tools(member).await;
    let names: Vec<&str> =
        tools.iter().filter(|tool| tool.server == server).map(|tool| tool.schema.name.as_str()).collect();
    let mut calls = services.patiently(|| services.store.recent_calls(member, &names, limit)).await?;
    calls.retain(|call| call.server == server);
    for call in &mut calls {
        call.result.take_if(|result| json!(result).to_string().len() > LONGEST_RESULT_BYTES);
    }
    Ok(calls)
}

async fn read(
    store: &Store,
    member: Member,
    session: SessionId,
    request: &ContextRequest,
    since: Timestamp,
) -> Result<SessionContext, StoreError> {
    let tools: Vec<&str> = request.call_tools.iter().map(String::as_str).collect();
    let (mut exchange, overheard, calls, offers) = tokio::try_join!(
        if_wanted(request.exchange_lines > 0, store.recent_exchange(member, session, request.exchange_lines)),
        if_wanted(
            request.overheard_lines > 0,
            store.overheard(member, session, since, request.overheard_lines)
        ),
        if_wanted(request.calls > 0 && !tools.is_empty(), store.recent_calls(member, &tools, request.calls)),
        if_wanted(request.offers, offers(store, member, session)),
    )?;
    if request.own_lines_only {
        exchange.retain(|message| message.author.is_none_or(|author| author == member.user));
    }
    let lines = |messages: Vec<Message>| messages.iter().map(Line::from).collect();
    Ok(SessionContext {
        exchange: lines(exchange),
        overheard: lines(overheard),
        calls,
        offers,
        ..Default::default()
    })
}

async fn if_wanted<T>(
    is_wanted: bool,
    query: impl Future<Output = Result<Vec<T>, StoreError>>,
) -> Result<Vec<T>, StoreError> {
    if is_wanted { query.await } else { Ok(Vec::new()) }
}
