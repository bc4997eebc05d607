//! Access tokens, which are signed, and refresh tokens, which are random and stored as hashes.

use std::{fmt, time::Duration};

use jarvis_protocol::{Member, UserId, WorkspaceId};
use jarvis_store::Store;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, get_current_timestamp};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::GatewayError;

/// Long enough to connect with. A local command mints another whenever it needs one.
const MINTED_LIFETIME: Duration = Duration::from_secs(60);

/// An access token with no login, for a program that proved itself by opening the database.
pub async fn mint_access_token(store: &Store, member: Member) -> Result<String, GatewayError> {
    Signer::load(store).await?.sign(member, None, MINTED_LIFETIME)
}

/// A token holds no role: that is read afresh for each request.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Claims {
    #[serde(rename = "sub")]
    pub user: UserId,
    pub workspace: WorkspaceId,
    /// The token stops working when this login ends.
    pub login: Option<Uuid>,
    exp: u64,
}

pub(crate) struct Signer {
    encoding: EncodingKey,
    decoding: DecodingKey,
    validation: Validation,
}

impl Signer {
    pub async fn load(store: &Store) -> Result<Self, GatewayError> {
        let secret = store.signing_secret(&random_hex::<32>()?).await?;
        let mut validation = Validation::new(Algorithm::HS256);
        validation.leeway = 0;
        Ok(Self {
            encoding: EncodingKey::from_secret(secret.as_bytes()).map_err(GatewayError::crypto)?,
            decoding: DecodingKey::from_secret(secret.as_bytes()).map_err(GatewayError::crypto)?,
            validation,
        })
    }

    pub fn sign(
        &self,
        member: Member,
        login: Option<Uuid>,
        lifetime: Duration,
    ) -> Result<String, GatewayError> {
        let exp = get_current_timestamp() + lifetime.as_secs();
        let claims = Claims { user: member.user, workspace: member.workspace, login, exp };
        jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &self.encoding)
            .map_err(GatewayError::crypto)
    }

    pub fn verify(&self, token: &str) -> Option<Claims> {
        jsonwebtoken::decode(token, &self.decoding, &self.validation).ok().map(|token| token.claims)
    }
}

/// The secret half of a refresh token, which is written `LOGIN.SECRET`.
pub(crate) struct RefreshSecret(String);

impl RefreshSecret {
    pub fn generate() -> Result<Self, GatewayError> {
        random_hex::<32>().map(Self)
    }

    pub fn parse(token: &str) -> Option<(Uuid, Self)> {
        let (login, secret) = token.trim().split_once('.')?;
        Some((login.parse().ok()?, Self(secret.to_owned())))
    }

    pub fn token(&self, login: Uuid) -> String {
        format!("{}.{}", login.simple(), self.0)
    }

    pub fn hash(&self) -> String {
        SecretHash::of(&self.0).to_string()
    }
}

/// What is stored of a random secret. A fast hash is enough for 128 random bits or more.
#[derive(Clone, Copy)]
pub(crate) struct SecretHash([u8; 32]);

impl SecretHash {
    pub fn of(secret: &str) -> Self {
        Self(Sha256::digest(secret).into())
    }
}

impl fmt::Display for SecretHash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

pub(crate) fn random_hex<const BYTES: usize>() -> Result<String, GatewayError> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(GatewayError::crypto)?;
    Ok(hex::encode(bytes))
}
