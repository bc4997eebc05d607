//! Hearing and speaking
mod speech;
pub use speech::{Clauses, Piper, TextToSpeech, WavFile, speakable, write_wav};
mod file;
mod hearing;
mod resample;
pub use file::{AudioFile, AudioFileError, FileProblem};
pub use hearing::*;
pub use resample::{Resampler, UnsupportedRate};
mod device;
#[cfg(target_os = "linux")]
pub use device::MicrophoneUsers;
pub use device::{
    Block, DeviceError, DeviceInfo, DeviceKind, Playback, Recorder, Timeline, device_names, probe,
};
mod canceller;
mod headphones;
pub use canceller::{EchoCanceller, Reference};
mod dialogue;
pub use dialogue::write_dialogue;
mod served;
pub mod training;
pub use served::{ServedVoice, ServedWhisper};
