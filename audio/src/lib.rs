//! Hearing and speaking
mod speech;
pub use speech::{Clauses, Piper, TextToSpeech, WavFile, speakable, write_wav};
