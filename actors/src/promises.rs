//! `list_promises`. It reads the talk itself too, so it needs no learning to have been done.

use std::sync::Arc;

use jarvis_memory::Memories;
use jarvis_orchestrator::{
    Listing, MOST_LISTED,
    learning::{Promises, promises_in},
};
use jarvis_protocol::*;

use crate::{
    memory_tools::list,
    reach::Reach,
    services::{Services, refusal},
};

/// A working week of talk.
const MOST_LINES: usize = 5 * MOST_LISTED;

pub(crate) async fn list_promises(
    services: &Arc<Services>,
    memories: &Memories,
    reach: &Reach,
    period: Period,
) -> Result<Promises, Refusal> {
    let read = async |kind, limit| {
        let filter = MemoryFilter { kinds: vec![kind], period: Some(period), ..Default::default() };
        list(memories, reach, &Listing { filter, limit, mentioning: String::new() }).await
    };
    let lines = read(MemoryKind::Message, MOST_LINES).await?;
    let commitments = read(MemoryKind::Commitment, MOST_LISTED).await?;
    let me = services.store.user(reach.member.user).await.map_err(refusal)?.profile.name;
    let (services, is_cut) = (services.clone(), lines.len() == MOST_LINES);
    let gather = move || {
        let found = services.embeddings.without_small_talk(promises_in(lines, &commitments, &me))?;
        anyhow::Ok(Promises::new(me, &commitments, found, is_cut))
    };
    let gathered = tokio::task::spawn_blocking(gather).await.map_err(anyhow::Error::from).flatten();
    gathered.map_err(|error| {
        Refusal::unavailable(format!("the embedding model failed: {error:#}; run `jarvis doctor`"))
    })
}
