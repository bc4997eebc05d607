//! `up` and `core` stop cleanly and start again on SIGUSR1. That is how an update reaches a running Jarvis, and how
//! a restore has the database to itself meanwhile.

use std::{
    fs::File,
    os::unix::process::CommandExt,
    path::Path,
    sync::LazyLock,
    time::{Duration, Instant},
};

use anyhow::{Context as _, Result, bail};
use jarvis_store::{CoreLock, StoreError};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::watch,
};

const STANDSTILL_FILE: &str = "standstill.lock";
const STOPS_WITHIN: Duration = Duration::from_secs(60);

static IS_ASKED: LazyLock<watch::Sender<bool>> = LazyLock::new(watch::Sender::default);

/// The home's lock, for a Core that will restart when asked. It waits out a `Standstill`.
pub fn claim(home: &Path) -> Result<CoreLock> {
    let standstill = standstill_file(home)?;
    if standstill.try_lock_shared().is_err() {
        eprintln!("Waiting while the database is replaced.");
        standstill.lock_shared()?;
    }
    let mut asking = signal(SignalKind::user_defined1())?;
    tokio::spawn(async move { IS_ASKED.send_replace(asking.recv().await.is_some()) });
    Ok(CoreLock::acquire(home)?.signed())
}

pub async fn asked() {
    let _ = IS_ASKED.subscribe().wait_for(|is_asked| *is_asked).await;
}

/// Becomes `program`, with the same arguments.
pub fn if_asked(program: &Path) -> Result<()> {
    if *IS_ASKED.borrow() {
        let error = std::process::Command::new(program).args(std::env::args_os().skip(1)).exec();
        bail!("cannot start {} again: {error}", program.display());
    }
    Ok(())
}

/// Says whether a Core of this home was asked.
pub fn ask(home: &Path) -> bool {
    CoreLock::holder(home).is_some_and(|process| kill(Pid::from_raw(process), Signal::SIGUSR1).is_ok())
}

/// No Core runs in the home while this is kept. One that ran starts again afterwards.
pub struct Standstill {
    _core: CoreLock,
    _waited_for: File,
}

impl Standstill {
    pub async fn begin(home: &Path) -> Result<Self> {
        let (waited_for, started) = (standstill_file(home)?, Instant::now());
        waited_for.lock()?;
        if ask(home) {
            eprintln!("The running Jarvis stops for this, and then starts again.");
        }
        loop {
            match CoreLock::acquire(home) {
                Err(StoreError::CoreRunning(_)) if started.elapsed() < STOPS_WITHIN => {
                    tokio::time::sleep(Duration::from_millis(100)).await
                }
                acquired => return Ok(Self { _core: acquired?, _waited_for: waited_for }),
            }
        }
    }
}

fn standstill_file(home: &Path) -> Result<File> {
    File::create(home.join(STANDSTILL_FILE)).with_context(|| format!("cannot write to {}", home.display()))
}
