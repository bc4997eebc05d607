//! Microphone, loopback and speaker. Every call here may block: use a thread.

#[cfg(not(feature = "devices"))]
mod absent;
#[cfg(feature = "devices")]
mod system;
#[cfg(target_os = "linux")]
mod users;

use std::{
    fmt,
    time::{Duration, Instant},
};

#[cfg(not(feature = "devices"))]
pub use absent::{Playback, Recorder, device_names};
#[cfg(feature = "devices")]
pub use system::{Playback, Recorder, device_names};
#[cfg(target_os = "linux")]
pub use users::MicrophoneUsers;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeviceKind {
    Microphone,
    /// What the computer plays.
    Loopback,
    Speaker,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Microphone => "microphone",
            Self::Loopback => "system loopback",
            Self::Speaker => "speaker",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    pub name: String,
    pub sample_rate: u32,
    pub channels: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot use the {kind}: {cause}; {remedy}")]
pub struct DeviceError {
    pub kind: DeviceKind,
    pub cause: String,
    pub remedy: &'static str,
}

/// Mono samples at the device's rate.
#[derive(Debug)]
pub struct Block {
    /// When the first sample was captured, on the `Timeline`.
    pub start: Duration,
    pub samples: Vec<f32>,
    /// Audio that was lost after these samples.
    pub gap: Option<Duration>,
}

/// The one monotonic clock of microphone, loopback and playback.
#[derive(Clone, Copy, Debug)]
pub struct Timeline(Instant);

impl Timeline {
    pub fn start() -> Self {
        Self::started_at(Instant::now())
    }

    pub fn started_at(origin: Instant) -> Self {
        Self(origin)
    }

    pub fn now(self) -> Duration {
        self.0.elapsed()
    }
}

/// Opens the system's default device of this kind, and closes it again.
pub fn probe(kind: DeviceKind) -> Result<DeviceInfo, DeviceError> {
    match kind {
        DeviceKind::Speaker => Playback::open().map(|playback| playback.info().clone()),
        _ => Recorder::open(kind, None, Timeline::start()).map(|recorder| recorder.info().clone()),
    }
}
