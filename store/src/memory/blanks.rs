//! Stretches of time that a Member forgot, or spent off the record. A line from one may still be on its
//! way, in Whisper or in the outbox of a Bridge that is offline.

use std::collections::BTreeSet;

use jarvis_protocol::*;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, sea_query::Expr};
use uuid::Uuid;

use super::log::Change;
use crate::{
    Store,
    columns::{nanos, time},
    entities::{
        blank::{self, Column},
        insert, session,
    },
    error::Result,
};

const OPEN: i64 = i64::MAX;

impl Store {
    /// The end of the Member's latest blank that has one.
    pub async fn blank_until(&self, member: Member) -> Result<Option<Timestamp>> {
        let ended = blank::Entity::find()
            .filter(Column::WorkspaceId.eq(member.workspace.0))
            .filter(Column::UserId.eq(member.user.0))
            .filter(Column::Until.lt(OPEN));
        Ok(ended.order_by_desc(Column::Until).one(&self.reader).await?.map(|blank| time(blank.until)))
    }
}

impl Change {
    /// With no `until`, it lasts until `close_blank`.
    pub(super) async fn add_blank(
        &self,
        member: Member,
        since: Timestamp,
        until: Option<Timestamp>,
    ) -> Result<()> {
        let row = blank::Model {
            id: Uuid::new_v4(),
            workspace_id: member.workspace.0,
            user_id: member.user.0,
            since: nanos(since),
            until: until.map_or(OPEN, nanos),
        };
        Ok(insert(&self.transaction, [row]).await?)
    }

    pub(super) async fn close_blank(&self, member: Member, until: Timestamp) -> Result<()> {
        blank::Entity::update_many()
            .col_expr(Column::Until, Expr::value(nanos(until)))
            .filter(Column::WorkspaceId.eq(member.workspace.0))
            .filter(Column::UserId.eq(member.user.0))
            .filter(Column::Until.eq(OPEN))
            .exec(&self.transaction)
            .await?;
        Ok(())
    }

    /// Parts a Session's Messages into those that were said in a blank of its opener's or their author's, and the rest.
    pub(super) async fn part_blanked(
        &self,
        session: &session::Model,
        messages: Vec<Message>,
    ) -> Result<(Vec<Message>, Vec<Message>)> {
        let Some(earliest) = messages.iter().map(|message| nanos(message.time)).min() else {
            return Ok(Default::default());
        };
        let keepers =
            |message: &Message| [session.user_id, message.author.map_or(session.user_id, |author| author.0)];
        let blanks = blank::Entity::find()
            .filter(Column::WorkspaceId.eq(session.workspace_id))
            .filter(Column::UserId.is_in(BTreeSet::from_iter(messages.iter().flat_map(keepers))))
            .filter(Column::Until.gt(earliest))
            .all(&self.transaction)
            .await?;
        let is_blanked = |message: &Message| {
            blanks.iter().any(|blank| {
                keepers(message).contains(&blank.user_id)
                    && (blank.since..blank.until).contains(&nanos(message.time))
            })
        };
        Ok(messages.into_iter().partition(is_blanked))
    }
}
