//! A server as one owner reaches it. Its entry is everyone's, but the tokens in that entry are the home's: a
//! Workspace or a User gets the entry without them, and with settings of their own on top.

use std::collections::BTreeMap;

use jarvis_protocol::Member;
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::{ServerConfig, Transport, shell_word, variables};
use crate::{
    Owner,
    client::is_secret_name,
    credentials::{Credentials, Keeper},
};

/// Narrower than for a variable, since an argument cannot be left out and given again.
const TOKEN_FLAGS: [&str; 6] = ["token", "secret", "password", "apikey", "authorization", "credential"];

/// What `jarvis mcp add` was given for a Workspace or a User. It is sealed with their tokens.
#[derive(Clone, Serialize, Deserialize)]
pub struct OwnSettings {
    /// They go to no other server.
    destination: String,
    /// The address, if it has a key in its query.
    url: Option<String>,
    /// Variables or headers.
    settings: BTreeMap<String, String>,
}

impl OwnSettings {
    pub fn new(own: Transport, shared: &ServerConfig) -> Self {
        let (url, settings) = match own {
            Transport::Stdio { env, .. } => (None, env),
            Transport::Http { url, headers } => (Some(url).filter(|url| without_keys(url) != *url), headers),
            Transport::Tickets { .. } => Default::default(),
        };
        Self { destination: shared.destination(), url, settings }
    }
}

impl ServerConfig {
    pub fn owner(&self) -> Owner {
        self.owner
    }

    /// With the Member's own credentials, or else their Workspace's, or else the home's.
    pub fn for_member(&self, member: Member) -> Result<Self, String> {
        for owner in Owner::all_of(member) {
            if let Some(config) = self.held_by(owner)? {
                return Ok(config);
            }
        }
        Err(self.lacks_credentials(Owner::User(member.user)))
    }

    /// None if this owner has no credentials for it. Two results are equal until either the entry or the
    /// credentials are given anew.
    pub fn held_by(&self, owner: Owner) -> Result<Option<Self>, String> {
        let edition = match &self.credentials {
            Keeper::Vault { vault, .. } => vault.edition(owner, &self.name)?,
            Keeper::Draft { .. } => None,
        };
        let is_held = edition.is_some() || (owner == Owner::Home && !self.per_member);
        Ok(is_held.then(|| Self { edition, ..self.clone().owned_by(owner) }))
    }

    /// Whether or not the owner has credentials yet.
    pub fn owned_by(mut self, owner: Owner) -> Self {
        if let Keeper::Vault { owner: keeping_for, .. } = &mut self.credentials {
            *keeping_for = owner;
        }
        Self { owner, respite: Default::default(), ..self }
    }

    /// The owner's transport with its variables and tokens filled in. A login is left out, since it goes to no
    /// address but its own.
    pub fn resolved(&self) -> Result<Transport, String> {
        Ok(self.resolve(&self.stored()?)?.0)
    }

    pub(crate) fn stored(&self) -> Result<Credentials, String> {
        let stored = self.credentials.load()?;
        if stored.is_empty() && (self.per_member || self.owner != Owner::Home) {
            return Err(self.lacks_credentials(self.owner));
        }
        Ok(stored)
    }

    /// The owner's transport with its variables filled in, and the variables that were used.
    pub(crate) fn resolve(
        &self,
        stored: &Credentials,
    ) -> Result<(Transport, BTreeMap<String, String>), String> {
        if self.owner == Owner::Home {
            return variables::resolve(&self.transport, &stored.secrets);
        }
        let mut transport = self.without_tokens()?;
        if let Some(own) = stored.own.clone() {
            if own.destination != self.destination() {
                return Err(format!(
                    "these credentials were given when it had another address. Run `{} --replace`",
                    self.command("add")
                ));
            }
            match &mut transport {
                Transport::Stdio { env, .. } => env.extend(own.settings),
                Transport::Http { url, headers } => {
                    headers.retain(|name, _| !own.settings.keys().any(|own| own.eq_ignore_ascii_case(name)));
                    headers.extend(own.settings);
                    own.url.inspect(|own| url.clone_from(own));
                }
                Transport::Tickets { .. } => {}
            }
        }
        variables::resolve(&transport, &stored.secrets)
    }

