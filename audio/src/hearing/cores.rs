//! How many threads are worth starting right now.

use std::{thread, time::Duration};

/// The thread that brought the audio, and the audio server, are often still running at the first look.
const LOOKS: usize = 6;
const BETWEEN_LOOKS: Duration = Duration::from_millis(1);

/// ggml's threads spin while they wait for each other, so one that has to share its core, as with a
/// build, makes all of them many times slower than a single thread. Only Linux tells; elsewhere, `wanted`.
pub(super) fn unshared(wanted: usize) -> usize {
    let mut most = 1;
    for _ in 0..LOOKS {
        // The calling thread is among those running.
        most = most.max(idle_cores().map_or(wanted, |idle| wanted.min(idle + 1)));
        if most >= wanted {
            break;
        }
        thread::sleep(BETWEEN_LOOKS);
    }
    most
}

fn idle_cores() -> Option<usize> {
    let stat = std::fs::read_to_string("/proc/stat").ok()?;
    let cores = stat.lines().filter(|line| line.starts_with("cpu") && !line.starts_with("cpu ")).count();
    let running: usize = stat.lines().find_map(|line| line.strip_prefix("procs_running "))?.parse().ok()?;
    Some(cores.saturating_sub(running))
}
