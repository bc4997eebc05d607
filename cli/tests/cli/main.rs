//! The real `jarvis` program, run as a user runs it.

mod backups;
mod bad_input;
mod bots;
mod bridge;
mod channel;
mod cluster;
mod code_runs;
mod crashes;
mod dependencies;
mod failover;
mod hardship;
mod home;
mod inspect;
mod inspector_view;
mod installing;
mod manual;
mod mcp;
mod memory;
mod models;
mod operating;
mod panel;
mod people;
mod providers;
mod released;
mod remembering;
mod scene;
mod served;
mod sound;
mod typed;
mod up;
mod updating;
// The program has no library, so the view is compiled here a second time.
#[path = "../../src/inspector/view/mod.rs"]
mod view;
