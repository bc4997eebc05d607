//! `Retry-After`. It holds for every later request with the same credentials, on any connection.

use std::time::{Duration, Instant};

use jiff::{Timestamp, fmt::rfc2822};
use parking_lot::Mutex;

/// One wrong header must not put a server out of use for days.
const LONGEST: Duration = Duration::from_secs(3600);

/// Until when a server is to be left alone.
#[derive(Debug, Default)]
pub struct Respite(Mutex<Option<Instant>>);

impl Respite {
    pub fn grant(&self, retry_after: Option<&str>) {
        let mut until = self.0.lock();
        *until = (*until).max(retry_after.and_then(asked_wait).map(|wait| Instant::now() + wait));
    }

    pub fn left(&self) -> Option<Duration> {
        let until = (*self.0.lock())?;
        until.checked_duration_since(Instant::now()).filter(|left| !left.is_zero())
    }
}

/// The cause and the remedy, to follow the server's name.
pub fn too_many_requests(retry_after: Option<&str>) -> String {
    let seconds = retry_after.and_then(asked_wait).map(|wait| wait.as_secs_f64().ceil() as u64);
    let when = match seconds {
        None => "in a minute".into(),
        Some(0 | 1) => "in a second".into(),
        Some(seconds @ ..120) => format!("in {seconds} seconds"),
        Some(seconds) => format!("in {} minutes", seconds.div_ceil(60)),
    };
    format!("has had too many requests (HTTP 429). Try again {when}")
}

/// Seconds, or a date.
fn asked_wait(retry_after: &str) -> Option<Duration> {
    let seconds =
        retry_after.trim().parse::<f64>().ok().filter(|seconds| seconds.is_finite()).or_else(|| {
            Some(rfc2822::parse(retry_after).ok()?.timestamp().duration_since(Timestamp::now()).as_secs_f64())
        })?;
    Some(Duration::from_secs_f64(seconds.clamp(0.0, LONGEST.as_secs_f64())))
}
