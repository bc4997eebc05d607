//! Notices: posting each once, finding where its Member is, and marking it told in the append that tells it.

use jarvis_protocol::*;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder,
    QuerySelect, QueryTrait, Select, UpdateMany,
    sea_query::{Expr, ExprTrait, OnConflict},
};
use uuid::Uuid;

use crate::{
    Store,
    columns::{entry_ref, from_json, json, nanos, signed, time},
    connections::open_for,
    entities::{
        connection,
        notice::{self, Column},
        session,
    },
    error::{Result, StoreError},
    sessions::session_from,
};

/// Spelt as in the partial index.
const IS_WAITING: &str = "happening IS NOT NULL";
/// Of one Member's, the earliest. Telling those makes room for the rest.
const NOTICES_AT_ONCE: u64 = 64;

/// A Notice that is due, and the Session in which to tell it.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub notice: Notice,
    pub session: SessionId,
    /// `Voice` if the Member has a Connection there that speaks.
    pub link_type: LinkType,
}

impl Store {
    /// Says whether it was new. One that was posted before, told or not, is left as it is.
    pub async fn post_notice(&self, workspace: WorkspaceId, notice: &Notice) -> Result<bool> {
        post(&self.writer, workspace, notice).await
    }

    /// The Member's Notices that have not been told, earliest first.
    pub async fn waiting_notices(&self, member: Member) -> Result<Vec<Notice>> {
        let rows = waiting_for(member.workspace.0, member.user.0).all(&self.reader).await?;
        rows.into_iter().map(notice_from).collect()
    }

    pub async fn withdraw_notice(&self, workspace: WorkspaceId, notice: NoticeId) -> Result<()> {
        let update = close().filter(Column::WorkspaceId.eq(workspace.0)).filter(Column::Id.eq(notice.0));
        Ok(update.exec(&self.writer).await.map(drop)?)
    }

    pub async fn is_waiting(&self, workspace: WorkspaceId, notice: NoticeId) -> Result<bool> {
        let row = notice::Entity::find_by_id((workspace.0, notice.0)).one(&self.reader).await?;
        Ok(row.is_some_and(|row| row.happening.is_some()))
    }

    pub async fn next_due_after(&self, now: Timestamp) -> Result<Option<Timestamp>> {
        let next = waiting().filter(Column::Due.gt(nanos(now))).one(&self.reader).await?;
        Ok(next.map(|row| time(row.due)))
    }

    /// The Notices of every Workspace that are due, and whose Member is connected to an active Session
    /// and in no call.
    pub async fn deliveries(&self, now: Timestamp) -> Result<Vec<Delivery>> {
        let is_due = || Column::Due.lte(nanos(now));
        let members: Vec<(Uuid, Uuid)> = notice::Entity::find()
            .select_only()
            .columns([Column::WorkspaceId, Column::UserId])
            .distinct()
            .filter(Expr::cust(IS_WAITING).and(is_due()))
            .into_tuple()
            .all(&self.reader)
            .await?;
        let mut deliveries = Vec::new();
        for (workspace, user) in members {
            let places = self.places_of(workspace, user).await?;
            if places.is_empty() {
                continue;
            }
            let due = waiting_for(workspace, user).filter(is_due()).limit(NOTICES_AT_ONCE);
            for row in due.all(&self.reader).await? {
                let notice = notice_from(row)?;
                let sessions = || places.iter().map(|(session, _)| session);
                let is_its_own = |session: &&Session| {
                    session.id == notice.session
                        && notice.source.is_none_or(|source| session.may_draw_on(source))
                };
                // Others see a shared Session, so nothing from elsewhere is told there.
                let private = || sessions().find(|session| session.shared_after.is_none());
                let Some(session) = sessions().find(is_its_own).or_else(private).map(|session| session.id)
                else {
                    continue;
                };
                let speaks = places.iter().any(|(place, speaks)| place.id == session && *speaks);
                let link_type = if speaks { LinkType::Voice } else { LinkType::Chat };
                deliveries.push(Delivery { notice, session, link_type });
            }
        }
        Ok(deliveries)
    }

