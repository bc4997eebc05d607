//! The embedded ticket server. Its three tools have mcp-atlassian's names, arguments and results, so one
//! Agent serves both.

mod folder;
mod jql;
mod ticket;

use std::path::Path;

use rmcp::{
    ServerHandler, ServiceExt, handler::server::wrapper::Parameters, tool, tool_handler, tool_router,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::io::DuplexStream;

use self::{folder::TicketFolder, jql::Query};

const PIPE_BYTES: usize = 64 << 10;
const DEFAULT_RESULTS: usize = 10;
const MAX_RESULTS: usize = 50;

/// Starts the server, which runs until the returned end of its pipe is dropped.
pub fn serve(folder: &Path) -> Result<DuplexStream, String> {
    let folder = TicketFolder::new(folder).map_err(|error| format!("its folder is not valid ({error})"))?;
    let (client, server) = tokio::io::duplex(PIPE_BYTES);
    tokio::spawn(async move {
        if let Ok(running) = (TicketServer { folder }).serve(server).await {
            let _ = running.waiting().await;
        }
    });
    Ok(client)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Create {
    /// The project's key, such as JX.
    project_key: String,
    summary: String,
    /// Such as Bug, Task or Story.
    issue_type: String,
    /// In Markdown.
    description: Option<String>,
    assignee: Option<String>,
    /// Names, separated by commas.
    components: Option<String>,
    /// A JSON object as a string, such as {"labels": ["ui"], "priority": "High"}.
    additional_fields: Option<String>,
}

// Arguments that only trim mcp-atlassian's answers are accepted here and in `Update`, to no effect.
#[derive(Deserialize, JsonSchema)]
struct Search {
    /// labels = "x", project = "JX", key = "JX-4" or text ~ "some words", joined by AND.
    jql: String,
    limit: Option<usize>,
    start_at: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    /// Such as JX-4.
    issue_key: String,
    /// A JSON object as a string, such as {"summary": "New title", "priority": "Low"}.
    fields: String,
    /// More fields, in the same form.
    additional_fields: Option<String>,
    /// Names, separated by commas.
    components: Option<String>,
}

struct TicketServer {
    folder: TicketFolder,
}

#[tool_router]
impl TicketServer {
    #[tool(description = "Create a ticket", annotations(destructive_hint = false, open_world_hint = false))]
    async fn jira_create_issue(&self, Parameters(create): Parameters<Create>) -> Result<String, String> {
        let mut fields = Map::new();
        let given = [
            ("summary", Some(create.summary)),
            ("type", Some(create.issue_type)),
            ("description", create.description),
            ("assignee", create.assignee),
            ("components", create.components),
        ];
        fields.extend(given.into_iter().filter_map(|(name, value)| Some((name.to_string(), value?.into()))));
        fields.extend(object("additional_fields", create.additional_fields)?);
        let issue = self.on_disk(move |folder| folder.create(&create.project_key, fields)).await?;
        Ok(json!({ "message": "Issue created successfully", "issue": issue }).to_string())
    }

    #[tool(
        description = "Search tickets with JQL",
        annotations(read_only_hint = true, open_world_hint = false)
    )]
    async fn jira_search(&self, Parameters(search): Parameters<Search>) -> Result<String, String> {
        let query = Query::parse(&search.jql)?;
        let limit = search.limit.unwrap_or(DEFAULT_RESULTS).min(MAX_RESULTS);
        let page = self.on_disk(move |folder| folder.search(&query, search.start_at.unwrap_or(0), limit));
        Ok(page.await?.to_string())
    }

    #[tool(description = "Change a ticket's fields", annotations(open_world_hint = false))]
    async fn jira_update_issue(&self, Parameters(update): Parameters<Update>) -> Result<String, String> {
        let mut fields = object("fields", Some(update.fields))?;
        fields.extend(object("additional_fields", update.additional_fields)?);
        fields.extend(update.components.map(|components| ("components".to_string(), components.into())));
        let issue = self.on_disk(move |folder| folder.update(&update.issue_key, fields)).await?;
        Ok(json!({ "message": "Issue updated successfully", "issue": issue }).to_string())
    }

    async fn on_disk(
        &self,
        work: impl FnOnce(TicketFolder) -> Result<Value, String> + Send + 'static,
    ) -> Result<Value, String> {
        let folder = self.folder.clone();
        tokio::task::spawn_blocking(move || work(folder)).await.map_err(|error| error.to_string())?
    }
}

#[tool_handler(name = "jarvis-tickets")]
impl ServerHandler for TicketServer {}

fn object(argument: &str, json: Option<String>) -> Result<Map<String, Value>, String> {
    serde_json::from_str(json.as_deref().unwrap_or("{}"))
        .map_err(|error| format!("{argument} must be a JSON object written as a string: {error}."))
}
