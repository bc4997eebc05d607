//! The turn machine, with real embeddings, and with time, the language model and tools in the test's hands.

mod chat;
mod creating;
mod dropping;
mod picking;
mod properties;
mod questions;
mod routing;
mod scene;
mod updating;