    pub(crate) fn without_tokens(&self) -> Result<Transport, String> {
        let mut transport = self.transport.clone();
        let is_left_with_one = match &mut transport {
            Transport::Stdio { args, env, .. } => {
                env.retain(|name, value| !is_token(name, value));
                has_token(args)
            }
            Transport::Http { url, headers } => {
                headers.retain(|name, value| !is_token(name, value));
                *url = without_keys(url);
                has_password(url)
            }
            Transport::Tickets { .. } => false,
        };
        if is_left_with_one {
            return Err(
                "its arguments or address hold a token, which would be used in place of a User's or \
                        a Workspace's own. Move it to \"env\" or \"headers\" in mcp.json"
                    .into(),
            );
        }
        Ok(transport)
    }

    fn lacks_credentials(&self, owner: Owner) -> String {
        let (flag, name) = (owner.flag(), shell_word(&self.name));
        match owner {
            Owner::Home => "only Users and Workspaces have credentials for it. Name one with --for-user or \
                            --for-workspace"
                .into(),
            _ => format!("it has no credentials of yours. Run `jarvis mcp add {name}{flag}`"),
        }
    }

    /// Whether logging in is a remedy that this cause of its failure names.
    pub fn wants_login(&self, cause: &str) -> bool {
        cause.contains(&self.command("login"))
    }

    /// Such as `jarvis mcp login work`, for this owner.
    pub(crate) fn command(&self, verb: &str) -> String {
        format!("jarvis mcp {verb} {}{}", shell_word(&self.name), self.owner.flag())
    }

    /// Where a token goes, as far as the entry tells.
    pub(crate) fn destination(&self) -> String {
        match &self.transport {
            Transport::Http { url, .. } => url.split('?').next().unwrap_or_default().to_string(),
            Transport::Stdio { args, .. } if self.jira_url().is_none() => {
                let proxied =
                    args.iter().find(|arg| arg.contains("://")).and_then(|url| url.split('?').next());
                let host = self.transport.setting("GITHUB_HOST", "--gh-host").or(proxied);
                format!("stdio {}", host.unwrap_or_default())
            }
            _ => format!("stdio {}", self.jira_url().unwrap_or_default()),
        }
    }
}

fn is_token(name: &str, value: &str) -> bool {
    is_secret_name(name) || value.contains("${secret:") || has_password(value)
}

pub fn has_password(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| url.password().is_some())
}

fn without_keys(url: &str) -> String {
    let Some((address, query)) = url.split_once('?') else { return url.to_string() };
    let is_key = |pair: &&str| pair.split_once('=').is_some_and(|(name, value)| is_token(name, value));
    let kept: Vec<&str> = query.split('&').filter(|pair| !is_key(pair)).collect();
    if kept.is_empty() { address.to_string() } else { format!("{address}?{}", kept.join("&")) }
}

/// Docker's `-e TOKEN` with no value only passes a variable on.
fn has_token(args: &[String]) -> bool {
    let names_token = |name: &str| {
        let name = name.to_lowercase().replace(['-', '_'], "");
        TOKEN_FLAGS.iter().any(|word| name.ends_with(word))
    };
    let is_joined = |arg: &String| {
        let setting = arg.trim_start_matches("--env=").trim_start_matches("--header=").split_once(['=', ':']);
        setting.is_some_and(|(name, value)| names_token(name) && !value.is_empty())
            || has_password(arg)
            || arg.contains("://") && without_keys(arg) != *arg
    };
    let is_apart =
        |pair: &[String]| pair[0].starts_with('-') && names_token(&pair[0]) && !pair[1].starts_with('-');
    // Such a file holds the home's tokens, and the program takes them first.
    let reads_file = args.iter().any(|arg| arg.starts_with("--env-file"));
    reads_file || args.iter().any(is_joined) || args.windows(2).any(is_apart)
}
