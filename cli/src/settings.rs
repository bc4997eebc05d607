//! `jarvis.toml`. Each crate defines its own table; a name that none knows is an error.

use std::{
    collections::BTreeMap, io::ErrorKind, net::SocketAddr, num::NonZeroU16, path::Path, time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jarvis_actors::McpSettings;
use jarvis_audio::HearingSettings;
use jarvis_bridge::BridgeSettings;
use jarvis_channels::ChannelSettings;
use jarvis_coding::CodeSettings;
use jarvis_gateway::GatewaySettings;
use jarvis_local_tools::DesktopSettings;
use jarvis_mcp::ServerConfig;
use jarvis_memory::MemorySettings;
use jarvis_orchestrator::{
    AgentDefinition, EscalationSettings, MCP_TOOL_PREFIX, REGISTERED_TOOL_PREFIX, TicketServer,
    TicketSettings,
};
use jarvis_panel::PanelSettings;
use jarvis_protocol::{Policy, Preferences};
use jarvis_providers::{LanguageSettings, Models, SpeechSettings};
use jarvis_update::UpdateSettings;
use jiff::tz::TimeZone;
use serde::Deserialize;

use crate::{github::GithubSettings, language, logging::LogSettings, offline, server::Plan, variables};

const TEMPLATE_BYTES: usize = 16 * 1024;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// An IANA name. By default, the computer's.
    pub time_zone: Option<String>,
    /// Refuses every provider beyond this computer, and every download of a model.
    pub offline: bool,
    /// With none, the models are loaded at the start and stay.
    pub unload_after_minutes: Option<NonZeroU16>,
    /// The name of each Agent's language model.
    pub agent_models: BTreeMap<String, String>,
    pub agents: BTreeMap<String, AgentDefinition>,
    pub bridge: BridgeSettings,
    pub channels: ChannelSettings,
    pub code: CodeSettings,
    pub database: DatabaseSettings,
    pub desktop: DesktopSettings,
    pub escalation: EscalationSettings,
    pub gateway: GatewaySettings,
    pub github: GithubSettings,
    pub hearing: HearingSettings,
    pub language: LanguageSettings,
    pub link: LinkSettings,
    pub log: LogSettings,
    pub mcp: McpSettings,
    pub memory: MemorySettings,
    #[serde(rename = "models")]
    pub named_models: BTreeMap<String, LanguageSettings>,
    pub panel: PanelSettings,
    pub speech: SpeechSettings,
    pub tickets: TicketSettings,
    pub tools: BTreeMap<String, Policy>,
    pub update: UpdateSettings,
    /// Of the User at this computer, for their ears, voice and terminal. A Core reads each User's own.
    #[serde(skip)]
    pub preferences: Preferences,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DatabaseSettings {
    /// PostgreSQL's. With none, SQLite in the home folder.
    pub url: Option<String>,
}

/// Where a Core that has no cluster takes Bridges.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LinkSettings {
    pub listen: Option<SocketAddr>,
    pub advertise: Option<String>,
}

