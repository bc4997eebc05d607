//! The services that `jarvis mcp add` knows by name: where each is, what it needs, and how to test it.

use reqwest::Url;
use serde_json::{Value, json};

use super::NewServer;
use crate::{ConfigError, OAuth, ServerConfig, Transport, atlassian};

const MCP_ATLASSIAN: &str = "mcp-atlassian==0.23.1";
/// The hosts that mcp-atlassian takes for Jira Cloud.
const JIRA_CLOUDS: [&str; 6] = [
    ".atlassian.net",
    ".atlassian.com",
    ".jira.com",
    ".jira-dev.com",
    ".atlassian-us-gov.net",
    ".atlassian-us-gov-mod.net",
];
const GOOGLE_CHAT_SCOPES: [&str; 4] =
    ["spaces.readonly", "memberships.readonly", "messages.readonly", "messages.create"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Preset {
    Jira,
    Atlassian,
    GitHub,
    GoogleChat,
    Slack,
}

/// What the user has said before being asked.
#[derive(Clone, Default)]
pub struct Given {
    /// Jira's address, or another address for a hosted server.
    pub url: Option<String>,
    pub user: Option<String>,
    pub oauth: OAuth,
}

/// Something that a preset asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Need<'a> {
    pub question: &'a str,
    /// Where the environment has it.
    pub variable: &'a str,
    /// A secret has none, since anyone on the computer can read a process's arguments.
    pub flag: Option<&'a str>,
}

pub const fn plain(variable: &'static str, flag: &'static str, question: &'static str) -> Need<'static> {
    Need { question, variable, flag: Some(flag) }
}

pub const fn secret(variable: &'static str, question: &'static str) -> Need<'static> {
    Need { question, variable, flag: None }
}

pub const JIRA_URL: Need =
    plain("JIRA_URL", "--url", "Jira's address, such as https://your-company.atlassian.net");
pub const JIRA_USERNAME: Need = plain("JIRA_USERNAME", "--user", "Your Atlassian account's email address");
pub const JIRA_API_TOKEN: Need = secret(
    "JIRA_API_TOKEN",
    "An API token, from https://id.atlassian.com/manage-profile/security/api-tokens",
);
pub const JIRA_PERSONAL_TOKEN: Need =
    secret("JIRA_PERSONAL_TOKEN", "A personal access token, from your profile in Jira");
pub const GITHUB_TOKEN: Need = secret(
    "GITHUB_PERSONAL_ACCESS_TOKEN",
    "A personal access token, from https://github.com/settings/personal-access-tokens/new",
);
pub const GOOGLE_CLIENT_ID: Need = plain(
    "GOOGLE_CLIENT_ID",
    "--client-id",
    "The id of a Desktop OAuth client, in a Google Cloud project that has the Chat MCP API",
);
pub const GOOGLE_CLIENT_SECRET: Need = secret("GOOGLE_CLIENT_SECRET", "That OAuth client's secret");
pub const SLACK_TOKEN: Need =
    secret("SLACK_USER_TOKEN", "The user token (xoxp-…) of a Slack app that has Model Context Protocol on");

type Ask<'a> = &'a mut dyn FnMut(Need) -> Result<String, String>;

