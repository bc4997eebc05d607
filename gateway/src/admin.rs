//! Routes for those who run the installation. What they show spans every Workspace.

use std::sync::Arc;

use jarvis_protocol::*;
use schemars::JsonSchema;
use serde::Deserialize;
use warp::http::StatusCode;

use crate::{Shared, auth::Caller, error::Refused};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RestartRequest {
    node: String,
    actor: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DrainRequest {
    node: String,
    draining: bool,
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
