//! Speech to text and voices on a server, behind the same blocking traits as the local ones.

use std::time::Duration;

use anyhow::Result;
use jarvis_providers::{TranscriptionService, VoiceService};
use tokio::{runtime::Handle, task::block_in_place, time::sleep};

use crate::{
    AbortHandle, Aborted, HearingSettings, SAMPLE_RATE, SpeechToText, TextToSpeech, Vocabulary,
    hearing::{is_silent, spoken_words},
    speakable,
};

const CHECK_ABORT_EVERY: Duration = Duration::from_millis(50);

pub struct ServedWhisper {
    service: TranscriptionService,
    language: &'static str,
    /// Its terms are never sent.
    vocabulary: Vocabulary,
    waiter: Waiter,
}

impl ServedWhisper {
    /// Call it within a multi-threaded tokio runtime, which must outlive it.
    pub fn new(url: &str, settings: &HearingSettings) -> Result<Self> {
        let service =
            TranscriptionService::new(url, &settings.speech_model, settings.api_key_env.as_deref())?;
        Ok(Self {
            service,
            language: settings.language_code()?,
            vocabulary: Vocabulary::default(),
            waiter: Waiter::new(),
        })
    }
}

impl SpeechToText for ServedWhisper {
    fn transcribe(&mut self, samples: &[f32]) -> Result<String> {
        if is_silent(samples) {
            return Ok(String::new());
        }
        let text = self.waiter.wait(self.service.transcribe(samples, SAMPLE_RATE, self.language))?;
        Ok(self.vocabulary.with_ticket_keys(&spoken_words(&text)))
    }

    fn vocabulary(&self) -> Vocabulary {
        self.vocabulary.clone()
    }

    fn abort_handle(&self) -> AbortHandle {
        self.waiter.abort.clone()
    }

    fn is_served(&self) -> bool {
        true
    }
}

pub struct ServedVoice {
    service: VoiceService,
    waiter: Waiter,
}

impl ServedVoice {
    /// Call it within a multi-threaded tokio runtime, which must outlive it.
    pub fn new(service: VoiceService) -> Self {
        Self { service, waiter: Waiter::new() }
    }
}

impl TextToSpeech for ServedVoice {
    fn synthesize(&self, text: &str) -> Result<Vec<f32>> {
        match speakable(text) {
            words if words.contains(char::is_alphanumeric) => {
                self.waiter.wait(self.service.synthesize(&words))
            }
            _ => Ok(Vec::new()),
        }
    }

    fn sample_rate(&self) -> u32 {
        VoiceService::SAMPLE_RATE
    }

    fn abort_handle(&self) -> AbortHandle {
        self.waiter.abort.clone()
    }
}

/// Waits for a request on whichever thread calls. Once aborted, it sends nothing more.
struct Waiter {
    runtime: Handle,
    abort: AbortHandle,
}

impl Waiter {
    fn new() -> Self {
        Self { runtime: Handle::current(), abort: AbortHandle::default() }
    }

    fn wait<T>(&self, request: impl Future<Output = Result<T>>) -> Result<T> {
        let aborted = async {
            while !self.abort.is_aborted() {
                sleep(CHECK_ABORT_EVERY).await;
            }
        };
        let racing = async {
            tokio::select! {
                biased;
                () = aborted => Err(Aborted.into()),
                outcome = request => outcome,
            }
        };
        block_in_place(|| self.runtime.block_on(racing))
    }
}
