//! Who is in a Workspace, and changing that. `by` is the Member who asks, or `None` for the command line.

use std::collections::HashMap;

use jarvis_protocol::*;
use sea_orm::{
    ActiveModelTrait, ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, IntoActiveModel,
    QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select, sea_query::Expr,
};

use crate::{
    Store,
    columns::{nanos, row_limit, time, word},
    entities::{
        api_token, device, follow, identity, insert, invitation, link_code, login,
        member::{self, Column},
        pairing_code, participant, profile, user, workspace,
    },
    error::{Result, StoreError},
    people::first_owner,
};

impl Store {
    /// The User's Workspaces, in the order that they joined them.
    pub async fn memberships(&self, user: UserId) -> Result<Vec<Member>> {
        let rows = present().filter(Column::UserId.eq(user.0)).order_by_asc(Column::JoinedAt);
        rows.all(&self.reader).await?.into_iter().map(member_from).collect()
    }

    /// With no `workspace`, in the first that they joined.
    pub async fn member(&self, user: UserId, workspace: Option<WorkspaceId>) -> Result<Option<Member>> {
        let mut memberships = self.memberships(user).await?.into_iter();
        Ok(memberships.find(|member| workspace.is_none_or(|wanted| member.workspace == wanted)))
    }

    /// The names in its Members' Profiles.
    pub async fn member_names(&self, workspace: WorkspaceId) -> Result<Vec<String>> {
        let users = present_in(workspace).select_only().column(Column::UserId).into_query();
        let profiles = profile::Entity::find().filter(profile::Column::UserId.in_subquery(users));
        let profiles = profiles.order_by_asc(profile::Column::Name).all(&self.reader).await?;
        Ok(profiles.into_iter().map(|profile| profile.name).collect())
    }

    /// The newest Users first.
    pub async fn members(
        &self,
        workspace: WorkspaceId,
        before: Option<UserId>,
        limit: u64,
    ) -> Result<Vec<MemberView>> {
        let rows = present_in(workspace)
            .apply_if(before, |query, before| query.filter(Column::UserId.lt(before.0)))
            .order_by_desc(Column::UserId)
            .limit(row_limit(limit))
            .all(&self.reader)
            .await?;
        let ids = || rows.iter().map(|row| row.user_id);
        let users = user::Entity::find().filter(user::Column::Id.is_in(ids())).all(&self.reader).await?;
        let profiles =
            profile::Entity::find().filter(profile::Column::UserId.is_in(ids())).all(&self.reader).await?;
        let mut usernames: HashMap<_, _> = users.into_iter().map(|user| (user.id, user.username)).collect();
        let mut profiles: HashMap<_, _> = profiles
            .into_iter()
            .map(|profile::Model { user_id, name, avatar }| (user_id, Profile { name, avatar }))
            .collect();
        let view = |row: member::Model| {
            Ok(MemberView {
                user: UserId(row.user_id),
                username: usernames.remove(&row.user_id).unwrap_or_default(),
                profile: profiles.remove(&row.user_id).unwrap_or_default(),
                role: word("members.role", &row.role)?,
                joined_at: time(row.joined_at),
            })
        };
        rows.into_iter().map(view).collect()
    }

    pub async fn add_member(&self, workspace: WorkspaceId, user: UserId, role: MemberRole) -> Result<Member> {
        let member = Member { workspace, user, role };
        let transaction = self.begin().await?;
        workspace::Entity::find_by_id(workspace.0).one(&transaction).await?.ok_or(StoreError::NotFound)?;
        user::Entity::find_by_id(user.0).one(&transaction).await?.ok_or(StoreError::NotFound)?;
        admit(&transaction, member).await?;
        transaction.commit().await?;
        Ok(member)
    }

