//! Who follows which ticket, branch or pull request, from which Session, and when each is next polled.

use jarvis_protocol::*;
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, UpdateMany,
    sea_query::{Expr, OnConflict},
};

use crate::{
    Store,
    columns::{from_json, json, nanos, time},
    entities::follow::{self, Column},
    error::{Result, StoreError},
    notices,
};

const KEY: [Column; 3] = [Column::Subject, Column::WorkspaceId, Column::UserId];

/// One Member's follow, which no other node polls until this is finished or its time is up.
#[derive(Clone, Debug)]
pub struct Poll {
    pub member: Member,
    pub subject: Subject,
    pub followed_at: Timestamp,
    /// What the last poll left.
    pub state: Option<String>,
    held_until: i64,
}

impl Store {
    /// Posts a Notice for each Member who follows any of `subjects`, and says how many were new.
    pub async fn tell_followers(
        &self,
        subjects: &[Subject],
        key: &str,
        happening: &Happening,
    ) -> Result<usize> {
        let mut posted = 0;
        for follow in self.follows_of(subjects).await? {
            let user = UserId(follow.user_id);
            let notice = Notice {
                id: NoticeId::of(user, key),
                user,
                session: SessionId(follow.session_id),
                due: Timestamp::now(),
                happening: happening.clone(),
                source: None,
            };
            posted +=
                usize::from(notices::post(&self.writer, WorkspaceId(follow.workspace_id), &notice).await?);
        }
        Ok(posted)
    }

    /// Whoever follows any of `subjects` follows `successor` too, from the same Session.
    pub async fn extend_follows(&self, subjects: &[Subject], successor: &Subject) -> Result<()> {
        for follow in self.follows_of(subjects).await? {
            let (subject, poll_at) = (spelling(successor), first_poll(successor, Timestamp::now()));
            let row = follow::Model { subject, poll_at, poll_state: None, ..follow }.into_active_model();
            let unless_followed = OnConflict::columns(KEY).do_nothing().to_owned();
            follow::Entity::insert(row)
                .on_conflict(unless_followed)
                .exec_without_returning(&self.writer)
                .await?;
        }
        Ok(())
    }

    /// The latest first, since its Session is the one to tell.
    async fn follows_of(&self, subjects: &[Subject]) -> Result<Vec<follow::Model>> {
        let follows = follow::Entity::find().filter(Column::Subject.is_in(subjects.iter().map(spelling)));
        Ok(follows.order_by_desc(Column::FollowedAt).all(&self.reader).await?)
    }

    /// Takes the poll that has been due longest. If it is not finished, it is due again at `until`.
    pub async fn take_poll(&self, now: Timestamp, until: Timestamp) -> Result<Option<Poll>> {
        let due = follow::Entity::find().filter(Column::PollAt.lte(nanos(now))).order_by_asc(Column::PollAt);
        while let Some(row) = due.clone().one(&self.reader).await? {
            let member = self.member(UserId(row.user_id), Some(WorkspaceId(row.workspace_id))).await?;
            let member = member.ok_or(StoreError::NotFound)?;
            let held_until = nanos(until);
            let take = reschedule(member, Some(held_until))
                .filter(Column::Subject.eq(&row.subject))
                .filter(Column::PollAt.eq(row.poll_at));
            if take.exec(&self.writer).await?.rows_affected > 0 {
                let (subject, followed_at) =
                    (from_json("follows.subject", &row.subject)?, time(row.followed_at));
                return Ok(Some(Poll { member, subject, followed_at, state: row.poll_state, held_until }));
            }
        }
        Ok(None)
    }

    /// With no `next`, polling ends and the follow stays. It does nothing once another has taken the poll.
    pub async fn finish_poll(&self, poll: &Poll, next: Option<Timestamp>) -> Result<()> {
        let finish = reschedule(poll.member, next.map(nanos))
            .col_expr(Column::PollState, Expr::value(next.and(poll.state.clone())))
            .filter(Column::Subject.eq(spelling(&poll.subject)))
            .filter(Column::PollAt.eq(poll.held_until));
        finish.exec(&self.writer).await?;
        Ok(())
    }

    /// No node polls for the Member before `until`.
    pub async fn postpone_polls(&self, member: Member, until: Timestamp) -> Result<()> {
        reschedule(member, Some(nanos(until)))
            .filter(Column::PollAt.lt(nanos(until)))
            .exec(&self.writer)
            .await?;
        Ok(())
    }

    pub async fn next_poll(&self) -> Result<Option<Timestamp>> {
        let polled = follow::Entity::find().filter(Column::PollAt.is_not_null()).order_by_asc(Column::PollAt);
        Ok(polled.one(&self.reader).await?.and_then(|row| row.poll_at).map(time))
    }
}

fn reschedule(member: Member, poll_at: Option<i64>) -> UpdateMany<follow::Entity> {
    follow::Entity::update_many()
        .col_expr(Column::PollAt, Expr::value(poll_at))
        .filter(Column::WorkspaceId.eq(member.workspace.0))
        .filter(Column::UserId.eq(member.user.0))
}

fn first_poll(subject: &Subject, now: Timestamp) -> Option<i64> {
    matches!(subject, Subject::PullRequest { .. }).then_some(nanos(now))
}

/// Neither Jira nor GitHub tells letter cases apart, except in a branch's name.
fn spelling(subject: &Subject) -> String {
    let mut subject = subject.clone();
    match &mut subject {
        Subject::Ticket { key } => key.make_ascii_uppercase(),
        Subject::Branch { repository, .. } | Subject::PullRequest { repository, .. } => {
            repository.make_ascii_lowercase();
        }
    }
    json(&subject)
}

/// Following again moves the follow to the later Session, and starts its polling again.
pub(crate) async fn project(
    transaction: &DatabaseTransaction,
    session: &Session,
    entry: &Entry,
) -> Result<()> {
    let Fact::Followed { member, subject, .. } = &entry.fact else { return Ok(()) };
    let row = follow::Model {
        subject: spelling(subject),
        workspace_id: session.workspace.0,
        user_id: member.0,
        session_id: session.id.0,
        followed_at: nanos(entry.time),
        poll_at: first_poll(subject, entry.time),
        poll_state: None,
    }
    .into_active_model();
    let again = OnConflict::columns(KEY)
        .update_columns([Column::SessionId, Column::FollowedAt, Column::PollAt])
        .to_owned();
    follow::Entity::insert(row).on_conflict(again).exec_without_returning(transaction).await?;
    Ok(())
}
