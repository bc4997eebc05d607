//! Fetching models. Each is fetched once, into a cache that every home shares.

mod cache;
mod catalogue;
mod convert;
mod hub;
mod progress;
mod wheel;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail};
pub use cache::Presence;
pub use catalogue::{
    FALLBACK_LANGUAGE_MODEL, MEMORY_MODEL, PREFERRED_LANGUAGE_MODEL, RERANKING_MODEL, Wanted,
};
use ort::environment::Environment;
use parking_lot::Mutex;

use self::{
    cache::Entry,
    catalogue::{Origin, Recipe, Source},
    convert::Unsuitable,
    hub::{Hub, Refused},
};
use crate::Hardware;

/// The model cache. No method touches the network for a model that is already there.
#[derive(Clone, Debug)]
pub struct Models {
    folder: PathBuf,
    hub: Hub,
    is_offline: bool,
    unload_after: Option<Duration>,
}

impl Models {
    /// The folder that `JARVIS_MODELS` names, or `jarvis/models` in the platform's cache folder.
    pub fn new() -> Result<Self> {
        let chosen = std::env::var_os("JARVIS_MODELS").filter(|folder| !folder.is_empty());
        let folder = chosen
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("jarvis/models")))
            .context("this user has no cache folder; set JARVIS_MODELS to a folder for models")?;
        Ok(Self::at(std::path::absolute(folder)?))
    }

    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), hub: Hub::default(), is_offline: false, unload_after: None }
    }

    /// Fetches from this hub, instead of `HF_ENDPOINT` or huggingface.co.
    pub fn with_hub(self, endpoint: impl Into<String>) -> Self {
        Self { hub: Hub { endpoint: Some(endpoint.into()), ..self.hub }, ..self }
    }

    /// Keeps `progress` at the bytes so far, and in all, of the file that is coming from the hub.
    pub fn with_progress(self, progress: tokio::sync::watch::Sender<(u64, u64)>) -> Self {
        Self { hub: Hub { progress: Some(progress), ..self.hub }, ..self }
    }

    /// If so, a model that needs a download is an error. The user's own folders are still converted.
    pub fn offline(self, is_offline: bool) -> Self {
        Self { is_offline, ..self }
    }

    /// A model that has been idle for so long leaves memory, until it is next needed.
    pub fn unloading_after(self, unload_after: Option<Duration>) -> Self {
        Self { unload_after, ..self }
    }

    pub fn unload_after(&self) -> Option<Duration> {
        self.unload_after
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The process's one ONNX Runtime environment.
    pub async fn onnx_environment(&self) -> Result<Environment> {
        self.onnx_on_demand().await?()
    }

    /// The same, fetched now but loaded only by the first call.
    pub async fn onnx_on_demand(
        &self,
    ) -> Result<impl Fn() -> Result<Environment> + Clone + Send + Sync + use<>> {
        let library = self.fetch(Wanted::OnnxRuntime).await?;
        Ok(move || Self::load_onnx(&library))
    }

    fn load_onnx(library: &Path) -> Result<Environment> {
        static SHARED: Mutex<Option<Environment>> = Mutex::new(None);
        let mut shared = SHARED.lock();
        if let Some(environment) = &*shared {
            return Ok(environment.clone());
        }
        let builder = ort::init_from(library).map_err(|cause| {
            anyhow!("ONNX Runtime does not load ({cause}); it needs glibc 2.28 or macOS 14, or later")
        })?;
        let environment = builder.with_name("jarvis").with_telemetry(false).build()?;
        Ok(shared.insert(environment).clone())
    }

    /// A ggml file for whisper.cpp. See [`Wanted::Whisper`].
    pub async fn whisper(&self, name: &str) -> Result<PathBuf> {
        self.fetch(Wanted::Whisper(name)).await
    }

    /// A folder with `melspectrogram.onnx`, `embedding_model.onnx` and `silero_vad.onnx`.
    pub async fn wake_front_end(&self) -> Result<PathBuf> {
        self.fetch(Wanted::WakeFrontEnd).await
    }

    /// A Piper voice's `.onnx` file, with its `.onnx.json` beside it. See [`Wanted::Voice`].
    pub async fn voice(&self, name: &str) -> Result<PathBuf> {
        self.fetch(Wanted::Voice(name)).await
    }

    /// A folder with `model.onnx` and `tokenizer.json`.
    pub async fn embedding(&self) -> Result<PathBuf> {
        self.fetch(Wanted::Embedding).await
    }

    /// A folder with `tokenizer.json`, and `model.onnx` or `onnx/model.onnx`. See [`Wanted::Encoder`].
    pub async fn encoder(&self, name: &str) -> Result<PathBuf> {
        self.fetch(Wanted::Encoder(name)).await
    }

    /// A GGUF file. With no name, the default that is cached, or else the best that the hub gives.
    pub async fn language(&self, name: Option<&str>) -> Result<PathBuf> {
        match name.or_else(|| self.settled_default()) {
            Some(name) => self.fetch(Wanted::Language(Some(name))).await,
            None => self.preferred_language().await,
        }
    }

    /// Like `language(None)`, but asks the hub for the preferred model even if the fallback is cached.
    pub async fn preferred_language(&self) -> Result<PathBuf> {
        let fallback = Wanted::Language(Some(FALLBACK_LANGUAGE_MODEL));
        match self.fetch(Wanted::Language(Some(Hardware::here().language_model()))).await {
            Err(error) if error.is::<Refused>() => eprintln!(
                "The model hub refused {PREFERRED_LANGUAGE_MODEL}. Going on with the smaller \
                 {FALLBACK_LANGUAGE_MODEL}; `jarvis setup` asks again."
            ),
            Err(error) if matches!(self.presence(fallback), Presence::Ready(_)) => {
                eprintln!("Staying with {FALLBACK_LANGUAGE_MODEL}: {error:#}");
            }
            settled => return settled,
        }
        self.fetch(fallback).await
    }

    /// Any model, fetched if need be.
    pub async fn obtain(&self, wanted: Wanted<'_>) -> Result<PathBuf> {
        match wanted {
            Wanted::Language(name) => self.language(name).await,
            other => self.fetch(other).await,
        }
    }

    /// Whether a model could be used now. Touches no network.
    pub fn presence(&self, wanted: Wanted) -> Presence {
        let wanted = match wanted {
            Wanted::Language(None) => Wanted::Language(self.settled_default()),
            named => named,
        };
        match wanted.source() {
            Ok(Source::Own(path)) => Presence::Ready(path),
            Ok(Source::Cached { key, file, .. }) => Entry::new(&self.folder, &key, file).presence(),
            Err(error) => Presence::Unusable(format!("{error:#}")),
        }
    }

    /// The default language model that an earlier start ended up with.
    fn settled_default(&self) -> Option<&'static str> {
        [PREFERRED_LANGUAGE_MODEL, FALLBACK_LANGUAGE_MODEL]
            .into_iter()
            .find(|name| self.presence(Wanted::Language(Some(name))) != Presence::Missing)
    }

    async fn fetch(&self, wanted: Wanted<'_>) -> Result<PathBuf> {
        match wanted.source()? {
            Source::Own(path) => Ok(path),
            Source::Cached { key, file, recipe } => {
                let entry = Entry::new(&self.folder, &key, file);
                entry.get_or_make(|folder| self.make(recipe, folder)).await
            }
        }
    }

    async fn make(&self, recipe: Recipe, folder: PathBuf) -> Result<()> {
        if self.is_offline
            && let Some(download) = recipe.download()
        {
            bail!(
                "{download} is not in the model cache, and `offline = true` forbids downloading it; run \
                 this command once without that setting, or copy the cache from another computer"
            );
        }
        match recipe {
            Recipe::Wheel(wheel) => wheel.unpack_into(&folder).await,
            Recipe::Download { repository, files } => {
                for (remote, local) in files {
                    self.hub.download(&repository, &remote, &folder.join(local)).await?;
                }
                Ok(())
            }
            Recipe::Whisper(origin) => convert::whisper(&self.hub, &origin, &folder).await,
            Recipe::Bert(origin) => match (convert::bert(&self.hub, &origin, &folder).await, origin) {
                // A repository that cannot be converted may publish an ONNX file in the usual place.
                (Err(error), Origin::Hub(repository))
                    if error.is::<Refused>() || error.is::<Unsuitable>() =>
                {
                    let published = catalogue::onnx_download(repository, catalogue::USUAL_ONNX_FILE.into());
                    Box::pin(self.make(published, folder)).await.or(Err(error))
                }
                (outcome, _) => outcome,
            },
            Recipe::Llama(origin) => convert::llama(&self.hub, &origin, &folder).await,
        }
    }
}
