//! Which clients there are. The home's run for as long as their server is listed. A Workspace's or a User's
//! start when first needed, and end when long unused.

use std::{collections::HashMap, sync::Arc};

use jarvis_mcp::{Listing, McpError, Owner, ServerConfig, ServerList, Transport};
use jarvis_protocol::Member;
use jarvis_supervisor::Supervisor;
use tokio::{sync::watch, time::Instant};

use super::{McpSettings, client::Client};

pub struct Clients {
    configs: Vec<ServerConfig>,
    list: Option<ServerList>,
    /// Each with the time when it was last wanted.
    running: HashMap<(String, Owner), (Arc<Client>, Instant)>,
    settings: McpSettings,
    supervisor: Supervisor,
    pub changed: watch::Sender<()>,
}

impl Clients {
    pub fn start(configs: Vec<ServerConfig>, settings: McpSettings, supervisor: Supervisor) -> Self {
        let (running, changed) = Default::default();
        let mut clients = Self { configs, list: None, running, settings, supervisor, changed };
        clients.tidy();
        clients
    }

    pub fn follow(&mut self, list: ServerList) {
        self.take_up(list.servers());
        self.list = Some(list);
    }

    pub fn configs(&self) -> &[ServerConfig] {
        &self.configs
    }

    pub fn listings(&self) -> Vec<Listing> {
        self.list.iter().flat_map(ServerList::listings).collect()
    }

    pub fn jira(&mut self) -> Option<ServerConfig> {
        self.refresh();
        let is_listed =
            |config: &&ServerConfig| self.list.as_ref().is_some_and(|list| list.has(&config.name));
        self.configs.iter().filter(is_listed).find(|config| config.is_jira()).cloned()
    }

    pub fn edit<T>(&mut self, edit: impl FnOnce(&mut ServerList) -> T) -> Option<T> {
        self.refresh();
        let outcome = edit(self.list.as_mut()?);
        self.tidy();
        Some(outcome)
    }

    pub fn start_afresh(&mut self, server: &str, owner: Option<Owner>) {
        self.running.retain(|(name, its), _| name != server || owner.is_some_and(|owner| owner != *its));
        self.tidy();
        self.changed.send_replace(());
    }

    pub fn names(&mut self) -> Vec<String> {
        self.refresh();
        self.configs.iter().map(|config| config.name.clone()).collect()
    }

    /// Each server's name, and the Member's client for it or why they have none.
    pub fn of(&mut self, member: Member) -> Vec<(String, Result<Arc<Client>, String>)> {
        self.refresh();
        let chosen: Vec<_> =
            self.configs.iter().map(|config| (config.name.clone(), choose(config, member))).collect();
        chosen
            .into_iter()
            .map(|(server, config)| (server, config.map(|config| self.client(config))))
            .collect()
    }

    pub fn config(&mut self, member: Member, server: &str) -> Result<ServerConfig, String> {
        self.refresh();
        match self.configs.iter().find(|config| config.name == server) {
            Some(config) => choose(config, member),
            None => Err(format!("the MCP server `{server}` is not in use; `jarvis mcp list` says why")),
        }
    }

    pub fn kill(&self, server: &str) {
        self.running
            .values()
            .filter(|(client, _)| client.config.name == server)
            .for_each(|(client, _)| client.kill());
    }

    /// Ends the clients that are idle or out of date, and starts the home's.
    pub fn tidy(&mut self) {
        self.refresh();
        let (configs, idle_limit) = (&self.configs, self.settings.idle_limit());
        self.running.retain(|(name, owner), (client, wanted)| {
            let held =
                configs.iter().find(|config| config.name == *name).map(|config| config.held_by(*owner));
            let is_current = match held {
                Some(Ok(held)) => held.as_ref() == Some(&client.config),
                // Credentials that cannot be read just now may be back in a moment.
                Some(Err(_)) => true,
                None => false,
            };
            is_current && (*owner == Owner::Home || wanted.elapsed() < idle_limit)
        });
        let of_home: Vec<_> = configs.iter().filter_map(|config| config.held_by(Owner::Home).ok()?).collect();
        for config in of_home {
            self.client(config);
        }
    }

    pub fn client(&mut self, config: ServerConfig) -> Arc<Client> {
        let key = (config.name.clone(), config.owner());
        let client = match self.running.remove(&key) {
            Some((client, _)) if client.config == config => client,
            _ => {
                let client = Client::start(config, self.settings.start_deadline(), &self.supervisor);
                tokio::spawn(client.report_changes(self.changed.clone()));
                Arc::new(client)
            }
        };
        self.running.insert(key, (client.clone(), Instant::now()));
        client
    }

    fn refresh(&mut self) {
        let Some(list) = &mut self.list else { return };
        match list.refresh() {
            Ok(true) => {
                let listed = list.servers();
                self.take_up(listed);
            }
            Ok(false) => {}
            Err(error) => tracing::warn!("{error}; the MCP servers stay as they were"),
        }
    }

    /// The embedded ticket server is in no list, and keeps its name.
    fn take_up(&mut self, mut listed: Vec<ServerConfig>) {
        self.configs.retain(|config| matches!(config.transport, Transport::Tickets { .. }));
        listed.retain(|server| self.configs.iter().all(|embedded| embedded.name != server.name));
        self.configs.splice(..0, listed);
        self.changed.send_replace(());
    }
}

fn choose(config: &ServerConfig, member: Member) -> Result<ServerConfig, String> {
    config.for_member(member).map_err(|cause| McpError { server: config.name.clone(), cause }.to_string())
}
