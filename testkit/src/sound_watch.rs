//! When there was sound on a virtual device, by this process's clock.

use std::{
    io::Read,
    process::{Command, Stdio},
    sync::{Arc, Mutex},
    thread,
    time::Instant,
};

use anyhow::{Context, Result};

use crate::program::{Running, wait_until};

/// Five milliseconds.
const BLOCK: usize = 80;
/// 40 dB below full scale.
const AUDIBLE: u16 = 328;

/// Its times are late by the recorder's latency of about ten milliseconds, alike on every device.
pub struct SoundWatch {
    sounded: Arc<Mutex<Vec<Instant>>>,
    _recorder: Running,
}

impl SoundWatch {
    pub(crate) fn start(mut parec: Command) -> Result<Self> {
        parec.args(["--format=s16le", "--rate=16000", "--channels=1", "--latency-msec=10"]);
        let mut recorder = Running(parec.stdout(Stdio::piped()).spawn()?);
        let mut output = recorder.0.stdout.take().context("parec has no output")?;
        let (sounded, started) = (Arc::<Mutex<Vec<Instant>>>::default(), Arc::new(std::sync::Once::new()));
        let (times, first_block) = (sounded.clone(), started.clone());
        thread::spawn(move || {
            let mut block = [[0; 2]; BLOCK];
            while output.read_exact(block.as_flattened_mut()).is_ok() {
                first_block.call_once(|| ());
                if block.iter().any(|sample| i16::from_le_bytes(*sample).unsigned_abs() > AUDIBLE) {
                    times.lock().unwrap().push(Instant::now());
                }
            }
        });
        wait_until("parec to start", || Ok(started.is_completed()))?;
        Ok(Self { sounded, _recorder: recorder })
    }

    pub fn first_after(&self, time: Instant) -> Option<Instant> {
        let sounded = self.sounded.lock().unwrap();
        sounded.get(sounded.partition_point(|at| *at <= time)).copied()
    }

    pub fn last(&self) -> Option<Instant> {
        self.sounded.lock().unwrap().last().copied()
    }
}
