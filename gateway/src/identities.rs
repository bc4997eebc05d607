//! Linking a Member's accounts on other platforms.

use std::sync::Arc;

use jarvis_protocol::*;
use jarvis_store::Store;
use jiff::SignedDuration;
use warp::http::StatusCode;

use crate::{
    GatewayError, Shared,
    auth::Caller,
    error::{Refused, or_absent},
    paging::{Page, page_of_all},
    tokens::{SecretHash, random_hex},
};

const GOOD_FOR: SignedDuration = SignedDuration::from_mins(10);

pub async fn issue_link_code(store: &Store, member: Member) -> Result<LinkCode, GatewayError> {
    let (code, expires_at) = (random_hex::<8>()?, Timestamp::now() + GOOD_FOR);
    store.add_link_code(member, &hash_of(&code), expires_at).await?;
    Ok(LinkCode { code, expires_at })
}

/// A phone's keyboard may have changed its letter case.
pub(crate) fn hash_of(code: &str) -> String {
    SecretHash::of(&code.trim().to_lowercase()).to_string()
}

pub(crate) async fn code(shared: Arc<Shared>, caller: Caller) -> Result<LinkCode, Refused> {
    Ok(issue_link_code(&shared.store, caller.member).await?)
}

pub(crate) async fn list(
    shared: Arc<Shared>,
    caller: Caller,
    query: String,
) -> Result<Page<Identity, IdentityId>, Refused> {
    page_of_all(shared.store.identities(caller.member).await?, &query, |identity| identity.id)
}

pub(crate) async fn unlink(
    id: IdentityId,
    shared: Arc<Shared>,
    caller: Caller,
) -> Result<StatusCode, Refused> {
    let absent = "you have no such linked account; GET /api/identities lists yours";
    or_absent(shared.store.unlink_identity(caller.member, id).await, absent)?;
    shared.changed(Topic::Account, Concern::User(caller.member.user));
    Ok(StatusCode::NO_CONTENT)
}
