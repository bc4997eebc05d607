//! The Core's actors and supervision tree. They commit what the orchestrator decides, then perform it.
//!
//! ```text
//! Sessions ──── Session ── Agent run…
//! Connections ─ Connection…
//! McpServers ── McpServer…
//! ```

mod agent_run;
mod connection;
mod core;
mod default_tools;
mod embeddings;
mod inbox;
mod mcp_server;
mod services;
mod session;
mod sessions;

pub use mcp_server::McpSettings;

pub use crate::core::{Core, CoreParts};
