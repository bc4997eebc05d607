//! The app's own access tokens, from its service account's key.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use reqwest::header::CONTENT_TYPE;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Mutex;

use crate::Fault;

const SCOPE: &str = "https://www.googleapis.com/auth/chat.bot";
const GRANT: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";
const LIFETIME_SECONDS: u64 = 60 * 60;

#[derive(Deserialize)]
struct KeyFile {
    client_email: String,
    private_key: String,
    token_uri: String,
}

pub(super) struct ServiceAccount {
    http: reqwest::Client,
    file: KeyFile,
    key: EncodingKey,
    /// With the time at which to get another.
    token: Mutex<Option<(String, Instant)>>,
}

impl ServiceAccount {
    pub fn read(path: &Path, http: reqwest::Client) -> Result<Self, Fault> {
        let shown = path.display();
        let bytes =
            std::fs::read(path).map_err(|error| Fault::SetUp(format!("cannot read {shown}: {error}")))?;
        // A parser's own message could quote the key.
        let wrong = || {
            Fault::SetUp(format!(
                "{shown} is not a service account's JSON key; download one from its Keys page"
            ))
        };
        let file: KeyFile = serde_json::from_slice(&bytes).map_err(|_| wrong())?;
        let key = EncodingKey::from_rsa_pem(file.private_key.as_bytes()).map_err(|_| wrong())?;
        Ok(Self { http, file, key, token: Mutex::default() })
    }

    pub fn email(&self) -> &str {
        &self.file.client_email
    }

    pub async fn token(&self) -> Result<String, Fault> {
        let mut current = self.token.lock().await;
        if let Some((token, _)) = current.as_ref().filter(|(_, renew_at)| Instant::now() < *renew_at) {
            return Ok(token.clone());
        }
        let (KeyFile { client_email, token_uri, .. }, now) = (&self.file, get_current_timestamp());
        let claims = json!({ "iss": client_email, "scope": SCOPE, "aud": token_uri, "iat": now, "exp": now + LIFETIME_SECONDS });
        let assertion = jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &self.key)
            .map_err(|error| Fault::SetUp(format!("the service account's key cannot sign: {error}")))?;
        // Neither value has a character that a form must escape.
        let form = format!("grant_type={GRANT}&assertion={assertion}");
        let request =
            self.http.post(token_uri).header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form);
        let answer = super::read(request.send().await).await.map_err(|fault| match fault {
            Fault::Refused(cause) => {
                Fault::SetUp(format!("{cause}; check the service account's key, and this computer's clock"))
            }
            other => other,
        })?;
        let token = answer["access_token"]
            .as_str()
            .ok_or_else(|| Fault::Passing("Google gave no access token".into()))?;
        let lasts = Duration::from_secs(answer["expires_in"].as_u64().unwrap_or(0).min(LIFETIME_SECONDS));
        *current = Some((token.into(), Instant::now() + lasts / 2));
        Ok(token.into())
    }
}
