//! A text model of BERT's kind, run by ONNX Runtime: what embedding and reranking share.

use std::{
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use anyhow::{Result, anyhow};
use ort::{environment::Environment, session::Session, value::Tensor};
use parking_lot::{Mutex, MutexGuard};
use tokenizers::{EncodeInput, Encoding, Tokenizer, TruncationParams};

/// Padding included. Bounds memory, and how long one caller keeps the model from another.
const BATCH_TOKENS: usize = 1024;
/// Less work than this is not worth a thread, and the copy of the model that it needs.
const THREAD_TOKENS: usize = 128;

/// What the model gave for one text.
pub(crate) struct Output<'a> {
    /// A row for each token, or a single row. Padding is left out.
    pub values: &'a [f32],
    pub row_size: usize,
}

pub(crate) struct Encoder {
    environment: Environment,
    files: [PathBuf; 2],
    tokenizer: Tokenizer,
    /// A model with no attention mask takes one text at a time.
    takes_mask: bool,
    takes_segments: bool,
    threads: usize,
    /// Copies of the model, each loaded when it is first needed, and run by one thread at a time.
    copies: Vec<Mutex<Option<Session>>>,
}

impl Encoder {
    /// `folder` holds `tokenizer.json`, and `model.onnx` or `onnx/model.onnx`. Texts are cut to `tokens`.
    /// Each of `threads` costs a copy of the model, and callers beyond them wait.
    pub fn load(environment: &Environment, folder: &Path, tokens: usize, threads: usize) -> Result<Self> {
        let files = files_in(folder);
        let mut tokenizer =
            Tokenizer::from_file(&files[1]).map_err(|cause| anyhow!("tokenizer.json: {cause}"))?;
        let truncation = TruncationParams { max_length: tokens, ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(|cause| anyhow!(cause))?;
        let session = open(environment, &files[0])?;
        let takes = |name| session.inputs().iter().any(|input| input.name() == name);
        let (takes_mask, takes_segments) = (takes("attention_mask"), takes("token_type_ids"));
        let sessions = [Some(session)].into_iter().chain(std::iter::repeat_with(|| None)).take(threads);
        Ok(Self {
            environment: environment.clone(),
            files,
            tokenizer,
            takes_mask,
            takes_segments,
            threads: threads.min(std::thread::available_parallelism().map_or(1, usize::from)),
            copies: sessions.map(Mutex::new).collect(),
        })
    }

    pub fn encode<'a>(&self, text: impl Into<EncodeInput<'a>>) -> Result<Encoding> {
        let mut encoding = self.tokenizer.encode_fast(text, true).map_err(|cause| anyhow!(cause))?;
        encoding.take_overflowing();
        Ok(encoding)
    }

    /// What `read` makes of each text's output, in order.
    pub fn run<T: Send>(&self, texts: &[Encoding], read: impl Fn(Output) -> T + Sync) -> Result<Vec<T>> {
        // Longest first, so that texts of like length share a batch and little is padding.
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by_key(|&place| std::cmp::Reverse(texts[place].len()));
        let (mut batches, mut rest) = (Vec::new(), order.as_slice());
        while let Some(&longest) = rest.first() {
            let size = if self.takes_mask { BATCH_TOKENS / texts[longest].len().max(1) } else { 1 };
            let (batch, later) = rest.split_at(size.clamp(1, rest.len()));
            batches.push(batch);
            rest = later;
        }
        let next = AtomicUsize::new(0);
        let work = || -> Result<Vec<(usize, T)>> {
            let mut done = Vec::new();
            while let Some(places) = batches.get(next.fetch_add(1, Ordering::Relaxed)) {
                let batch: Vec<&Encoding> = places.iter().map(|&place| &texts[place]).collect();
                done.extend(places.iter().copied().zip(self.run_batch(&batch, &read)?));
            }
            Ok(done)
        };
        let threads = (texts.iter().map(Encoding::len).sum::<usize>() / THREAD_TOKENS).clamp(1, self.threads);
        let mut done = std::thread::scope(|scope| {
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let mut done = work()?;
            for other in others {
                done.extend(other.join().map_err(|_| anyhow!("the model's thread failed"))??);
            }
            anyhow::Ok(done)
        })?;
        done.sort_by_key(|(place, _)| *place);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }

    /// Pads each text to the length of the first.
    fn run_batch<T>(&self, batch: &[&Encoding], read: impl Fn(Output) -> T) -> Result<Vec<T>> {
        let width = batch[0].len().max(1);
        let padded = |values: fn(&Encoding) -> &[u32]| {
            let rows = batch.iter().flat_map(|text| {
                values(text).iter().map(|&value| i64::from(value)).chain(std::iter::repeat(0)).take(width)
            });
            Tensor::from_array(([batch.len(), width], rows.collect::<Vec<i64>>()))
        };
        let mut inputs = vec![("input_ids", padded(Encoding::get_ids)?)];
        if self.takes_mask {
            inputs.push(("attention_mask", padded(Encoding::get_attention_mask)?));
        }
        if self.takes_segments {
            inputs.push(("token_type_ids", padded(Encoding::get_type_ids)?));
        }
        let mut copy = self.free_copy();
        let session = match &mut *copy {
            Some(session) => session,
            unloaded => unloaded.insert(open(&self.environment, &self.files[0])?),
        };
        let outputs = session.run(inputs)?;
        let (shape, values) = outputs[0].try_extract_tensor::<f32>()?;
        let row_size = shape.last().map_or(0, |&size| size as usize);
        anyhow::ensure!(shape.len() > 1 && values.len() >= batch.len(), "the model gives nothing for a text");
        let texts = batch.iter().zip(values.chunks(values.len() / batch.len()));
        Ok(texts
            .map(|(text, values)| {
                read(Output { values: &values[..values.len().min(text.len() * row_size)], row_size })
            })
            .collect())
    }

    fn free_copy(&self) -> MutexGuard<'_, Option<Session>> {
        (self.copies.iter().find_map(|copy| copy.try_lock())).unwrap_or_else(|| self.copies[0].lock())
    }
}

/// The model and its tokenizer.
pub(crate) fn files_in(folder: &Path) -> [PathBuf; 2] {
    let nested = Some(folder.join("onnx/model.onnx")).filter(|_| !folder.join("model.onnx").exists());
    [nested.unwrap_or_else(|| folder.join("model.onnx")), folder.join("tokenizer.json")]
}

fn open(environment: &Environment, file: &Path) -> Result<Session> {
    // No pool of threads: one would spin against the speech and language models for little gain.
    let mut builder =
        Session::builder(environment)?.with_intra_threads(1).map_err(|cause| anyhow!("{cause}"))?;
    Ok(builder.commit_from_file(file)?)
}
