//! What a turn needs to know besides its journal.

use std::collections::BTreeMap;

use jarvis_protocol::{Policy, UserId};
use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::{AgentDefinition, ModelChoices};

#[derive(Clone, Debug)]
pub struct Settings {
    pub tickets: TicketSettings,
    pub ticket_server: TicketServer,
    /// By tool name. A tool that is not listed follows the default policy.
    pub policies: BTreeMap<String, Policy>,
    pub time_zone: TimeZone,
    pub models: ModelChoices,
    /// The MCP server through which pull requests are opened.
    pub github_server: Option<String>,
    /// The MCP servers besides the one that keeps tickets. With none, routing looks at no tools.
    pub other_servers: Vec<String>,
    /// The Agents that the settings define.
    pub agents: BTreeMap<String, AgentDefinition>,
    /// For the turns of a shared Session's other Members, who have their own time zones and models.
    pub guests: BTreeMap<UserId, Settings>,
}

impl Settings {
    /// With every default, in UTC.
    pub fn new(ticket_server: TicketServer, models: ModelChoices) -> Self {
        Self {
            tickets: TicketSettings::default(),
            ticket_server,
            policies: BTreeMap::new(),
            time_zone: TimeZone::UTC,
            models,
            github_server: None,
            other_servers: Vec::new(),
            agents: BTreeMap::new(),
            guests: BTreeMap::new(),
        }
    }

    pub fn local(&self, time: Timestamp) -> ZonedDateTime {
        ZonedDateTime::new(time, self.time_zone.clone())
    }
}

/// The MCP server that keeps tickets.
#[derive(Clone, Debug)]
pub struct TicketServer {
    pub name: String,
    /// The Jira site, for links.
    pub site: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TicketSettings {
    /// The MCP server to use, when more than one could be Jira.
    pub server: Option<String>,
    /// The project to use when the instruction names none.
    pub project: Option<String>,
    /// The keys of all the Workspace's projects. A key that was misheard is matched to one of these.
    pub projects: Vec<String>,
    pub issue_type: String,
    /// Markdown. Each `{placeholder}` is filled in; with none, each heading or `Label:` line is.
    pub template: String,
    /// Show the draft and ask before creating.
    pub preview: bool,
    /// Quote the overheard lines, with their times.
    pub quotes: bool,
}

impl Default for TicketSettings {
    fn default() -> Self {
        Self {
            server: None,
            project: None,
            projects: Vec::new(),
            issue_type: "Bug".into(),
            template: "## Problem\n\n## Details\n".into(),
            preview: false,
            quotes: true,
        }
    }
}
