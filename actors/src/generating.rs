//! The Core's language models.

use std::{collections::BTreeMap, sync::Arc};

use jarvis_protocol::ModelRequest;
use jarvis_providers::{LanguageModel, ModelError, ModelReply};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_util::task::AbortOnDropHandle;

use crate::services::Services;

pub struct LanguageModels {
    pub default: Arc<dyn LanguageModel>,
    /// One for each name in the turns' `ModelChoices`.
    pub named: BTreeMap<String, Arc<dyn LanguageModel>>,
}

impl LanguageModels {
    pub fn only(default: Arc<dyn LanguageModel>) -> Self {
        Self { default, named: BTreeMap::new() }
    }

    pub(crate) async fn generate(
        &self,
        request: ModelRequest,
        tokens: UnboundedSender<String>,
    ) -> Result<ModelReply, ModelError> {
        let model = match &request.model {
            None => &self.default,
            Some(name) => self.named.get(name).ok_or_else(|| {
                ModelError::Failed(format!("There is no model {name}; add [models.{name}] to jarvis.toml."))
            })?,
        };
        model.generate(request, tokens).await
    }
}

/// A reply that is being written. Its tokens wait until they are read. Dropping it stops the model.
pub(crate) struct Generation {
    tokens: UnboundedReceiver<String>,
    reply: AbortOnDropHandle<Result<ModelReply, ModelError>>,
}

impl Generation {
    pub fn start(services: Arc<Services>, request: ModelRequest) -> Self {
        let (written, tokens) = unbounded_channel();
        let writing = async move {
            let _underway = services.memories.as_ref().map(|memories| memories.activity().begin());
            services.models.generate(request, written).await
        };
        Self { tokens, reply: AbortOnDropHandle::new(tokio::spawn(writing)) }
    }

    /// A model's panic goes on in the caller.
    pub async fn finish(mut self, each_token: impl Fn(String)) -> Result<ModelReply, ModelError> {
        while let Some(text) = self.tokens.recv().await {
            each_token(text);
        }
        self.reply.await.unwrap_or_else(|error| match error.try_into_panic() {
            Ok(panic) => std::panic::resume_unwind(panic),
            Err(_) => Err(ModelError::Failed("The Core is stopping.".into())),
        })
    }
}
