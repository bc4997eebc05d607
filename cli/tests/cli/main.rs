//! The real `jarvis` program, run as a user runs it.

mod bad_input;
mod bots;
mod bridge;
mod channel;
mod cluster;
mod code_runs;
mod crashes;
mod dependencies;
mod failover;
mod home;
mod inspect;
mod inspector_view;
mod mcp;
mod memory;
mod models;
mod panel;
mod people;
mod providers;
mod remembering;
mod scene;
mod sound;
mod typed;
mod up;
// The program has no library, so the view is compiled here a second time.
#[path = "../../src/inspector/view/mod.rs"]
mod view;
