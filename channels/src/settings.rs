//! The `[channels]` tables of the settings.

use std::{net::SocketAddr, path::PathBuf};

use serde::Deserialize;

use crate::{Fault, Kind};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChannelSettings {
    /// The bots that start with the Core.
    pub start: Vec<Kind>,
    pub(crate) telegram: TelegramSettings,
    pub(crate) discord: DiscordSettings,
    pub(crate) google_chat: GoogleChatSettings,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TelegramSettings {
    pub token_env: Option<String>,
    /// Of a Bot API server of one's own.
    pub url: Option<String>,
    /// With none, the bot polls.
    pub webhook: Option<Webhook>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Webhook {
    pub url: String,
    pub listen: SocketAddr,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DiscordSettings {
    pub token_env: Option<String>,
    /// Does without the Message Content intent.
    pub mentions_only: bool,
    pub proxy: Option<DiscordProxy>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DiscordProxy {
    pub http: SocketAddr,
    pub gateway: SocketAddr,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GoogleChatSettings {
    pub listen: Option<SocketAddr>,
    /// The endpoint's URL or the project's number, as the app's page has it.
    pub audience: Option<String>,
    /// The service account's JSON key.
    pub credentials: Option<PathBuf>,
    pub url: Option<String>,
    pub keys_url: Option<String>,
}

pub(crate) fn token(variable: &str, from_where: &str) -> Result<String, Fault> {
    let token = std::env::var(variable).unwrap_or_default().trim().to_owned();
    if token.is_empty() {
        return Err(Fault::SetUp(format!("{variable} is not set; put the token from {from_where} there")));
    }
    if !token.chars().all(|letter| letter.is_ascii_alphanumeric() || ":._-".contains(letter)) {
        return Err(Fault::SetUp(format!(
            "{variable} holds more than a token; copy it again from {from_where}"
        )));
    }
    Ok(token)
}
