//! Erasing the text of entries from the tables, with all that was derived from it.

use std::collections::BTreeSet;

use jarvis_protocol::*;
use sea_orm::{
    ColumnTrait, EntityTrait, JoinType, QueryFilter, QuerySelect, Select, Set,
    sea_query::{Expr, ExprTrait},
};
use uuid::Uuid;

use super::{FORGOTTEN, LISTED, VALUES_PER_QUERY, log::Change};
use crate::{
    columns::{entry_ref, signed},
    entities::{
        content, entry,
        memory::{self, Column},
        message, source,
    },
    error::Result,
    messages::erase_rows,
    notices,
};

pub(super) type Entries = BTreeSet<EntryRef>;

impl Change {
    pub(super) async fn erase(&mut self, chosen: Entries) -> Result<Forgotten> {
        let chosen = self.unerased(&chosen).await?;
        if chosen.is_empty() {
            return Ok(Forgotten::default());
        }
        let mut all = chosen.clone();
        all.extend(self.unerased(&self.instructions_behind(&chosen).await?).await?);
        all.extend(self.unerased(&self.repeated_by(&chosen).await?).await?);
        let mut fresh = all.clone();
        while !fresh.is_empty() {
            fresh = self.derived_from(&fresh).await?;
            fresh.retain(|entry| !all.contains(entry));
            fresh = self.unerased(&fresh).await?;
            all.extend(&fresh);
        }
        self.erase_just(&all).await?;
        for (session, seqs) in by_session(&all) {
            notices::close_posted_by(session, seqs).exec(&self.transaction).await?;
        }
        Ok(Forgotten {
            chosen: chosen.len() as u64,
            derived: (all.len() - chosen.len()) as u64,
            wiped: false,
        })
    }

