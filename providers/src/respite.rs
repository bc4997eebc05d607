//! `Retry-After`. It holds for every later request too, and not only for the one that was refused.

use std::time::Duration;

use jiff::{Timestamp, fmt::rfc2822};
use parking_lot::Mutex;
use reqwest::header::HeaderMap;
use tokio::time::Instant;

/// One wrong header must not put a provider out of use for days.
const LONGEST: Duration = Duration::from_secs(600);

/// Until when a server is to be left alone.
pub(crate) struct Respite(Mutex<Instant>);

impl Respite {
    pub fn new() -> Self {
        Self(Mutex::new(Instant::now()))
    }

    /// Returns whether the headers ask for one.
    pub fn grant(&self, headers: &HeaderMap) -> bool {
        let Some(wait) = asked_wait(headers) else { return false };
        let mut until = self.0.lock();
        *until = (*until).max(Instant::now() + wait.min(LONGEST));
        true
    }

    pub fn left(&self) -> Duration {
        self.0.lock().saturating_duration_since(Instant::now())
    }
}

fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |name: &str, scale: f64| {
        let number =
            header(name)?.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0)?;
        Some(Duration::try_from_secs_f64(number * scale).unwrap_or(Duration::MAX))
    };
    let date = |name: &str| Some(rfc2822::parse(header(name)?).ok()?.timestamp());
    seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)).or_else(|| {
        // By the server's own clock, since this computer's may be wrong.
        let now = date("date").unwrap_or_else(Timestamp::now);
        Some(date("retry-after")?.duration_since(now).try_into().unwrap_or_default())
    })
}
