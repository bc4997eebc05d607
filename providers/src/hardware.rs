//! Which sizes of model a computer gets by default.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::{FALLBACK_LANGUAGE_MODEL, PREFERRED_LANGUAGE_MODEL};

#[derive(Clone, Copy, Debug)]
pub struct Hardware {
    pub cores: usize,
    /// Rounded up, since the system keeps some for itself.
    pub gigabytes: u64,
}

impl Hardware {
    /// Within a container's limits.
    pub fn here() -> Self {
        let system = System::new_with_specifics(
            RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
        );
        let bytes = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
        Self {
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            gigabytes: bytes.div_ceil(1 << 30),
        }
    }

    pub fn speech_model(self) -> &'static str {
        match (self.cores, self.gigabytes) {
            (..2, _) | (_, ..3) => "openai/whisper-tiny",
            (12.., 16..) => "openai/whisper-small",
            _ => "openai/whisper-base",
        }
    }

    pub fn language_model(self) -> &'static str {
        if self.gigabytes >= 8 { PREFERRED_LANGUAGE_MODEL } else { FALLBACK_LANGUAGE_MODEL }
    }
}
