//! Logging in and out, and finding out who sent a request. The peer's address is never an identity.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use jarvis_protocol::{ErrorCode, Member, Timestamp, Tokens, UserId, WorkspaceId};
use jarvis_store::Store;
use schemars::JsonSchema;
use serde::Deserialize;
use uuid::Uuid;
use warp::http::{HeaderMap, StatusCode, header};

use crate::{
    GatewayError, GatewaySettings, Shared, api_tokens,
    error::Refused,
    hash_password,
    settings::seconds,
    throttle::Admitted,
    tokens::{Claims, RefreshSecret, SecretHash, Signer},
};

/// A login that is not refreshed for this long ends.
const LOGIN_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Clone, Copy)]
pub struct Caller {
    pub member: Member,
    pub proof: Proof,
}

#[derive(Clone, Copy)]
pub enum Proof {
    AccessToken(Claims),
    ApiToken(SecretHash),
}

impl Proof {
    pub fn is_api_token(self) -> bool {
        matches!(self, Self::ApiToken(_))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    current: String,
    new: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoginRequest {
    username: String,
    password: String,
    /// By default, the first that the User joined.
    workspace: Option<WorkspaceId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RefreshRequest {
    refresh_token: String,
}

pub async fn login(
    shared: Arc<Shared>,
    peer: Option<SocketAddr>,
    request: LoginRequest,
) -> Result<Tokens, Refused> {
    let user = check_password(&shared, peer, &request.username, request.password).await?;
    let user = user.ok_or_else(|| unauthorized("wrong username or password; try again"))?;
    shared.log_in(membership(&shared, user, request.workspace).await?).await
}

pub async fn enter_workspace(
    id: WorkspaceId,
    shared: Arc<Shared>,
    caller: Caller,
) -> Result<Tokens, Refused> {
    let member = shared.store.member(caller.member.user, Some(id)).await?;
    let absent =
        || Refused::new(ErrorCode::NotFound, "you have no such Workspace; GET /api/workspaces lists yours");
    shared.log_in(member.ok_or_else(absent)?).await
}

/// Ends every login of theirs, and gives a new one.
pub async fn change_password(
    shared: Arc<Shared>,
    Caller { member, .. }: Caller,
    PasswordChange { current, new }: PasswordChange,
) -> Result<Tokens, Refused> {
    let username = shared.store.user(member.user).await?.username;
    let wrong = || Refused::forbidden("the current password is wrong; try again");
    check_password(&shared, None, &username, current).await?.ok_or_else(wrong)?;
    shared.store.set_password(member.user, &hash_password(&new).await?).await?;
    shared.check_sockets_of(member.user);
    shared.log_in(member).await
}

pub fn admit_attempt(shared: &Shared, peer: Option<SocketAddr>, username: &str) -> Result<Admitted, Refused> {
    let attempt = shared.throttle.admit(username, peer.map(|peer| peer.ip()));
    attempt.ok_or_else(|| Refused::new(ErrorCode::TooMany, "too many failed logins; wait a minute"))
}

/// The User, if the password is theirs.
pub async fn check_password(
    shared: &Shared,
    peer: Option<SocketAddr>,
    username: &str,
    password: String,
) -> Result<Option<UserId>, Refused> {
    let attempt = admit_attempt(shared, peer, username)?;
    let (user, hash) =
        shared.store.credentials(username).await?.map(|found| (found.user, found.password_hash)).unzip();
    let matches = shared.passwords.matches(password, hash).await?;
    Ok(user.filter(|_| matches).inspect(|_| shared.throttle.succeeded(attempt)))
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

pub async fn refresh(
    shared: Arc<Shared>,
    _: Option<SocketAddr>,
    request: RefreshRequest,
) -> Result<Tokens, Refused> {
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
    let Proof::AccessToken(Claims { login: Some(login), .. }) = caller.proof else {
        return Err(Refused::malformed("this token belongs to no login; revoke it, or let it expire"));
    };
    shared.store.end_login(login).await?;
    shared.check_sockets_of(caller.member.user);
    Ok(StatusCode::NO_CONTENT)
}

pub async fn authenticate(shared: &Shared, headers: &HeaderMap) -> Result<Caller, Refused> {
    let token =
        bearer(headers).or_else(|| subprotocols(headers).find_map(|name| name.strip_prefix("bearer.")));
    let token = token.ok_or_else(|| {
        unauthorized("no access token; POST /api/login, then send `Authorization: Bearer TOKEN`")
    })?;
    let proof = match token.starts_with(api_tokens::PREFIX) {
        true => Some(Proof::ApiToken(SecretHash::of(token))),
        false => shared.signer.verify(token).map(Proof::AccessToken),
    };
    let proof = proof
        .ok_or_else(|| unauthorized("the access token is wrong or expired; refresh it, or log in again"))?;
    Ok(Caller { member: standing(shared, proof).await?, proof })
}

/// The Member that a token stands for now, given logouts and changes of membership since it was made.
pub async fn standing(shared: &Shared, proof: Proof) -> Result<Member, Refused> {
    let (workspace, user) = match proof {
        Proof::AccessToken(Claims { login: Some(login), .. })
            if !shared.store.login_is_open(login).await? =>
        {
            return Err(unauthorized("this login has ended; log in again"));
        }
        Proof::AccessToken(claims) => (claims.workspace, claims.user),
        Proof::ApiToken(hash) => {
            let holder = shared.store.api_token_holder(&hash.to_string()).await?;
            holder.ok_or_else(|| unauthorized("the API token is wrong, expired or revoked; make another"))?
        }
    };
    membership(shared, user, Some(workspace)).await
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
    let member = shared.store.member(user, workspace).await?;
    member.ok_or_else(|| unauthorized("you are not a Member of that Workspace; ask its owner to add you"))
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
