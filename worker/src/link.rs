//! Standard input and output. A thread reads the input, so that it is heard while the model computes.

use std::{
    io::{self, Write},
    sync::{
        atomic::{AtomicU64, Ordering},
        mpsc::{Receiver, channel},
    },
    thread,
};

use anyhow::{Context, Result};
use jarvis_providers::wire::{Job, JobId, Order, Report, Setup};

static CANCELLED_UP_TO: AtomicU64 = AtomicU64::new(0);

const MISMATCH: &str = "jarvis-worker does not understand jarvis; build both again";

pub fn open() -> Result<(Setup, Receiver<Job>)> {
    let mut first = String::new();
    io::stdin().read_line(&mut first)?;
    let setup = serde_json::from_str(&first).context(MISMATCH)?;
    let (jobs, waiting) = channel();
    thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            match serde_json::from_str(&line) {
                Ok(Order::Start(job)) => drop(jobs.send(job)),
                Ok(Order::Cancel(id)) => drop(CANCELLED_UP_TO.fetch_max(id, Ordering::Relaxed)),
                Err(_) => {
                    eprintln!("{MISMATCH}");
                    end_now(1);
                }
            }
        }
        end_now(0)
    });
    Ok((setup, waiting))
}

/// For work that reads no orders.
pub fn end_with_parent() {
    thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        end_now(1)
    });
}

pub fn is_cancelled(job: JobId) -> bool {
    job <= CANCELLED_UP_TO.load(Ordering::Relaxed)
}

pub fn report(report: &Report) {
    let line = serde_json::to_string(report).expect("a report is plain data");
    if writeln!(io::stdout(), "{line}").is_err() {
        end_now(0);
    }
}

/// `exit` would run ggml's destructors under the threads that still compute.
#[allow(unsafe_code)]
fn end_now(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { nix::libc::_exit(status) }
}
