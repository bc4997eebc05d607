//! Language models behind one trait, speech services, and fetching models. This crate knows nothing of Sessions.

mod embeddings;
mod endpoint;
mod hardware;
mod language;
mod models;
mod respite;
mod transcription;
mod voice;

pub use embeddings::ServedEmbeddings;
pub use endpoint::is_local;
pub use hardware::Hardware;
pub use language::{
    LanguageModel, LanguageProvider, LanguageSettings, LocalModel, ModelError, ModelReply, wire,
    worker_program,
};
pub use models::{
    FALLBACK_LANGUAGE_MODEL, MEMORY_MODEL, Models, PREFERRED_LANGUAGE_MODEL, Presence, RERANKING_MODEL,
    Wanted,
};
pub use ort::environment::Environment as OnnxEnvironment;
pub use transcription::TranscriptionService;
pub use voice::{SpeechSettings, VoiceProvider, VoiceService};
