//! What a language model is asked.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Role;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelRequest {
    pub messages: Vec<PromptMessage>,
    /// A JSON Schema that the reply must follow. With none, the reply is free text.
    pub schema: Option<Value>,
    pub max_tokens: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptMessage {
    pub role: Role,
    pub text: String,
}
