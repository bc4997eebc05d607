//! Recording. The device's callback only fills a ring; a thread of the caller's empties it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use cpal::{FromSample, SizedSample, Stream, StreamConfig, traits::DeviceTrait};
use rtrb::{Consumer, RingBuffer};

use super::host::{Endpoint, OPEN_DEADLINE, STALL, with_sample_type};
use crate::{Block, DeviceError, DeviceInfo, DeviceKind, Timeline};

/// Long, because cpal makes PulseAudio's queue one period long, and the server drops what does not fit.
const PERIOD: Duration = Duration::from_millis(200);
const RING_SECONDS: usize = 20;
/// How often the choice of device, and the count of samples against the clock, are checked.
const CHECK_EVERY: Duration = Duration::from_secs(1);
/// Fewer missing samples than this are put down to the device's clock drifting.
const SHORTEST_GAP: Duration = Duration::from_millis(400);

pub struct Recorder {
    _stream: Stream,
    endpoint: Endpoint,
    ring: Ring,
    timeline: Timeline,
    /// When the next sample in the ring was captured. Unknown until the first ones arrive.
    position: Option<Duration>,
    last_samples: Duration,
    last_check: Duration,
    /// The least that `position` has trailed the clock since the last check. Late samples catch up
    /// and lost ones never do, so this much was lost.
    least_lag: Option<Duration>,
}

struct Ring {
    samples: Consumer<f32>,
    overrun_frames: Arc<AtomicU64>,
}

impl Recorder {
    /// Opens the microphone or loopback of this name, or else the default one.
    pub fn open(kind: DeviceKind, name: Option<&str>, timeline: Timeline) -> Result<Self, DeviceError> {
        let endpoint = Endpoint::find(kind, name)?;
        let (_stream, ring) =
            endpoint.start(PERIOD, |config| with_sample_type!(endpoint.format, build(&endpoint, config)))?;
        let now = timeline.now();
        Ok(Self {
            _stream,
            endpoint,
            ring,
            timeline,
            position: None,
            last_samples: now,
            last_check: now,
            least_lag: None,
        })
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.endpoint.info
    }

    /// Takes what has been captured since the last call, which may be nothing. After an error, open
    /// another `Recorder`.
    pub fn read(&mut self) -> Result<Block, DeviceError> {
        let now = self.timeline.now();
        let queued = self.ring.samples.slots();
        let samples: Vec<f32> = self.ring.samples.read_chunk(queued).into_iter().flatten().collect();
        if samples.is_empty() {
            self.endpoint.check()?;
            // Loopback may rightly be idle while nothing plays.
            if self.endpoint.kind == DeviceKind::Microphone && now > self.last_samples + STALL {
                return Err(DeviceError::new(self.endpoint.kind, "it has stopped giving sound"));
            }
            return Ok(Block { start: self.position.unwrap_or(now), samples, gap: None });
        }

        let length = self.duration(samples.len() as u64);
        let overrun = self.duration(self.ring.overrun_frames.swap(0, Ordering::Relaxed));
        // Samples cannot come from the future, which also corrects a device whose clock runs fast.
        let latest_start = self.timeline.now().saturating_sub(length + overrun);
        let start = self.position.map_or(latest_start, |position| position.min(latest_start));
        let lag = latest_start - start;
        self.least_lag = Some(self.least_lag.map_or(lag, |least| least.min(lag)));
        if now > self.last_samples + SHORTEST_GAP {
            // Samples that were only held up need a moment to arrive.
            self.last_check = now;
        }
        self.last_samples = now;

        let mut lost = overrun;
        if now >= self.last_check + CHECK_EVERY {
            self.endpoint.check_still_chosen()?;
            lost += self.least_lag.take().unwrap_or_default();
            self.last_check = now;
        }
        self.position = Some(start + length + lost);
        Ok(Block { start, samples, gap: (lost >= SHORTEST_GAP || !overrun.is_zero()).then_some(lost) })
    }

    fn duration(&self, frames: u64) -> Duration {
        Duration::from_secs_f64(frames as f64 / f64::from(self.info().sample_rate))
    }
}

fn build<T: SizedSample>(endpoint: &Endpoint, config: StreamConfig) -> Result<(Stream, Ring), cpal::Error>
where
    f32: FromSample<T>,
{
    let (mut producer, samples) = RingBuffer::new(config.sample_rate as usize * RING_SECONDS);
    let ring = Ring { samples, overrun_frames: Arc::default() };
    let overrun_frames = ring.overrun_frames.clone();
    let channels = usize::from(config.channels);
    let fill = move |data: &[T], _: &_| {
        for frame in data.chunks_exact(channels) {
            let sum: f32 = frame.iter().map(|sample| sample.to_sample::<f32>()).sum();
            if producer.push(sum / channels as f32).is_err() {
                overrun_frames.fetch_add(1, Ordering::Relaxed);
            }
        }
    };
    let stream =
        endpoint.device.build_input_stream(config, fill, endpoint.error_callback(), OPEN_DEADLINE)?;
    Ok((stream, ring))
}
