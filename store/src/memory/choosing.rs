//! Forgetting and sharing: which of a Member's own entries their words mean.

use std::collections::{BTreeSet, HashMap};

use jarvis_protocol::*;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, sea_query::Expr};
use uuid::Uuid;

use super::{FORGOTTEN, VALUES_PER_QUERY, is_own, log::Change};
use crate::{
    Store,
    columns::{entry_ref, nanos, text},
    entities::{
        memory::{self, Column},
        message, session,
    },
    error::{Result, StoreError},
    sessions::opened_by,
    sharing::said_as_guest,
};

/// Of the Memories that share an imported id, an error names this many.
const NAMED: usize = 5;

impl Store {
    /// Erases the chosen entries and all that was derived from them. `wipe` then cleans the files.
    pub async fn forget(&self, member: Member, forgetting: &Forgetting) -> Result<Forgotten> {
        let mut change = self.begin_change().await?;
        let as_guest = match forgetting {
            Forgetting::Period(Period { since, until }) => said_as_guest(member)
                .filter(message::Column::Time.gte(nanos(*since)))
                .filter(message::Column::Time.lt(nanos(*until))),
            _ => said_as_guest(member),
        };
        let as_guest = change.entries(as_guest, [message::Column::SessionId, message::Column::Seq]).await?;
        let chosen = match forgetting {
            Forgetting::Ids(ids) => {
                let (mut chosen, mut others) = (BTreeSet::new(), Vec::new());
                let as_guest = HashMap::<_, _>::from_iter(
                    as_guest.into_iter().map(|entry| (MemoryId::from(entry), entry)),
                );
                for id in ids {
                    match id.parse().ok().and_then(|id| as_guest.get(&id)) {
                        Some(entry) => _ = chosen.insert(*entry),
                        None => others.push(id.clone()),
                    }
                }
                &chosen | &change.named(member, &others).await?
            }
            Forgetting::Entries(entries) => {
                let entries = BTreeSet::from_iter(entries.iter().copied());
                &(&entries & &as_guest) | &change.own(member, entries).await?
            }
            Forgetting::Period(period) => {
                // "Today" does not reach into what is still to be said.
                change.add_blank(member, period.since, Some(period.until.min(Timestamp::now()))).await?;
                &as_guest | &change.said_in(member, *period).await?
            }
        };
        let forgotten = change.erase(chosen).await?;
        change.commit().await?;
        if forgotten.chosen > 0 {
            self.remove_automatic_backups()?;
        }
        Ok(forgotten)
    }

    /// Returns how many changed.
    pub async fn share(&self, member: Member, ids: &[String], shared: bool) -> Result<u64> {
        let mut change = self.begin_change().await?;
        let ids: Vec<_> = change.named(member, ids).await?.into_iter().map(MemoryId::from).collect();
        let mut rows = change.rows(&ids).await?;
        rows.retain(|row| row.standing != FORGOTTEN && row.shared != shared);
        for row in &rows {
            memory::Entity::update_many()
                .col_expr(Column::Shared, Expr::value(shared))
                .col_expr(Column::Revision, Expr::value(change.next_revision()))
                .filter(Column::Id.eq(row.id))
                .exec(&change.transaction)
                .await?;
        }
        change.commit().await?;
        Ok(rows.len() as u64)
    }
}

impl Change {
    /// Fails unless each id means exactly one entry.
    async fn named(&self, member: Member, ids: &[String]) -> Result<BTreeSet<EntryRef>> {
        let ids: Vec<_> = ids.iter().map(|id| text(id)).collect();
        let uuids: Vec<Uuid> = ids.iter().filter_map(|id| id.parse().ok()).collect();
        let own = |mut rows: Vec<memory::Model>| {
            rows.retain(|row| is_own(row, member));
            rows
        };
        let entry = |row: &memory::Model| entry_ref(row.session_id, row.seq);
        let mut by_uuid: HashMap<_, _> =
            own(self.rows_by(Column::Id, &uuids).await?).iter().map(|row| (row.id, entry(row))).collect();
        let mut imported = HashMap::<_, BTreeSet<_>>::new();
        for row in own(self.rows_by(Column::ImportedId, &ids).await?) {
            imported.entry(row.imported_id.clone()).or_default().insert(entry(&row));
        }
        let others: Vec<_> = uuids.into_iter().filter(|id| !by_uuid.contains_key(id)).collect();
        by_uuid.extend(self.messages_by_id(member, &others).await?);
        let chosen = |id: String| {
            let exact = id.parse().ok().and_then(|id: Uuid| by_uuid.get(&id));
            let among = imported.get(&Some(id.clone())).into_iter().flatten();
            match (exact, Vec::from_iter(among).as_slice()) {
                (Some(entry), _) | (None, &[entry]) => Ok(*entry),
                (None, []) => Err(StoreError::NoSuchMemory(id)),
                (None, several) => {
                    let ids = several.iter().take(NAMED).map(|entry| MemoryId::from(**entry).to_string());
                    Err(StoreError::AmbiguousMemory(id, Vec::from_iter(ids).join(", ")))
                }
            }
        };
        ids.into_iter().map(chosen).collect()
    }

    async fn messages_by_id(&self, member: Member, ids: &[Uuid]) -> Result<Vec<(Uuid, EntryRef)>> {
        let mut found = Vec::new();
        for ids in ids.chunks(VALUES_PER_QUERY) {
            let sessions = opened_by(member).select_only().column(session::Column::Id);
            let query = message::Entity::find()
                .filter(message::Column::SessionId.in_subquery(sea_orm::QueryTrait::into_query(sessions)))
                .filter(message::Column::Id.is_in(ids.iter().copied()));
            let rows = query.all(&self.transaction).await?;
            found.extend(rows.iter().map(|row| (row.id, entry_ref(row.session_id, row.seq))));
        }
        Ok(found)
    }

    async fn own(&self, member: Member, mut entries: BTreeSet<EntryRef>) -> Result<BTreeSet<EntryRef>> {
        for session in BTreeSet::from_iter(entries.iter().map(|entry| entry.session)) {
            let row = opened_by(member).filter(session::Column::Id.eq(session.0));
            if row.one(&self.transaction).await?.is_none() {
                entries.retain(|entry| entry.session != session);
            }
        }
        Ok(entries)
    }

    async fn said_in(&self, member: Member, Period { since, until }: Period) -> Result<BTreeSet<EntryRef>> {
        self.entries_of(
            memory::Entity::find()
                .filter(Column::WorkspaceId.eq(member.workspace.0))
                .filter(Column::UserId.eq(member.user.0))
                .filter(Column::Time.gte(nanos(since)))
                .filter(Column::Time.lt(nanos(until))),
        )
        .await
    }
}
