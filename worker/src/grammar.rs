//! Holding a reply to a JSON Schema, with as few steps of the model as possible.

use anyhow::{Context, Result};
use llama_cpp_2::{
    model::LlamaModel,
    sampling::LlamaSampler,
    token::{LlamaToken, data::LlamaTokenData, data_array::LlamaTokenDataArray},
};
use serde_json::Value;

/// What a grammar is asked about, to learn which bytes may come next.
pub struct Probes {
    bytes: Vec<(LlamaToken, u8)>,
    end: LlamaToken,
}

impl Probes {
    pub fn new(model: &LlamaModel) -> Self {
        let vocabulary = model.vocab();
        let mut by_byte = [None; 256];
        for token in vocabulary.tokens() {
            if let [byte] = vocabulary.token_to_piece(token, false, None)[..] {
                by_byte[usize::from(byte)] = Some((token, byte));
            }
        }
        Self { bytes: by_byte.into_iter().flatten().collect(), end: vocabulary.eos() }
    }
}

pub struct Grammar<'a> {
    model: &'a LlamaModel,
    probes: &'a Probes,
    state: LlamaSampler,
}

/// Text in which the model has no choice, such as `","summary":"`.
pub enum Forced {
    /// Already accepted, and perhaps empty. The model chooses what follows.
    Tokens(Vec<LlamaToken>),
    /// All that is left of the reply, so the model need not run again.
    Ending(Vec<u8>),
}

impl<'a> Grammar<'a> {
    pub fn new(model: &'a LlamaModel, probes: &'a Probes, schema: &Value) -> Result<Self> {
        const UNUSABLE: &str = "llama.cpp cannot follow the reply's JSON Schema";
        let rules = llama_cpp_2::json_schema_to_grammar(&schema.to_string()).ok().context(UNUSABLE)?;
        // Free whitespace costs a step at every bracket, and leaves nothing forced.
        let compact =
            rules.lines().map(|rule| if rule.starts_with("space ::=") { "space ::= \"\"" } else { rule });
        let state = LlamaSampler::grammar(model, &Vec::from_iter(compact).join("\n"), "root");
        Ok(Self { model, probes, state: state.ok().context(UNUSABLE)? })
    }

    /// Those of `tokens` that may come next, in the same order.
    pub fn allowed(&mut self, tokens: impl Iterator<Item = LlamaToken>) -> Vec<LlamaToken> {
        allowed(&mut self.state, tokens)
    }

    pub fn accept(&mut self, token: LlamaToken) -> Result<()> {
        Ok(self.state.try_accept(token)?)
    }

    pub fn take_forced(&mut self) -> Result<Forced> {
        let mut scout = self.state.clone();
        let mut text = Vec::new();
        loop {
            let probes = self.probes.bytes.iter().map(|(token, _)| *token).chain([self.probes.end]);
            let [only] = allowed(&mut scout, probes)[..] else { break };
            match self.probes.bytes.iter().find(|(token, _)| *token == only) {
                None => return Ok(Forced::Ending(text)),
                Some(&(_, byte)) if byte.is_ascii() => text.push(byte),
                Some(_) => break,
            }
            scout.try_accept(only)?;
        }
        if text.is_empty() {
            return Ok(Forced::Tokens(Vec::new()));
        }
        let vocabulary = self.model.vocab();
        let mut tokens = vocabulary.tokenize(&text, false, false);
        if !tokens
            .iter()
            .flat_map(|&token| vocabulary.token_to_piece(token, false, None))
            .eq(text.iter().copied())
        {
            // SentencePiece adds a space of its own. The model then spells this text out itself.
            tokens.clear();
        } else if !text.ends_with(b"\"") {
            // The model may know a longer token here: `create` and `chat` both force a lone `c`.
            tokens.pop();
        }
        tokens.iter().try_for_each(|&token| self.accept(token))?;
        Ok(Forced::Tokens(tokens))
    }
}

fn allowed(state: &mut LlamaSampler, tokens: impl Iterator<Item = LlamaToken>) -> Vec<LlamaToken> {
    let mut candidates =
        LlamaTokenDataArray::from_iter(tokens.map(|token| LlamaTokenData::new(token, 0.0, 0.0)), false);
    state.apply(&mut candidates);
    candidates.data.iter().filter(|candidate| candidate.logit().is_finite()).map(LlamaTokenData::id).collect()
}
