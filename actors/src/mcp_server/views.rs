//! The servers as a Member is shown them.

use jarvis_mcp::{ServerConfig, Transport};
use jarvis_protocol::*;

use super::{McpServers, client::Availability};

impl McpServers {
    /// With no policies, and no waiting for a server that is starting.
    pub(crate) fn views(&self, member: Member) -> Vec<ServerView> {
        let mut clients = self.clients.lock();
        let mut views = Vec::new();
        for (name, client) in clients.of(member) {
            let Some(shared) = clients.configs().iter().find(|config| config.name == name) else { continue };
            let is_http = matches!(shared.transport, Transport::Http { .. });
            let view = match client {
                Ok(client) => view(&client.config, client.availability_now()),
                Err(cause) if is_http => ServerView::idle(name, ServerStatus::NeedsLogin, Some(cause)),
                Err(cause) => ServerView::idle(name, ServerStatus::Failed, Some(cause)),
            };
            let is_built_in = matches!(shared.transport, Transport::Tickets { .. });
            views.push(ServerView { can_log_in: is_http, is_built_in, ..view });
        }
        for listing in clients.listings() {
            if views.iter().all(|view| view.name != listing.name) {
                let status = if listing.disabled { ServerStatus::Disabled } else { ServerStatus::Failed };
                views.push(ServerView::idle(listing.name, status, listing.problem));
            }
        }
        views
    }
}

fn view(config: &ServerConfig, availability: Availability) -> ServerView {
    let idle = |status, trouble| ServerView::idle(config.name.clone(), status, trouble);
    let tool = |ServerTool { schema: ToolSchema { name, description, .. }, claim, .. }| ToolView {
        name,
        description,
        claim,
        policy: None,
    };
    match availability {
        Availability::Starting => idle(ServerStatus::Starting, None),
        Availability::Down(cause) if config.wants_login(&cause) => {
            idle(ServerStatus::NeedsLogin, Some(cause))
        }
        Availability::Down(cause) => idle(ServerStatus::Failed, Some(cause)),
        Availability::Up(client) => ServerView {
            tools: client.claimed_tools().into_iter().map(tool).collect(),
            ..idle(ServerStatus::Running, None)
        },
    }
}
