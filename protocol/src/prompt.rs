//! What a language model is asked, and what its reply cost.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Role, ToolSchema};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelRequest {
    pub messages: Vec<PromptMessage>,
    /// A JSON Schema that the reply must follow. With none, the reply is free text.
    pub schema: Option<Value>,
    pub max_tokens: u32,
    /// For a model that calls tools natively, in place of `schema`. The reply is then a `ToolChoice`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolSchema>,
    /// One of the models that the settings name. With none, the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// For a model that sees. They go with the last message.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<Picture>,
}

/// The local tool whose output is a `Picture` of the screen.
pub const SHARE_SCREEN: &str = "share_screen";
/// The local tool whose output is the text on the screen.
pub const READ_SCREEN: &str = "read_screen";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    /// In base64.
    pub png: String,
}

/// What a model that was offered tools made of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolChoice {
    /// Its first call, if it made several.
    Call {
        tool: String,
        arguments: Value,
    },
    Text(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptMessage {
    pub role: Role,
    pub text: String,
}

/// As the model's provider counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TokenUse {
    /// The whole prompt, cached or not.
    pub input: u32,
    /// The reply, and any thinking.
    pub output: u32,
}
