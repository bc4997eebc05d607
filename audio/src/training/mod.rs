//! Training a wake word classifier.

mod augment;
mod examples;
mod fit;
mod own_name;
pub mod phrases;
mod sound;

pub use augment::Augmenter;
pub use examples::{Example, Name};
pub use fit::fit;
pub use own_name::{Lesson, Trained};
pub use sound::{broken, loudness, samples_in, say, trimmed};
