//! The `[gateway]` table of the settings.

use std::{
    net::{Ipv4Addr, SocketAddr},
    num::NonZeroU32,
    time::Duration,
};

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
}

impl Default for GatewaySettings {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 7412).into(),
            allowed_origins: Vec::new(),
            access_token_seconds: const { NonZeroU32::new(15 * 60).unwrap() },
            hello_seconds: const { NonZeroU32::new(10).unwrap() },
            ping_seconds: const { NonZeroU32::new(20).unwrap() },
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
