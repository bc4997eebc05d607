//! What happened to a pull request or a ticket. All of its text is other people's, and only ever quoted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    /// `owner/name`.
    pub repository: String,
    pub number: u64,
    pub title: Option<String>,
    /// Its page, for a browser.
    pub url: Option<String>,
}

impl PullRequest {
    /// The key of the Notice that it is up, whether the tool's reply, a webhook or a poll tells of it.
    pub fn opened_key(&self) -> String {
        format!("opened {}#{}", self.repository.to_lowercase(), self.number)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequestNews {
    pub pull: PullRequest,
    pub change: PullRequestChange,
    pub by: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PullRequestChange {
    Opened,
    Reopened,
    Merged,
    Closed,
    /// Here and below, `text` may be empty.
    Approved {
        text: String,
    },
    ChangesRequested {
        text: String,
    },
    Commented {
        text: String,
    },
    CheckFailed {
        name: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TicketNews {
    pub key: String,
    pub change: TicketChange,
    pub by: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TicketChange {
    Fields(Vec<FieldChange>),
    Commented { text: String },
    CommentEdited { text: String },
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FieldChange {
    pub field: String,
    /// None if it was cleared.
    pub to: Option<String>,
}
