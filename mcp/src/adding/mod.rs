//! A server on its way into the list. Its tokens stay in memory until it has been tried out and is saved.

mod form;
mod owners;
mod presets;

use std::{path::Path, time::Duration};

use jarvis_protocol::ToolResult;
use reqwest::{StatusCode, Url};
use serde_json::{Value, json};

pub use self::presets::{Given, Need, Preset};
use self::presets::{JIRA_API_TOKEN, JIRA_PERSONAL_TOKEN, JIRA_USERNAME};
use crate::{
    ConfigError, McpClient, McpError, OAuth, Owner, ServerConfig, Transport,
    atlassian::{self, JiraSite},
    client::{http_client, is_secret_name},
    config::{Entry, JIRA_SITE, has_password},
    credentials::{Credentials, Keeper},
};

pub struct NewServer {
    /// Set if it is to be logged in to before it is tried out.
    pub login: Option<OAuth>,
    pub(crate) name: String,
    pub(crate) entry: Value,
    pub(crate) keeper: Keeper,
    owner: Owner,
    /// A call that only reads, and that fails unless the credentials are good.
    probe: Option<(&'static str, Value)>,
}

impl NewServer {
    fn new(name: &str, entry: Value) -> Self {
        Self {
            login: None,
            name: name.to_string(),
            entry,
            keeper: Keeper::draft(),
            owner: Owner::Home,
            probe: None,
        }
    }

    /// If the words name something in `folder` by a relative path, the server will always run there.
    pub fn stdio(name: &str, command: &str, args: &[String], folder: &Path) -> Self {
        let is_nearby =
            |word: &String| !word.is_empty() && Path::new(word).is_relative() && folder.join(word).exists();
        let program = if command.contains('/') && !command.starts_with(['~', '$']) {
            folder.join(command).to_string_lossy().into_owned()
        } else {
            command.to_string()
        };
        let mut entry = json!({ "command": program, "args": args });
        if args.iter().any(is_nearby) {
            entry["cwd"] = folder.to_string_lossy().into();
        }
        Self::new(name, entry)
    }

    /// A key in the address's query is sealed like any other.
    pub fn http(name: &str, url: &str) -> Self {
        let mut server = Self::new(name, json!({ "type": "http", "url": url }));
        if let Some((address, query)) = url.trim().split_once('?') {
            let pairs = query.split('&').map(|pair| match pair.split_once('=') {
                Some((key, value)) if is_secret(key, value) => {
                    format!("{key}={}", server.seal(key, value))
                }
                _ => pair.to_string(),
            });
            let url = format!("{address}?{}", pairs.collect::<Vec<_>>().join("&"));
            server.entry["url"] = url.into();
        }
        server
    }

    pub fn is_http(&self) -> bool {
        self.entry["url"].is_string()
    }

    /// Sets a variable of a stdio server, or a header of an HTTP one. What looks like a secret is sealed.
    pub fn set(&mut self, key: &str, value: &str) {
        if is_secret(key, value) { self.set_secret(key, value) } else { self.put(key, value.to_string()) }
    }

    pub fn set_secret(&mut self, key: &str, value: &str) {
        let reference = self.seal(key, value);
        self.put(key, reference);
    }

    pub fn set_bearer(&mut self, token: &str) {
        let token = token.trim();
        let reference = self.seal("token", token.strip_prefix("Bearer ").unwrap_or(token));
        self.put("Authorization", format!("Bearer {reference}"));
    }

    /// The site that tickets go to, on Atlassian's hosted server.
    pub fn set_jira_site(&mut self, site: &str) {
        self.entry[JIRA_SITE] = site.into();
    }

    /// For a login, whose tokens then belong to this server.
    pub fn config(&self) -> Result<ServerConfig, ConfigError> {
        let entry = Entry::parse(&self.name, &self.entry)
            .map_err(|cause| ConfigError::Unusable { name: self.name.clone(), cause })?;
        Ok(entry.into_config(&self.name, self.keeper.clone()).owned_by(self.owner))
    }

    /// Connects, makes a preset's test call, and counts the tools. Atlassian's also finds the Jira site.
    pub async fn try_out(&mut self, deadline: Duration) -> Result<usize, McpError> {
        // It is not in that file yet.
        let server = self.name.clone();
        let failed =
            |cause: String| McpError { server: server.clone(), cause: cause.replace(" in mcp.json", "") };
        let config = self.config().map_err(|error| failed(error.to_string()))?;
        let stored = self.keeper.load().map_err(failed)?;
        if jira_refuses(&config, &stored, deadline).await {
            return Err(failed("Jira refuses these credentials. Check the token, and whose it is".into()));
        }
        let client = McpClient::connect(&config, deadline).await.map_err(|error| failed(error.cause))?;
        let tools = client.listed();
        let mut outcome = Ok(tools.len());
        if atlassian::is_hosted(&tools) && config.jira_site != JiraSite::None {
            match atlassian::find_site(&client, &config.jira_site, deadline).await {
                Ok(site) => self.entry[JIRA_SITE] = site.map_or(false.into(), |site| site.url.into()),
                Err(cause) => outcome = Err(McpError { server: server.clone(), cause }),
            }
        } else if let Some((tool, arguments)) = &self.probe {
            // A hosted server lists only what the token's scopes allow.
            let may_be_missing = self.is_http() && !tools.is_empty();
            if (!may_be_missing || tools.iter().any(|listed| listed.name == *tool))
                && let ToolResult::Failed { error }
                | ToolResult::NotSent { error }
                | ToolResult::Unknown { error } = client.call(tool, arguments.clone(), deadline).await
            {
                outcome =
                    Err(failed(format!("it starts, but {tool} fails: {error}. Check its address and token")));
            }
        }
        client.close().await;
        outcome
    }

    /// Returns what stands for the value in the entry. It is new each time, so that an earlier entry of this
    /// name, which a running Core still holds, cannot send the value to its own address.
    fn seal(&self, key: &str, value: &str) -> String {
        let key = key.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_', "-");
        let key = format!("{key}-{:08x}", fastrand::u32(..));
        // A draft is in memory, where nothing can fail.
        let _ = self.keeper.update(|draft| drop(draft.secrets.insert(key.clone(), value.to_string())));
        format!("${{secret:{key}}}")
    }

    fn put(&mut self, key: &str, value: String) {
        let table = if self.is_http() { "headers" } else { "env" };
        self.entry[table][key] = value.into();
    }
}

/// A `${VARIABLE}` only says where a secret is.
fn is_secret(key: &str, value: &str) -> bool {
    (is_secret_name(key) || has_password(value)) && !value.is_empty() && !value.contains("${")
}

/// Jira may answer a search with a bad token as it would an anonymous one, so it is asked who is calling.
/// Any trouble but a refusal is left to the server's own call, which has its proxies and certificates.
async fn jira_refuses(config: &ServerConfig, stored: &Credentials, deadline: Duration) -> bool {
    let asking = async {
        let url = Url::parse(&format!("{}/rest/api/2/myself", config.jira_url()?)).ok()?;
        let Transport::Stdio { env, .. } = config.resolve(stored).ok()?.0 else {
            return None;
        };
        let request = http_client(&url).ok()?.get(url).timeout(deadline);
        let request = match env.get(JIRA_PERSONAL_TOKEN.variable) {
            Some(token) => request.bearer_auth(token),
            None => {
                request.basic_auth(env.get(JIRA_USERNAME.variable)?, Some(env.get(JIRA_API_TOKEN.variable)?))
            }
        };
        request.send().await.ok()
    };
    asking.await.is_some_and(|answer| answer.status() == StatusCode::UNAUTHORIZED)
}
