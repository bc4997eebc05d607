//! Tokens that last, for a Member's own programs.

use std::{num::NonZeroU16, sync::Arc};

use jarvis_protocol::*;
use jarvis_store::Store;
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Deserialize;
use warp::http::StatusCode;

use crate::{
    GatewayError, Shared,
    auth::Caller,
    error::{Refused, or_absent},
    paging::{Page, page_of_all},
    tokens::{SecretHash, random_hex},
};

/// It tells one from an access token, and lets a secret scanner find one.
pub(crate) const PREFIX: &str = "jarvis_";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenRequest {
    name: String,
    /// With none, it does not expire.
    days: Option<NonZeroU16>,
}

pub async fn issue_api_token(
    store: &Store,
    member: Member,
    name: &str,
    days: Option<NonZeroU16>,
) -> Result<NewApiToken, GatewayError> {
    let (token, created_at) = (format!("{PREFIX}{}", random_hex::<32>()?), Timestamp::now());
    let expires_at = days.map(|days| created_at + SignedDuration::from_hours(24 * i64::from(days.get())));
    let about = ApiToken { id: ApiTokenId::generate(), name: name.trim().into(), created_at, expires_at };
    store.add_api_token(member, &about, &SecretHash::of(&token).to_string()).await?;
    Ok(NewApiToken { about, token })
}

pub(crate) async fn add(
    shared: Arc<Shared>,
    caller: Caller,
    TokenRequest { name, days }: TokenRequest,
) -> Result<NewApiToken, Refused> {
    let token = issue_api_token(&shared.store, caller.member, &name, days).await?;
    shared.changed(Topic::Account, Concern::User(caller.member.user));
    Ok(token)
}

pub(crate) async fn list(
    shared: Arc<Shared>,
    caller: Caller,
    query: String,
) -> Result<Page<ApiToken, ApiTokenId>, Refused> {
    page_of_all(shared.store.api_tokens(caller.member).await?, &query, |token| token.id)
}

pub(crate) async fn revoke(
    id: ApiTokenId,
    shared: Arc<Shared>,
    caller: Caller,
) -> Result<StatusCode, Refused> {
    let absent = "you have no such API token; GET /api/tokens lists yours";
    or_absent(shared.store.revoke_api_token(caller.member, id).await, absent)?;
    shared.check_sockets_of(caller.member.user);
    shared.changed(Topic::Account, Concern::User(caller.member.user));
    Ok(StatusCode::NO_CONTENT)
}
