//! Fetching models where the dashboard can watch.

use std::{collections::BTreeMap, pin::pin, time::Duration};

use anyhow::Result;
use jarvis_bridge::Output;
use jarvis_memory::EmbeddingSettings;
use jarvis_panel::{Board, PanelError, PanelFolder};
use jarvis_protocol::{ModelState, PanelEvent, SetupState};
use jarvis_providers::{Models, Presence, Wanted};
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

use crate::{memory_models::local_model, settings::Settings};

const SHOW_PROGRESS_EVERY: Duration = Duration::from_millis(250);

/// What a model is for, in the order of fetching.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Job {
    Routing,
    Memory,
    Language,
    WakeWord,
    SpeechToText,
    Voice,
}

impl Job {
    pub const OF_CORE: [Self; 3] = [Self::Routing, Self::Memory, Self::Language];

    pub fn of_audio(output: &Output) -> &'static [Self] {
        match output {
            Output::Silent => &[Self::WakeWord, Self::SpeechToText],
            _ => &[Self::WakeWord, Self::SpeechToText, Self::Voice],
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Routing => "Understanding requests",
            Self::Memory => "Memory",
            Self::Language => "Language model",
            Self::WakeWord => "Wake word",
            Self::SpeechToText => "Speech to text",
            Self::Voice => "Voice",
        }
    }

    /// None for a model on a server, or one that a Preference stands before.
    fn model(self, settings: &Settings) -> Option<Wanted<'_>> {
        let Settings { hearing, speech, language, preferences, .. } = settings;
        match self {
            Self::Routing => Some(Wanted::Embedding),
            Self::Memory => local_model(&settings.memory.embedding).map(Wanted::Encoder),
            Self::Language => {
                language.server().is_none().then_some(Wanted::Language(language.model.as_deref()))
            }
            Self::WakeWord => Some(Wanted::WakeFrontEnd),
            Self::SpeechToText => (hearing.url.is_none() && preferences.speech_model.is_none())
                .then_some(Wanted::Whisper(&hearing.speech_model)),
            Self::Voice => (speech.server().is_none() && preferences.voice.is_none())
                .then_some(Wanted::Voice(&speech.voice)),
        }
    }

    fn state(self, is_ready: bool) -> ModelState {
        ModelState { job: self.name().into(), is_ready, progress: None, error: None }
    }
}

pub struct Downloads {
    board: Board,
    folder: PanelFolder,
    states: Mutex<BTreeMap<Job, ModelState>>,
    retry: Notify,
}

impl Downloads {
    pub fn new(board: Board, folder: PanelFolder) -> Self {
        Self { board, folder, states: Mutex::default(), retry: Notify::new() }
    }

    /// Lists their models, each as ready or waiting.
    pub fn expect(&self, jobs: &[Job], settings: &Settings) -> Result<()> {
        let models = settings.models()?;
        self.change(|states| {
            for job in jobs {
                match job.model(settings) {
                    Some(model) => {
                        states.insert(*job, job.state(matches!(models.presence(model), Presence::Ready(_))))
                    }
                    None => states.remove(job),
                };
            }
        });
        Ok(())
    }

    /// Stops at the first that fails.
    pub async fn fetch(&self, jobs: &[Job], settings: &Settings) -> Result<()> {
        self.expect(jobs, settings)?;
        for (job, model) in jobs.iter().filter_map(|job| Some((*job, job.model(settings)?))) {
            match self.fetch_one(job, model, settings.models()?).await {
                Ok(()) => self.show(job, job.state(true)),
                // The Core then uses routing's copy of it.
                Err(_) if job == Job::Memory && settings.memory.embedding == EmbeddingSettings::default() => {
                    self.change(|states| drop(states.remove(&job)))
                }
                Err(error) => {
                    self.failed(job, &error);
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    async fn fetch_one(&self, job: Job, model: Wanted<'_>, models: Models) -> Result<()> {
        let (sender, mut progress) = watch::channel((0, 0));
        let models = models.with_progress(sender);
        let mut fetching = pin!(models.obtain(model));
        loop {
            if let Ok(fetched) = tokio::time::timeout(SHOW_PROGRESS_EVERY, &mut fetching).await {
                return fetched.map(drop);
            }
            if progress.has_changed().unwrap_or(false) {
                let progress = Some(*progress.borrow_and_update());
                self.show(job, ModelState { progress, ..job.state(false) });
            }
        }
    }

    pub fn failed(&self, job: Job, error: &anyhow::Error) {
        self.show(job, ModelState { error: Some(format!("{error:#}")), ..job.state(false) });
    }

    pub fn retry(&self) {
        self.retry.notify_one();
    }

    pub async fn retried(&self) {
        self.retry.notified().await;
    }

    pub fn finish_first_run(&self) -> Result<(), PanelError> {
        self.folder.finish_first_run().inspect(|()| self.change(|_| {}))
    }

    fn show(&self, job: Job, state: ModelState) {
        self.change(|states| drop(states.insert(job, state)));
    }

    fn change(&self, change: impl FnOnce(&mut BTreeMap<Job, ModelState>)) {
        let mut states = self.states.lock();
        change(&mut states);
        let models = states.values().cloned().collect();
        self.board
            .publish(PanelEvent::Setup(SetupState { is_first_run: self.folder.is_first_run(), models }));
    }
}
