//! Hearing and speaking. This crate knows nothing of the Core.

mod canceller;
mod device;
mod dialogue;
mod file;
mod hearing;
mod resample;
mod served;
mod speech;
pub mod training;
mod unloading;

pub use canceller::{EchoCanceller, Playing, Reference};
pub use device::*;
pub use dialogue::write_dialogue;
pub use file::{AudioFile, AudioFileError, FileProblem};
pub use hearing::*;
pub use resample::{Resampler, UnsupportedRate};
pub use served::{ServedVoice, ServedWhisper};
pub use speech::{Clauses, Piper, TextToSpeech, WavFile, speakable, write_wav};
pub use unloading::{UnloadingPiper, UnloadingWhisper};
