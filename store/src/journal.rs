//! An entry as rows: its fact in the journal, and its text in rows that can be deleted.

use std::collections::BTreeMap;

use jarvis_protocol::*;
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use crate::{
    Store,
    columns::{from_json, json, nanos, row_limit, signed, time},
    entities::{content, entry, insert, message, source},
    error::{Result, StoreError},
    messages::{message_from, message_row},
};

impl Store {
    /// The entries after `after`, in order, with whatever of their text has not been deleted.
    ///
    /// No audience is applied: this is the Core's own view.
    pub async fn journal(
        &self,
        workspace: WorkspaceId,
        session: SessionId,
        after: Seq,
        limit: u64,
    ) -> Result<Vec<Entry>> {
        let rows = entry::Entity::find()
            .filter(entry::Column::WorkspaceId.eq(workspace.0))
            .filter(entry::Column::SessionId.eq(session.0))
            .filter(entry::Column::Seq.gt(signed(after)))
            .order_by_asc(entry::Column::Seq)
            .limit(row_limit(limit))
            .all(&self.reader)
            .await?;
        let (Some(first), Some(last)) = (rows.first(), rows.last()) else { return Ok(Vec::new()) };
        let messages = message::Entity::find()
            .filter(message::Column::SessionId.eq(session.0))
            .filter(message::Column::Seq.between(first.seq, last.seq))
            .all(&self.reader)
            .await?;
        let contents = content::Entity::find()
            .filter(content::Column::SessionId.eq(session.0))
            .filter(content::Column::Seq.between(first.seq, last.seq))
            .all(&self.reader)
            .await?;
        let sources = source::Entity::find()
            .filter(source::Column::SessionId.eq(session.0))
            .filter(source::Column::Seq.between(first.seq, last.seq))
            .order_by_asc(source::Column::Seq)
            .order_by_asc(source::Column::Position)
            .all(&self.reader)
            .await?;

        let mut entries =
            rows.iter().map(|row| Ok((row.seq, bare_entry(row)?))).collect::<Result<BTreeMap<_, _>>>()?;
        for row in messages {
            entry_at(&mut entries, row.seq)?.message.replace(message_from(row)?);
        }
        for row in contents {
            entry_at(&mut entries, row.seq)?.content = Some(from_json("contents.body", &row.body)?);
        }
        for row in sources {
            let source =
                EntryRef { session: SessionId(row.source_session_id), seq: row.source_seq.unsigned_abs() };
            entry_at(&mut entries, row.seq)?.sources.push(source);
        }
        Ok(entries.into_values().collect())
    }
}

fn entry_at(entries: &mut BTreeMap<i64, Entry>, seq: i64) -> Result<&mut Entry> {
    entries.get_mut(&seq).ok_or(StoreError::Damaged("journal.seq"))
}

fn bare_entry(row: &entry::Model) -> Result<Entry> {
    if row.version > FACT_VERSION.into() {
        return Err(StoreError::NewerFacts(row.version));
    }
    Ok(Entry {
        seq: row.seq.unsigned_abs(),
        time: time(row.time),
        fact: from_json("journal.fact", &row.fact)?,
        message: None,
        content: None,
        sources: Vec::new(),
    })
}

pub(crate) async fn insert_entries(
    transaction: &DatabaseTransaction,
    session: &Session,
    entries: &[Entry],
) -> Result<()> {
    let (workspace_id, session_id) = (session.workspace.0, session.id.0);
    let (mut facts, mut messages, mut contents, mut sources) = (vec![], vec![], vec![], vec![]);
    for entry in entries {
        let seq = signed(entry.seq);
        facts.push(entry::Model {
            session_id,
            seq,
            workspace_id,
            time: nanos(entry.time),
            version: FACT_VERSION.into(),
            fact: json(&entry.fact),
        });
        if let Some(message) = &entry.message {
            messages.push(message_row(session, seq, message));
        }
        if let Some(body) = &entry.content {
            contents.push(content::Model { session_id, seq, workspace_id, body: json(body) });
        }
        sources.extend((0..).zip(&entry.sources).map(|(position, source)| source::Model {
            session_id,
            seq,
            position,
            workspace_id,
            source_session_id: source.session.0,
            source_seq: signed(source.seq),
        }));
    }
    insert(transaction, facts).await?;
    insert(transaction, messages).await.map_err(|error| StoreError::DuplicateMessage.if_duplicate(error))?;
    insert(transaction, contents).await?;
    Ok(insert(transaction, sources).await?)
}
