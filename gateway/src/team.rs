//! Workspaces and their Members.

use std::sync::Arc;

use jarvis_protocol::*;
use schemars::JsonSchema;
use serde::Deserialize;
use warp::http::StatusCode;

use crate::{
    Shared,
    auth::Caller,
    error::{Refused, or_absent},
    paging::{Page, before_and_size, page, page_of_all},
};

const NO_MEMBER: &str = "this Workspace has no such Member; GET /api/members lists them";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceName {
    name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RoleRequest {
    pub role: MemberRole,
}

pub async fn workspaces(
    shared: Arc<Shared>,
    caller: Caller,
    query: String,
) -> Result<Page<WorkspaceView, WorkspaceId>, Refused> {
    let memberships = shared.store.memberships(caller.member.user).await?;
    let own = shared.store.workspaces().await?.into_iter().filter_map(|Workspace { id, name }| {
        Some(WorkspaceView { id, name, role: memberships.iter().find(|member| member.workspace == id)?.role })
    });
    page_of_all(own.collect(), &query, |workspace| workspace.id)
}

/// Only an admin may, since a Workspace's owner can bring new Users to the installation's tools.
pub async fn add_workspace(
    shared: Arc<Shared>,
    caller: Caller,
    WorkspaceName { name }: WorkspaceName,
) -> Result<WorkspaceView, Refused> {
    let Member { workspace: id, role, user } =
        shared.store.create_workspace_for(&name, caller.member.user).await?;
    shared.changed(Topic::Account, Concern::User(user));
    Ok(WorkspaceView { id, name: name.trim().into(), role })
}

pub async fn rename(
    shared: Arc<Shared>,
    caller: Caller,
    WorkspaceName { name }: WorkspaceName,
) -> Result<StatusCode, Refused> {
    shared.store.rename_workspace(caller.member.workspace, &name).await?;
    shared.changed(Topic::Account, Concern::Workspace(caller.member.workspace));
    Ok(StatusCode::NO_CONTENT)
}

pub async fn members(
    shared: Arc<Shared>,
    caller: Caller,
    query: String,
) -> Result<Page<MemberView, UserId>, Refused> {
    let (before, size) = before_and_size(&query)?;
    Ok(page(shared.store.members(caller.member.workspace, before, size + 1).await?, size, |member| {
        member.user
    }))
}

pub async fn set_role(
    user: UserId,
    shared: Arc<Shared>,
    Caller { member: by, .. }: Caller,
    RoleRequest { role }: RoleRequest,
) -> Result<StatusCode, Refused> {
    or_absent(shared.store.set_role(Some(by.user), Member { user, role, ..by }).await, NO_MEMBER)?;
    tracing::info!(by = %by.user, %user, workspace = %by.workspace, %role, "a Member's role was set");
    shared.changed(Topic::Account, Concern::Workspace(by.workspace));
    Ok(StatusCode::NO_CONTENT)
}

pub async fn remove(
    user: UserId,
    shared: Arc<Shared>,
    Caller { member: by, .. }: Caller,
) -> Result<StatusCode, Refused> {
    or_absent(shared.store.remove_member(Some(by.user), by.workspace, user).await, NO_MEMBER)?;
    tracing::info!(by = %by.user, %user, workspace = %by.workspace, "a Member was removed");
    shared.check_sockets_of(user);
    shared.changed(Topic::Account, Concern::Workspace(by.workspace));
    shared.changed(Topic::Devices, Concern::Admins);
    Ok(StatusCode::NO_CONTENT)
}
