//! Threads for the work that blocks: devices and models.

use std::{io, thread, time::Duration};

use ractor::ActorCell;
use tokio_util::task::TaskTracker;

/// A thread stuck in an audio driver is left behind after this long.
const STOP_ALLOWANCE: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub(crate) struct Threads(TaskTracker);

impl Threads {
    /// If `work` panics, `owner` is killed, so that its supervisor starts both again.
    pub fn spawn(
        &self,
        name: &str,
        owner: Option<ActorCell>,
        work: impl FnOnce() + Send + 'static,
    ) -> io::Result<()> {
        let (running, runtime) = (self.0.token(), tokio::runtime::Handle::current());
        let run = move || {
            let (_running, _runtime, _owner) = (running, runtime.enter(), KilledOnPanic(owner));
            work();
        };
        thread::Builder::new().name(name.to_owned()).spawn(run).map(drop)
    }

    /// A task that `wait` waits for too.
    pub fn spawn_task(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(task);
    }

    /// The process must not exit while a native engine is still computing.
    pub async fn wait(&self) {
        self.0.close();
        let _ = tokio::time::timeout(STOP_ALLOWANCE, self.0.wait()).await;
    }
}

struct KilledOnPanic(Option<ActorCell>);

impl Drop for KilledOnPanic {
    fn drop(&mut self) {
        if let Some(owner) = self.0.as_ref().filter(|_| thread::panicking()) {
            owner.kill();
        }
    }
}