impl Settings {
    pub fn load(path: &Path) -> Result<Self> {
        let text = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.with_context(|| format!("cannot read {} as UTF-8 text", path.display()))?,
        };
        // The library's own message quotes the line, which may hold the database's password.
        let explain = |error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start));
            let line =
                before.map_or(String::new(), |before| format!(", line {}", before.matches('\n').count() + 1));
            anyhow!("{}{line}: {}. Correct or remove it", path.display(), error.message().trim_end())
        };
        let mut table = text.parse().map_err(explain)?;
        variables::apply::<Self>(&mut table)?;
        // Only an error that is read from the text knows its line.
        let settings: Self = table
            .try_into()
            .map_err(|error| explain(toml::from_str::<Self>(&text).err().unwrap_or(error)))?;
        settings.validate().with_context(|| path.display().to_string())?;
        Ok(settings)
    }

    /// For text that is about to become the file.
    pub fn check(text: &str) -> Result<Self> {
        let settings: Self =
            toml::from_str(text).map_err(|error| anyhow!("{}", error.message().trim_end()))?;
        settings.validate()?;
        Ok(settings)
    }

    fn validate(&self) -> Result<()> {
        if self.offline {
            offline::check(self)?;
        }
        for (name, agent) in &self.agents {
            agent.validate(name).map_err(|cause| anyhow!("under [agents.{name}], {cause}"))?;
        }
        language::validate(self)?;
        ensure!(
            !self.speech.voice.trim().is_empty(),
            "voice is empty; name one, such as \"en_GB-cori-high\""
        );
        self.bridge.validate()?;
        self.code.validate()?;
        self.desktop.validate()?;
        self.hearing.validate()?;
        self.time_zone()?;
        if let Some(address) = &self.link.advertise {
            jarvis_cluster::check_address(address).context("`advertise` under [link]")?;
        }
        ensure!(
            self.mcp.start_seconds > 0 && self.mcp.call_seconds > 0,
            "the times under [mcp] must be at least 1"
        );
        ensure!(
            self.tickets.template.len() <= TEMPLATE_BYTES,
            "the ticket template is over {TEMPLATE_BYTES} bytes; shorten it"
        );
        if let Some(project) = &self.tickets.project {
            let is_key = project.len() >= 2
                && project.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
            ensure!(
                is_key,
                "`{project}` is not a project's key; use the letters that its tickets start with, such as JX"
            );
        }
        // A misspelt name would leave the real tool on its default policy without a word.
        let known = jarvis_orchestrator::tool_names();
        let of_server = |name: &str| Some(name.strip_prefix(MCP_TOOL_PREFIX)?.rsplit_once('/')?.1.to_owned());
        let is_the_agents = |tool: &String| tool.starts_with("jira_") && known.contains(&tool.as_str());
        if let Some(tool) = self.tools.keys().filter_map(|name| of_server(name)).find(is_the_agents) {
            bail!("under [tools], write `{tool}` with no server before it, so that the Jira Agent obeys too");
        }
        let is_unknown = |tool: &&String| {
            !known.contains(&tool.as_str())
                && !tool.starts_with(REGISTERED_TOOL_PREFIX)
                && of_server(tool).is_none()
        };
        if let Some(tool) = self.tools.keys().find(is_unknown) {
            bail!(
                "no Agent uses a tool `{tool}`; under [tools], name one of {}, or write \
                 \"{REGISTERED_TOOL_PREFIX}{tool}\" for a tool that a client registers, or \
                 \"{MCP_TOOL_PREFIX}SERVER/{tool}\" for an MCP server's",
                known.join(", ")
            );
        }
        Ok(())
    }

    /// The name under [tools] that denies this tool of this MCP server, if one does.
    pub fn denying(&self, server: &str, tool: &str) -> Option<String> {
        let names = [format!("{MCP_TOOL_PREFIX}{server}/{tool}"), tool.to_owned()];
        names.into_iter().find(|name| self.tools.get(name) == Some(&Policy::Deny))
    }

    /// How a Core with no cluster is served.
    pub fn plan(&self) -> Plan {
        Plan {
            node: None,
            gateway: self.gateway.listen,
            link: self.link.listen,
            advertise: self.link.advertise.clone(),
        }
    }

    pub fn models(&self) -> Result<Models> {
        let idle = self.unload_after_minutes.map(|minutes| Duration::from_mins(minutes.get().into()));
        Ok(Models::new()?.offline(self.offline).unloading_after(idle))
    }

    pub fn time_zone(&self) -> Result<TimeZone> {
        let preferred = self.preferences.time_zone.as_deref().and_then(|name| time_zone_called(name).ok());
        match (preferred, &self.time_zone) {
            (Some(preferred), _) => Ok(preferred),
            (None, Some(name)) => time_zone_called(name),
            (None, None) => Ok(TimeZone::system()),
        }
    }

    pub fn preferring(&self, preferences: Preferences) -> Self {
        Self { preferences, ..self.clone() }
    }

    /// The configured servers, with the embedded one added if none of them keeps tickets.
    pub fn mcp_servers(&self, home: &Path) -> Result<(Vec<ServerConfig>, TicketServer)> {
        let list = jarvis_mcp::ServerList::load(home)?;
        let mut servers = list.servers();
        let chosen = match &self.tickets.server {
            Some(name) => Some(servers.iter().find(|server| server.name == *name).with_context(|| {
                format!("`server` under [tickets] is `{name}`, but no such MCP server is in use; see `jarvis mcp list`")
            })?),
            None => servers.iter().find(|server| server.is_jira()),
        };
        if let Some(jira) = chosen {
            let ticket_server = TicketServer { name: jira.name.clone(), site: jira.jira_url() };
            return Ok((servers, ticket_server));
        }
        // Tickets meant for Jira must fail with the cause, and not end up in files.
        if let Some(broken) = list.listings().into_iter().find(|listing| listing.jira && !listing.disabled) {
            return Ok((servers, TicketServer { name: broken.name, site: None }));
        }
        let mut embedded = ServerConfig::tickets(home.join("tickets"));
        while servers.iter().any(|server| server.name == embedded.name) {
            embedded.name.insert_str(0, "local-");
        }
        let ticket_server = TicketServer { name: embedded.name.clone(), site: None };
        servers.push(embedded);
        Ok((servers, ticket_server))
    }
}

pub fn time_zone_called(name: &str) -> Result<TimeZone> {
    TimeZone::get(name).map_err(|_| anyhow!("`{name}` is not a time zone; use a name such as Europe/Berlin"))
}
