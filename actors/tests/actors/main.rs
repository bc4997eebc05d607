//! A whole Core in this process: SQLite, the real embedder and real MCP servers, with a scripted model.

mod api;
mod connections;
mod conversation;
mod fixture;
mod guesses;
mod hosted_jira;
mod jira;
mod learning;
mod mcp_members;
mod mcp_servers;
mod polling;
mod remembering;
mod reminders;
mod restarts;
mod summaries;
mod talk;
mod tickets;
mod tool_agents;
mod vocabulary;
