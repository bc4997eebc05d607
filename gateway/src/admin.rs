//! Routes for those who run the installation. What they show spans every Workspace.

use std::sync::Arc;

use jarvis_protocol::*;
use serde::Deserialize;
use warp::http::StatusCode;

use crate::{Shared, auth::Caller, error::Refused};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RestartRequest {
    node: String,
    actor: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DrainRequest {
    node: String,
    draining: bool,
}

/// Why the caller is no admin. Anyone may own a Workspace, so only a role in the installation's first one counts.
async fn shortfall(shared: &Shared, Caller { member, .. }: Caller) -> Result<Option<&'static str>, Refused> {
    let first = shared.store.owner().await?.map(|owner| owner.workspace);
    Ok(match member.role {
        _ if first != Some(member.workspace) => Some("you are logged in to another"),
        MemberRole::Member => Some("your role there is `member`"),
        MemberRole::Owner | MemberRole::Admin => None,
    })
}

pub async fn is_admin(shared: &Shared, caller: Caller) -> Result<bool, Refused> {
    Ok(shortfall(shared, caller).await?.is_none())
}

pub async fn require_admin(shared: &Shared, caller: Caller) -> Result<(), Refused> {
    let Some(cause) = shortfall(shared, caller).await? else { return Ok(()) };
    let message = format!(
        "this needs an owner or admin of the first Workspace, and {cause}; \
         log in as one, or make one with `jarvis user add NAME --role admin`"
    );
    Err(Refused::new(ErrorCode::Unauthorized, message).with_status(StatusCode::FORBIDDEN))
}

pub async fn snapshot(shared: Arc<Shared>, _: Caller) -> Result<ClusterView, Refused> {
    Ok(shared.operator.snapshot().await?)
}

pub async fn restart(
    shared: Arc<Shared>,
    caller: Caller,
    RestartRequest { node, actor }: RestartRequest,
) -> Result<StatusCode, Refused> {
    shared.operator.restart(node.clone(), actor.clone()).await?;
    tracing::info!(user = %caller.member.user, ?node, ?actor, "an admin restarted an actor");
    Ok(StatusCode::NO_CONTENT)
}

pub async fn drain(
    shared: Arc<Shared>,
    caller: Caller,
    DrainRequest { node, draining }: DrainRequest,
) -> Result<StatusCode, Refused> {
    shared.operator.drain(node.clone(), draining).await?;
    tracing::info!(user = %caller.member.user, ?node, draining, "an admin set whether a node drains");
    Ok(StatusCode::NO_CONTENT)
}
