//! Showing, adding and logging in to MCP servers while the Core runs.

use std::{collections::HashMap, sync::Arc, time::Duration};

use jarvis_mcp::{ConfigError, NewServer, OAuth, Owner, PendingLogin, Preset, ServerConfig};
use jarvis_orchestrator::MCP_TOOL_PREFIX;
use jarvis_protocol::*;
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::services::{Services, refusal};

const APPROVED_WITHIN: Duration = Duration::from_secs(600);

/// By server and owner of credentials, so that a new attempt ends the last.
#[derive(Default)]
pub(crate) struct Logins(Mutex<HashMap<(String, Owner), Login>>);

enum Login {
    Waiting(#[expect(dead_code, reason = "held for its Drop")] AbortOnDropHandle<()>),
    Failed(String),
}

pub(super) async fn views(services: &Services, member: Member) -> Result<Vec<ServerView>, Refusal> {
    let policies = services.policies().await.map_err(refusal)?;
    let mut views = services.mcp_servers.views(member);
    let ticket_server = services.ticket_server();
    for ServerView { name, tools, .. } in &mut views {
        let keeps_tickets = *name == ticket_server.name;
        for tool in tools {
            let by_name = || policies.get(&tool.name).filter(|_| keeps_tickets);
            tool.policy = policies.get(&setting_name(name, &tool.name)).or_else(by_name).copied();
        }
    }
    for ((name, owner), login) in services.logins.0.lock().iter() {
        let (status, trouble) = match login {
            _ if !Owner::all_of(member).contains(owner) => continue,
            Login::Waiting(_) => (ServerStatus::NeedsLogin, "Approve the login in the browser.".into()),
            Login::Failed(cause) => (ServerStatus::Failed, cause.clone()),
        };
        match views.iter_mut().find(|view| view.name == *name) {
            Some(view) if view.status == ServerStatus::Running => {}
            Some(view) => view.trouble = Some(trouble),
            None => views.push(ServerView::idle(name.clone(), status, Some(trouble))),
        }
    }
    Ok(views)
}

pub(super) async fn add(services: &Arc<Services>, request: ServerRequest) -> Result<ServerAdded, Refusal> {
    let mut server = NewServer::from_form(&request).map_err(unusable)?;
    let (config, replace) = (server.config().map_err(unusable)?, request.replace);
    let (name, settings) = (config.name.clone(), &services.settings);
    if !replace && services.mcp_servers.is_listed(&name) {
        return Err(wrong(format!(
            "there is a server called `{name}` already; choose another name, or replace it"
        )));
    }
    let needs_restart = match Preset::named(&request.preset) {
        // The first takes over from the embedded server at once.
        Some(Preset::Jira | Preset::Atlassian) => {
            settings.ticket_server.name != name
                && !services.mcp_servers.is_embedded(&settings.ticket_server.name)
        }
        Some(Preset::GitHub) => settings.github_server.as_ref() != Some(&name),
        _ => false,
    };
    let added = ServerAdded { name, tools: None, login_page: None, needs_restart };
    let deadline = services.mcp_servers.start_deadline();
    if server.login.is_none() {
        match server.try_out(deadline).await {
            Ok(tools) => {
                save(services, server, replace)?;
                services.logins.0.lock().remove(&(added.name.clone(), Owner::Home));
                return Ok(ServerAdded { tools: Some(tools), ..added });
            }
            Err(error) if server.may_log_in() && error.about_credentials().is_some() => {}
            Err(error) => return Err(wrong(error.about_credentials().unwrap_or(error))),
        }
    }
    let (oauth, saving) = (server.login.clone().unwrap_or_default(), services.clone());
    let afterwards = async move {
        server.try_out(deadline).await.map_err(wrong)?;
        save(&saving, server, replace)
    };
    Ok(ServerAdded { login_page: Some(begin_login(services, &config, oauth, afterwards).await?), ..added })
}

fn save(services: &Services, server: NewServer, replace: bool) -> Result<(), Refusal> {
    services.mcp_servers.edit(|list| list.add(server, replace)).ok_or_else(no_list)?.map_err(unusable)
}

pub(super) async fn log_in(
    services: &Arc<Services>,
    member: Member,
    is_admin: bool,
    name: &str,
) -> Result<String, Refusal> {
    let config =
        services.mcp_servers.edit(|list| list.server(name)).ok_or_else(no_list)?.map_err(unusable)?;
    // Only an admin may choose whom others act as.
    let in_use = config.for_member(member).ok().filter(|_| is_admin);
    let config = in_use.unwrap_or_else(|| config.owned_by(Owner::User(member.user)));
    let (restarting, name, owner) = (services.clone(), name.to_owned(), config.owner());
    let afterwards = async move {
        restarting.mcp_servers.start_afresh(&name, Some(owner));
        Ok(())
    };
    begin_login(services, &config, OAuth::default(), afterwards).await
}

/// Gives the page to approve it on. `afterwards` runs once the tokens are stored.
async fn begin_login(
    services: &Arc<Services>,
    config: &ServerConfig,
    oauth: OAuth,
    afterwards: impl Future<Output = Result<(), Refusal>> + Send + 'static,
) -> Result<String, Refusal> {
    let key = (config.name.clone(), config.owner());
    services.logins.0.lock().remove(&key);
    let login = PendingLogin::begin(config, oauth).await.map_err(wrong)?;
    let page = login.page().to_owned();
    let (own, own_key) = (services.clone(), key.clone());
    let finishing = async move {
        let approved = async {
            login.finish(APPROVED_WITHIN).await.map_err(wrong)?;
            afterwards.await
        };
        match own.stopped.run_until_cancelled(approved).await {
            Some(Err(refusal)) => own.logins.0.lock().insert(own_key, Login::Failed(refusal.message)),
            _ => own.logins.0.lock().remove(&own_key),
        };
        own.changes.tell_here(&[Topic::Tools], Concern::Everyone);
    };
    // Locked first, so that the task cannot end before it is listed.
    services.logins.0.lock().insert(key, Login::Waiting(AbortOnDropHandle::new(tokio::spawn(finishing))));
    services.changes.tell_here(&[Topic::Tools], Concern::Everyone);
    Ok(page)
}

pub(super) fn remove(services: &Services, name: &str) -> Result<(), Refusal> {
    let attempts = services.logins.0.lock().extract_if(|(server, _), _| server == name).count();
    let removed = services.mcp_servers.edit(|list| list.remove(name)).ok_or_else(no_list)?;
    services.changes.tell_here(&[Topic::Tools], Concern::Everyone);
    match removed {
        Err(ConfigError::Unknown { .. }) if attempts > 0 => Ok(()),
        removed => removed.map_err(unusable),
    }
}

pub(super) fn restart(services: &Services, name: &str) -> Result<(), Refusal> {
    if !services.mcp_servers.names().iter().any(|server| server == name) {
        return Err(Refusal::new(
            ErrorCode::NotFound,
            "no such server is in use; GET /api/servers lists them",
        ));
    }
    services.mcp_servers.start_afresh(name, None);
    Ok(())
}

pub(super) async fn set_policy(
    services: &Services,
    admin: Member,
    server: &str,
    tool: &str,
    policy: Option<Policy>,
) -> Result<(), Refusal> {
    let is_it =
        |view: &ServerView| view.name == server && view.tools.iter().any(|listed| listed.name == tool);
    if policy.is_some() && !services.mcp_servers.views(admin).iter().any(is_it) {
        let message = "no running server of that name has such a tool; GET /api/servers lists them";
        return Err(Refusal::new(ErrorCode::NotFound, message));
    }
    services.store.set_policy(&setting_name(server, tool), policy).await.map_err(refusal)?;
    services.changes.tell(&[Topic::Tools], Concern::Everyone);
    Ok(())
}

fn setting_name(server: &str, tool: &str) -> String {
    format!("{MCP_TOOL_PREFIX}{server}/{tool}")
}

fn wrong(cause: impl ToString) -> Refusal {
    Refusal::new(ErrorCode::Malformed, cause.to_string())
}

fn no_list() -> Refusal {
    Refusal::unavailable("this Core keeps no list of servers; use another")
}

fn unusable(error: ConfigError) -> Refusal {
    let code = match error {
        ConfigError::Unknown { .. } => ErrorCode::NotFound,
        ConfigError::Taken { .. } | ConfigError::Unusable { .. } => ErrorCode::Malformed,
        ConfigError::Unreadable { .. } | ConfigError::Unsaved { .. } => ErrorCode::Unavailable,
    };
    Refusal::new(code, error.to_string())
}
