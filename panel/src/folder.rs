//! `panel/` in the home: which process has the panel, on which port, and who may come in.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Serialize;

use crate::{PanelError, passes::Passes};

const LOCK: &str = "lock";
const PORT: &str = "port";
const FIRST_RUN_DONE: &str = "first-run-done";
/// Longer than `running_port` holds the lock.
const LOOK_LASTS: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct PanelFolder(PathBuf);

/// It has no `Debug`, so that it cannot be logged.
#[derive(Serialize)]
pub struct SignInLink {
    pub link: String,
    pub panel: String,
}

impl PanelFolder {
    pub fn of_home(home: &Path) -> Self {
        Self(home.join("panel"))
    }

    /// None unless a panel runs: whatever else has taken its last port must not be given a link.
    pub fn running_port(&self) -> Option<u16> {
        let lock = File::open(self.0.join(LOCK)).ok()?;
        matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)).then(|| self.last_port())?
    }

    pub fn new_link(&self) -> Result<SignInLink, PanelError> {
        let panel = address(self.running_port().ok_or(PanelError::NotRunning)?);
        let code = self.links().issue().map_err(|cause| self.unwritable(cause))?;
        Ok(SignInLink { link: format!("{panel}/#link={code}"), panel })
    }

    pub fn sign_everyone_out(&self) -> Result<(), PanelError> {
        self.links().end_all().and(self.keys().end_all()).map_err(|cause| self.unwritable(cause))
    }

    pub fn is_first_run(&self) -> bool {
        !self.0.join(FIRST_RUN_DONE).exists()
    }

    pub fn finish_first_run(&self) -> Result<(), PanelError> {
        fs::write(self.0.join(FIRST_RUN_DONE), "").map_err(|cause| self.unwritable(cause))
    }

    /// The panel is this process's until the file is dropped.
    pub(crate) async fn claim(&self) -> Result<File, PanelError> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.0);
        let lock = made.and_then(|()| File::create(self.0.join(LOCK)));
        let lock = lock.map_err(|cause| self.unwritable(cause))?;
        if lock.try_lock().is_ok() {
            return Ok(lock);
        }
        tokio::time::sleep(LOOK_LASTS).await;
        match lock.try_lock() {
            Ok(()) => Ok(lock),
            Err(TryLockError::WouldBlock) => Err(PanelError::Taken),
            Err(TryLockError::Error(cause)) => Err(self.unwritable(cause)),
        }
    }

    pub(crate) fn last_port(&self) -> Option<u16> {
        fs::read_to_string(self.0.join(PORT)).ok()?.trim().parse().ok()
    }

    pub(crate) fn remember_port(&self, port: u16) -> Result<(), PanelError> {
        if self.last_port() == Some(port) {
            return Ok(());
        }
        fs::write(self.0.join(PORT), port.to_string()).map_err(|cause| self.unwritable(cause))
    }

    pub(crate) fn links(&self) -> Passes {
        Passes::links(&self.0)
    }

    pub(crate) fn keys(&self) -> Passes {
        Passes::keys(&self.0)
    }

    pub(crate) fn unwritable(&self, cause: io::Error) -> PanelError {
        PanelError::Unwritable { path: self.0.clone(), cause }
    }
}

fn address(port: u16) -> String {
    format!("http://127.0.0.1:{port}")
}