impl Preset {
    pub const NAMES: [(&str, Self); 5] = [
        ("jira", Self::Jira),
        ("atlassian", Self::Atlassian),
        ("github", Self::GitHub),
        ("google-chat", Self::GoogleChat),
        ("slack", Self::Slack),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, preset)| preset)
    }

    /// What `Given::url` was for a server that is there already.
    pub fn address_of(self, shared: &ServerConfig) -> Option<String> {
        match shared.transport {
            Transport::Http { .. } if self != Self::Jira => Some(shared.destination()),
            _ => shared.jira_url().filter(|_| self == Self::Jira),
        }
    }

    /// Asks for what `given` lacks. Nothing is reached or saved.
    pub fn server(self, name: &str, given: Given, ask: Ask) -> Result<NewServer, ConfigError> {
        self.prepare(name, given, ask)
            .map_err(|cause| ConfigError::Unusable { name: name.to_string(), cause })
    }

    fn prepare(self, name: &str, given: Given, ask: Ask) -> Result<NewServer, String> {
        let Given { url, user, mut oauth } = given;
        let hosted = |address: &str, probe: &'static str| NewServer {
            probe: Some((probe, json!({}))),
            ..NewServer::http(name, url.as_deref().unwrap_or(address))
        };
        let mut server;
        match self {
            Self::Jira => server = jira(name, url.clone(), user, ask)?,
            Self::Atlassian => {
                server = hosted("https://mcp.atlassian.com/v2/mcp", atlassian::SITES);
                server.login = Some(oauth);
            }
            Self::GitHub => {
                server = hosted("https://api.githubcopilot.com/mcp/", "get_me");
                server.set_bearer(&ask(GITHUB_TOKEN)?);
            }
            Self::GoogleChat => {
                server = hosted("https://chatmcp.googleapis.com/mcp/v1", "search_conversations");
                server.entry["oauth"] = google_chat_oauth();
                oauth.client_id = Some(oauth.client_id.map_or_else(|| ask(GOOGLE_CLIENT_ID), Ok)?);
                oauth.client_secret =
                    Some(oauth.client_secret.map_or_else(|| ask(GOOGLE_CLIENT_SECRET), Ok)?);
                server.login = Some(oauth);
            }
            Self::Slack => {
                server = hosted("https://mcp.slack.com/mcp", "slack_read_user_profile");
                let token = ask(SLACK_TOKEN)?;
                if token.starts_with("xoxb-") {
                    return Err(
                        "that is a bot's token, which Slack's server refuses. Give the user token".into()
                    );
                }
                server.set_bearer(&token);
            }
        }
        Ok(server)
    }
}

/// Google gives a refresh token only when asked in these words.
fn google_chat_oauth() -> Value {
    let scopes = GOOGLE_CHAT_SCOPES.map(|scope| format!("https://www.googleapis.com/auth/chat.{scope}"));
    json!({ "scopes": scopes, "parameters": { "access_type": "offline", "prompt": "consent" } })
}

fn jira(name: &str, url: Option<String>, user: Option<String>, ask: Ask) -> Result<NewServer, String> {
    let (site, is_cloud) = jira_site(&url.map_or_else(|| ask(JIRA_URL), Ok)?)?;
    let entry = if is_installed("mcp-atlassian") {
        json!({ "command": "mcp-atlassian" })
    } else {
        json!({ "command": "uvx", "args": [MCP_ATLASSIAN] })
    };
    let probe = Some(("jira_search", json!({ "jql": "labels = \"jarvis\"", "limit": 1 })));
    let mut server = NewServer { probe, ..NewServer::new(name, entry) };
    server.set(JIRA_URL.variable, &site);
    if is_cloud {
        server.set(JIRA_USERNAME.variable, &user.map_or_else(|| ask(JIRA_USERNAME), Ok)?);
    }
    let token = if is_cloud { JIRA_API_TOKEN } else { JIRA_PERSONAL_TOKEN };
    server.set_secret(token.variable, &ask(token)?);
    // Its framework would otherwise ask PyPI for a newer release at every start.
    server.set("FASTMCP_CHECK_FOR_UPDATES", "off");
    Ok(server)
}

/// The site of any address that a browser shows for Jira, and whether it is Jira Cloud.
fn jira_site(typed: &str) -> Result<(String, bool), String> {
    let typed = typed.trim();
    let url = Url::parse(&if typed.contains("://") { typed.to_string() } else { format!("https://{typed}") });
    let url = url.ok().filter(|url| ["http", "https"].contains(&url.scheme()) && url.username().is_empty());
    let url = url.ok_or("that is not Jira's address. Give one such as https://your-company.atlassian.net")?;
    let host = url.host_str().unwrap_or_default();
    let is_cloud = JIRA_CLOUDS.iter().any(|cloud| host.ends_with(cloud));
    // Data Center may lie under a path, and so does the gateway that scoped Cloud tokens need.
    let is_page = |part: &&str| ["browse", "secure", "projects", "issues", "plugins", ""].contains(part);
    let mut site = url.origin().ascii_serialization();
    if !is_cloud || host == "api.atlassian.com" {
        site.extend(
            url.path().split('/').skip(1).take_while(|part| !is_page(part)).flat_map(|part| ["/", part]),
        );
    }
    Ok((site, is_cloud))
}

fn is_installed(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.join(program).is_file())
}
