//! What every actor of one Core shares.

use std::sync::Arc;

use jarvis_orchestrator::Settings;
use jarvis_protocol::{ErrorCode, Refusal, UserId};
use jarvis_providers::LanguageModel;
use jarvis_store::{Store, StoreError};
use jiff::tz::TimeZone;
use tokio_util::task::TaskTracker;

use crate::{embeddings::Embeddings, mcp_server::McpServers};

pub(crate) struct Services {
    pub store: Store,
    pub model: Arc<dyn LanguageModel>,
    pub embeddings: Embeddings,
    pub mcp_servers: McpServers,
    pub settings: Settings,
    /// Tool Calls under way, which a shutdown gives time to finish.
    pub calls: TaskTracker,
}

impl Services {
    /// The settings, with the User's Preferences over them.
    pub async fn settings_for(&self, user: UserId) -> Result<Settings, StoreError> {
        let preferred = self.store.user(user).await?.preferences.time_zone;
        let time_zone = preferred.and_then(|name| TimeZone::get(&name).ok());
        Ok(Settings {
            time_zone: time_zone.unwrap_or_else(|| self.settings.time_zone.clone()),
            ..self.settings.clone()
        })
    }
}

pub(crate) fn refusal(error: StoreError) -> Refusal {
    match error {
        StoreError::NotFound => {
            Refusal::new(ErrorCode::NotFound, "you have no such Session; list yours to find its id")
        }
        error => {
            tracing::warn!("the database failed: {error}");
            Refusal::new(ErrorCode::Unavailable, "the database is not available; try again shortly")
        }
    }
}
