//! What the tests share: real models, a person's voice, and a running Bridge.

use std::path::{Path, PathBuf};

use jarvis_audio::{
    Attention, DeviceKind, Hearing, HearingSettings, Listener, Piper, TextToSpeech, Whisper, write_wav,
};
use jarvis_bridge::{Audio, Bridge, BridgeEvent, BridgeParts, Desk, Engines, Input, Output, Status, Tools};
use jarvis_local_tools::Toolbox;
use jarvis_protocol::{Join, SessionType, Track};
use jarvis_providers::{Models, OnnxEnvironment, SpeechSettings};
use tempfile::TempDir;
use tokio::sync::{Mutex, MutexGuard, mpsc};

use crate::scripted_core::{ScriptedCore, within_deadline};

pub const DEVICE: &str = "laptop";

/// Tests take turns, since each keeps two cores busy and some run in real time.
pub async fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::const_new(());
    TURN.lock().await
}

pub struct Scene {
    pub settings: HearingSettings,
    pub kind: SessionType,
    folder: TempDir,
    onnx: OnnxEnvironment,
    whisper: PathBuf,
    wake: PathBuf,
    voice: PathBuf,
    person: Piper,
}

pub struct Running {
    pub bridge: Bridge,
    pub core: ScriptedCore,
    events: mpsc::Receiver<BridgeEvent>,
    pub seen: Vec<BridgeEvent>,
}

impl Scene {
    pub async fn new() -> Self {
        let models = Models::new().unwrap();
        // One thread, as two wait for each other on a busy machine.
        let settings = HearingSettings { threads: 1, ..HearingSettings::default() };
        let onnx = models.onnx_environment().await.unwrap();
        Self {
            kind: SessionType::Background,
            folder: tempfile::tempdir().unwrap(),
            whisper: models.whisper(&settings.speech_model).await.unwrap(),
            wake: models.wake_front_end().await.unwrap(),
            voice: models.voice(&SpeechSettings::default().voice).await.unwrap(),
            person: Piper::load(&onnx, &models.voice("en_US-john-medium").await.unwrap())
                .unwrap()
                .repeatable(),
            settings,
            onnx,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A WAV file of someone saying each line, after the line's seconds of silence.
    pub fn recording(&self, name: &str, lines: &[(f32, &str)]) -> PathBuf {
        let mut samples = Vec::new();
        for (pause, line) in lines {
            samples.resize(samples.len() + (pause * self.person.sample_rate() as f32) as usize, 0.0);
            samples.extend(self.person.synthesize(line).unwrap());
        }
        write_wav(&self.path(name), &samples, self.person.sample_rate()).unwrap();
        self.path(name)
    }

    pub fn line(&self, name: &str, line: &str) -> PathBuf {
        self.recording(name, &[(0.3, line)])
    }

    /// In lower case.
    pub fn transcribe(&self, wav: &Path) -> String {
        let listener = Listener::new(&self.onnx, &self.wake, Track::Loopback, &self.settings).unwrap();
        let whisper = Whisper::load(&self.whisper, &self.settings).unwrap();
        let mut hearing = Hearing::new(listener, whisper, Attention::new(Track::Loopback, &self.settings));
        hearing.hear_file(wav).unwrap().text.to_lowercase()
    }

    pub fn audio(&self, input: Input, output: Output) -> Audio {
        let whisper = Box::new(Whisper::load(&self.whisper, &self.settings).unwrap());
        let mut engines = Engines::new(&self.onnx, &self.wake, whisper, None, &self.settings).unwrap();
        if !matches!(output, Output::Silent) {
            engines.voice =
                Some(std::sync::Arc::new(Piper::load(&self.onnx, &self.voice).unwrap().repeatable()));
        }
        Audio { settings: self.settings.clone(), engines, input, output }
    }

    /// The Core has not yet welcomed it.
    pub async fn dial(&self, input: Input, output: Output) -> Running {
        let audio = Some(self.audio(input, output));
        Running::start(ScriptedCore::new(self.kind), &self.path("outbox"), audio, None).await
    }

    pub async fn start(&self, input: Input, output: Output) -> Running {
        let mut running = self.dial(input, output).await;
        running.core.welcome().await;
        running
    }
}

impl Running {
    pub async fn start(
        core: ScriptedCore,
        outbox: &Path,
        audio: Option<Audio>,
        tools: Option<Toolbox>,
    ) -> Self {
        Self::with_tools(core, outbox, audio, tools.map(|desktop| Tools { desktop, code: None })).await
    }

    pub async fn with_tools(
        core: ScriptedCore,
        outbox: &Path,
        audio: Option<Audio>,
        tools: Option<Tools>,
    ) -> Self {
        Self::at_desk(core, outbox, audio, tools, None).await
    }

    pub async fn at_desk(
        core: ScriptedCore,
        outbox: &Path,
        audio: Option<Audio>,
        tools: Option<Tools>,
        desk: Option<Desk>,
    ) -> Self {
        let (dialer, join) = (core.dialer.clone(), Join::Latest(core.session.kind));
        let parts =
            BridgeParts { dialer, join, device: DEVICE.into(), outbox: outbox.into(), audio, tools, desk };
        let (bridge, events) = Bridge::start(parts).await.unwrap();
        Self { bridge, core, events, seen: Vec::new() }
    }

    /// Waits for the next such event.
    pub async fn event(&mut self, what: &str, wanted: impl Fn(&BridgeEvent) -> bool) -> BridgeEvent {
        loop {
            let event = within_deadline(&format!("{what}, after {:?}", self.seen), self.events.recv()).await;
            self.seen.push(event.clone());
            if wanted(&event) {
                return event;
            }
        }
    }

    pub async fn status(&mut self, what: &str, wanted: impl Fn(&Status) -> bool) {
        self.event(what, |event| matches!(event, BridgeEvent::Status(status) if wanted(status))).await;
    }

    /// Waits until each of these devices has been reported ready, in any order.
    pub async fn ready(&mut self, kinds: &[DeviceKind]) {
        for _ in kinds {
            self.status(
                "a device",
                |status| matches!(status, Status::DeviceReady { kind, .. } if kinds.contains(kind)),
            )
            .await;
        }
    }

    /// Waits for the files to end, checks that nothing unexpected was sent, and stops.
    pub async fn finish(mut self) -> Vec<BridgeEvent> {
        self.event("the files to end", |event| *event == BridgeEvent::Finished).await;
        self.stop().await
    }

    pub async fn stop(mut self) -> Vec<BridgeEvent> {
        assert_eq!(self.core.leftover(), None);
        self.bridge.stop().await;
        self.seen.extend(std::iter::from_fn(|| self.events.try_recv().ok()));
        self.seen
    }

    /// Adds to `seen` all that has been sent so far.
    pub fn catch_up(&mut self) {
        self.seen.extend(std::iter::from_fn(|| self.events.try_recv().ok()));
    }
}
