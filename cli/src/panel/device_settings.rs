//! The part of `jarvis.toml` that the dashboard reads and writes.

use std::path::PathBuf;

use jarvis_audio::{DeviceKind, device_names};
use jarvis_panel::{changed_fields, write_settings};
use jarvis_protocol::{DeviceSettings, ErrorCode, Refusal, SettingsView};
use parking_lot::{Mutex, MutexGuard};

use crate::settings::Settings;

const READ_AT_START: [&str; 5] = ["voice", "speech_model", "wake_word", "language_model", "retention_days"];

pub struct SettingsFile {
    path: PathBuf,
    has_audio: bool,
    /// What was read at the start. Its lock also makes writers take turns.
    in_force: Mutex<DeviceSettings>,
}

impl SettingsFile {
    pub fn new(path: PathBuf, settings: &Settings, has_audio: bool) -> Self {
        Self { path, has_audio, in_force: Mutex::new(editable(settings)) }
    }

    pub fn core_starts_with(&self, settings: &Settings) {
        let (now, mut kept) = (editable(settings), self.in_force());
        (kept.language_model, kept.retention_days) = (now.language_model, now.retention_days);
    }

    pub fn audio_starts_with(&self, settings: &Settings) {
        let (now, mut kept) = (editable(settings), self.in_force());
        (kept.voice, kept.speech_model, kept.wake_word) = (now.voice, now.speech_model, now.wake_word);
    }

    pub async fn view(&self) -> Result<SettingsView, Refusal> {
        let settings = self.read()?;
        let changed = changed_fields(&self.in_force(), &settings);
        let after_restart =
            changed.into_iter().filter(|field| READ_AT_START.contains(field)).map(Into::into).collect();
        let has_audio = self.has_audio;
        let names = move |kind| if has_audio { device_names(kind) } else { Vec::new() };
        let listing =
            tokio::task::spawn_blocking(move || [DeviceKind::Microphone, DeviceKind::Speaker].map(names));
        let [microphones, speakers] = listing.await.unwrap_or_default();
        Ok(SettingsView { settings, microphones, speakers, after_restart })
    }

    /// Gives all of the file's settings, as they are afterwards.
    pub fn write(&self, wanted: &DeviceSettings) -> Result<Settings, Refusal> {
        let _turn = self.in_force();
        write_settings(&self.path, &self.read()?, wanted, |text| Settings::check(text).map_err(malformed))
    }

    fn read(&self) -> Result<DeviceSettings, Refusal> {
        Ok(editable(&Settings::load(&self.path).map_err(malformed)?))
    }

    fn in_force(&self) -> MutexGuard<'_, DeviceSettings> {
        self.in_force.lock()
    }
}

fn malformed(error: anyhow::Error) -> Refusal {
    Refusal::new(ErrorCode::Malformed, format!("{error:#}"))
}

fn editable(settings: &Settings) -> DeviceSettings {
    let Settings { bridge, hearing, speech, language, memory, desktop, .. } = settings.clone();
    DeviceSettings {
        microphone: bridge.microphone,
        speaker: bridge.speaker,
        voice: speech.voice,
        speech_model: hearing.speech_model,
        language_model: language.model,
        wake_word: hearing.wake_word,
        retention_days: memory.retention_days.map(|days| days.get().into()),
        hear_meetings: bridge.hear_meetings,
        speak_in_meetings: bridge.speak_in_meetings,
        only_in_meetings: bridge.only_in_meetings,
        working_hours: bridge.working_hours,
        excluded_applications: desktop.excluded_applications,
    }
}
