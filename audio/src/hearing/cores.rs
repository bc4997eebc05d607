//! How many threads are worth starting right now.

/// ggml's threads spin while they wait for each other, so one that has to share its core, as with a
/// build, makes all of them many times slower than a single thread. Only Linux tells; elsewhere, `wanted`.
pub(super) fn unshared(wanted: usize) -> usize {
    let idle = || {
        let stat = std::fs::read_to_string("/proc/stat").ok()?;
        let cores = stat.lines().filter(|line| line.starts_with("cpu") && !line.starts_with("cpu ")).count();
        let running: usize =
            stat.lines().find_map(|line| line.strip_prefix("procs_running "))?.parse().ok()?;
        Some(cores.saturating_sub(running))
    };
    // The calling thread is among those running.
    idle().map_or(wanted, |idle| wanted.min(idle + 1))
}
