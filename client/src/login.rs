//! Keeping a login's access token current.

use jarvis_protocol::{ErrorCode, Refusal};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::rest::{Answer, Api};

/// It has no `Debug`, so that it cannot be logged.
pub(crate) struct Login {
    credentials: Value,
    /// Held while refreshing: a refresh token that is used twice ends its login.
    tokens: Mutex<Option<Tokens>>,
}

#[derive(Deserialize)]
struct Tokens {
    access_token: String,
    refresh_token: String,
}

impl Login {
    pub fn new(username: &str, password: &str) -> Self {
        Self { credentials: json!({ "username": username, "password": password }), tokens: Mutex::default() }
    }

    pub async fn is_open(&self) -> bool {
        self.tokens.lock().await.is_some()
    }

    /// An access token other than `refused`.
    pub async fn token(&self, api: &Api, refused: Option<&str>) -> Result<String, Refusal> {
        let ask = async |route, body: &Value| {
            Answer::to(api.request(Method::POST, route).json(body)).await?.read::<Tokens>()
        };
        let mut tokens = self.tokens.lock().await;
        let refreshed = match &*tokens {
            Some(current) if refused != Some(&current.access_token) => {
                return Ok(current.access_token.clone());
            }
            Some(current) => match ask("refresh", &json!({ "refresh_token": current.refresh_token })).await {
                // The login has ended, perhaps because the answer to an earlier refresh was lost.
                Err(refusal) if refusal.code == ErrorCode::Unauthorized => None,
                refreshed => Some(refreshed?),
            },
            None => None,
        };
        *tokens = None;
        let fresh = match refreshed {
            Some(fresh) => fresh,
            None => ask("login", &self.credentials).await?,
        };
        Ok(tokens.insert(fresh).access_token.clone())
    }
}
