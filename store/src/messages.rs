//! Messages: history, the recent exchange, and what was overheard.

use jarvis_protocol::*;
use sea_orm::{
    ColumnTrait, Condition, DatabaseTransaction, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select,
    Set, UpdateMany, sea_query::Expr,
};

use crate::{
    Store,
    columns::{from_json, json, nanos, row_limit, signed, text, time, word},
    entities::message::{self, Column},
    error::Result,
};

const NONE: &str = "[]";

impl Store {
    /// One Message, whatever its audience: this is how the Core recognises an input sent twice.
    /// One that was forgotten, or said off the record, has no text.
    pub async fn message(
        &self,
        workspace: WorkspaceId,
        session: SessionId,
        id: MessageId,
    ) -> Result<Option<Message>> {
        by_id(workspace, session, id).one(&self.reader).await?.map(message_from).transpose()
    }

    /// The greatest id of the Session's Messages, among those up to `ceiling`.
    pub async fn greatest_message_id(
        &self,
        workspace: WorkspaceId,
        session: SessionId,
        ceiling: MessageId,
    ) -> Result<Option<MessageId>> {
        let query = message::Entity::find()
            .filter(Column::WorkspaceId.eq(workspace.0))
            .filter(Column::SessionId.eq(session.0))
            .filter(Column::Id.lte(ceiling.0))
            .order_by_desc(Column::Id);
        Ok(query.one(&self.reader).await?.map(|row| MessageId(row.id)))
    }

    /// The Messages after `after` that the Member may read, in the Session's order.
    pub async fn messages(
        &self,
        member: Member,
        session: SessionId,
        after: Seq,
        limit: u64,
    ) -> Result<Vec<Message>> {
        self.session(member, session).await?;
        let query = readable_by(member)
            .filter(Column::SessionId.eq(session.0))
            .filter(Column::Seq.gt(signed(after)))
            .order_by_asc(Column::Seq);
        self.first_messages(query, limit).await
    }

    /// The last things that were said to Jarvis and by it, oldest first.
    pub async fn recent_exchange(
        &self,
        member: Member,
        session: SessionId,
        limit: u64,
    ) -> Result<Vec<Message>> {
        let query = readable_by(member)
            .filter(Column::SessionId.eq(session.0))
            // Spelt as in the partial index.
            .filter(Expr::cust("level <> 'BACKGROUND'"))
            .filter(Column::Role.is_in([Role::User.as_str(), Role::Assistant.as_str()]))
            .order_by_desc(Column::Seq);
        let (session, mut messages) =
            tokio::try_join!(self.session(member, session), self.first_messages(query, limit))?;
        messages.retain(|message| session.may_draw_on(message.entry()));
        messages.reverse();
        Ok(messages)
    }

    /// The newest `BACKGROUND` lines since `since`, from this Session and from the User's
    /// `BACKGROUND` Sessions unless this one is shared, in the order that they were said.
    pub async fn overheard(
        &self,
        member: Member,
        session: SessionId,
        since: Timestamp,
        limit: u64,
    ) -> Result<Vec<Message>> {
        let newest = readable_by(member)
            .filter(Column::Time.gte(nanos(since)))
            .order_by_desc(Column::Time)
            .order_by_desc(Column::Seq);
        // Two queries that each walk an index. One with an OR would sort every match.
        let in_background = newest.clone().filter(Column::OverheardBy.eq(member.user.0));
        let here = async {
            let session = self.session(member, session).await?;
            if session.kind == SessionType::Background {
                return Ok((session, Vec::new()));
            }
            let here =
                newest.filter(Column::SessionId.eq(session.id.0)).filter(Expr::cust("level = 'BACKGROUND'"));
            Ok((session, self.first_messages(here, limit).await?))
        };
        let (mut lines, (session, here)) = tokio::try_join!(self.first_messages(in_background, limit), here)?;
        lines.extend(here);
        lines.retain(|line| session.may_draw_on(line.entry()));
        lines.sort_by_key(|line| (line.time, line.seq));
        let surplus = lines.len().saturating_sub(usize::try_from(limit).unwrap_or(usize::MAX));
        Ok(lines.split_off(surplus))
    }

    pub(crate) async fn first_messages(
        &self,
        query: Select<message::Entity>,
        limit: u64,
    ) -> Result<Vec<Message>> {
        query.limit(row_limit(limit)).all(&self.reader).await?.into_iter().map(message_from).collect()
    }
}

