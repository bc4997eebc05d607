//! Every route, in one table.

use std::sync::Arc;

use jarvis_protocol::{limits::IMPORT_BYTES, *};
use serde_json::Value;
use warp::{Filter, Reply, filters::BoxedFilter, path, reply::Response};

use crate::{
    Shared,
    access::Access,
    account, activity, admin, api_tokens, auth, changes,
    error::Refused,
    history, identities, invitations, memory, monitoring,
    route_table::{Row, Table, anyone, body, callers_with, nothing, query, small_body, socket},
    sharing, steps, team, tools,
    upload::ORDINARY_BYTES,
    webhooks::{self, Service},
    websocket,
};

pub fn routes(shared: Arc<Shared>) -> BoxedFilter<(Response,)> {
    let (api, document) = table(&shared).finish();
    let _ = shared.openapi.set(document);
    let monitoring = monitoring::routes(&shared);
    let webhook = path!("webhooks" / Service)
        .and(warp::post())
        .and(warp::any().map(move || shared.clone()))
        .and(warp::header::headers_cloned())
        .and(webhooks::body())
        .then(webhooks::receive)
        .map(|answer: Result<_, Refused>| answer.map(|receipt| warp::reply::json(&receipt)).into_response());
    let answers = path("api")
        .and(api)
        .or(webhook)
        .unify()
        .or(monitoring)
        .unify()
        .recover(Refused::recover)
        .with(warp::reply::with::header("cache-control", "no-store"))
        .map(Reply::into_response);
    jarvis_dashboard::pages().or(answers).unify().boxed()
}

