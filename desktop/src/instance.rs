//! One app for each home. A second hands its Action to the first, and ends.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io::ErrorKind,
    os::unix::{fs::DirBuilderExt, net::UnixDatagram},
    thread,
};

use anyhow::{Context, Result};

use crate::{action::Action, options::Options};

const SOCKET: &str = "socket";

pub struct Instance {
    /// The system lets go of it however the app ends.
    _lock: File,
}

impl Instance {
    /// `None` if another app has this home.
    pub fn claim(options: &Options) -> Result<Option<Self>> {
        // The folder holds a signed-in page, and its socket can unmute.
        let made = DirBuilder::new().recursive(true).mode(0o700).create(options.file(""));
        let lock = made.and_then(|()| File::create(options.file("lock")));
        let lock = lock.with_context(|| format!("cannot write to {}", options.home.display()))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Self { _lock: lock })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).context("cannot lock the home folder"),
        }
    }

    pub fn listen(&self, options: &Options, heard: impl Fn(Action) + Send + 'static) -> Result<()> {
        let path = options.file(SOCKET);
        let _ = fs::remove_file(&path);
        let socket = UnixDatagram::bind(&path).with_context(|| format!("cannot make {}", path.display()))?;
        thread::spawn(move || {
            let mut name = [0; 32];
            loop {
                match socket.recv(&mut name) {
                    Ok(length) => {
                        Action::named(&String::from_utf8_lossy(&name[..length])).into_iter().for_each(&heard)
                    }
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    Err(_) => return,
                }
            }
        });
        Ok(())
    }
}

pub fn tell_running_app(options: &Options, action: Action) -> Result<()> {
    let sent = UnixDatagram::unbound()?.send_to(action.name().as_bytes(), options.file(SOCKET));
    sent.map(drop).with_context(|| format!("no desktop app answers in {}", options.home.display()))
}
