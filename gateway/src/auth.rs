//! Logging in and out, and finding out who sent a request. The peer's address is never an identity.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use jarvis_protocol::{ErrorCode, Member, Timestamp, Tokens, UserId, WorkspaceId};
use jarvis_store::Store;
use serde::Deserialize;
use uuid::Uuid;
use warp::http::{HeaderMap, StatusCode, header};

use crate::{
    GatewayError, GatewaySettings, Shared,
    error::Refused,
    settings::seconds,
    tokens::{Claims, RefreshSecret, Signer},
};

/// A login that is not refreshed for this long ends.
const LOGIN_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Clone, Copy)]
pub struct Caller {
    pub member: Member,
    pub claims: Claims,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoginRequest {
    username: String,
    password: String,
    /// By default, the first that the User joined.
    workspace: Option<WorkspaceId>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RefreshRequest {
    refresh_token: String,
}

pub async fn login(
    shared: Arc<Shared>,
    peer: Option<SocketAddr>,
    request: LoginRequest,
) -> Result<Tokens, Refused> {
    let attempt = shared
        .throttle
        .admit(&request.username, peer.map(|peer| peer.ip()))
        .ok_or_else(|| Refused::new(ErrorCode::TooMany, "too many failed logins; wait a minute"))?;
    let credentials = shared.store.credentials(&request.username).await?;
    let (user, hash) = credentials.map(|found| (found.user, found.password_hash)).unzip();
    let matches = shared.passwords.matches(request.password, hash).await?;
    let user =
        user.filter(|_| matches).ok_or_else(|| unauthorized("wrong username or password; try again"))?;
    shared.throttle.succeeded(attempt);

    let member = membership(&shared, user, request.workspace).await?;
    Ok(open_login(&shared.store, &shared.signer, &shared.settings, member).await?)
}

pub async fn open_login(
    store: &Store,
    signer: &Signer,
    settings: &GatewaySettings,
    member: Member,
) -> Result<Tokens, GatewayError> {
    let secret = RefreshSecret::generate()?;
    let login = store.open_login(member, &secret.hash(), Timestamp::now() + LOGIN_LIFETIME).await?;
    tokens(signer, settings, member, login.id, &secret)
}

pub async fn refresh(shared: Arc<Shared>, request: RefreshRequest) -> Result<Tokens, Refused> {
    let spent = || unauthorized("the refresh token is wrong, expired or already used; log in again");
    let (id, presented) = RefreshSecret::parse(&request.refresh_token).ok_or_else(spent)?;
    let next = RefreshSecret::generate()?;
    let expires = Timestamp::now() + LOGIN_LIFETIME;
    let login =
        shared.store.rotate_login(id, &presented.hash(), &next.hash(), expires).await?.ok_or_else(spent)?;
    let member = membership(&shared, login.user, Some(login.workspace)).await?;
    Ok(tokens(&shared.signer, &shared.settings, member, id, &next)?)
}

pub async fn logout(shared: Arc<Shared>, caller: Caller) -> Result<StatusCode, Refused> {
    let no_login = || Refused::new(ErrorCode::Malformed, "this token belongs to no login; let it expire");
    shared.store.end_login(caller.claims.login.ok_or_else(no_login)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn authenticate(shared: &Shared, headers: &HeaderMap) -> Result<Caller, Refused> {
    let token =
        bearer(headers).or_else(|| subprotocols(headers).find_map(|name| name.strip_prefix("bearer.")));
    let token = token.ok_or_else(|| {
        unauthorized("no access token; POST /api/login, then send `Authorization: Bearer TOKEN`")
    })?;
    let claims = shared
        .signer
        .verify(token)
        .ok_or_else(|| unauthorized("the access token is wrong or expired; refresh it, or log in again"))?;
    Ok(Caller { member: standing(shared, claims).await?, claims })
}

/// The Member that a token stands for now, given logouts and changes of membership since it was signed.
pub async fn standing(shared: &Shared, claims: Claims) -> Result<Member, Refused> {
    if let Some(login) = claims.login
        && !shared.store.login_is_open(login).await?
    {
        return Err(unauthorized("this login has ended; log in again"));
    }
    membership(shared, claims.user, Some(claims.workspace)).await
}

/// The one header of a WebSocket's handshake that a web page can set.
pub fn subprotocols(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let lists = headers.get_all(header::SEC_WEBSOCKET_PROTOCOL).into_iter();
    lists.filter_map(|list| list.to_str().ok()).flat_map(|list| list.split(',')).map(str::trim)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

async fn membership(
    shared: &Shared,
    user: UserId,
    workspace: Option<WorkspaceId>,
) -> Result<Member, Refused> {
    let mut memberships = shared.store.memberships(user).await?.into_iter();
    memberships
        .find(|member| workspace.is_none_or(|wanted| member.workspace == wanted))
        .ok_or_else(|| unauthorized("you are not a Member of that Workspace; ask its owner to add you"))
}

fn tokens(
    signer: &Signer,
    settings: &GatewaySettings,
    member: Member,
    login: Uuid,
    secret: &RefreshSecret,
) -> Result<Tokens, GatewayError> {
    let lifetime = seconds(settings.access_token_seconds);
    Ok(Tokens {
        access_token: signer.sign(member, Some(login), lifetime)?,
        expires_in: lifetime.as_secs(),
        refresh_token: secret.token(login),
        member,
    })
}

fn unauthorized(message: &str) -> Refused {
    Refused::new(ErrorCode::Unauthorized, message)
}
