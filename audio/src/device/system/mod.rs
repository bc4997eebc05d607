//! The system's devices, through cpal.

mod capture;
mod choice;
mod error;
mod host;
mod playback;

pub use capture::Recorder;
pub use choice::device_names;
pub use playback::Playback;
