//! Real parts and stand-ins for tests and benchmarks. No shipped binary depends on this crate.

mod jira;
mod postgres;
mod scripted_model;
mod support;

pub use jira::{JiraFault, JiraIssue, LoopbackJira};
pub use postgres::TestDatabase;
pub use scripted_model::{Script, ScriptedModel, ScriptedServer};
pub use support::{properties, shared_data, skip};
mod program;
mod virtual_audio;
mod virtual_desktop;
pub use virtual_audio::{Recording, VirtualAudio};
pub use virtual_desktop::{Click, VirtualDesktop};
mod atlassian;
mod client;
mod plausible;
pub use atlassian::{SharedJira, has_mcp_atlassian};
pub use client::{Answer, PATIENCE, TestClient, eventually};
