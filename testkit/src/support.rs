//! Seeds, optional data, skips and signals.

use std::{io::Write, path::PathBuf};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use proptest::test_runner::{Config, RngSeed};

/// A property test's settings: the same cases on every run.
pub fn properties(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(412), failure_persistence: None, ..Config::default() }
}

/// Reports that the calling test did not run, and why.
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    // Not `eprintln!`, which the test runner hides when a test passes.
    let _ = writeln!(std::io::stderr(), "SKIPPED {}: {reason}", thread.name().unwrap_or("a test"));
}

/// A folder of the public recordings and payloads kept beside the checkout. Reports a skip if it is missing.
pub fn shared_data(folder: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(folder);
    if !path.is_dir() {
        skip(&format!("../shared/data/{folder} is missing"));
    }
    path.is_dir().then_some(path)
}

/// `child` must not have been waited for, or its id may be another process's by now.
pub(crate) fn signal(child: u32, signal: Signal) {
    kill(Pid::from_raw(child as i32), signal).expect("a child of ours");
}