fn table(shared: &Arc<Shared>) -> Table {
    let (mut table, anyone) = (Table::new(), anyone(shared));
    let [member, person, manager, admin] = [Access::Member, Access::Person, Access::Manager, Access::Admin]
        .map(|access| callers_with(access, shared));
    macro_rules! rows {
        ($($method:ident [$($segment:tt)/+] $who:ident, $takes:expr => $handler:path, $summary:literal;)+) => {$({
            let (takes, segments) = ($takes, [$(stringify!($segment)),+]);
            let filter = path!($($segment)/+).and(warp::$method()).and($who.filter.clone()).and(takes.filter.clone());
            let row = Row { method: stringify!($method), segments: &segments, who: &$who, takes: &takes, summary: $summary };
            table.add(row, filter.then($handler));
        })+};
    }
    const USUAL: usize = ORDINARY_BYTES;
    const PAGE: &str = "before limit";
    const WINDOW: &str = "after before limit";
    rows! {
        get ["openapi.json"] anyone, nothing() => openapi, "This document";
        post ["login"] anyone, small_body(r#"{"username": "…", "password": "…"}"#) => auth::login, "Log in";
        post ["refresh"] anyone, small_body(r#"{"refresh_token": "…"}"#) => auth::refresh, "Trade a refresh token for new tokens";
        post ["join"] anyone, small_body(r#"{"code": "…", "username": "…", "password": "…"}"#) => invitations::join, "Accept an invitation, and log in";
        post ["logout"] member, nothing() => auth::logout, "End this login";

        get ["me"] member, nothing() => account::me, "Your account";
        get ["me" / "choices"] member, nothing() => account::choices, "What Preferences may name";
        post ["me" / "profile"] member, body::<Profile>(USUAL) => account::set_profile, "Replace your Profile";
        post ["me" / "preferences"] member, body::<Preferences>(USUAL) => account::set_preferences, "Replace your Preferences";
        post ["me" / "password"] person, small_body(r#"{"current": "…", "new": "…"}"#) => auth::change_password, "Change your password";
        get ["tokens"] member, query(PAGE) => api_tokens::list, "Your API tokens";
        post ["tokens"] person, small_body(r#"{"name": "…", "days": 90}"#) => api_tokens::add, "Make an API token";
        post ["tokens" / ApiTokenId / "revoke"] member, nothing() => api_tokens::revoke, "Revoke an API token";
        get ["identities"] member, query(PAGE) => identities::list, "Your linked accounts";
        post ["identities" / "code"] person, nothing() => identities::code, "Make a code that links an account";
        post ["identities" / IdentityId / "unlink"] member, nothing() => identities::unlink, "Unlink an account";
        get ["devices"] member, query(PAGE) => account::devices, "Your devices, or for an admin all";
        post ["devices" / "pair"] person, nothing() => account::pair, "Make a pairing code";
        post ["devices" / DeviceId / "revoke"] member, nothing() => account::revoke, "Revoke a device";

        get ["workspaces"] member, query(PAGE) => team::workspaces, "Your Workspaces";
        post ["workspaces"] admin, small_body(r#"{"name": "…"}"#) => team::add_workspace, "Make a Workspace that you own";
        post ["workspaces" / WorkspaceId / "login"] person, nothing() => auth::enter_workspace, "Log in to another of your Workspaces";
        post ["workspace"] manager, small_body(r#"{"name": "…"}"#) => team::rename, "Rename this Workspace";
        get ["members"] member, query(PAGE) => team::members, "This Workspace's Members";
        post ["members" / UserId / "role"] manager, small_body(r#"{"role": "admin"}"#) => team::set_role, "Change a Member's role";
        post ["members" / UserId / "remove"] person, nothing() => team::remove, "Leave, or as an owner or admin remove a Member";
        get ["invitations"] manager, query(PAGE) => invitations::list, "The open invitations";
        post ["invitations"] manager, small_body(r#"{"role": "member"}"#) => invitations::add, "Make an invitation";
        post ["invitations" / InvitationId / "withdraw"] manager, nothing() => invitations::withdraw, "Withdraw an invitation";

        get ["sessions"] member, query("before limit type status") => history::sessions, "Your Sessions";
        get ["sessions" / SessionId] member, nothing() => history::session, "A Session";
        get ["sessions" / SessionId / "messages"] member, query(WINDOW) => history::messages, "A Session's Messages";
        get ["sessions" / SessionId / "connections"] member, nothing() => history::connections, "A Session's Connections";
        get ["sessions" / SessionId / "steps"] member, query(WINDOW) => steps::own_steps, "A Session's steps";
        post ["sessions" / "search"] member, body::<history::WordSearch>(USUAL) => history::search, "Find Messages by their words";
        post ["sessions" / SessionId / "status"] member, body::<activity::StatusRequest>(USUAL) => activity::set_status, "Pause, resume or end a Session";
        post ["sessions" / SessionId / "cancel"] member, nothing() => activity::cancel, "End your turn in a Session";
        post ["sessions" / SessionId / "share"] member, small_body(r#"{"add": ["USER_ID"], "remove": []}"#) => sharing::share, "Share a Session, or change who is in it";
        get ["sessions" / SessionId / "participants"] member, nothing() => sharing::participants, "Who is in a Session, its opener first";
        get ["turns"] member, nothing() => activity::turns, "Your turns that have not ended";
        get ["runs"] member, nothing() => activity::runs, "Your code runs";
        get ["today"] member, query("since until") => activity::today, "Your day";
        get ["recap"] member, query("since until") => activity::recap, "A period's summary, decisions and action items";

        get ["connections"] member, nothing() => tools::connections, "Your open Connections";
        post ["connections" / ConnectionId / "switch"] member, body::<CapabilitySwitch>(USUAL) => tools::switch, "Switch a capability";
        get ["presets"] member, nothing() => tools::presets, "The MCP servers that can be added";
        get ["servers"] member, nothing() => tools::servers, "The MCP servers";
        post ["servers"] admin, body::<ServerRequest>(USUAL) => tools::add, "Add an MCP server";
        post ["servers" / "login"] member, body::<tools::NamedServer>(USUAL) => tools::log_in, "Begin a login to an MCP server";
        post ["servers" / "policy"] admin, body::<tools::PolicyRequest>(USUAL) => tools::set_policy, "Set a tool's policy";
        post ["servers" / "restart"] admin, body::<tools::NamedServer>(USUAL) => tools::restart, "Restart an MCP server";
        post ["servers" / "remove"] admin, body::<tools::NamedServer>(USUAL) => tools::remove, "Remove an MCP server";

        get ["memories"] member, query("before limit kinds since until speaker session") => memory::list, "The Memories that you may see";
        post ["memories"] member, body::<memory::NoteRequest>(USUAL) => memory::remember, "Add a note";
        get ["memories" / MemoryId] member, nothing() => memory::get, "A Memory";
        post ["memories" / MemoryId / "correct"] member, body::<memory::Correction>(USUAL) => memory::correct, "Correct a Memory";
        post ["memories" / "lookup"] member, body::<memory::LookupRequest>(USUAL) => memory::lookup, "Memories by their ids";
        post ["memories" / "search"] member, body::<memory::SearchRequest>(USUAL) => memory::search, "Search Memory";
        post ["memories" / "import"] member, body::<Import>(IMPORT_BYTES) => memory::import, "Import lines";
        post ["memories" / "forget"] member, body::<Forgetting>(USUAL) => memory::forget, "Forget Memories or a period";
        post ["memories" / "share"] member, body::<memory::ShareRequest>(USUAL) => memory::share, "Share Memories, or stop";
        get ["memories" / "record"] member, nothing() => memory::record, "Whether you are off the record";
        post ["memories" / "record"] member, body::<memory::Record>(USUAL) => memory::set_record, "Go off the record, or back on";
        get ["memories" / "status"] member, query("wait") => memory::status, "How far the index has got";

        post ["admin" / "reindex"] admin, nothing() => memory::reindex, "Rebuild this node's index";
        get ["admin" / "cluster"] admin, nothing() => admin::snapshot, "Every node's actors";
        post ["admin" / "restart"] admin, small_body(r#"{"node": "…", "actor": "…"}"#) => admin::restart, "Restart an actor";
        post ["admin" / "drain"] admin, small_body(r#"{"node": "…", "draining": true}"#) => admin::drain, "Drain a node, or stop";
        get ["admin" / "sessions" / SessionId / "steps"] admin, query(WINDOW) => steps::steps, "Any Session's steps";

        get ["connect"] member, socket() => websocket::upgrade, "Join a Session";
        get ["changes"] member, socket() => changes::upgrade, "Learn what to read again";
    }
    table
}

async fn openapi(shared: Arc<Shared>, _: Option<std::net::SocketAddr>) -> Result<Value, Refused> {
    Ok(shared.openapi.get().cloned().unwrap_or_default())
}
