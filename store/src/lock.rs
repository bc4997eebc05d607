//! Keeps a second Core out of one home.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::Path,
};

use crate::error::{Result, StoreError};

const FILE: &str = "core.lock";

/// Held until dropped. The system releases it when the process dies, so it is never stale.
#[derive(Debug)]
pub struct CoreLock(File);

impl CoreLock {
    /// Fails with `StoreError::CoreRunning` while another Core holds the lock.
    pub fn acquire(home: &Path) -> Result<Self> {
        let path = home.join(FILE);
        let unusable = |error: io::Error| StoreError::Open {
            place: path.display().to_string(),
            cause: error.to_string(),
            remedy: "set JARVIS_HOME to a local folder that you can write to",
        };
        fs::create_dir_all(home).map_err(unusable)?;
        let file = File::options().create(true).append(true).open(&path).map_err(unusable)?;
        match file.try_lock() {
            Ok(()) => file.set_len(0).map(|()| Self(file)).map_err(unusable),
            Err(TryLockError::WouldBlock) => Err(StoreError::CoreRunning(home.to_owned())),
            Err(TryLockError::Error(error)) => Err(unusable(error)),
        }
    }

    /// Lets `holder` name this process. On a full disk it stays unnamed, and still starts.
    pub fn signed(self) -> Self {
        let _ = write!(&self.0, "{}", std::process::id());
        self
    }

    /// The process that holds the lock, if it has signed it.
    pub fn holder(home: &Path) -> Option<i32> {
        let is_held = matches!(Self::acquire(home), Err(StoreError::CoreRunning(_)));
        fs::read_to_string(home.join(FILE)).ok()?.parse().ok().filter(|process| is_held && *process > 0)
    }
}

impl Drop for CoreLock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being spawned still shares the descriptor.
        let _ = self.0.unlock();
    }
}
