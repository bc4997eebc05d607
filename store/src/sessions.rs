//! Finding and opening Sessions.

use jarvis_protocol::*;
use jiff::civil::Date;
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
    sea_query::ExprTrait,
};

use crate::{
    SessionFilter, Store,
    columns::{nanos, time, word},
    entities::{
        insert, member, participant,
        session::{self, Column},
    },
    error::{Result, StoreError},
};

impl Store {
    /// The Session that `join` means. `today` is the date in the User's time zone.
    pub async fn join_session(&self, member: Member, join: Join, today: Date) -> Result<Session> {
        let (kind, reuse) = match join {
            Join::Session(id) => return self.session(member, id).await,
            Join::Latest(kind) => (kind, true),
            Join::New(kind) => (kind, kind == SessionType::Background),
        };
        let open_day = (kind == SessionType::Background).then(|| today.to_string());
        let existing = match &open_day {
            Some(day) => opened_by(member).filter(Column::OpenDay.eq(day)),
            None => opened_by(member)
                .filter(Column::SharedAfter.is_null())
                .filter(Column::Kind.eq(kind.as_str()))
                .filter(Column::Status.eq(SessionStatus::Active.as_str()))
                .order_by_desc(Column::UpdatedAt),
        };

        let transaction = self.begin().await?;
        // One Member's joins take turns, so two devices that start together meet in one Session.
        let member = lock_member(&transaction, member).await?;
        if reuse && let Some(row) = existing.one(&transaction).await? {
            return session_from(&row);
        }
        let row = session::Model { open_day, ..new_session(&member, kind, SessionStatus::Active) };
        let session = session_from(&row)?;
        insert(&transaction, [row]).await?;
        transaction.commit().await?;
        Ok(session)
    }

    pub async fn session(&self, member: Member, id: SessionId) -> Result<Session> {
        let row = sessions_of(member).filter(Column::Id.eq(id.0)).one(&self.reader).await?;
        session_from(&row.ok_or(StoreError::NotFound)?)
    }

    /// The Member's Sessions, newest first. For the next page, pass the last one's id as `before`.
    pub async fn sessions(
        &self,
        member: Member,
        before: Option<SessionId>,
        limit: u64,
    ) -> Result<Vec<Session>> {
        self.sessions_where(member, SessionFilter { before, ..Default::default() }, limit).await
    }
}

pub(crate) async fn lock_member(transaction: &DatabaseTransaction, member: Member) -> Result<member::Model> {
    let row = member::Entity::find_by_id((member.user.0, member.workspace.0)).lock_exclusive();
    row.one(transaction).await?.filter(|row| !row.is_removed).ok_or(StoreError::NotFound)
}

pub(crate) fn new_session(
    member: &member::Model,
    kind: SessionType,
    status: SessionStatus,
) -> session::Model {
    let now = nanos(Timestamp::now());
    session::Model {
        id: SessionId::generate().0,
        workspace_id: member.workspace_id,
        user_id: member.user_id,
        kind: kind.to_string(),
        status: status.to_string(),
        open_day: None,
        owner_node: None,
        epoch: 0,
        last_seq: 0,
        settled_seq: 0,
        remembered_seq: 0,
        places: 0,
        lapsed_seq: 0,
        off_the_record: member.off_the_record,
        shared_after: None,
        created_at: now,
        updated_at: now,
    }
}

/// The one definition of which Sessions a Member may see.
pub(crate) fn sessions_of(member: Member) -> Select<session::Entity> {
    let joined = participant::Entity::find()
        .filter(participant::Column::UserId.eq(member.user.0))
        .filter(participant::Column::WorkspaceId.eq(member.workspace.0))
        .select_only()
        .column(participant::Column::SessionId);
    let is_own = Column::WorkspaceId.eq(member.workspace.0).and(Column::UserId.eq(member.user.0));
    session::Entity::find().filter(is_own.or(Column::Id.in_subquery(joined.into_query())))
}

pub(crate) fn opened_by(member: Member) -> Select<session::Entity> {
    session::Entity::find()
        .filter(Column::WorkspaceId.eq(member.workspace.0))
        .filter(Column::UserId.eq(member.user.0))
}

pub(crate) fn session_from(row: &session::Model) -> Result<Session> {
    Ok(Session {
        id: SessionId(row.id),
        workspace: WorkspaceId(row.workspace_id),
        user: UserId(row.user_id),
        kind: word("sessions.type", &row.kind)?,
        status: word("sessions.status", &row.status)?,
        last_seq: row.last_seq.unsigned_abs(),
        shared_after: row.shared_after.map(i64::unsigned_abs),
        created_at: time(row.created_at),
        updated_at: time(row.updated_at),
    })
}
