//! Erasing a User. Rows with no text stay, since the journal and every index's log point to them.

use jarvis_protocol::*;
use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait,
    sea_query::{Expr, ExprTrait},
};

use super::{erasing::Entries, log::Change};
use crate::{
    Store,
    entities::{
        blank, connection, device, entry, member, message, notice, preferences, profile, session, user,
        withheld,
    },
    error::Result,
    members::{leave_for_good, present},
};

const ERASED_NAME: &str = "Erased User";

impl Store {
    /// All that they said, overheard and were told, with what was derived from it, and all that names them.
    /// What other Members said in their shared Sessions stays. `wipe` then cleans the files.
    pub async fn erase_user(&self, user: UserId) -> Result<Forgotten> {
        let mut change = self.begin_change().await?;
        for membership in present().filter(member::Column::UserId.eq(user.0)).all(&change.transaction).await?
        {
            leave_for_good(&change.transaction, membership).await?;
        }
        let forgotten = change.erase(change.entries_by(user).await?).await?;
        change.erase_account(user).await?;
        change.note_erasure();
        change.commit().await?;
        self.remove_automatic_backups()?;
        Ok(forgotten)
    }
}

impl Change {
    async fn entries_by(&self, user: UserId) -> Result<Entries> {
        use message::Column::{AudienceId, AuthorId, Role as RoleColumn, Seq, SessionId};
        let sessions = || {
            let own = session::Entity::find().filter(session::Column::UserId.eq(user.0));
            own.select_only().column(session::Column::Id).into_query()
        };
        let in_own_sessions = entry::Entity::find().filter(entry::Column::SessionId.in_subquery(sessions()));
        let by_guests = message::Entity::find()
            .filter(SessionId.in_subquery(sessions()))
            .filter(AuthorId.ne(user.0).and(RoleColumn.eq(Role::User.as_str())));
        let anywhere = message::Entity::find().filter(AuthorId.eq(user.0).or(AudienceId.eq(user.0)));
        let own = self.entries(in_own_sessions, [entry::Column::SessionId, entry::Column::Seq]).await?;
        let own = &own - &self.entries(by_guests, [SessionId, Seq]).await?;
        Ok(&own | &self.entries(anywhere, [SessionId, Seq]).await?)
    }

    async fn erase_account(&self, user: UserId) -> Result<()> {
        let (transaction, nothing) = (&self.transaction, || Expr::value(None::<String>));
        macro_rules! theirs {
            ($table:ident, $statement:ident) => {
                $table::Entity::$statement().filter($table::Column::UserId.eq(user.0))
            };
        }
        theirs!(blank, delete_many).exec(transaction).await?;
        theirs!(connection, delete_many).exec(transaction).await?;
        theirs!(notice, delete_many).exec(transaction).await?;
        theirs!(withheld, delete_many).exec(transaction).await?;
        theirs!(device, update_many)
            .col_expr(device::Column::Name, Expr::value(""))
            .exec(transaction)
            .await?;
        theirs!(profile, update_many)
            .col_expr(profile::Column::Name, Expr::value(ERASED_NAME))
            .col_expr(profile::Column::Avatar, nothing())
            .exec(transaction)
            .await?;
        theirs!(preferences, update_many)
            .col_expr(preferences::Column::SpeechModel, nothing())
            .col_expr(preferences::Column::Voice, nothing())
            .col_expr(preferences::Column::LanguageModel, nothing())
            .col_expr(preferences::Column::AgentModels, nothing())
            .col_expr(preferences::Column::TimeZone, nothing())
            .exec(transaction)
            .await?;
        // The higher epoch fences a writer that is still at work.
        theirs!(session, update_many)
            .col_expr(session::Column::Status, Expr::value(SessionStatus::Ended.as_str()))
            .col_expr(session::Column::OpenDay, nothing())
            .col_expr(session::Column::OwnerNode, nothing())
            .col_expr(session::Column::Epoch, Expr::col(session::Column::Epoch).add(1))
            .col_expr(session::Column::SettledSeq, Expr::col(session::Column::LastSeq))
            .exec(transaction)
            .await?;
        let sessions = theirs!(session, find).select_only().column(session::Column::Id).into_query();
        message::Entity::update_many()
            .col_expr(message::Column::Device, nothing())
            .filter(message::Column::SessionId.in_subquery(sessions).or(message::Column::AuthorId.eq(user.0)))
            .exec(transaction)
            .await?;
        user::Entity::update_many()
            .col_expr(user::Column::Username, Expr::value(format!("erased-{user}")))
            .col_expr(user::Column::PasswordHash, Expr::value(""))
            .filter(user::Column::Id.eq(user.0))
            .exec(transaction)
            .await?;
        Ok(())
    }
}
