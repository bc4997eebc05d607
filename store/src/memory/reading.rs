//! Reading Memories on a Member's behalf: their own, and those shared with their Workspace.

use std::collections::{BTreeMap, BTreeSet};

use jarvis_protocol::*;
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, FromQueryResult, JoinType, QueryFilter, QueryOrder, QuerySelect,
    QueryTrait, Select,
    sea_query::{Expr, ExprTrait, Func, LikeExpr},
};
use uuid::Uuid;

use super::{FORGOTTEN, VALUES_PER_QUERY, relevance};
use crate::{
    Store,
    columns::{entry_ref, from_json, nanos, row_limit, signed, text, time, word},
    entities::{
        memory::{self, Column},
        message, source,
    },
    error::{Result, StoreError},
};

/// SQLite refuses an expression that is nested a thousand deep.
const ALTERNATIVES_PER_QUERY: usize = 100;

#[derive(FromQueryResult)]
pub(super) struct Found {
    #[sea_orm(nested)]
    pub row: memory::Model,
    message_id: Uuid,
    text: String,
    speaker: Option<String>,
    author_id: Option<Uuid>,
    level: String,
    connector_type: String,
    capture: Option<String>,
}

impl Store {
    /// Those of `ids` that the Member may see, in no particular order.
    pub async fn memories(&self, member: Member, ids: &[MemoryId]) -> Result<Vec<Memory>> {
        self.visible_by(member, Column::Id, ids).await
    }

    /// The facts that those of `ids` superseded.
    pub async fn replaced_memories(&self, member: Member, ids: &[MemoryId]) -> Result<Vec<Memory>> {
        self.visible_by(member, Column::SupersededBy, ids).await
    }

    /// The searchable lines within `reach` of any of `lines`, those included, in the order of each Session.
    pub async fn memories_around(
        &self,
        member: Member,
        lines: &[&Memory],
        reach: u64,
    ) -> Result<Vec<Memory>> {
        let mut places = BTreeSet::new();
        for line in lines {
            let around = line.place.into_iter().flat_map(|place| place.saturating_sub(reach)..=place + reach);
            places.extend(around.map(|place| (line.entry.session, signed(place))));
        }
        let mut found = Vec::new();
        for places in Vec::from_iter(places).chunks(VALUES_PER_QUERY) {
            let sessions: Vec<_> = places.chunk_by(|one, next| one.0 == next.0).collect();
            for sessions in sessions.chunks(ALTERNATIVES_PER_QUERY) {
                let wanted = sessions.iter().fold(Condition::any(), |wanted, places| {
                    let among = Column::Place.is_in(places.iter().map(|(_, place)| *place));
                    wanted.add(Column::SessionId.eq(places[0].0.0).and(among))
                });
                found.extend(self.found(with_text().filter(wanted)).await?);
            }
        }
        found.sort_by_key(|found| (found.row.session_id, found.row.seq));
        self.visible(member, found).await
    }

    /// Newest first. For the next page, pass the last one's id as `before`.
    pub async fn list_memories(
        &self,
        member: Member,
        filter: &MemoryFilter,
        before: Option<MemoryId>,
        limit: u64,
    ) -> Result<Vec<Memory>> {
        let unexpired = Column::ExpiresAt.is_null().or(Column::ExpiresAt.gt(nanos(Timestamp::now())));
        let mut query = narrowed(with_text(), filter)
            .filter(Column::WorkspaceId.eq(member.workspace.0))
            .filter(Column::UserId.eq(member.user.0).or(Column::Shared.eq(true)))
            .filter(Column::Standing.ne(FORGOTTEN))
            .filter(unexpired)
            .order_by_desc(Column::Time)
            .order_by_desc(Column::Seq)
            .order_by_desc(Column::SessionId);
        if let Some(before) = before {
            let row = memory::Entity::find_by_id(before.0).one(&self.reader).await?;
            let last = row.filter(|row| is_open_to(row, member));
            let last = last.ok_or_else(|| StoreError::NoSuchMemory(before.to_string()))?;
            let order = [Column::Time, Column::Seq, Column::SessionId].map(|column| column.into_expr());
            let position = [Expr::value(last.time), Expr::value(last.seq), Expr::value(last.session_id)];
            query = query.filter(Expr::tuple(order).lt(Expr::tuple(position)));
        }
        let found = self.found(query.limit(row_limit(limit))).await?;
        self.with_sources(found).await
    }

    pub(super) async fn found(&self, query: Select<memory::Entity>) -> Result<Vec<Found>> {
        Ok(query.into_model::<Found>().all(&self.reader).await?)
    }

    async fn visible_by(&self, member: Member, column: Column, ids: &[MemoryId]) -> Result<Vec<Memory>> {
        let mut found = Vec::new();
        for ids in ids.chunks(VALUES_PER_QUERY) {
            found.extend(self.found(with_text().filter(column.is_in(ids.iter().map(|id| id.0)))).await?);
        }
        self.visible(member, found).await
    }

