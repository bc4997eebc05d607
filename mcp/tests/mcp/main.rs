mod atlassian;
mod config;
mod everything;
mod http;
mod stdio;
mod support;
mod tickets;
