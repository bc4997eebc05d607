//! Language models behind one trait, and fetching models. This crate knows nothing of Sessions.

mod language;
mod models;

pub use language::{LanguageModel, LanguageSettings, LocalModel, ModelError, wire};
pub use models::{FALLBACK_LANGUAGE_MODEL, Models, PREFERRED_LANGUAGE_MODEL, Presence, Wanted};
pub use ort::environment::Environment as OnnxEnvironment;