    /// Not in SQL, where naming the Workspace tempts SQLite to walk all of its rows.
    pub(super) async fn visible(&self, member: Member, mut found: Vec<Found>) -> Result<Vec<Memory>> {
        let now = nanos(Timestamp::now());
        found.retain(|Found { row, .. }| {
            is_open_to(row, member) && row.standing != FORGOTTEN && row.expires_at.is_none_or(|end| now < end)
        });
        self.with_sources(found).await
    }

    async fn with_sources(&self, found: Vec<Found>) -> Result<Vec<Memory>> {
        let mut memories = found.into_iter().map(Found::into_memory).collect::<Result<Vec<_>>>()?;
        let mut facts = BTreeMap::<_, BTreeMap<_, _>>::new();
        for memory in memories.iter_mut().filter(|memory| memory.kind != MemoryKind::Message) {
            facts.entry(memory.entry.session).or_default().insert(signed(memory.entry.seq), memory);
        }
        for (session, mut facts) in facts {
            for seqs in Vec::from_iter(facts.keys().copied()).chunks(VALUES_PER_QUERY) {
                let links = source::Entity::find()
                    .filter(source::Column::SessionId.eq(session.0))
                    .filter(source::Column::Seq.is_in(seqs.iter().copied()))
                    .order_by_asc(source::Column::Seq)
                    .order_by_asc(source::Column::Position);
                for link in links.all(&self.reader).await? {
                    if let Some(fact) = facts.get_mut(&link.seq) {
                        fact.sources.push(entry_ref(link.source_session_id, link.source_seq).into());
                    }
                }
            }
        }
        Ok(memories)
    }
}

fn is_open_to(row: &memory::Model, member: Member) -> bool {
    row.workspace_id == member.workspace.0 && (row.user_id == member.user.0 || row.shared)
}

pub(super) fn with_text() -> Select<memory::Entity> {
    let of_message = memory::Entity::belongs_to(message::Entity)
        .from((Column::SessionId, Column::Seq))
        .to((message::Column::SessionId, message::Column::Seq));
    // A left join, so that the database starts from the Memories.
    memory::Entity::find()
        .join(JoinType::LeftJoin, of_message.into())
        .column_as(message::Column::Id, "message_id")
        .columns([message::Column::Text, message::Column::Speaker, message::Column::AuthorId])
        .columns([message::Column::Level, message::Column::ConnectorType, message::Column::Capture])
}

fn narrowed(query: Select<memory::Entity>, filter: &MemoryFilter) -> Select<memory::Entity> {
    let MemoryFilter { kinds, period, speaker, session } = filter;
    let kinds = (!kinds.is_empty()).then_some(kinds);
    query
        .apply_if(kinds, |query, kinds| {
            query.filter(Column::Kind.is_in(kinds.iter().map(|kind| kind.as_str())))
        })
        // Spelt as in the partial index.
        .apply_if(kinds.filter(|kinds| !kinds.contains(&MemoryKind::Message)), |query, _| {
            query.filter(Expr::cust("kind <> 'message'"))
        })
        .apply_if(*period, |query, Period { since, until }| {
            query.filter(Column::Time.gte(nanos(since))).filter(Column::Time.lt(nanos(until)))
        })
        .apply_if(*session, |query, session| query.filter(Column::SessionId.eq(session.0)))
        .apply_if(speaker.as_deref(), |query, name| query.filter(spoken_by(&text(name.trim()))))
}

/// SQLite folds the case of ASCII alone, so a name is also tried as names are usually written.
fn spoken_by(name: &str) -> Condition {
    let lower = name.to_lowercase();
    let capitalised: String =
        lower.chars().take(1).flat_map(char::to_uppercase).chain(lower.chars().skip(1)).collect();
    [lower.clone(), capitalised, name.to_owned()].iter().fold(Condition::any(), |any, name| {
        let literal = name.to_ascii_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_");
        let pattern = LikeExpr::new(format!("%{literal}%")).escape('!');
        any.add(Func::lower(message::Column::Speaker.into_expr()).like(pattern))
    })
}

impl Found {
    pub fn into_memory(self) -> Result<Memory> {
        let Self { row, message_id, text, speaker, author_id, level, connector_type, capture } = self;
        let capture =
            capture.map(|capture| from_json::<Capture>("messages.capture", &capture)).transpose()?;
        Ok(Memory {
            id: MemoryId(row.id),
            kind: word("memories.kind", &row.kind)?,
            text,
            speaker,
            time: time(row.time),
            message: MessageId(message_id),
            entry: entry_ref(row.session_id, row.seq),
            level: word("messages.level", &level)?,
            connector_type,
            track: capture.map(|capture| capture.track),
            place: row.place.map(i64::unsigned_abs),
            owner: UserId(row.user_id),
            author: author_id.map(UserId),
            shared: row.shared,
            relevance: relevance::at(&row, Timestamp::now()) as f32,
            expires_at: row.expires_at.map(time),
            sources: Vec::new(),
            superseded_by: row.superseded_by.map(MemoryId),
            imported_id: row.imported_id,
        })
    }
}
