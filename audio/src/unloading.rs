//! Whisper and Piper that leave memory while they are idle, and come back at the next word.

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use jarvis_on_demand::OnDemand;
use ort::environment::Environment;
use parking_lot::Mutex;

use crate::{AbortHandle, HearingSettings, Piper, SpeechToText, TextToSpeech, Vocabulary, Whisper};

pub struct UnloadingWhisper {
    whisper: OnDemand<Mutex<Whisper>>,
    vocabulary: Vocabulary,
    abort: AbortHandle,
    unwanted: Option<AbortHandle>,
}

impl UnloadingWhisper {
    /// It is loaded now, so that a broken file is noticed.
    pub fn load(path: PathBuf, settings: HearingSettings, idle: Duration) -> Result<Self> {
        let (vocabulary, abort) = (Vocabulary::default(), AbortHandle::default());
        let handles = (vocabulary.clone(), abort.clone());
        let load = move || Ok(Mutex::new(Whisper::load(&path, &settings)?.with_handles(handles.clone())));
        let whisper = OnDemand::new(Some(idle), load)?;
        whisper.get()?;
        Ok(Self { whisper, vocabulary, abort, unwanted: None })
    }

    fn with<T>(&self, work: impl FnOnce(&mut Whisper) -> T) -> Result<T> {
        let loaded = self.whisper.get()?;
        let mut whisper = loaded.lock();
        whisper.give_up_on(self.unwanted.clone());
        Ok(work(&mut whisper))
    }
}

impl SpeechToText for UnloadingWhisper {
    fn transcribe(&mut self, samples: &[f32]) -> Result<String> {
        self.with(|whisper| whisper.transcribe(samples))?
    }

    fn preview(&mut self, samples: &[f32]) -> Option<String> {
        self.with(|whisper| whisper.preview(samples)).ok()?
    }

    fn give_up_on(&mut self, unwanted: Option<AbortHandle>) {
        self.unwanted = unwanted;
    }

    fn vocabulary(&self) -> Vocabulary {
        self.vocabulary.clone()
    }

    fn abort_handle(&self) -> AbortHandle {
        self.abort.clone()
    }
}

pub struct UnloadingPiper {
    piper: OnDemand<Piper>,
    sample_rate: u32,
}

impl UnloadingPiper {
    pub fn load(environment: Environment, onnx: PathBuf, idle: Duration) -> Result<Self> {
        let piper = OnDemand::new(Some(idle), move || Piper::load(&environment, &onnx))?;
        Ok(Self { sample_rate: piper.get()?.sample_rate(), piper })
    }
}

impl TextToSpeech for UnloadingPiper {
    fn synthesize(&self, text: &str) -> Result<Vec<f32>> {
        self.piper.get()?.synthesize(text)
    }

    fn sample_rate(&self) -> u32 {
        self.sample_rate
    }
}
