//! The real `jarvis` program, run as a user runs it.

mod bad_input;
mod crashes;
mod dependencies;
mod home;
mod scene;
mod sound;
mod typed;
mod up;
