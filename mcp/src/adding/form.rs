//! The presets as a form, whose answers all come at once.

use jarvis_protocol::{NeedView, PresetView, ServerRequest};

use super::{Given, Need, NewServer, Preset, presets::*};
use crate::ConfigError;

/// Any HTTP server. No form names a program, since whoever fills it in could then run anything.
const OTHER: &str = "other";
/// With any preset for a hosted server, it takes the place of the usual address.
const URL: Need = plain("url", "--url", "The server's address, such as https://mcp.example.com/mcp");
const TOKEN: Need = secret("token", "A bearer token, unless it has a login in the browser");
const JIRA_EMAIL: Need = Need { question: "For Jira Cloud, your account's email address", ..JIRA_USERNAME };
const JIRA_TOKEN: Need = Need {
    question: "An API token from id.atlassian.com, or for Data Center a personal access token",
    ..JIRA_API_TOKEN
};

impl Preset {
    pub fn forms() -> Vec<PresetView> {
        let form = |name: &str, (description, needs): (&str, &[Need])| PresetView {
            name: name.into(),
            description: description.into(),
            needs: needs.iter().map(field).collect(),
        };
        let mut forms: Vec<_> = Self::NAMES.map(|(name, preset)| form(name, preset.form())).into();
        forms.push(form(OTHER, ("Any MCP server that has an address", &[URL, TOKEN])));
        forms
    }

    fn form(self) -> (&'static str, &'static [Need<'static>]) {
        match self {
            Self::Jira => ("Jira Cloud or Data Center, with a token", &[JIRA_URL, JIRA_EMAIL, JIRA_TOKEN]),
            Self::Atlassian => ("Jira Cloud and Confluence, with a login in the browser", &[]),
            Self::GitHub => ("Pull requests, issues and branches", &[GITHUB_TOKEN]),
            Self::GoogleChat => {
                ("Messages and threads in your spaces", &[GOOGLE_CLIENT_ID, GOOGLE_CLIENT_SECRET])
            }
            Self::Slack => ("Messages and search in your workspace", &[SLACK_TOKEN]),
        }
    }
}

fn field(need: &Need) -> NeedView {
    NeedView {
        name: need.variable.into(),
        label: need.question.into(),
        is_secret: need.flag.is_none(),
        is_optional: [JIRA_EMAIL, TOKEN].contains(need),
    }
}

impl NewServer {
    /// Nothing is reached or saved. No error repeats a value.
    pub fn from_form(request: &ServerRequest) -> Result<Self, ConfigError> {
        let name = request.name.as_deref().unwrap_or(&request.preset).trim();
        let unusable = |cause: String| ConfigError::Unusable { name: name.into(), cause };
        let value =
            |key: &str| request.values.get(key).map(|value| value.trim()).filter(|value| !value.is_empty());
        let mut answer = |need: Need| {
            let key = if need == JIRA_PERSONAL_TOKEN { JIRA_TOKEN.variable } else { need.variable };
            value(key).map(String::from).ok_or_else(|| format!("this is missing: {}", need.question))
        };
        // In an entry these would bring in the Core's environment, or be saved in the clear.
        let is_plain = |key| value(key).is_none_or(|value| !value.contains("${"));
        let authority = value(URL.variable).and_then(|url| url.split("//").nth(1)?.split(['/', '?']).next());
        if !request.values.keys().all(|key| is_plain(key.as_str()))
            || authority.is_some_and(|host| host.contains('@'))
        {
            return Err(unusable("a value holds `${`, or the address a password. Leave that out".into()));
        }
        if request.preset == OTHER {
            let mut server = Self::http(name, &answer(URL).map_err(unusable)?);
            value(TOKEN.variable).inspect(|token| server.set_bearer(token));
            return Ok(server);
        }
        let known = || Vec::from_iter(Preset::forms().into_iter().map(|form| form.name)).join(", ");
        let preset =
            Preset::named(&request.preset).ok_or_else(|| unusable(format!("the presets are {}", known())))?;
        let given = Given { url: value(URL.variable).map(String::from), ..Given::default() };
        preset.server(name, given, &mut answer)
    }

    /// Whether it has an address and no token, and so may want a login.
    pub fn may_log_in(&self) -> bool {
        self.is_http() && self.entry["headers"].is_null()
    }
}
