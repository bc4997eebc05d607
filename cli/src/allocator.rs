//! Has glibc give freed memory back to the system.
//!
//! Left alone, it keeps up to eight heaps for each processor, each at the size of its busiest moment. A Core
//! that embeds and indexes on many threads then grows by hundreds of megabytes that it does not use.

use std::{thread, time::Duration};

use nix::libc::{M_ARENA_MAX, c_int, malloc_trim, mallopt};

const TRIM_EVERY: Duration = Duration::from_secs(10);

/// Call it before any thread starts, since glibc reads the limit once.
#[allow(unsafe_code)]
pub fn keep_small() {
    let heaps = thread::available_parallelism().map_or(1, usize::from) as c_int;
    // SAFETY: neither call takes a pointer, and each holds the allocator's own locks.
    unsafe { mallopt(M_ARENA_MAX, heaps) };
    let _ = thread::Builder::new().name("allocator".into()).spawn(|| {
        loop {
            thread::sleep(TRIM_EVERY);
            unsafe { malloc_trim(0) };
        }
    });
}
