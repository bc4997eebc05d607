//! Making sure that an event comes from Google Chat, and is meant for this app.

use std::time::{Duration, Instant};

use jsonwebtoken::{Algorithm, DecodingKey, Validation, jwk::JwkSet};
use serde_json::Value;
use tokio::sync::Mutex;
use warp::http::{HeaderMap, header::AUTHORIZATION};

use crate::Fault;

const CHAT: &str = "chat@system.gserviceaccount.com";
const KEYS_LAST: Duration = Duration::from_secs(60 * 60);
/// Anyone can name a key that does not exist, which must not cost a request each time.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(30);

pub(super) struct Verifier {
    http: reqwest::Client,
    keys_url: String,
    validation: Validation,
    /// Google signs an ID token for anyone who asks, so its `email` must be checked too.
    takes_id_tokens: bool,
    keys: Mutex<Option<(Instant, JwkSet)>>,
}

impl Verifier {
    pub fn new(audience: &str, keys_url: Option<String>, http: reqwest::Client) -> Self {
        let takes_id_tokens = !audience.chars().all(|letter| letter.is_ascii_digit());
        let (issuers, usual_url) = match takes_id_tokens {
            true => {
                (&["https://accounts.google.com", "accounts.google.com"][..], "oauth2/v3/certs".to_owned())
            }
            false => (&[CHAT][..], format!("service_accounts/v1/jwk/{CHAT}")),
        };
        let mut validation = Validation::new(Algorithm::RS256);
        validation.set_audience(&[audience]);
        validation.set_issuer(issuers);
        validation.set_required_spec_claims(&["aud", "iss", "exp"]);
        let keys_url = keys_url.unwrap_or_else(|| format!("https://www.googleapis.com/{usual_url}"));
        Self { http, keys_url, validation, takes_id_tokens, keys: Mutex::default() }
    }

    pub async fn is_from_google(&self, headers: &HeaderMap) -> Result<bool, Fault> {
        let token = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let named = token.and_then(|token| Some((token, jsonwebtoken::decode_header(token).ok()?.kid?)));
        let Some((token, id)) = named else { return Ok(false) };
        let Some(key) = self.key(&id).await? else { return Ok(false) };
        let verified = jsonwebtoken::decode::<Value>(token, &key, &self.validation);
        Ok(verified.is_ok_and(|token| {
            !self.takes_id_tokens || (token.claims["email"] == CHAT && token.claims["email_verified"] == true)
        }))
    }

    async fn key(&self, id: &str) -> Result<Option<DecodingKey>, Fault> {
        let mut keys = self.keys.lock().await;
        let is_current = |(fetched, set): &(Instant, JwkSet)| {
            fetched.elapsed() < if set.find(id).is_some() { KEYS_LAST } else { ASK_AGAIN_AFTER }
        };
        if !keys.as_ref().is_some_and(is_current) {
            let set = serde_json::from_value(super::read(self.http.get(&self.keys_url).send().await).await?);
            *keys = Some((Instant::now(), set.map_err(|_| Fault::Passing("they are no JWK set".into()))?));
        }
        Ok(keys.as_ref().and_then(|(_, set)| DecodingKey::from_jwk(set.find(id)?).ok()))
    }
}
