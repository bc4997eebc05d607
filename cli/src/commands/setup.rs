//! `jarvis setup`: fetches every model that the settings call for.

use std::path::Path;

use anyhow::Result;
use jarvis_providers::{RERANKING_MODEL, Wanted};
use serde_json::json;

use crate::{context::Context, memory_models::local_model, printer};

#[derive(clap::Args)]
pub struct Options {
    /// Fetch only ONNX Runtime, for a package
    #[arg(long, hide = true)]
    runtime: bool,
}

pub async fn run(options: Options, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let models = settings.models()?;
    let ready = |model: &str, path: &Path| match context.json {
        true => printer::json_line(&json!({ "model": model, "path": path })),
        false => printer::line(&format!("{model:<15} {}", path.display())),
    };
    if options.runtime {
        return Ok(printer::line(&models.obtain(Wanted::OnnxRuntime).await?.to_string_lossy())?);
    }
    models.onnx_environment().await?;
    ready("wake word", &models.wake_front_end().await?)?;
    if settings.hearing.url.is_none() {
        ready("speech to text", &models.whisper(&settings.hearing.speech_model).await?)?;
    }
    if settings.speech.server().is_none() {
        ready("voice", &models.voice(&settings.speech.voice).await?)?;
    }
    ready("embeddings", &models.embedding().await?)?;
    if let Some(name) = local_model(&settings.memory.embedding) {
        ready("memory model", &models.encoder(name).await?)?;
    }
    match models.encoder(RERANKING_MODEL).await {
        Ok(folder) => ready("reranker", &folder)?,
        Err(error) => eprintln!("Without its reranker, Memory is searched at quick depth: {error:#}"),
    }
    match (settings.language.server(), settings.language.model.as_deref()) {
        (Some(_), _) => eprintln!("The language model is on a server, so there is nothing to fetch for it."),
        (None, None) => ready("language", &models.preferred_language().await?)?,
        (None, named) => ready("language", &models.language(named).await?)?,
    }
    for (name, model) in settings.named_models.iter().filter(|(_, model)| model.server().is_none()) {
        ready(&format!("language {name}"), &models.language(model.model.as_deref()).await?)?;
    }
    Ok(())
}
