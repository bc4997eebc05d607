//! Browsing a Member's Sessions: backwards from the end, by title, and by words.

use jarvis_protocol::*;
use sea_orm::{ColumnTrait, DbBackend, QueryFilter, QueryOrder, QuerySelect, QueryTrait, sea_query::Expr};

use crate::{
    Store,
    columns::{row_limit, signed, text},
    entities::{message::Column, session},
    error::Result,
    messages::readable_by,
    sessions::{session_from, sessions_of},
};

const TITLE_CHARS: usize = 100;

/// Each part that is set narrows a list of Sessions.
#[derive(Clone, Copy, Default)]
pub struct SessionFilter {
    pub kind: Option<SessionType>,
    pub status: Option<SessionStatus>,
    pub before: Option<SessionId>,
}

impl Store {
    /// The Member's Sessions, newest first.
    pub async fn sessions_where(
        &self,
        member: Member,
        filter: SessionFilter,
        limit: u64,
    ) -> Result<Vec<Session>> {
        use session::Column::{Id, Kind, Status};
        let rows = sessions_of(member)
            .apply_if(filter.kind, |query, kind| query.filter(Kind.eq(kind.as_str())))
            .apply_if(filter.status, |query, status| query.filter(Status.eq(status.as_str())))
            .apply_if(filter.before, |query, before| query.filter(Id.lt(before.0)))
            // Ids begin with their time of creation.
            .order_by_desc(Id)
            .limit(row_limit(limit))
            .all(&self.reader)
            .await?;
        rows.iter().map(session_from).collect()
    }

    /// The Member's Sessions that have work in progress, each with the entry after which that began.
    pub async fn unsettled_sessions(&self, member: Member) -> Result<Vec<(Session, Seq)>> {
        let rows = sessions_of(member).filter(Expr::cust("settled_seq < last_seq")).all(&self.reader).await?;
        rows.iter().map(|row| Ok((session_from(row)?, row.settled_seq.unsigned_abs()))).collect()
    }

    /// The title is read afresh each time, so that it is forgotten with its Message.
    pub async fn titled(&self, member: Member, session: Session) -> Result<SessionView> {
        let first = readable_by(member).filter(Column::SessionId.eq(session.id.0)).order_by_asc(Column::Seq);
        // Spelt as in the partial index.
        let addressed = first.clone().filter(Expr::cust("level <> 'BACKGROUND'"));
        let row = match addressed.filter(Column::Role.eq(Role::User.as_str())).one(&self.reader).await? {
            Some(instruction) => Some(instruction),
            None => first.one(&self.reader).await?,
        };
        Ok(SessionView { session, title: row.map(|row| row.text.chars().take(TITLE_CHARS).collect()) })
    }

    /// The last Messages before `before` that the Member may read, newest first.
    pub async fn messages_before(
        &self,
        member: Member,
        session: SessionId,
        before: Seq,
        limit: u64,
    ) -> Result<Vec<Message>> {
        self.session(member, session).await?;
        let query = readable_by(member)
            .filter(Column::SessionId.eq(session.0))
            .filter(Column::Seq.lt(signed(before)))
            .order_by_desc(Column::Seq);
        self.first_messages(query, limit).await
    }

    /// The Messages of the Member's Sessions that hold each of `words`, newest first. It reads them all.
    pub async fn messages_with(
        &self,
        member: Member,
        words: &[&str],
        session: Option<SessionId>,
        limit: u64,
    ) -> Result<Vec<Message>> {
        let sessions = sessions_of(member)
            .apply_if(session, |query, id| query.filter(session::Column::Id.eq(id.0)))
            .select_only()
            .column(session::Column::Id);
        // Not LIKE, in which a word's own `%` and `_` would mean something.
        let holds = match self.reader.get_database_backend() {
            DbBackend::Postgres => "strpos(lower(text), lower($1)) > 0",
            _ => "instr(lower(text), lower(?)) > 0",
        };
        let own = readable_by(member).filter(Column::SessionId.in_subquery(sessions.into_query()));
        let query =
            words.iter().fold(own, |query, word| query.filter(Expr::cust_with_values(holds, [text(word)])));
        self.first_messages(query.order_by_desc(Column::Time).order_by_desc(Column::Seq), limit).await
    }
}
