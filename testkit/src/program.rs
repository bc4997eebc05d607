//! The programs behind the virtual devices.

use std::{
    process::Child,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

const START_DEADLINE: Duration = Duration::from_secs(60);

/// A program that is stopped when this is dropped.
pub(crate) struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            // Not SIGKILL: a server must remove its socket, and a recorder finish its file.
            let _ = kill(Pid::from_raw(self.0.id() as i32), Signal::SIGTERM);
            let _ = self.0.wait();
        }
    }
}

pub(crate) fn wait_until(what: &str, mut ready: impl FnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !ready()? {
        ensure!(started.elapsed() < START_DEADLINE, "waited {START_DEADLINE:?} for {what}");
        thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
