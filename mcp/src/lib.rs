//! MCP clients, their configuration, and the embedded ticket server.
//!
//! This crate knows no turns and no actors. It sends a call at most once, and says how far the call got.

mod client;
mod config;
mod disk;
mod tickets;

pub use client::{McpClient, McpError};
pub use config::{ConfigError, Imported, Listing, ServerConfig, ServerList, Transport};
