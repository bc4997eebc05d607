//! Language models behind one trait.

mod deferred;
mod local;
mod process;
mod program;
mod served;
mod settings;
pub mod wire;

use async_trait::async_trait;
use jarvis_protocol::{ModelRequest, TokenUse};
pub use local::LocalModel;
pub(crate) use program::Quantiser;
pub use program::worker_program;
use serde::{Deserialize, Serialize};
pub use settings::{LanguageProvider, LanguageSettings};
use tokio::sync::mpsc::UnboundedSender;

#[async_trait]
pub trait LanguageModel: Send + Sync {
    /// Sends each piece of the reply to `tokens`, and returns them joined. Free text may stop at
    /// `max_tokens`; a reply to a schema is whole JSON, or an error, and may be mended to fit the schema
    /// after its pieces were sent. With `tools`, no piece is sent, and the reply is a `ToolChoice` as JSON.
    /// Dropping the future cancels it.
    async fn generate(
        &self,
        request: ModelRequest,
        tokens: UnboundedSender<String>,
    ) -> Result<ModelReply, ModelError>;

    /// How many tokens a prompt and its reply may have together.
    fn context_tokens(&self) -> usize;

    /// Prepares for requests that start as this one does. It gives way to `generate`. The prompt may
    /// be kept on disk, so it must hold nothing that a user could ask to have forgotten.
    async fn warm(&self, _request: ModelRequest) {}

    /// Whether a request costs nothing and stays in this process's care, so that one may be made on a guess.
    fn is_free(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModelReply {
    pub text: String,
    /// None if the server does not say.
    pub used: Option<TokenUse>,
}

/// Each is shown as a sentence with the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum ModelError {
    #[error(
        "The prompt has {prompt} tokens, which leaves no room for a reply in the language model's context \
         of {context}; send less, or raise `context_tokens`."
    )]
    PromptTooLong { prompt: usize, context: usize },
    #[error("The language model's reply was cut off before it was complete; ask for something shorter.")]
    CutOff,
    /// Holds the whole sentence.
    #[error("{0}")]
    Failed(String),
}
