//! Microphone, loopback and speaker, through cpal. Every call here may block: use a thread.

mod capture;
mod choice;
mod error;
mod host;
mod playback;
#[cfg(target_os = "linux")]
mod users;

use std::time::{Duration, Instant};

pub use capture::{Block, Recorder};
pub use choice::device_names;
pub use error::DeviceError;
pub use host::{DeviceInfo, DeviceKind};
pub use playback::Playback;
#[cfg(target_os = "linux")]
pub use users::MicrophoneUsers;

/// The one monotonic clock of microphone, loopback and playback.
#[derive(Clone, Copy, Debug)]
pub struct Timeline(Instant);

impl Timeline {
    pub fn start() -> Self {
        Self(Instant::now())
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
