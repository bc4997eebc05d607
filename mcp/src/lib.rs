//! MCP clients, their configuration, and the embedded ticket server
