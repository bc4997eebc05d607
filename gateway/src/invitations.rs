//! Inviting somebody to a Workspace, and joining it.

use std::{net::SocketAddr, sync::Arc};

use jarvis_protocol::*;
use jarvis_store::{Guest, Store};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Deserialize;
use warp::http::StatusCode;

use crate::{
    GatewayError, Shared,
    auth::{self, Caller},
    error::{Refused, or_absent},
    hash_password,
    paging::{Page, page_of_all},
    team::RoleRequest,
    tokens::{SecretHash, random_hex},
};

const GOOD_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);
const SPENT: &str = "the invitation is wrong, used or expired; ask for another";

/// A username that exists needs its password. Any other makes a new User.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JoinRequest {
    code: String,
    username: String,
    password: String,
}

/// `by` is the Member who asks, or `None` for the command line.
pub async fn invite(
    store: &Store,
    by: Option<UserId>,
    workspace: WorkspaceId,
    role: MemberRole,
) -> Result<NewInvitation, GatewayError> {
    let code = random_hex::<16>()?;
    let invitation =
        Invitation { id: InvitationId::generate(), role, expires_at: Timestamp::now() + GOOD_FOR };
    store.add_invitation(by, workspace, &invitation, &SecretHash::of(&code).to_string()).await?;
    Ok(NewInvitation { invitation, code })
}

pub(crate) async fn add(
    shared: Arc<Shared>,
    caller: Caller,
    RoleRequest { role }: RoleRequest,
) -> Result<NewInvitation, Refused> {
    let Member { workspace, user, .. } = caller.member;
    let invitation = invite(&shared.store, Some(user), workspace, role).await?;
    shared.changed(Topic::Account, Concern::Workspace(workspace));
    Ok(invitation)
}

pub(crate) async fn list(
    shared: Arc<Shared>,
    caller: Caller,
    query: String,
) -> Result<Page<Invitation, InvitationId>, Refused> {
    page_of_all(shared.store.invitations(caller.member.workspace).await?, &query, |invitation| invitation.id)
}

pub(crate) async fn withdraw(
    id: InvitationId,
    shared: Arc<Shared>,
    caller: Caller,
) -> Result<StatusCode, Refused> {
    let absent = "no such invitation is open; GET /api/invitations lists them";
    or_absent(shared.store.withdraw_invitation(caller.member.workspace, id).await, absent)?;
    shared.changed(Topic::Account, Concern::Workspace(caller.member.workspace));
    Ok(StatusCode::NO_CONTENT)
}

pub(crate) async fn join(
    shared: Arc<Shared>,
    peer: Option<SocketAddr>,
    JoinRequest { code, username, password }: JoinRequest,
) -> Result<Tokens, Refused> {
    let hash = SecretHash::of(&code.trim().to_lowercase()).to_string();
    // First, so that a stranger learns of no username here.
    if !shared.store.is_invited(&hash).await? {
        return Err(Refused::new(ErrorCode::NotFound, SPENT));
    }
    let password_hash;
    let guest = if shared.store.credentials(&username).await?.is_some() {
        let taken = || {
            Refused::forbidden("that username is taken; give its password if it is yours, or choose another")
        };
        Guest::Known(auth::check_password(&shared, peer, &username, password).await?.ok_or_else(taken)?)
    } else {
        // It counts as a failed login, or one code would buy any number of slow hashes.
        auth::admit_attempt(&shared, peer, &username)?;
        password_hash = hash_password(&password).await?;
        Guest::New { username: &username, password_hash: &password_hash }
    };
    let member = or_absent(shared.store.accept_invitation(&hash, guest).await, SPENT)?;
    tracing::info!(user = %member.user, workspace = %member.workspace, role = %member.role, "an invitation was accepted");
    shared.changed(Topic::Account, Concern::Workspace(member.workspace));
    shared.log_in(member).await
}
