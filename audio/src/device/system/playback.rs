//! Playing through a speaker.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use cpal::{FromSample, OutputCallbackInfo, SizedSample, Stream, StreamConfig, traits::DeviceTrait};
use rtrb::{Producer, RingBuffer};

use super::host::{Endpoint, OPEN_DEADLINE, STALL, with_sample_type};
use crate::{DeviceError, DeviceInfo, DeviceKind};

/// The device holds about two periods, which a hush cannot take back.
const PERIOD: Duration = Duration::from_millis(40);
const RING_SECONDS: usize = 4;
const TOP_UP_EVERY: Duration = Duration::from_millis(10);

pub struct Playback {
    _stream: Stream,
    endpoint: Endpoint,
    ring: Ring,
}

struct Ring {
    samples: Producer<f32>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    /// Asks the callback to empty the ring unplayed.
    discard: AtomicBool,
    played_frames: AtomicU64,
    latency_micros: AtomicU64,
}

impl Playback {
    pub fn open() -> Result<Self, DeviceError> {
        Self::open_named(None)
    }

    /// With no such speaker, it opens the default one.
    pub fn open_named(name: Option<&str>) -> Result<Self, DeviceError> {
        let endpoint = Endpoint::find(DeviceKind::Speaker, name)?;
        let (_stream, ring) =
            endpoint.start(PERIOD, |config| with_sample_type!(endpoint.format, build(&endpoint, config)))?;
        Ok(Self { _stream, endpoint, ring })
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.endpoint.info
    }

    /// From handing a sample to the device until it is heard.
    pub fn latency(&self) -> Duration {
        Duration::from_micros(self.ring.shared.latency_micros.load(Ordering::Relaxed))
    }

    /// Plays mono samples at the device's rate, until the device has taken them all or it `is_hushed`.
    /// `taken` is told how many it has taken so far. After an error, open another `Playback`.
    pub fn play(
        &mut self,
        samples: &[f32],
        is_hushed: impl Fn() -> bool,
        mut taken: impl FnMut(usize),
    ) -> Result<(), DeviceError> {
        let Ring { samples: ring, shared } = &mut self.ring;
        shared.played_frames.store(0, Ordering::SeqCst);
        shared.discard.store(false, Ordering::SeqCst);
        let mut waiting = samples;
        let mut progress = (0, Instant::now());
        loop {
            self.endpoint.check()?;
            if is_hushed() {
                shared.discard.store(true, Ordering::SeqCst);
                waiting = &[];
            }
            waiting = ring.push_partial_slice(waiting).1;
            let finished = waiting.is_empty() && ring.slots() == ring.buffer().capacity();
            let played = shared.played_frames.load(Ordering::SeqCst) as usize;
            taken(played);
            if finished {
                return Ok(());
            } else if played != progress.0 {
                progress = (played, Instant::now());
            } else if progress.1.elapsed() > STALL {
                return Err(DeviceError::new(DeviceKind::Speaker, "it has stopped taking sound"));
            }
            thread::sleep(TOP_UP_EVERY);
        }
    }

    /// Waits until what the device has taken has been heard. Dropping the `Playback` would cut it off.
    pub fn drain(&self) {
        thread::sleep(self.latency().min(STALL) + 2 * PERIOD);
    }
}

fn build<T: SizedSample + FromSample<f32>>(
    endpoint: &Endpoint,
    config: StreamConfig,
) -> Result<(Stream, Ring), cpal::Error> {
    let (samples, mut consumer) = RingBuffer::<f32>::new(config.sample_rate as usize * RING_SECONDS);
    let ring = Ring { samples, shared: Arc::default() };
    let shared = ring.shared.clone();
    let channels = usize::from(config.channels);
    let fill = move |data: &mut [T], info: &OutputCallbackInfo| {
        let latency = info.timestamp().playback.saturating_duration_since(info.timestamp().callback);
        shared.latency_micros.store(latency.as_micros() as u64, Ordering::Relaxed);
        data.fill(T::EQUILIBRIUM);
        let queued = consumer.slots();
        let discard = shared.discard.load(Ordering::SeqCst);
        let frames = if discard { queued } else { queued.min(data.len() / channels) };
        let Ok(chunk) = consumer.read_chunk(frames) else { return };
        if !discard {
            let (first, second) = chunk.as_slices();
            for (frame, sample) in data.chunks_exact_mut(channels).zip(first.iter().chain(second)) {
                // Exactly 1 is out of range for the integer formats.
                frame.fill(T::from_sample(sample.clamp(-1.0, 0.999)));
            }
            shared.played_frames.fetch_add(frames as u64, Ordering::SeqCst);
        }
        chunk.commit_all();
    };
    let stream =
        endpoint.device.build_output_stream(config, fill, endpoint.error_callback(), OPEN_DEADLINE)?;
    Ok((stream, ring))
}
