//! From messages to tokens, by the model's own chat template.

use std::collections::HashMap;

use anyhow::{Context, Result};
use jarvis_protocol::{PromptMessage, Role};
use llama_cpp_2::{
    model::{LlamaChatMessage, LlamaChatTemplate, LlamaModel},
    token::LlamaToken,
    token_type::LlamaTokenAttr::{Control, Unknown, UserDefined},
};

pub struct Prompter<'a> {
    model: &'a LlamaModel,
    template: LlamaChatTemplate,
    /// The spellings of special tokens, such as `<|im_start|>`, by their first character.
    specials: HashMap<char, Vec<String>>,
}

impl<'a> Prompter<'a> {
    pub fn new(model: &'a LlamaModel) -> Result<Self> {
        let template = (model.chat_template(None).ok())
            .context("the model has no chat template; choose an instruction-tuned one")?;
        let vocabulary = model.vocab();
        let mut specials = HashMap::<char, Vec<String>>::new();
        for token in vocabulary.tokens() {
            // Some vocabularies make runs of spaces special, and those are harmless.
            if vocabulary.attr(token).intersects(Control | UserDefined | Unknown)
                && let Some(Ok(text)) = vocabulary.text(token).map(|text| text.to_str())
                && text.trim().chars().count() > 1
                && let Some(first) = text.chars().next()
            {
                specials.entry(first).or_default().push(text.to_owned());
            }
        }
        Ok(Self { model, template, specials })
    }

    pub fn tokens(&self, messages: &[PromptMessage]) -> Result<Vec<LlamaToken>> {
        let mut chat = Vec::new();
        for message in messages {
            // Few templates know a `tool` role.
            let role = if message.role == Role::Tool { Role::User } else { message.role };
            chat.push(LlamaChatMessage::new(role.to_string(), self.defuse(&message.text))?);
        }
        let text = (self.model.apply_chat_template(&self.template, &chat, true).ok())
            .context("llama.cpp does not know this model's chat template")?;
        Ok(self.model.vocab().tokenize(text.as_bytes(), true, true))
    }

    /// Puts a zero-width space into whatever spells a special token, so that a message cannot end
    /// itself and speak as another role. Other text tokenises exactly as the model was trained.
    fn defuse(&self, text: &str) -> String {
        let mut defused = String::with_capacity(text.len());
        for (place, letter) in text.char_indices() {
            defused.push(if letter == '\0' { ' ' } else { letter });
            let mut candidates = self.specials.get(&letter).into_iter().flatten();
            if candidates.any(|special| text[place..].starts_with(special)) {
                defused.push('\u{200b}');
            }
        }
        defused
    }
}
