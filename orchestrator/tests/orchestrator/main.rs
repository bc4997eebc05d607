//! The turn machine, with real embeddings, and with time, the language model and tools in the test's hands.

mod chat;
mod creating;
mod desktop;
mod devices;
mod dropping;
mod meetings;
mod picking;
mod properties;
mod questions;
mod registered;
mod routing;
mod scene;
mod talk;
mod updating;
