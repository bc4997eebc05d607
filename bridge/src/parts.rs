//! What a Bridge is made from.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use jarvis_audio::{HearingSettings, Listener, SpeechToText, TextToSpeech};
use jarvis_client::Dialer;
use jarvis_coding::Workshop;
use jarvis_local_tools::Toolbox;
use jarvis_protocol::{Join, Track};
use ort::environment::Environment;

use crate::BridgeSettings;

pub struct BridgeParts {
    pub dialer: Dialer,
    /// With `Latest(Background)`, the Bridge moves on to each new day's Session.
    pub join: Join,
    /// This computer's name. It is the Connection's link id, and the device of all that is heard.
    pub device: String,
    /// The folder in which what is heard waits for the Core. Bridges of the same User and Core may share it.
    /// Its name also tells this Core's code runs from another's.
    pub outbox: PathBuf,
    /// With none, the Bridge neither hears nor speaks.
    pub audio: Option<Audio>,
    pub tools: Option<Tools>,
    /// With none, it stores no switch, notices no meeting and sends no `Panel` event.
    pub desk: Option<Desk>,
}

/// For the Bridge that stays on all day.
pub struct Desk {
    pub settings: BridgeSettings,
    /// Where the switches and the day are kept.
    pub state_file: PathBuf,
    /// Of the desktop whose window titles may show a call.
    pub environment: jarvis_local_tools::Environment,
}

pub struct Tools {
    pub desktop: Toolbox,
    /// With none, the code tools are not offered.
    pub code: Option<Workshop>,
}

pub struct Audio {
    pub settings: HearingSettings,
    pub engines: Engines,
    pub input: Input,
    pub output: Output,
}

#[derive(Clone, Debug)]
pub enum Input {
    /// The microphone, and system loopback in a meeting or if the settings ask for it.
    Devices,
    /// In place of the microphone, one after another, as fast as they can be heard.
    Files(Vec<PathBuf>),
}

#[derive(Clone, Debug)]
pub enum Output {
    Speaker,
    /// Every spoken reply, in one file.
    Wav(PathBuf),
    Silent,
}

pub struct Engines {
    pub onnx: Environment,
    /// The folder that a `Listener` loads its models from.
    pub wake_front_end: PathBuf,
    pub speech_to_text: Box<dyn SpeechToText>,
    /// Needed unless the output is `Silent`.
    pub voice: Option<Arc<dyn TextToSpeech>>,
}

impl Engines {
    pub fn new(
        onnx: &Environment,
        wake_front_end: &Path,
        speech_to_text: Box<dyn SpeechToText>,
        voice: Option<Arc<dyn TextToSpeech>>,
        settings: &HearingSettings,
    ) -> anyhow::Result<Self> {
        // Each track loads its own later. A damaged file should stop the start, and not a thread.
        Listener::new(onnx, wake_front_end, Track::Microphone, settings)?;
        Ok(Self { onnx: onnx.clone(), wake_front_end: wake_front_end.to_owned(), speech_to_text, voice })
    }
}