    /// The Session of each Connection that would show a Notice, and whether it speaks. Newest first.
    /// There is none during a call.
    async fn places_of(&self, workspace: Uuid, user: Uuid) -> Result<Vec<(Session, bool)>> {
        let open = open_for(workspace, user);
        if open.clone().filter(connection::Column::InCall.eq(true)).one(&self.reader).await?.is_some() {
            return Ok(Vec::new());
        }
        let joined = open.clone().select_only().column(connection::Column::SessionId);
        let active = session::Entity::find()
            .filter(session::Column::Id.in_subquery(joined.into_query()))
            .filter(session::Column::Status.eq(SessionStatus::Active.as_str()));
        let (active, rows) = (active.all(&self.reader).await?, open.all(&self.reader).await?);
        let (mut places, withheld) = (Vec::new(), self.withheld_by(workspace, user).await?);
        for row in rows {
            let capabilities: Vec<String> = from_json("connections.capabilities", &row.capabilities)?;
            let has = |wanted| {
                capabilities.iter().any(|name| name == wanted) && !withheld.has(&row.link_id, wanted)
            };
            let session = active.iter().find(|session| session.id == row.session_id);
            if let Some(session) = session.filter(|_| !has(capability::BRIEF)) {
                places.push((session_from(session)?, has(capability::SPEECH_OUTPUT)));
            }
        }
        Ok(places)
    }
}

fn waiting() -> Select<notice::Entity> {
    notice::Entity::find().filter(Expr::cust(IS_WAITING)).order_by_asc(Column::Due)
}

fn waiting_for(workspace: Uuid, user: Uuid) -> Select<notice::Entity> {
    waiting().filter(Column::WorkspaceId.eq(workspace)).filter(Column::UserId.eq(user))
}

fn notice_from(row: notice::Model) -> Result<Notice> {
    Ok(Notice {
        id: NoticeId(row.id),
        user: UserId(row.user_id),
        session: SessionId(row.session_id),
        due: time(row.due),
        happening: from_json("notices.happening", row.happening.as_deref().unwrap_or_default())?,
        source: row.source_seq.map(|seq| entry_ref(row.session_id, seq)),
    })
}

pub(crate) async fn post(
    database: &impl ConnectionTrait,
    workspace: WorkspaceId,
    notice: &Notice,
) -> Result<bool> {
    let row = notice::Model {
        workspace_id: workspace.0,
        id: notice.id.0,
        user_id: notice.user.0,
        session_id: notice.session.0,
        due: nanos(notice.due),
        happening: Some(json(&notice.happening)),
        source_seq: notice.source.map(|source| signed(source.seq)),
    };
    let unless_posted = OnConflict::columns([Column::WorkspaceId, Column::Id]).do_nothing().to_owned();
    let insert = notice::Entity::insert(row.into_active_model()).on_conflict(unless_posted);
    Ok(insert.exec_without_returning(database).await? > 0)
}

fn close() -> UpdateMany<notice::Entity> {
    notice::Entity::update_many()
        .col_expr(Column::Happening, Expr::value(None::<String>))
        .filter(Expr::cust(IS_WAITING))
}

/// Withdraws the Notices that these entries posted.
pub(crate) fn close_posted_by(session: Uuid, seqs: Vec<i64>) -> UpdateMany<notice::Entity> {
    close().filter(Column::SessionId.eq(session)).filter(Column::SourceSeq.is_in(seqs))
}

pub(crate) async fn project(
    transaction: &DatabaseTransaction,
    session: &Session,
    entry: &Entry,
) -> Result<()> {
    let close_one = |notice: NoticeId, member: UserId| {
        let of_member = Column::WorkspaceId.eq(session.workspace.0).and(Column::UserId.eq(member.0));
        close().filter(of_member).filter(Column::Id.eq(notice.0)).exec(transaction)
    };
    match entry.fact {
        Fact::NoticePosted { notice: id, member: user, due, .. } => {
            let happening = entry.content.clone().and_then(|content| serde_json::from_value(content).ok());
            let happening = happening.ok_or(StoreError::Invalid("a posted Notice must say what happened"))?;
            let source = Some(EntryRef { session: session.id, seq: entry.seq });
            let notice = Notice { id, user, session: session.id, due, happening, source };
            post(transaction, session.workspace, &notice).await?;
        }
        Fact::NoticeWithdrawn { notice, member, .. } => _ = close_one(notice, member).await?,
        // Another Session may have told it since this one looked.
        Fact::Noticed { notice, member, .. } if close_one(notice, member).await?.rows_affected == 0 => {
            return Err(StoreError::Fenced);
        }
        _ => {}
    }
    Ok(())
}
