//! What the models run on, and how long each stage of a spoken turn takes here.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use jarvis_audio::{Resampler, SAMPLE_RATE};
use jarvis_protocol::{ModelRequest, PromptMessage, Role};
use jarvis_providers::Hardware;
use tokio::sync::mpsc::unbounded_channel;

use super::Report;
use crate::{
    settings::Settings,
    voice::{load_speech_to_text, load_voice},
};

const QUESTION: &str = "What is the difference between a thread and a process?";
const REPLY_TOKENS: u32 = 12;

/// A server is left out, since it may charge.
pub(super) async fn check(report: &Report, settings: &Settings) -> Result<()> {
    report.prefer("hardware", hardware())?;
    if settings.hearing.url.is_none() && settings.speech.server().is_none() {
        report.prefer("speech speed", speech(settings).await)?;
    }
    if settings.language.server().is_none() {
        report.prefer("language speed", language(settings).await)?;
    }
    Ok(())
}

fn hardware() -> Result<String> {
    let backends = [
        (cfg!(feature = "cuda"), "CUDA"),
        (cfg!(feature = "vulkan"), "Vulkan"),
        (cfg!(any(feature = "metal", all(target_os = "macos", target_arch = "aarch64"))), "Metal"),
    ];
    let backend =
        backends.iter().find(|(is_built, _)| *is_built).map_or("the processor alone", |(_, name)| name);
    let Hardware { cores, gigabytes } = Hardware::here();
    let found = format!("{cores} processor(s) and {gigabytes} GB; built for {backend}");
    // `cargo install` does not read the checkout's .cargo/config.toml.
    ensure!(
        option_env!("GGML_LLAMAFILE").is_some(),
        "{found}, without Whisper's fastest kernels; install it again with GGML_LLAMAFILE=ON"
    );
    Ok(found)
}

async fn speech(settings: &Settings) -> Result<String> {
    let (voice, mut speech_to_text) = (load_voice(settings).await?, load_speech_to_text(settings).await?);
    let started = Instant::now();
    let samples = voice.synthesize(QUESTION)?;
    let speaking = started.elapsed().as_millis();
    let (samples, started) =
        (Resampler::convert(&samples, voice.sample_rate(), SAMPLE_RATE)?, Instant::now());
    speech_to_text.transcribe(&samples)?;
    Ok(format!(
        "a sentence takes {} ms to transcribe, and {speaking} ms to synthesise",
        started.elapsed().as_millis()
    ))
}

async fn language(settings: &Settings) -> Result<String> {
    let model = settings.language.open(&settings.models()?).await?;
    let request = |text: &str, max_tokens| {
        let messages = vec![PromptMessage { role: Role::User, text: text.into() }];
        ModelRequest { messages, max_tokens, ..Default::default() }
    };
    // This one loads it.
    model.generate(request("Hello", 1), unbounded_channel().0).await?;
    let ((tokens, mut arriving), started) = (unbounded_channel(), Instant::now());
    let first = async { arriving.recv().await.map(|_| started.elapsed()) };
    let (reply, first) = tokio::join!(model.generate(request(QUESTION, REPLY_TOKENS), tokens), first);
    let (later, first) =
        (reply?.used.map_or(0, |used| used.output.saturating_sub(1)), first.context("it wrote nothing")?);
    let pace = f64::from(later) / (started.elapsed() - first).as_secs_f64();
    Ok(format!("the first word comes after {} ms, and then {pace:.0} tokens a second", first.as_millis()))
}
