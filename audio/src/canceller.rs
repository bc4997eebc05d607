//! Takes what the computer plays out of what the microphone hears, with WebRTC's echo canceller.
//!
//! The loopback's thread fills a `Reference`, and the microphone's thread runs the `EchoCanceller`.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use anyhow::anyhow;
use parking_lot::{Mutex, MutexGuard};
use sonora::{AudioProcessing, Config, StreamConfig};

use crate::{SAMPLE_RATE, duration_of, headphones::Headphones};

/// The canceller takes 10 ms at a time.
const FRAME: usize = SAMPLE_RATE as usize / 100;
/// It finds an echo that comes up to half a second after its cause, and none that comes before. The
/// reference is read this far ahead, since each track's times are only good to some tens of milliseconds.
const LEAD: Duration = Duration::from_millis(100);
/// Any jump in the reference makes it learn the room again, so a smaller error in the times is left alone.
const SLIP: i64 = samples_in(Duration::from_millis(80));
/// How long the microphone waits for a reference that is late, or idle because nothing plays.
const PATIENCE: Duration = Duration::from_millis(600);
/// As much as a recorder's ring, so that a microphone that has fallen behind still finds its reference.
const KEPT: usize = 20 * SAMPLE_RATE as usize;
/// A frame that keeps less of its energy than this was all echo. Speech to text would amplify the rest.
const ONLY_ECHO: f32 = 0.01;

/// What was played lately. Clones share it.
#[derive(Clone, Default)]
pub struct Reference(Arc<Mutex<Option<Played>>>);

#[derive(Default)]
struct Played {
    samples: VecDeque<f32>,
    /// The number of the sample that comes next, and its time.
    next: i64,
    until: Duration,
}

impl Reference {
    /// Adds samples of which the first was played `at`.
    pub fn push(&self, at: Duration, samples: &[f32]) {
        let mut played = self.played();
        let played = played.get_or_insert_with(|| Played { until: at, ..Played::default() });
        let gap = samples_in(at.saturating_sub(played.until));
        if gap > SLIP {
            played.samples.extend(std::iter::repeat_n(0.0, KEPT.min(gap as usize)));
            played.next += gap;
        }
        played.samples.extend(samples);
        played.next += samples.len() as i64;
        played.until = at + duration_of(samples.len());
        played.samples.drain(..played.samples.len().saturating_sub(KEPT));
    }

    /// Until the next `push`, the microphone passes untouched and waits for nothing.
    pub fn close(&self) {
        *self.played() = None;
    }

    fn played(&self) -> MutexGuard<'_, Option<Played>> {
        self.0.lock()
    }
}

impl Played {
    fn number_at(&self, time: Duration) -> i64 {
        self.next + samples_in(time) - samples_in(self.until)
    }

    /// Silence stands in for what it does not hold.
    fn frame(&self, from: i64) -> [f32; FRAME] {
        let first = self.next - self.samples.len() as i64;
        std::array::from_fn(|offset| {
            let index = usize::try_from(from + offset as i64 - first).ok();
            index.and_then(|index| self.samples.get(index)).copied().unwrap_or(0.0)
        })
    }
}

pub struct EchoCanceller {
    reference: Reference,
    /// The canceller, and the number of the next sample of the reference for it.
    running: Option<(AudioProcessing, i64)>,
    /// The microphone's samples whose reference has not come yet.
    waiting: Vec<f32>,
    headphones: Headphones,
}

impl EchoCanceller {
    pub fn new(reference: Reference) -> Self {
        Self { reference, running: None, waiting: Vec::new(), headphones: Headphones::default() }
    }

    /// Takes samples of which the first was captured `at`. Returns those that are ready, and when the
    /// first of them was captured.
    pub fn process(&mut self, at: Duration, samples: &[f32]) -> anyhow::Result<(Duration, Vec<f32>)> {
        let start = at.saturating_sub(duration_of(self.waiting.len()));
        self.waiting.extend_from_slice(samples);
        let played = self.reference.played();
        let Some(played) = played.as_ref() else {
            // What it has learnt of the room is kept for the next reply.
            return Ok((start, std::mem::take(&mut self.waiting)));
        };
        let due = played.number_at(start + LEAD);
        let (canceller, cursor) = self.running.get_or_insert_with(|| (new_canceller(), due));
        if (*cursor - due).abs() > SLIP {
            *cursor = due;
        }
        let mut ready = Vec::new();
        for heard in self.waiting.as_chunks::<FRAME>().0 {
            let is_overdue = duration_of(self.waiting.len() - ready.len()) > PATIENCE;
            if *cursor + FRAME as i64 > played.next && !is_overdue {
                break;
            }
            let played = played.frame(*cursor);
            // It goes on learning while it is not needed.
            let left = cancel(canceller, &played, heard)?;
            ready.extend(if self.headphones.are_on(power(&played), power(heard)) { *heard } else { left });
            *cursor += FRAME as i64;
        }
        self.waiting.drain(..ready.len());
        Ok((start, ready))
    }
}

fn new_canceller() -> AudioProcessing {
    let stream = StreamConfig::new(SAMPLE_RATE, 1);
    let config = Config { echo_canceller: Some(Default::default()), ..Config::default() };
    AudioProcessing::builder().config(config).capture_config(stream).render_config(stream).build()
}

fn cancel(canceller: &mut AudioProcessing, played: &[f32], heard: &[f32]) -> anyhow::Result<[f32; FRAME]> {
    let mut left = [0.0; FRAME];
    canceller
        .process_render_f32(&[played], &mut [&mut left])
        .and_then(|()| canceller.process_capture_f32(&[heard], &mut [&mut left]))
        .map_err(|error| anyhow!("the echo canceller failed: {error}"))?;
    Ok(if power(&left) < ONLY_ECHO * power(heard) { [0.0; FRAME] } else { left })
}

fn power(frame: &[f32]) -> f32 {
    frame.iter().map(|sample| sample * sample).sum::<f32>() / FRAME as f32
}

const fn samples_in(time: Duration) -> i64 {
    (time.as_micros() * SAMPLE_RATE as u128 / 1_000_000) as i64
}