pub(crate) fn readable_by(member: Member) -> Select<message::Entity> {
    let audience =
        Condition::any().add(Column::AudienceId.is_null()).add(Column::AudienceId.eq(member.user.0));
    message::Entity::find()
        .filter(Column::WorkspaceId.eq(member.workspace.0))
        .filter(Column::Erased.eq(false))
        .filter(audience)
}

fn by_id(workspace: WorkspaceId, session: SessionId, id: MessageId) -> Select<message::Entity> {
    message::Entity::find()
        .filter(Column::WorkspaceId.eq(workspace.0))
        .filter(Column::SessionId.eq(session.0))
        .filter(Column::Id.eq(id.0))
}

/// Leaves a reply with what was really spoken. Anything but one of this Session's replies is left alone.
pub(crate) async fn cut(
    transaction: &DatabaseTransaction,
    session: &Session,
    reply: MessageId,
    spoken_chars: usize,
) -> Result<()> {
    let query = by_id(session.workspace, session.id, reply).filter(Column::Role.eq(Role::Assistant.as_str()));
    let Some(row) = query.one(transaction).await? else { return Ok(()) };
    message::Entity::update_many()
        .col_expr(Column::Text, Expr::value(row.text.chars().take(spoken_chars).collect::<String>()))
        .filter(Column::SessionId.eq(row.session_id))
        .filter(Column::Seq.eq(row.seq))
        .filter(Column::Erased.eq(false))
        .exec(transaction)
        .await?;
    Ok(())
}

pub(crate) fn message_row(session: &Session, seq: i64, message: &Message) -> message::Model {
    let overheard = session.kind == SessionType::Background && message.level == Level::Background;
    message::Model {
        session_id: session.id.0,
        seq,
        workspace_id: session.workspace.0,
        id: message.id.0,
        role: message.role.to_string(),
        level: message.level.to_string(),
        text: text(&message.text),
        connector_type: text(&message.connector_type),
        link_type: message.link_type.to_string(),
        device: message.device.as_deref().map(text),
        speaker: message.speaker.as_deref().map(text),
        author_id: message.author.map(|author| author.0),
        audience_id: match message.audience {
            Audience::Session => None,
            Audience::Only(user) => Some(user.0),
        },
        overheard_by: overheard.then_some(session.user.0),
        capture: message.capture.as_ref().map(json),
        tool_calls: json(&message.tool_calls),
        tool_results: json(&message.tool_results),
        time: nanos(message.time),
        erased: false,
    }
}

/// The row stays, with no words in it, so that an input which is sent again is known and not stored anew.
pub(crate) fn erase_row(row: &mut message::Model) {
    (row.text, row.tool_calls, row.tool_results) = (String::new(), NONE.into(), NONE.into());
    (row.speaker, row.capture, row.overheard_by, row.erased) = (None, None, None, true);
}

/// `erase_row`, for rows that are stored.
pub(crate) fn erase_rows() -> UpdateMany<message::Entity> {
    message::Entity::update_many().set(message::ActiveModel {
        text: Set(String::new()),
        tool_calls: Set(NONE.into()),
        tool_results: Set(NONE.into()),
        speaker: Set(None),
        capture: Set(None),
        overheard_by: Set(None),
        erased: Set(true),
        ..Default::default()
    })
}

pub(crate) fn message_from(row: message::Model) -> Result<Message> {
    Ok(Message {
        id: MessageId(row.id),
        session: SessionId(row.session_id),
        seq: row.seq.unsigned_abs(),
        role: word("messages.role", &row.role)?,
        level: word("messages.level", &row.level)?,
        text: row.text,
        connector_type: row.connector_type,
        link_type: word("messages.link_type", &row.link_type)?,
        device: row.device,
        speaker: row.speaker,
        author: row.author_id.map(UserId),
        audience: row.audience_id.map_or(Audience::Session, |user| Audience::Only(UserId(user))),
        capture: row.capture.map(|capture| from_json("messages.capture", &capture)).transpose()?,
        tool_calls: from_json("messages.tool_calls", &row.tool_calls)?,
        tool_results: from_json("messages.tool_results", &row.tool_results)?,
        time: time(row.time),
    })
}
