//! One running `jarvis-worker`. Dropping it kills the process.

use std::{
    io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use serde::Serialize;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStderr, ChildStdin, ChildStdout},
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    task::JoinHandle,
    time::timeout,
};

use super::{
    ModelError, program,
    wire::{Job, JobId, Order, Report, Setup},
};

/// Tasks own the pipes, so that a caller who is dropped never leaves half a line in one.
pub(super) struct Process {
    child: Child,
    lines: UnboundedSender<String>,
    reports: UnboundedReceiver<Report>,
    last_words: JoinHandle<String>,
}

/// Cancels its job when dropped, which does nothing once the job has ended.
pub(super) struct Running {
    id: JobId,
    lines: UnboundedSender<String>,
}

impl Drop for Running {
    fn drop(&mut self) {
        send(&self.lines, &Order::Cancel(self.id));
    }
}

impl Process {
    pub fn spawn(program: &Path, setup: &Setup, evaluated: Arc<AtomicUsize>) -> io::Result<Self> {
        let mut child = program::command(program).arg("serve").spawn()?;
        let (lines, unwritten) = unbounded_channel();
        let (reported, reports) = unbounded_channel();
        tokio::spawn(write_lines(unwritten, child.stdin.take().expect("piped")));
        tokio::spawn(read_reports(child.stdout.take().expect("piped"), reported, evaluated));
        let last_words = tokio::spawn(read_log(child.stderr.take().expect("piped")));
        send(&lines, setup);
        Ok(Self { child, lines, reports, last_words })
    }

    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub fn start(&self, job: Job) -> Running {
        let running = Running { id: job.id, lines: self.lines.clone() };
        send(&self.lines, &Order::Start(job));
        running
    }

    /// `None` once the process has ended.
    pub async fn next_report(&mut self) -> Option<Report> {
        self.reports.recv().await
    }

    pub async fn cause_of_death(mut self) -> ModelError {
        let ended = async { (self.child.wait().await, (&mut self.last_words).await) };
        let cause = match timeout(Duration::from_secs(5), ended).await {
            Ok((Ok(status), Ok(words))) if words.is_empty() => status.to_string(),
            // The worker gave up by itself, and its words hold the remedy.
            Ok((Ok(status), Ok(words))) if status.code() == Some(1) => {
                return ModelError::Failed(format!("The language model cannot be used: {words}."));
            }
            Ok((Ok(status), Ok(words))) => format!("{status}; {words}"),
            _ => "it closed its output".into(),
        };
        ModelError::Failed(format!(
            "The language model's process stopped ({cause}); try again, and if it keeps stopping, free some \
             memory or choose a smaller model."
        ))
    }
}

fn send(lines: &UnboundedSender<String>, value: &impl Serialize) {
    let line = serde_json::to_string(value).expect("paths were checked, and the rest is plain data");
    // A worker that has gone is noticed by the end of its reports.
    let _ = lines.send(line + "\n");
}

async fn write_lines(mut lines: UnboundedReceiver<String>, mut input: ChildStdin) {
    while let Some(line) = lines.recv().await
        && input.write_all(line.as_bytes()).await.is_ok()
    {}
}

async fn read_reports(output: ChildStdout, reports: UnboundedSender<Report>, evaluated: Arc<AtomicUsize>) {
    let mut lines = BufReader::new(output).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        let Ok(report) = serde_json::from_str(&line) else {
            tracing::warn!("jarvis-worker wrote a line that is no report; is it from another build?");
            continue;
        };
        if let Report::Progressed(tokens) = report {
            evaluated.fetch_add(tokens, Ordering::Relaxed);
        }
        let _ = reports.send(report);
    }
}

/// Returns the last line, where the worker and ggml both say why they stop.
async fn read_log(log: ChildStderr) -> String {
    let mut lines = BufReader::new(log).split(b'\n');
    let mut last = String::new();
    while let Ok(Some(line)) = lines.next_segment().await {
        let line = String::from_utf8_lossy(line.trim_ascii());
        if !line.is_empty() {
            tracing::debug!(target: "jarvis_worker", "{line}");
            last = line.into_owned();
        }
    }
    last
}
