//! Correcting a Memory. The wrong words are forgotten, and not kept as something that once held.

use jarvis_protocol::*;
use jarvis_store::StoreError;

use crate::{Memories, error::Result};

impl Memories {
    /// Gives the Memory that takes the place of one of the Member's own. A line becomes a note.
    pub async fn correct(&self, member: Member, id: MemoryId, text: String) -> Result<Memory> {
        let own = self.get(member, &[id]).await?.pop().filter(|memory| memory.owner == member.user);
        let wrong = own.ok_or_else(|| StoreError::NoSuchMemory(id.to_string()))?;
        if wrong.superseded_by.is_some() {
            let message = "a newer fact has replaced this one; correct that, or forget this";
            return Err(Refusal::new(ErrorCode::Malformed, message).into());
        }
        if wrong.text == text {
            return Ok(wrong);
        }
        let (kind, sources) = match wrong.kind {
            // Their sources hold the same wrong words, and are forgotten with them.
            MemoryKind::Message | MemoryKind::Note => (MemoryKind::Note, Vec::new()),
            kind => (kind, self.get(member, &wrong.sources).await?.iter().map(|line| line.entry).collect()),
        };
        let Memory { speaker, time, expires_at, shared, .. } = wrong;
        let fact = NewFact { kind, text, speaker, time, sources, supersedes: vec![id], expires_at };
        // First, so that a failure loses nothing.
        let mut right = self.remember(member, fact.clone()).await?;
        self.forget(member, Forgetting::Ids(vec![id.to_string()])).await?;
        // Words that differ only in their letter case were taken for the same fact.
        if right.id == id {
            right = self.remember(member, fact).await?;
        }
        if shared {
            self.share(member, vec![right.id.to_string()], true).await?;
        }
        Ok(Memory { shared: shared || right.shared, ..right })
    }
}
