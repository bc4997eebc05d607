//! What of Memory a reply may draw on. In a shared Session that is only what everyone there may know: what is
//! shared with the Workspace, and what was said in the Session since it was shared.

use std::cmp::Reverse;

use jarvis_memory::Memories;
use jarvis_protocol::*;
use jarvis_store::StoreError;
use jiff::ZonedDateTime;

use crate::services::Services;

pub(crate) struct Reach {
    pub member: Member,
    shared: Option<Session>,
}

impl Reach {
    pub fn private(member: Member) -> Self {
        Self { member, shared: None }
    }

    pub async fn in_session(services: &Services, member: Member, id: SessionId) -> Result<Self, StoreError> {
        let session = services.patiently(|| services.store.session(member, id)).await?;
        Ok(Self { member, shared: session.shared_after.is_some().then_some(session) })
    }

    pub fn includes(&self, entry: EntryRef) -> bool {
        self.shared.as_ref().is_none_or(|session| session.may_draw_on(entry))
    }

    pub fn admits(&self, memory: &Memory) -> bool {
        memory.shared || self.includes(memory.entry)
    }

    /// As whom to read, and through which filter. A shared Session's lines are in its opener's Memory.
    pub fn views(&self, filter: &MemoryFilter) -> Vec<(Member, MemoryFilter)> {
        let Some(session) = &self.shared else { return vec![(self.member, filter.clone())] };
        let of = |user| Member { user, ..self.member };
        let here = (filter.session.is_none_or(|wanted| wanted == session.id))
            .then(|| (of(session.user), MemoryFilter { session: Some(session.id), ..filter.clone() }));
        here.into_iter().chain([(of(UserId::NOBODY), filter.clone())]).collect()
    }

    pub async fn search(
        &self,
        memories: &Memories,
        query: &MemoryQuery,
        now: &ZonedDateTime,
    ) -> Result<Recollection, Refusal> {
        let mut all = Recollection::default();
        for (reader, filter) in self.views(&query.filter) {
            let found = memories.search(reader, &MemoryQuery { filter, ..query.clone() }, now).await?;
            all.incomplete = all.incomplete.or(found.incomplete);
            for mut hit in found.hits.into_iter().filter(|hit| self.admits(&hit.memory)) {
                for beside in [&mut hit.before, &mut hit.after, &mut hit.replaced] {
                    beside.retain(|memory| self.admits(memory));
                }
                if !all.hits.iter().any(|known| known.memory.id == hit.memory.id) {
                    all.hits.push(hit);
                }
            }
        }
        if self.shared.is_some() {
            // Scores of two searches cannot be compared, so each keeps its own order.
            all.hits.sort_by_key(|hit| Reverse(hit.is_relevant()));
            all.hits.truncate(query.limit);
        }
        Ok(all)
    }

    pub async fn get(&self, memories: &Memories, ids: &[MemoryId]) -> Result<Vec<Memory>, Refusal> {
        let user = self.shared.as_ref().map_or(self.member.user, |session| session.user);
        let mut found = memories.get(Member { user, ..self.member }, ids).await?;
        found.retain(|memory| self.admits(memory));
        Ok(found)
    }
}
