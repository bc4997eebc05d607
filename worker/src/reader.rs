//! The model's context, and the earlier prompts that it can go back to without reading them again.

use std::num::NonZeroU32;

use anyhow::{Context, Result};
use jarvis_providers::wire::{Report, Setup};
use llama_cpp_2::{
    LlamaStateSeqFlags, SeqState,
    context::{LlamaContext, params::LlamaContextParams},
    llama_backend::LlamaBackend,
    llama_batch::LlamaBatch,
    model::LlamaModel,
    token::LlamaToken,
};

use crate::{link, warmed::Warmed};

const SEQUENCE: i32 = 0;
const SNAPSHOTS: usize = 6;
const SNAPSHOT_BYTES: usize = 768 << 20;
/// Fewer tokens are not worth a copy of the context.
const WORTH_KEEPING: usize = 24;
/// Going back to a snapshot takes about as long as reading this many tokens.
const COST_OF_RESTORING: usize = 2;

pub struct Reader<'a> {
    context: LlamaContext<'a>,
    /// What the context holds.
    tokens: Vec<LlamaToken>,
    /// Least recently used first.
    snapshots: Vec<Snapshot>,
    warmed: Warmed,
    batch_tokens: usize,
    last_logits: i32,
}

struct Snapshot {
    tokens: Vec<LlamaToken>,
    state: SeqState,
}

impl<'a> Reader<'a> {
    pub fn new(backend: &LlamaBackend, model: &'a LlamaModel, setup: &Setup) -> Result<Self> {
        // A batch cannot be interrupted, and a CPU gains little from a larger one.
        let batch_tokens = if backend.supports_gpu_offload() { 256 } else { 32 };
        let parameters = LlamaContextParams::default()
            .with_n_ctx(NonZeroU32::new(setup.context_tokens))
            .with_n_batch(batch_tokens)
            .with_n_ubatch(batch_tokens)
            .with_n_threads(setup.threads.into())
            .with_n_threads_batch(setup.threads.into());
        let context = (model.new_context(backend, parameters).ok())
            .context("there is no memory for the model's context; lower `context_tokens`")?;
        Ok(Self {
            context,
            tokens: Vec::new(),
            snapshots: Vec::new(),
            warmed: Warmed::new(setup),
            batch_tokens: batch_tokens as usize,
            last_logits: 0,
        })
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn batch_tokens(&self) -> usize {
        self.batch_tokens
    }

    /// Of the token that follows what was read last.
    pub fn logits(&self) -> &[f32] {
        self.context.get_logits_ith(self.last_logits)
    }

    /// At most `batch_tokens`, and at least one. Only the `last` batch before a choice gives logits.
    pub fn read(&mut self, tokens: &[LlamaToken], last: bool) -> Result<()> {
        let mut batch = LlamaBatch::new(tokens.len(), 1);
        for (place, &token) in tokens.iter().enumerate() {
            let position = (self.tokens.len() + place) as i32;
            batch.add(token, position, &[SEQUENCE], last && place + 1 == tokens.len())?;
        }
        self.context.decode(&mut batch).inspect_err(|_| self.clear())?;
        self.tokens.extend(tokens);
        self.last_logits = batch.n_tokens() - 1;
        link::report(&Report::Progressed(tokens.len()));
        Ok(())
    }

    /// Leaves the context holding the longest start of `prompt` that has been read before.
    pub fn rewind_for(&mut self, prompt: &[LlamaToken]) -> Result<()> {
        let live = shared(&self.tokens, prompt);
        let worth_leaving =
            (self.tokens.len() - live >= WORTH_KEEPING).then(|| self.snapshot()).transpose()?;
        let in_memory = (self.snapshots.iter().map(|snapshot| shared(&snapshot.tokens, prompt)).enumerate())
            .filter(|(_, length)| *length > live + COST_OF_RESTORING)
            .max_by_key(|(_, length)| *length);
        let to_beat = in_memory.map_or(live, |(_, length)| length) + COST_OF_RESTORING;
        if let Some(file) = self.warmed.sharing_more_than(to_beat, prompt) {
            self.clear();
            match self.warmed.load(&file, &mut self.context, SEQUENCE) {
                Some(tokens) => self.tokens = tokens,
                None => self.clear(),
            }
        } else if let Some((index, _)) = in_memory {
            let snapshot = self.snapshots.remove(index);
            self.clear();
            self.context.state_seq_set(&snapshot.state, SEQUENCE)?;
            self.tokens.clone_from(&snapshot.tokens);
            self.snapshots.push(snapshot);
        }
        if let Some(snapshot) = worth_leaving {
            self.keep(snapshot);
        }
        let kept = shared(&self.tokens, prompt);
        self.tokens.truncate(kept);
        // A recurrent model cannot forget only its last tokens.
        if !self.context.clear_kv_cache_seq(Some(SEQUENCE as u32), Some(kept as u32), None)? {
            self.clear();
        }
        Ok(())
    }

    pub fn is_warmed(&self, prompt: &[LlamaToken]) -> bool {
        self.warmed.holds(prompt)
    }

    pub fn save_as_warmed(&self) {
        if let Err(cause) = self.warmed.save(&self.context, SEQUENCE, &self.tokens) {
            tracing::warn!("a warmed prompt stays in memory only: {cause}");
        }
    }

    fn clear(&mut self) {
        // Not `clear_kv_cache`, which also zeroes hundreds of megabytes. Removing all never fails.
        let _ = self.context.clear_kv_cache_seq(Some(SEQUENCE as u32), None, None);
        self.tokens.clear();
    }

    fn snapshot(&self) -> Result<Snapshot> {
        let state = self.context.state_seq_get(SEQUENCE, LlamaStateSeqFlags::empty())?;
        Ok(Snapshot { tokens: self.tokens.clone(), state })
    }

    fn keep(&mut self, snapshot: Snapshot) {
        self.snapshots.retain(|older| !snapshot.tokens.starts_with(&older.tokens));
        self.snapshots.push(snapshot);
        while self.snapshots.len() > SNAPSHOTS
            || self.snapshots.iter().map(|snapshot| snapshot.state.byte_len()).sum::<usize>() > SNAPSHOT_BYTES
        {
            self.snapshots.remove(self.most_redundant());
        }
    }

    /// The older of the two most alike, so that a run of chat prompts does not push out the router's.
    fn most_redundant(&self) -> usize {
        let likeness = |index: usize| {
            let newer = self.snapshots[index + 1..].iter();
            newer.map(|newer| shared(&newer.tokens, &self.snapshots[index].tokens)).max()
        };
        (0..self.snapshots.len()).rev().max_by_key(|&index| likeness(index)).unwrap_or(0)
    }
}

/// How many tokens both start with.
pub fn shared(left: &[LlamaToken], right: &[LlamaToken]) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}
