//! The default tools for Memory, and what `get_session_context` takes from it.

use std::{cmp::Reverse, sync::Arc, time::Duration};

use jarvis_memory::Memories;
use jarvis_orchestrator::{Listing, MOST_LISTED, MemoryCall, NO_MEMORY, REMEMBERED_REPLY, Remembered};
use jarvis_protocol::{limits::MEMORIES_AT_ONCE, *};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::{
    promises::list_promises,
    reach::Reach,
    services::{QUERY_DEADLINE, Services, refusal},
};

/// How long a search waits for the index to take in what was just said.
const CATCH_UP: Duration = Duration::from_secs(3);
/// Every chat turn waits for its recall, and is better off without it than late.
const RECALL_DEADLINE: Duration = Duration::from_secs(3);
/// More than a turn that answers from Memory writes, with what is overheard meanwhile.
const TURN_ENTRIES: u64 = 200;
const TOO_SLOW: &str = "the search took too long; run `jarvis doctor`";

pub(crate) async fn call(
    services: &Arc<Services>,
    member: Member,
    session: SessionId,
    tool: &str,
    arguments: Value,
) -> ToolResult {
    let Some(memories) = &services.memories else { return ToolResult::NotSent { error: NO_MEMORY.into() } };
    let call = match MemoryCall::read(tool, arguments) {
        Ok(call) => call,
        Err(error) => return ToolResult::NotSent { error: format!("{tool} cannot take that: {error}") },
    };
    let performing = async {
        let reach = Reach::in_session(services, member, session).await.map_err(refusal)?;
        perform(services, memories, &reach, call).await
    };
    match performing.await {
        Ok(output) => ToolResult::Succeeded { output },
        Err(refusal) => ToolResult::Failed { error: refusal.message },
    }
}

async fn perform(
    services: &Arc<Services>,
    memories: &Memories,
    reach: &Reach,
    call: MemoryCall,
) -> Result<Value, Refusal> {
    let member = reach.member;
    Ok(match call {
        MemoryCall::SearchMemory(query) => {
            // A fault shows in the search itself.
            let _ = memories.status(CATCH_UP).await;
            let found = timeout(QUERY_DEADLINE, search(services, memories, reach, &query)).await;
            json!(found.map_err(|_| Refusal::unavailable(TOO_SLOW))??)
        }
        MemoryCall::ListMemory(listing) => {
            json!(list(memories, reach, &Listing { limit: listing.limit.min(MOST_LISTED), ..listing }).await?)
        }
        MemoryCall::ListPromises(period) => json!(list_promises(services, memories, reach, period).await?),
        MemoryCall::Remember(fact) => {
            json!(Remembered::of(&memories.remember(member, fact).await?, member.user))
        }
        MemoryCall::Forget { what, instruction } => {
            // From the tables alone, so that the files are cleaned once, for both.
            services.store.forget(member, &Forgetting::Entries(vec![instruction])).await.map_err(refusal)?;
            json!(memories.forget(member, what).await?)
        }
        MemoryCall::SetOffTheRecord { off } => {
            memories.set_off_the_record(member, off).await?;
            json!(off)
        }
    })
}

async fn search(
    services: &Services,
    memories: &Memories,
    reach: &Reach,
    query: &MemoryQuery,
) -> Result<Recollection, Refusal> {
    let now = services.settings_for(reach.member.user).await.map_err(refusal)?.local(Timestamp::now());
    reach.search(memories, query, &now).await
}

/// Newest first.
pub(crate) async fn list(
    memories: &Memories,
    reach: &Reach,
    listing: &Listing,
) -> Result<Vec<Remembered>, Refusal> {
    let (limit, is_wanted) = (listing.limit, listing.mentioned_in());
    let mut all = Vec::new();
    for (reader, filter) in reach.views(&listing.filter) {
        let (mut listed, mut before) = (Vec::new(), None);
        while listed.len() < limit {
            let wanted = if listing.mentioning.is_empty() { limit - listed.len() } else { usize::MAX }
                .min(MEMORIES_AT_ONCE);
            let page = memories.list(reader, &filter, before, wanted).await?;
            listed.extend(
                page.iter()
                    .filter(|memory| reach.admits(memory) && is_wanted(&memory.text))
                    .map(|memory| Remembered::of(memory, reach.member.user)),
            );
            before = page.last().map(|memory| memory.id);
            if page.len() < wanted {
                break;
            }
        }
        all.extend(listed);
    }
    all.sort_by_key(|line| Reverse((line.time, line.entry.seq, line.entry.session)));
    all.dedup_by_key(|line| line.entry);
    all.truncate(limit);
    Ok(all)
}

/// `None` if nothing was asked for, or the Core has no Memory.
pub(crate) async fn recall(
    services: &Services,
    reach: &Reach,
    query: Option<&MemoryQuery>,
) -> Option<Result<Recollection, String>> {
    let found = timeout(RECALL_DEADLINE, search(services, services.memories.as_ref()?, reach, query?)).await;
    // Being slow, as just after a start, is not being down.
    let found =
        found.unwrap_or_else(|_| Ok(Recollection { hits: Vec::new(), incomplete: Some(TOO_SLOW.into()) }));
    Some(found.map_err(|refusal| refusal.message))
}

pub(crate) async fn is_off_the_record(services: &Services, member: Member) -> Result<bool, Refusal> {
    let Some(memories) = &services.memories else { return Ok(false) };
    Ok(memories.is_off_the_record(member).await?)
}

/// The Memories that were quoted in answer to a question, if it was answered from Memory.
pub(crate) async fn answered_from(
    services: &Services,
    reach: &Reach,
    question: EntryRef,
) -> Result<Vec<Remembered>, Refusal> {
    let member = reach.member;
    let Some(memories) = &services.memories else { return Ok(Vec::new()) };
    let entries = services
        .store
        .journal(member.workspace, question.session, question.seq, TURN_ENTRIES)
        .await
        .map_err(refusal)?;
    let answer = entries.iter().find(|entry| {
        matches!(&entry.fact, Fact::Replied { step, .. } if step == REMEMBERED_REPLY)
            && entry.sources.contains(&question)
    });
    let quoted = answer.iter().flat_map(|answer| &answer.sources).filter(|source| **source != question);
    let quoted: Vec<MemoryId> = quoted.copied().map(MemoryId::from).collect();
    Ok(reach.get(memories, &quoted).await?.iter().map(|memory| Remembered::of(memory, member.user)).collect())
}
