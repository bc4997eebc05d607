//! Running a bot: once in a cluster, and again after each passing fault.

use std::{fmt, str::FromStr, sync::Arc, time::Duration};

use jarvis_client::Registry;
use serde::Deserialize;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::{
    ChannelSettings, Fault, Hub, Platform,
    discord::{Discord, LoadSenses},
    google_chat::GoogleChat,
    telegram::Telegram,
};

const LEASE: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
/// A bot that has served for this long starts its pauses afresh.
const STEADY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Kind {
    Telegram,
    Discord,
    GoogleChat,
}

impl Kind {
    pub fn connector_type(self) -> &'static str {
        match self {
            Self::Telegram => "telegram",
            Self::Discord => "discord",
            Self::GoogleChat => "google_chat",
        }
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let wanted = name.trim().to_lowercase().replace(['-', ' '], "_");
        let found = [Self::Telegram, Self::Discord, Self::GoogleChat]
            .into_iter()
            .find(|kind| kind.connector_type() == wanted);
        found
            .ok_or_else(|| format!("there is no Channel `{name:.64}`; name telegram, discord or google-chat"))
    }
}

impl TryFrom<String> for Kind {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Telegram => "Telegram",
            Self::Discord => "Discord",
            Self::GoogleChat => "Google Chat",
        })
    }
}

#[derive(Clone)]
pub struct Bot {
    pub kind: Kind,
    pub settings: ChannelSettings,
    pub registry: Arc<dyn Registry>,
    pub wake_word: String,
    pub senses: LoadSenses,
    /// Shows whoever runs it how it stands.
    pub tell: Arc<dyn Fn(String) + Send + Sync>,
}

impl Bot {
    /// Returns only with something that must be mended first.
    pub async fn run(&self) -> Fault {
        // Both of rustls's providers are linked, and then the Discord libraries cannot choose.
        let _ = tokio_rustls::rustls::crypto::aws_lc_rs::default_provider().install_default();
        let platform = match self.platform() {
            Ok(platform) => platform,
            Err(fault) => return fault,
        };
        let name = match self.keep_trying(|| platform.greet()).await {
            Ok(name) => name,
            Err(fault) => return fault,
        };
        loop {
            let renewed = self.wait_for_lease().await;
            let serving = async {
                let open = || async {
                    Ok(Hub::open(self.kind, platform.clone(), self.registry.clone(), &self.wake_word).await?)
                };
                let hub = self.keep_trying(open).await?;
                let _closing = hub.closing();
                (self.tell)(format!("{} is running as {name}.", self.kind));
                self.keep_trying(|| async { Err::<(), _>(platform.serve(&hub).await) }).await
            };
            tokio::select! {
                Err(fault) = serving => return fault,
                () = self.keep_lease(renewed) => (self.tell)(format!("{} has lost its lease.", self.kind)),
            }
        }
    }

    /// Once `run` has been dropped, so that another may take over at once.
    pub async fn release(&self) {
        let _ = timeout(RENEW_EVERY, self.registry.hold(Duration::ZERO)).await;
    }

    fn platform(&self) -> Result<Arc<dyn Platform>, Fault> {
        Ok(match self.kind {
            Kind::Telegram => Arc::new(Telegram::new(&self.settings.telegram)?),
            Kind::Discord => Arc::new(Discord::new(&self.settings.discord, self.senses.clone())?),
            Kind::GoogleChat => Arc::new(GoogleChat::new(&self.settings.google_chat)?),
        })
    }

    async fn keep_trying<T, F: Future<Output = Result<T, Fault>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T, Fault> {
        let mut failures = 0_u32;
        loop {
            let started = Instant::now();
            let fault = match attempt().await {
                Err(fault) if !matches!(fault, Fault::SetUp(_)) => fault,
                outcome => return outcome,
            };
            failures = if started.elapsed() > STEADY { 1 } else { failures + 1 };
            if failures.is_power_of_two() {
                (self.tell)(format!("{}: {fault}. It keeps trying.", self.kind));
            }
            sleep(fault.pause(failures)).await;
        }
    }

    async fn wait_for_lease(&self) -> Instant {
        let mut has_told = false;
        loop {
            let asked = Instant::now();
            match timeout(RENEW_EVERY, self.registry.hold(LEASE)).await {
                Ok(Ok(true)) => return asked,
                Ok(Ok(false)) if !std::mem::replace(&mut has_told, true) => {
                    (self.tell)(format!("{} runs elsewhere; this one takes over if that stops.", self.kind));
                }
                _ => {}
            }
            sleep(RENEW_EVERY).await;
        }
    }

    /// Returns before another run could take the lease.
    async fn keep_lease(&self, mut renewed: Instant) {
        loop {
            let deadline = renewed + LEASE - RENEW_EVERY / 2;
            let renewing = async {
                sleep(RENEW_EVERY).await;
                (Instant::now(), self.registry.hold(LEASE).await)
            };
            match timeout_at(deadline, renewing).await {
                Ok((asked, Ok(true))) => renewed = asked,
                Ok((_, Err(_))) => {}
                Ok((_, Ok(false))) | Err(_) => return,
            }
        }
    }
}
