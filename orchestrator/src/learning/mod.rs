//! Learning from talk: decisions, commitments, conventions and terms.
//!
//! Wording finds the few sentences that matter, and embeddings set small talk aside. A language model
//! only restates those that cannot be understood alone, and is held to what was said. Nothing here
//! acts on what it reads.

mod conversations;
mod cues;
mod findings;
mod grounding;
mod outline;
mod promises;
mod questions;
mod review;
mod sentences;
mod small_talk;
mod summing_up;
mod superseding;
mod terms;
mod values;
mod voices;

pub use conversations::{GAP, conversations};
pub use findings::{Finding, findings};
pub(crate) use grounding::is_grounded;
pub use promises::{Promises, promises_in};
pub use review::Review;
pub use small_talk::{example_texts, texts_to_embed, without_small_talk};
pub(crate) use summing_up::{Digest, Stretch, SummingUp};
pub use superseding::{Standing, comparable_with, last_words, standing};
pub use terms::vocabulary;
pub(crate) use voices::is_same_person;
