//! MCP servers, and the switches of a Member's Connections. `routes` says which need an admin.

use std::sync::Arc;

use jarvis_protocol::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use warp::http::StatusCode;

use crate::{Shared, access::is_admin, auth::Caller, error::Refused, upload::Upload};

/// In a body, since a server's name may hold anything.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedServer {
    server: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyRequest {
    server: String,
    tool: String,
    policy: Option<Policy>,
}

#[derive(Serialize, JsonSchema)]
pub struct LoginPage {
    page: String,
}

async fn named(body: Upload) -> Result<String, Refused> {
    Ok(body.json::<NamedServer>(r#"{"server": "…"}"#).await?.server)
}

pub async fn servers(shared: Arc<Shared>, caller: Caller) -> Result<Vec<ServerView>, Refused> {
    Ok(shared.steward()?.servers(caller.member).await?)
}

pub async fn presets(shared: Arc<Shared>, _: Caller) -> Result<Vec<PresetView>, Refused> {
    Ok(shared.steward()?.presets())
}

pub async fn add(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<ServerAdded, Refused> {
    let added =
        shared.steward()?.add_server(body.json(r#"{"preset": "…", "values": {"…": "…"}}"#).await?).await?;
    tracing::info!(user = %caller.member.user, server = ?added.name, "an admin added an MCP server");
    Ok(added)
}

pub async fn log_in(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<LoginPage, Refused> {
    let (server, is_admin) = (named(body).await?, is_admin(&shared, caller).await?);
    Ok(LoginPage { page: shared.steward()?.log_in(caller.member, is_admin, &server).await? })
}

pub async fn remove(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<StatusCode, Refused> {
    let server = named(body).await?;
    shared.steward()?.remove_server(&server)?;
    tracing::info!(user = %caller.member.user, ?server, "an admin removed an MCP server");
    Ok(StatusCode::NO_CONTENT)
}

pub async fn restart(shared: Arc<Shared>, _: Caller, body: Upload) -> Result<StatusCode, Refused> {
    let server = named(body).await?;
    shared.steward()?.restart_server(&server)?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn set_policy(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<StatusCode, Refused> {
    let PolicyRequest { server, tool, policy } =
        body.json(r#"{"server": "…", "tool": "…", "policy": "ask"}"#).await?;
    shared.steward()?.set_policy(caller.member, &server, &tool, policy).await?;
    tracing::info!(user = %caller.member.user, ?server, ?tool, ?policy, "an admin set a tool's policy");
    Ok(StatusCode::NO_CONTENT)
}

pub async fn connections(shared: Arc<Shared>, caller: Caller) -> Result<Vec<ConnectionView>, Refused> {
    let withheld = shared.store.withheld(caller.member).await?;
    let view = |connection: Connection| {
        let switch = |name: &str| CapabilitySwitch {
            capability: name.into(),
            on: !withheld.has(&connection.link_id, name),
        };
        ConnectionView { switches: connection.switchable().map(switch).collect(), connection }
    };
    Ok(shared.store.open_connections(caller.member).await?.into_iter().map(view).collect())
}

pub async fn switch(
    id: ConnectionId,
    shared: Arc<Shared>,
    caller: Caller,
    body: Upload,
) -> Result<ConnectionView, Refused> {
    let wanted: CapabilitySwitch = body.json(r#"{"capability": "…", "on": false}"#).await?;
    let view = connections(shared.clone(), caller).await?.into_iter().find(|view| view.connection.id == id);
    let mut view = view.ok_or_else(|| {
        Refused::new(
            ErrorCode::NotFound,
            "you have no such open Connection; GET /api/connections lists yours",
        )
    })?;
    let switch = view.switches.iter_mut().find(|switch| switch.capability == wanted.capability);
    let switch =
        switch.ok_or_else(|| Refused::malformed("it has no such switch; name one of its `switches`"))?;
    shared.store.switch(caller.member, &view.connection.link_id, &wanted).await?;
    *switch = wanted;
    shared.changed(Topic::Connections, Concern::User(caller.member.user));
    Ok(view)
}
