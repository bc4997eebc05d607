//! `[panel]` in `jarvis.toml`.

use std::num::NonZeroU16;

use reqwest::Url;
use serde::Deserialize;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PanelSettings {
    /// Whether starting opens the dashboard in the browser.
    pub open: bool,
    /// With none, the last one, or else any that is free.
    pub port: Option<NonZeroU16>,
    /// The API of the Core that this device is paired with.
    pub gateway: Option<GatewayUrl>,
}

impl Default for PanelSettings {
    fn default() -> Self {
        Self { open: true, port: None, gateway: None }
    }
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct GatewayUrl(Url);

impl GatewayUrl {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl TryFrom<String> for GatewayUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.password().or(url.query()).or(url.fragment()).is_none()
        };
        let url = Url::parse(&text).ok().filter(is_plain);
        url.map(Self)
            .ok_or("a gateway is an address such as https://jarvis.example.com, with no login or query")
    }
}