    /// Leaves what was derived from them.
    pub(super) async fn erase_just(&mut self, entries: &Entries) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        for (session, seqs) in by_session(entries) {
            self.erase_text(session, &seqs).await?;
        }
        self.note_erasure();
        self.mark_forgotten(entries).await
    }

    /// Those that exist, and still have their text.
    pub(super) async fn unerased(&self, entries: &Entries) -> Result<Entries> {
        let mut unerased = Entries::new();
        for (session, seqs) in by_session(entries) {
            let query = entry::Entity::find()
                .filter(entry::Column::SessionId.eq(session).and(entry::Column::Seq.is_in(seqs)))
                .filter(entry::Column::Erased.eq(false));
            unerased.extend(self.entries(query, [entry::Column::SessionId, entry::Column::Seq]).await?);
        }
        Ok(unerased)
    }

    /// The entries of a Session, from `first` to `last`, that have an erased source.
    pub(super) async fn derived_from_erased(&self, session: Uuid, first: i64, last: i64) -> Result<Entries> {
        let of_source = source::Entity::belongs_to(entry::Entity)
            .from((source::Column::SourceSessionId, source::Column::SourceSeq))
            .to((entry::Column::SessionId, entry::Column::Seq));
        let query = source::Entity::find()
            .join(JoinType::InnerJoin, of_source.into())
            .filter(source::Column::SessionId.eq(session).and(source::Column::Seq.between(first, last)))
            .filter(entry::Column::Erased.eq(true));
        self.entries(query, [source::Column::SessionId, source::Column::Seq]).await
    }

    pub(super) async fn entries_of(&self, memories: Select<memory::Entity>) -> Result<Entries> {
        self.entries(memories, [Column::SessionId, Column::Seq]).await
    }

    pub(super) async fn entries<E: EntityTrait>(
        &self,
        query: Select<E>,
        columns: [E::Column; 2],
    ) -> Result<Entries> {
        let rows = query.select_only().columns(columns).into_tuple().all(&self.transaction).await?;
        Ok(rows.into_iter().map(|(session, seq)| entry_ref(session, seq)).collect())
    }

    async fn derived_from(&self, entries: &Entries) -> Result<Entries> {
        let mut derived = Entries::new();
        for (session, seqs) in by_session(entries) {
            let query = source::Entity::find().filter(
                source::Column::SourceSessionId.eq(session).and(source::Column::SourceSeq.is_in(seqs)),
            );
            derived.extend(self.entries(query, [source::Column::SessionId, source::Column::Seq]).await?);
        }
        Ok(derived)
    }

    /// Each with its owner.
    pub(super) async fn notes_among(&self, entries: &Entries) -> Result<Vec<(EntryRef, Uuid)>> {
        let rows = self.rows(&memory_ids(entries)).await?;
        let notes = rows.iter().filter(|row| row.kind == MemoryKind::Note.as_str());
        Ok(notes.map(|row| (entry_ref(row.session_id, row.seq), row.user_id)).collect())
    }

    /// Its owner's "remember that…" holds the very words of a note, and so goes with it.
    async fn instructions_behind(&self, entries: &Entries) -> Result<Entries> {
        let mut instructions = Entries::new();
        for (note, owner) in self.notes_among(entries).await? {
            let of_source = source::Entity::belongs_to(message::Entity)
                .from((source::Column::SourceSessionId, source::Column::SourceSeq))
                .to((message::Column::SessionId, message::Column::Seq));
            let query = source::Entity::find()
                .join(JoinType::InnerJoin, of_source.into())
                .filter(source::Column::SessionId.eq(note.session.0))
                .filter(source::Column::Seq.eq(signed(note.seq)))
                .filter(message::Column::AuthorId.eq(owner))
                .filter(message::Column::Role.eq(Role::User.as_str()))
                .filter(message::Column::Level.ne(Level::Background.as_str()));
            instructions.extend(
                self.entries(query, [source::Column::SourceSessionId, source::Column::SourceSeq]).await?,
            );
        }
        Ok(instructions)
    }

    /// The earlier lines that any of `entries` says again.
    async fn repeated_by(&self, entries: &Entries) -> Result<Entries> {
        let mut rows = self.rows(&memory_ids(entries)).await?;
        rows.retain(|row| row.kind == MemoryKind::Message.as_str() && row.standing == LISTED);
        let mut originals = Entries::new();
        for (session, seqs) in
            by_session(&rows.iter().map(|row| entry_ref(row.session_id, row.seq)).collect())
        {
            let query = source::Entity::find()
                .filter(source::Column::SessionId.eq(session).and(source::Column::Seq.is_in(seqs)));
            originals.extend(
                self.entries(query, [source::Column::SourceSessionId, source::Column::SourceSeq]).await?,
            );
        }
        Ok(originals)
    }

    async fn erase_text(&self, session: Uuid, seqs: &[i64]) -> Result<()> {
        let seqs = || seqs.iter().copied();
        entry::Entity::update_many()
            .col_expr(entry::Column::Erased, Expr::value(true))
            .filter(entry::Column::SessionId.eq(session).and(entry::Column::Seq.is_in(seqs())))
            .exec(&self.transaction)
            .await?;
        erase_rows()
            .filter(message::Column::SessionId.eq(session).and(message::Column::Seq.is_in(seqs())))
            .exec(&self.transaction)
            .await?;
        content::Entity::delete_many()
            .filter(content::Column::SessionId.eq(session).and(content::Column::Seq.is_in(seqs())))
            .exec(&self.transaction)
            .await?;
        Ok(())
    }

    async fn mark_forgotten(&mut self, entries: &Entries) -> Result<()> {
        let rows = self.rows(&memory_ids(entries)).await?;
        for fact in rows.iter().filter(|row| row.kind != MemoryKind::Message.as_str()) {
            // What it replaced stands again, or passes to its own successor, which an earlier round may have changed.
            let successor = self.rows(&[MemoryId(fact.id)]).await?.pop().and_then(|row| row.superseded_by);
            memory::Entity::update_many()
                .col_expr(Column::SupersededBy, Expr::value(successor))
                .filter(Column::SupersededBy.eq(fact.id))
                .exec(&self.transaction)
                .await?;
        }
        let mark = memory::ActiveModel {
            standing: Set(FORGOTTEN.into()),
            revision: Set(self.next_revision()),
            imported_id: Set(None),
            import_key: Set(None),
            digest: Set(None),
            expires_at: Set(None),
            superseded_by: Set(None),
            distilled: Set(true),
            ..Default::default()
        };
        for rows in rows.chunks(VALUES_PER_QUERY) {
            let update = memory::Entity::update_many().set(mark.clone());
            update.filter(Column::Id.is_in(rows.iter().map(|row| row.id))).exec(&self.transaction).await?;
        }
        Ok(())
    }
}

fn memory_ids(entries: &Entries) -> Vec<MemoryId> {
    entries.iter().copied().map(MemoryId::from).collect()
}

/// In pieces that each fit a query.
fn by_session(entries: &Entries) -> Vec<(Uuid, Vec<i64>)> {
    let entries = Vec::from_iter(entries);
    let pieces = entries
        .chunk_by(|one, next| one.session == next.session)
        .flat_map(|run| run.chunks(VALUES_PER_QUERY));
    pieces.map(|piece| (piece[0].session.0, piece.iter().map(|entry| signed(entry.seq)).collect())).collect()
}
