//! What a well-behaved model might say, whatever the prompt's wording.

use jarvis_protocol::ModelRequest;
use serde_json::{Value, json};

use crate::Script;

impl Script {
    pub const CHAT_REPLY: &str = "Paris is the capital of France.";

    /// A schema is filled with words from the prompt's last message, since Jarvis drops invented text.
    pub fn plausible(request: &ModelRequest) -> Self {
        let Some(schema) = &request.schema else { return Self::Text(Self::CHAT_REPLY.into()) };
        let last = request.messages.last().map_or("", |message| &message.text);
        let longest = last.lines().max_by_key(|line| line.len()).unwrap_or_default();
        Self::Text(fill(schema, longest.trim_start_matches(|mark: char| !mark.is_alphabetic())).to_string())
    }
}

fn fill(schema: &Value, words: &str) -> Value {
    if let Some(choices) = schema["enum"].as_array() {
        // When routing is unsure, the harmless choice.
        return choices.iter().find(|choice| *choice == "chat").unwrap_or(&choices[0]).clone();
    }
    if let Some(properties) = schema["properties"].as_object() {
        return properties.iter().map(|(name, property)| (name.clone(), fill(property, words))).collect();
    }
    match schema["type"].as_str() {
        Some("array") => json!([fill(&schema["items"], words)]),
        Some("integer" | "number") => json!(schema["minimum"].as_i64().unwrap_or(0)),
        Some("boolean") => json!(true),
        _ => {
            let most = schema["maxLength"].as_u64().map_or(usize::MAX, |most| most as usize);
            json!(words.chars().take(most).collect::<String>())
        }
    }
}
