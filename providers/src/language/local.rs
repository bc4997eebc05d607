//! The default language model: llama.cpp in `jarvis-worker`, which this supervises.
//!
//! A crash or a hang fails the request that it met. The next one starts a new worker, after a backoff.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU32, AtomicUsize, Ordering},
    },
    time::Duration,
};

use anyhow::{Result, ensure};
use async_trait::async_trait;
use jarvis_protocol::ModelRequest;
use sha2::{Digest, Sha256};
use tokio::{
    sync::{Mutex, mpsc::UnboundedSender, watch},
    time::{Instant, sleep, sleep_until, timeout},
};

use super::{
    LanguageModel, LanguageSettings, ModelError, ModelReply,
    process::Process,
    program,
    wire::{Job, JobId, Report, Setup},
};
use crate::Models;

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A turn's requests follow each other closely, so warming does not start again between them.
const QUIET_BEFORE_WARMING: Duration = Duration::from_secs(1);

pub struct LocalModel {
    program: PathBuf,
    setup: Setup,
    timeout: Duration,
    /// Requests take turns here, in the order that they came.
    worker: Arc<Mutex<Worker>>,
    unload_after: Option<Duration>,
    /// Calls of `generate` that run or wait.
    demand: watch::Sender<usize>,
    /// Keeps all but one `warm` out of the queue for the worker.
    warming: Mutex<()>,
    process_id: AtomicU32,
    evaluated: Arc<AtomicUsize>,
}

struct Worker {
    process: Option<Process>,
    last_job: JobId,
    backoff: Duration,
    next_start: Instant,
}

impl Worker {
    /// Takes the process that failed, and delays the next.
    fn give_up(&mut self) -> Option<Process> {
        self.next_start = Instant::now() + self.backoff;
        self.backoff = LONGEST_BACKOFF.min(self.backoff * 2);
        self.process.take()
    }
}

impl LocalModel {
    pub async fn open(settings: &LanguageSettings, models: &Models) -> Result<Self> {
        let program = program::worker_program()?;
        let model = models.language(settings.model.as_deref()).await?;
        let prompts = models.folder().join("prompts").join(fingerprint(&model)?);
        for path in [&model, &prompts] {
            ensure!(path.to_str().is_some(), "llama.cpp needs UTF-8 paths; rename {}", path.display());
        }
        let worker =
            Worker { process: None, last_job: 0, backoff: FIRST_BACKOFF, next_start: Instant::now() };
        Ok(Self {
            program,
            setup: Setup {
                model,
                context_tokens: settings.context_tokens,
                threads: settings.threads(),
                prompts,
            },
            timeout: settings.timeout(),
            worker: Arc::new(Mutex::new(worker)),
            unload_after: models.unload_after(),
            demand: watch::Sender::new(0),
            warming: Mutex::new(()),
            process_id: AtomicU32::new(0),
            evaluated: Arc::default(),
        })
    }

    /// The worker that was started last.
    pub fn process_id(&self) -> Option<u32> {
        Some(self.process_id.load(Ordering::Relaxed)).filter(|&id| id != 0)
    }

    /// Tokens of prompts and replies run through the model so far. Cached ones do not count.
    pub fn evaluated_tokens(&self) -> usize {
        self.evaluated.load(Ordering::Relaxed)
    }

    /// With no `tokens` to send the reply to, only warms.
    async fn run(
        &self,
        request: ModelRequest,
        tokens: Option<UnboundedSender<String>>,
    ) -> Result<ModelReply, ModelError> {
        let mut worker = self.worker.lock().await;
        worker.last_job += 1;
        let id = worker.last_job;
        self.unload_if_none_follows(id);
        let process = self.ensure_started(&mut worker).await?;
        let _running = process.start(Job { id, request, warm: tokens.is_none() });
        let (mut reply, started, read_before) = (String::new(), Instant::now(), self.evaluated_tokens());
        loop {
            match timeout(self.timeout, process.next_report()).await {
                Ok(Some(Report::Wrote(job, text))) if job == id => {
                    if reply.is_empty() {
                        let read = self.evaluated_tokens() - read_before;
                        tracing::debug!(read, took = ?started.elapsed(), "wrote a first token");
                    }
                    reply.push_str(&text);
                    // The reply is still wanted when nobody follows it as it comes.
                    let _ = tokens.as_ref().map(|tokens| tokens.send(text));
                }
                Ok(Some(Report::Ended(job, outcome))) if job == id => {
                    worker.backoff = FIRST_BACKOFF;
                    return outcome.map(|used| ModelReply { text: reply, used: Some(used) });
                }
                // Progress, or the last words of a cancelled job.
                Ok(Some(_)) => {}
                Ok(None) => return Err(worker.give_up().expect("it was running").cause_of_death().await),
                Err(_) => {
                    worker.give_up();
                    return Err(ModelError::Failed(format!(
                        "The language model made no progress for {} seconds, and was stopped; try again, or \
                         raise `timeout_seconds` on a slow machine.",
                        self.timeout.as_secs()
                    )));
                }
            }
        }
    }

