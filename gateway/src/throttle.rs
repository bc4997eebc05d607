//! Limits on guessing passwords.

use std::{
    collections::HashMap,
    net::IpAddr,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

pub const WINDOW: Duration = Duration::from_secs(60);
const PER_USERNAME: usize = 10;
const PER_ADDRESS: usize = 60;
/// Bounds both this table and the queue of passwords waiting to be checked.
const IN_ALL: usize = 600;

/// The logins of the last `WINDOW` that have not succeeded. An attempt counts from its start, so
/// guesses sent together gain nothing, and a username counts whether or not it exists.
#[derive(Default)]
pub struct Throttle(Mutex<Attempts>);

#[derive(Default)]
struct Attempts {
    issued: u64,
    open: HashMap<u64, Attempt>,
}

struct Attempt {
    username: [u8; 32],
    address: Option<IpAddr>,
    started: Instant,
}

pub struct Admitted(u64);

impl Throttle {
    pub fn admit(&self, username: &str, address: Option<IpAddr>) -> Option<Admitted> {
        let username: [u8; 32] = Sha256::digest(username.trim().to_lowercase()).into();
        let mut attempts = self.0.lock();
        let Attempts { issued, open } = &mut *attempts;
        open.retain(|_, attempt| attempt.started.elapsed() < WINDOW);
        if open.len() >= IN_ALL
            || open.values().filter(|attempt| attempt.username == username).count() >= PER_USERNAME
            || open.values().filter(|attempt| attempt.address == address).count() >= PER_ADDRESS
        {
            return None;
        }
        *issued += 1;
        open.insert(*issued, Attempt { username, address, started: Instant::now() });
        Some(Admitted(*issued))
    }

    pub fn succeeded(&self, attempt: Admitted) {
        self.0.lock().open.remove(&attempt.0);
    }
}
