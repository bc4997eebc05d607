//! The `[gateway]` table of the settings.

use std::{
    net::{Ipv4Addr, SocketAddr},
    num::NonZeroU32,
    path::PathBuf,
    time::Duration,
};

use jarvis_webhooks::Secret;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GatewaySettings {
    /// Port 0 takes any free port.
    pub listen: SocketAddr,
    /// The web pages that may open a WebSocket, such as `https://jarvis.example.com`.
    pub allowed_origins: Vec<String>,
    pub access_token_seconds: NonZeroU32,
    /// How long a new WebSocket may take to say `hello`.
    pub hello_seconds: NonZeroU32,
    /// The time between pings. A peer that is silent for three of them is dropped.
    pub ping_seconds: NonZeroU32,
    /// For each User on this node. What is only overheard does not count.
    pub instructions_per_minute: NonZeroU32,
    pub tls: Option<TlsSettings>,
    #[serde(skip_serializing)]
    pub webhooks: WebhookSettings,
}

/// A second address, with the same routes. Commands on this computer go on using the plain one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsSettings {
    pub listen: SocketAddr,
    /// PEM, with the chain after the server's own.
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// A service with no secret, here or in the environment, has every webhook refused.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebhookSettings {
    pub github_secret: Option<Secret>,
    pub jira_secret: Option<Secret>,
}

impl WebhookSettings {
    pub fn github(&self) -> Option<Secret> {
        secret("JARVIS_GITHUB_WEBHOOK_SECRET", &self.github_secret)
    }

    pub(crate) fn jira(&self) -> Option<Secret> {
        secret("JARVIS_JIRA_WEBHOOK_SECRET", &self.jira_secret)
    }
}

fn secret(variable: &str, written: &Option<Secret>) -> Option<Secret> {
    let exported = std::env::var(variable).ok().map(Secret::new);
    exported.into_iter().chain(written.clone()).find(|secret| !secret.is_blank())
}

impl Default for GatewaySettings {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 7412).into(),
            allowed_origins: Vec::new(),
            access_token_seconds: const { NonZeroU32::new(15 * 60).unwrap() },
            hello_seconds: const { NonZeroU32::new(10).unwrap() },
            ping_seconds: const { NonZeroU32::new(20).unwrap() },
            instructions_per_minute: const { NonZeroU32::new(120).unwrap() },
            tls: None,
            webhooks: WebhookSettings::default(),
        }
    }
}

impl GatewaySettings {
    pub(crate) fn allows_origin(&self, origin: &[u8]) -> bool {
        let mut allowed = self.allowed_origins.iter().map(|allowed| allowed.trim().trim_end_matches('/'));
        allowed.any(|allowed| allowed.as_bytes().eq_ignore_ascii_case(origin))
    }
}

pub(crate) fn seconds(setting: NonZeroU32) -> Duration {
    Duration::from_secs(setting.get().into())
}