    fn unload_if_none_follows(&self, job: JobId) {
        let (Some(idle), worker) = (self.unload_after, Arc::downgrade(&self.worker)) else { return };
        tokio::spawn(async move {
            // The job holds the lock until it ends.
            drop(worker.upgrade()?.lock().await);
            sleep(idle).await;
            let worker = worker.upgrade()?;
            let mut worker = worker.lock().await;
            (worker.last_job == job).then(|| drop(worker.process.take()))
        });
    }

    async fn ensure_started<'a>(&self, worker: &'a mut Worker) -> Result<&'a mut Process, ModelError> {
        if worker.process.as_mut().is_some_and(|process| !process.is_alive()) {
            tracing::warn!("jarvis-worker stopped while idle; starting it again");
            worker.give_up();
        }
        let process = match worker.process.take() {
            Some(process) => process,
            None => {
                sleep_until(worker.next_start).await;
                Process::spawn(&self.program, &self.setup, self.evaluated.clone()).map_err(|cause| {
                    let program = self.program.display();
                    ModelError::Failed(format!("{program} does not start ({cause}); build it again."))
                })?
            }
        };
        self.process_id.store(process.id().unwrap_or(0), Ordering::Relaxed);
        Ok(worker.process.insert(process))
    }
}

#[async_trait]
impl LanguageModel for LocalModel {
    async fn generate(
        &self,
        request: ModelRequest,
        tokens: UnboundedSender<String>,
    ) -> Result<ModelReply, ModelError> {
        if !request.tools.is_empty() || !request.pictures.is_empty() {
            let sentence = "The local model takes neither tools nor pictures; name a model on a server.";
            return Err(ModelError::Failed(sentence.into()));
        }
        let _demand = Demand::add(&self.demand);
        self.run(request, Some(tokens)).await
    }

    fn context_tokens(&self) -> usize {
        self.setup.context_tokens as usize
    }

    fn is_free(&self) -> bool {
        true
    }

    async fn warm(&self, request: ModelRequest) {
        let _warming = self.warming.lock().await;
        let mut demand = self.demand.subscribe();
        loop {
            tokio::select! {
                biased;
                () = async { drop(demand.wait_for(|&requests| requests > 0).await) } => {}
                outcome = self.run(request.clone(), None) => {
                    return outcome.map_or_else(|error| tracing::warn!("could not warm a prompt: {error}"), drop);
                }
            }
            // What was read so far stays cached, so the next attempt goes on from there.
            drop(demand.wait_for(|&requests| requests == 0).await);
            sleep(QUIET_BEFORE_WARMING).await;
        }
    }
}

struct Demand<'a>(&'a watch::Sender<usize>);

impl<'a> Demand<'a> {
    fn add(demand: &'a watch::Sender<usize>) -> Self {
        demand.send_modify(|requests| *requests += 1);
        Self(demand)
    }
}

impl Drop for Demand<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|requests| *requests -= 1);
    }
}

/// Warmed prompts are of use only with the very weights that read them.
fn fingerprint(model: &Path) -> Result<String> {
    let metadata = model.metadata()?;
    let modified = jiff::Timestamp::try_from(metadata.modified()?)?;
    Ok(hex::encode(&Sha256::digest(format!("{} {} {modified}", model.display(), metadata.len()))[..8]))
}
