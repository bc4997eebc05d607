//! Which language model answers, and how.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::{
    LanguageModel, LocalModel,
    deferred::DeferredModel,
    served::{Anthropic, OpenAi, ServedModel},
};
use crate::{Models, is_local};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LanguageSettings {
    /// With none, the model is local, or behind an OpenAI-compatible `url`.
    pub provider: Option<LanguageProvider>,
    /// A server's name for the model. For a local one, see [`crate::Wanted::Language`].
    pub model: Option<String>,
    /// A server, such as `http://127.0.0.1:11434/v1`. By default, the provider's own.
    pub url: Option<String>,
    /// The environment variable that holds the server's key.
    pub api_key_env: Option<String>,
    pub context_tokens: u32,
    /// For the local model. By default, an estimate of the physical cores.
    pub threads: Option<u16>,
    /// How long the model may show no progress.
    pub timeout_seconds: u32,
    /// Whether the server is sent tools as such. By default, only Anthropic's API and OpenAI's own are.
    pub calls_tools: Option<bool>,
    /// Whether the model reads pictures, and may be sent those of the screen.
    pub sees: bool,
    /// Set by a command that will hardly need the local model, so that it is not fetched before its first use.
    #[serde(skip)]
    pub is_deferred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LanguageProvider {
    Anthropic,
}

impl Default for LanguageSettings {
    fn default() -> Self {
        Self {
            provider: None,
            model: None,
            url: None,
            api_key_env: None,
            context_tokens: 4096,
            threads: None,
            timeout_seconds: 180,
            calls_tools: None,
            sees: false,
            is_deferred: false,
        }
    }
}

impl LanguageSettings {
    /// Fetches a local model if it is not cached, but does not load it: the first request or `warm` does.
    pub async fn open(&self, models: &Models) -> Result<Arc<dyn LanguageModel>> {
        if self.is_deferred && self.server().is_none() {
            return self.open_lazily(models);
        }
        self.check()?;
        self.open_now(models).await
    }

    /// A download that fails, or a key that is missing, fails only the requests for this model.
    pub fn open_lazily(&self, models: &Models) -> Result<Arc<dyn LanguageModel>> {
        self.check()?;
        Ok(Arc::new(DeferredModel::new(self, models)))
    }

    pub(super) async fn open_now(&self, models: &Models) -> Result<Arc<dyn LanguageModel>> {
        Ok(match (self.server(), self.provider) {
            (Some(url), Some(LanguageProvider::Anthropic)) => {
                Arc::new(ServedModel::<Anthropic>::new(url, self)?)
            }
            (Some(url), None) => Arc::new(ServedModel::<OpenAi>::new(url, self)?),
            (None, _) => Arc::new(LocalModel::open(self, models).await?),
        })
    }

    /// Where prompts go, unless the model runs here.
    pub fn server(&self) -> Option<&str> {
        self.url.as_deref().or(self.provider.map(|LanguageProvider::Anthropic| "https://api.anthropic.com"))
    }

    /// Whether prompts stay on this computer, as far as can be told.
    pub fn is_local(&self) -> bool {
        self.server().is_none_or(is_local)
    }

    /// Other servers take tools only for some models, or with a flag.
    pub fn calls_tools(&self) -> bool {
        let url = self.url.as_ref().and_then(|url| Url::parse(url).ok());
        let is_openai = url.is_some_and(|url| url.host_str() == Some("api.openai.com"));
        self.calls_tools.unwrap_or(is_openai || self.provider == Some(LanguageProvider::Anthropic))
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            (256..=1_048_576).contains(&self.context_tokens),
            "`context_tokens` is {}; choose from 256 to 1048576",
            self.context_tokens
        );
        ensure!(
            self.threads.is_none_or(|threads| (1..=256).contains(&threads)),
            "`threads` must be from 1 to 256"
        );
        ensure!(self.timeout_seconds > 0, "`timeout_seconds` must be at least 1");
        ensure!(
            self.server().is_some() || self.api_key_env.is_none(),
            "`api_key_env` is for a server; set `url` too, or `provider`, or remove it"
        );
        ensure!(
            self.provider.is_none() || self.url.is_some() || self.api_key_env.is_some(),
            "a language model's `provider` needs `api_key_env`: the environment variable that holds your key"
        );
        ensure!(
            self.server().is_none() || self.model.is_some(),
            "a language model on a server needs `model`: the server's name for it"
        );
        ensure!(
            self.server().is_some() || !(self.sees || self.calls_tools()),
            "`sees` and `calls_tools` are for a server; set `url` too, or `provider`, or remove them"
        );
        Ok(())
    }

    pub(super) fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }

    pub fn threads(&self) -> u16 {
        // Larger machines count hyperthreads or efficiency cores, and ggml waits for its slowest thread.
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        self.threads
            .unwrap_or(if processors <= 4 { processors } else { (processors / 2).clamp(4, 16) } as u16)
    }
}
