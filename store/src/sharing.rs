//! Who is in a Session beside its opener.

use jarvis_protocol::{limits::PARTICIPANTS, *};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, PaginatorTrait, QueryFilter, QuerySelect, QueryTrait,
    Select, sea_query::Expr,
};

use crate::{
    Store,
    append::update_session,
    entities::{
        insert, member, message,
        participant::{Column, Entity, Model},
        session,
    },
    error::{Result, StoreError},
    members::present_in,
    sessions::sessions_of,
};

impl Store {
    /// Anyone in the Session may let others in, or leave. Only its opener may put another out.
    /// A Session that has been shared stays so, since people have seen it.
    pub async fn share_session(&self, by: Member, id: SessionId, sharing: &Sharing) -> Result<()> {
        let transaction = self.begin().await?;
        // Locked, so that no turn can start between the check and the commit.
        let row =
            sessions_of(by).filter(session::Column::Id.eq(id.0)).lock_exclusive().one(&transaction).await?;
        let row = row.ok_or(StoreError::NotFound)?;
        if row.shared_after.is_none() && (sharing.remove.is_empty() || !sharing.add.is_empty()) {
            open_up(&transaction, &row).await?;
        }
        for user in &sharing.remove {
            if user.0 == row.user_id {
                return Err(StoreError::Invalid("the opener stays in a Session; end it instead"));
            }
            if by.user != *user && by.user.0 != row.user_id {
                return Err(StoreError::Forbidden(
                    "only its opener can put another out of a Session; ask them",
                ));
            }
            Entity::delete_by_id((user.0, id.0)).exec(&transaction).await?;
        }
        for user in sharing.add.iter().filter(|user| user.0 != row.user_id) {
            let member = present_in(by.workspace).filter(member::Column::UserId.eq(user.0));
            let absent = StoreError::Invalid("a Session can be shared only with Members of its Workspace");
            member.one(&transaction).await?.ok_or(absent)?;
            if Entity::find_by_id((user.0, id.0)).one(&transaction).await?.is_none() {
                let row = Model { user_id: user.0, session_id: id.0, workspace_id: by.workspace.0 };
                insert(&transaction, [row]).await?;
            }
        }
        if of_session(id).count(&transaction).await? > PARTICIPANTS {
            return Err(StoreError::Invalid("a Session can be shared with 200 Members at most; remove some"));
        }
        Ok(transaction.commit().await?)
    }

    /// Its opener first.
    pub async fn participants(&self, member: Member, id: SessionId) -> Result<Vec<UserId>> {
        let opener = self.session(member, id).await?.user;
        let others = of_session(id).all(&self.reader).await?;
        Ok([opener].into_iter().chain(others.iter().map(|row| UserId(row.user_id))).collect())
    }
}

fn of_session(id: SessionId) -> Select<Entity> {
    Entity::find().filter(Column::SessionId.eq(id.0))
}

/// What has been said so far, and any turn under way, may draw on private Memory.
async fn open_up(transaction: &DatabaseTransaction, row: &session::Model) -> Result<()> {
    if row.kind == SessionType::Background.as_str() {
        return Err(StoreError::Invalid("a BACKGROUND Session holds your whole day; share another"));
    }
    if row.settled_seq < row.last_seq {
        return Err(StoreError::Invalid("a turn is under way in this Session; let it end, or say \"stop\""));
    }
    message::Entity::update_many()
        .col_expr(message::Column::AudienceId, Expr::value(row.user_id))
        .filter(message::Column::SessionId.eq(row.id))
        .exec(transaction)
        .await?;
    update_session(WorkspaceId(row.workspace_id), SessionId(row.id))
        .col_expr(session::Column::SharedAfter, Expr::value(row.last_seq))
        .exec(transaction)
        .await?;
    Ok(())
}

/// What the Member has said in Sessions that others opened.
pub(crate) fn said_as_guest(member: Member) -> Select<message::Entity> {
    let sessions = session::Entity::find()
        .filter(session::Column::WorkspaceId.eq(member.workspace.0))
        .filter(session::Column::UserId.ne(member.user.0))
        .filter(session::Column::SharedAfter.is_not_null())
        .select_only()
        .column(session::Column::Id);
    message::Entity::find()
        .filter(message::Column::SessionId.in_subquery(sessions.into_query()))
        .filter(message::Column::AuthorId.eq(member.user.0))
}