    pub async fn set_role(&self, by: Option<UserId>, wanted: Member) -> Result<()> {
        let Member { workspace, user, role } = wanted;
        let transaction = self.begin_alone().await?;
        let row = row_of(&transaction, workspace, user).await?;
        let earlier = member_from(row.clone())?;
        require_manager(&transaction, by, workspace, &[earlier.role, role]).await?;
        if role != earlier.role {
            step_down(&transaction, earlier).await?;
            save(&transaction, member::Model { role: role.to_string(), ..row }).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Ends every way in that they have to this Workspace. Anyone may remove themselves.
    pub async fn remove_member(
        &self,
        by: Option<UserId>,
        workspace: WorkspaceId,
        user: UserId,
    ) -> Result<()> {
        let transaction = self.begin_alone().await?;
        let row = row_of(&transaction, workspace, user).await?;
        let leaving = member_from(row.clone())?;
        require_manager(&transaction, by.filter(|by| *by != user), workspace, &[leaving.role]).await?;
        step_down(&transaction, leaving).await?;
        put_out(&transaction, row).await?;
        Ok(transaction.commit().await?)
    }
}

/// For a User who is erased. Their Workspace needs no other owner if it has no other Member.
pub(crate) async fn leave_for_good(transaction: &DatabaseTransaction, row: member::Model) -> Result<()> {
    let leaving = member_from(row.clone())?;
    let other = present_in(leaving.workspace).filter(Column::UserId.ne(row.user_id)).one(transaction).await?;
    if other.is_some() || first_owner(transaction).await? == Some(leaving) {
        step_down(transaction, leaving).await?;
    }
    put_out(transaction, row).await
}

async fn put_out(transaction: &DatabaseTransaction, row: member::Model) -> Result<()> {
    let (workspace, user) = (row.workspace_id, row.user_id);
    save(transaction, member::Model { is_removed: true, ..row }).await?;
    macro_rules! theirs {
        ($table:ident, $statement:ident) => {
            $table::Entity::$statement()
                .filter($table::Column::WorkspaceId.eq(workspace))
                .filter($table::Column::UserId.eq(user))
        };
    }
    theirs!(login, delete_many).exec(transaction).await?;
    theirs!(api_token, delete_many).exec(transaction).await?;
    theirs!(pairing_code, delete_many).exec(transaction).await?;
    theirs!(follow, delete_many).exec(transaction).await?;
    theirs!(identity, delete_many).exec(transaction).await?;
    theirs!(link_code, delete_many).exec(transaction).await?;
    theirs!(participant, delete_many).exec(transaction).await?;

    theirs!(device, update_many)
        .filter(device::Column::RevokedAt.is_null())
        .col_expr(device::Column::RevokedAt, Expr::value(nanos(Timestamp::now())))
        .exec(transaction)
        .await?;
    Ok(())
}

/// Those who have not been removed.
pub(crate) fn present() -> Select<member::Entity> {
    member::Entity::find().filter(Column::IsRemoved.eq(false))
}

pub(crate) fn present_in(workspace: WorkspaceId) -> Select<member::Entity> {
    present().filter(Column::WorkspaceId.eq(workspace.0))
}

async fn row_of(
    database: &impl ConnectionTrait,
    workspace: WorkspaceId,
    user: UserId,
) -> Result<member::Model> {
    // Locked, since the whole row is written back.
    let row = present_in(workspace).filter(Column::UserId.eq(user.0)).lock_exclusive().one(database).await?;
    row.ok_or(StoreError::NotFound)
}

async fn save(transaction: &DatabaseTransaction, row: member::Model) -> Result<()> {
    row.into_active_model().reset_all().update(transaction).await?;
    Ok(())
}

/// The role is read here, so that two owners cannot each remove the other.
pub(crate) async fn require_manager(
    transaction: &DatabaseTransaction,
    by: Option<UserId>,
    workspace: WorkspaceId,
    roles: &[MemberRole],
) -> Result<()> {
    let Some(by) = by else { return Ok(()) };
    let own = member_from(row_of(transaction, workspace, by).await?)?.role;
    match own {
        _ if roles.iter().all(|role| own.manages(*role)) => Ok(()),
        MemberRole::Member => {
            Err(StoreError::Forbidden("this needs an owner or admin of the Workspace; ask one"))
        }
        _ => Err(StoreError::Forbidden("only an owner can make, change or remove an owner; ask one")),
    }
}

/// Their open invitations go, or they could come back through one.
async fn step_down(transaction: &DatabaseTransaction, member: Member) -> Result<()> {
    if first_owner(transaction).await? == Some(member) {
        return Err(StoreError::Invalid(
            "the first User stays an owner, since the Core's own commands act as them",
        ));
    }
    let others = present_in(member.workspace).filter(Column::UserId.ne(member.user.0));
    let another_owner = others.filter(Column::Role.eq(MemberRole::Owner.as_str()));
    if member.role == MemberRole::Owner && another_owner.one(transaction).await?.is_none() {
        return Err(StoreError::Invalid("a Workspace needs an owner; make another Member one first"));
    }
    invitation::Entity::delete_many()
        .filter(invitation::Column::WorkspaceId.eq(member.workspace.0))
        .filter(invitation::Column::InvitedBy.eq(member.user.0))
        .exec(transaction)
        .await?;
    Ok(())
}

/// A Member who was removed gets their Sessions and Memories back.
pub(crate) async fn admit(transaction: &DatabaseTransaction, member: Member) -> Result<()> {
    let (role, joined_at) = (member.role.to_string(), nanos(Timestamp::now()));
    let earlier = member::Entity::find_by_id((member.user.0, member.workspace.0))
        .lock_exclusive()
        .one(transaction)
        .await?;
    if let Some(removed) = earlier.filter(|row| row.is_removed) {
        return save(transaction, member::Model { role, joined_at, is_removed: false, ..removed }).await;
    }
    let row = member::Model {
        user_id: member.user.0,
        workspace_id: member.workspace.0,
        role,
        joined_at,
        off_the_record: false,
        facts_session_id: None,
        is_removed: false,
    };
    let already = StoreError::Invalid("that User is already a Member of this Workspace");
    insert(transaction, [row]).await.map_err(|error| already.if_duplicate(error))
}

pub(crate) fn member_from(row: member::Model) -> Result<Member> {
    let role = word("members.role", &row.role)?;
    Ok(Member { workspace: WorkspaceId(row.workspace_id), user: UserId(row.user_id), role })
}
