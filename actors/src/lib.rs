//! The Core's actors and supervision tree. They commit what the orchestrator decides, then perform it.
//!
//! ```text
//! Sessions ──── Session ── Agent run…
//! Connections ─ Connection…
//! McpServers ── McpServer…
//! Memory ────── Intake, Words, Meaning, Sweeper, Herald, Learning
//! Notices ───── Scheduler, Changes, Polling
//! Cluster ───── Link, Door, Devices, Lease, Placement
//! ```

mod agent_run;
mod changes;
mod cluster;
mod connection;
mod connection_tools;
mod core;
mod default_tools;
mod embeddings;
mod generating;
mod inbox;
mod learning;
mod mcp_server;
mod memory;
mod memory_tools;
mod polling;
mod promises;
mod reach;
mod reports;
mod scheduler;
mod seat;
mod services;
mod session;
mod sessions;
mod steward;
mod vocabulary;
mod withholding;

pub use cluster::{LinkParts, load_authority, new_pairing};
pub use generating::LanguageModels;
pub use learning::{Computer, Hindrance, LearningParts};
pub use mcp_server::McpServers;
pub use mcp_server::McpSettings;
pub use polling::PollingParts;

pub use crate::core::{Core, CoreParts};
