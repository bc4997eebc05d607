//! What recording and playback share.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use cpal::{
    BufferSize, Device, ErrorKind, Host, SampleFormat, Stream, StreamConfig,
    traits::{DeviceTrait, StreamTrait},
};

use super::choice::choose;
use crate::{DeviceError, DeviceInfo, DeviceKind};

pub(super) const OPEN_DEADLINE: Option<Duration> = Some(Duration::from_secs(10));
/// A device that takes or gives no samples for this long is gone, whatever its driver says.
pub(super) const STALL: Duration = Duration::from_secs(10);

/// Calls `$build::<T>(…)` with the sample type of `$format`.
macro_rules! with_sample_type {
    ($format:expr, $build:ident $arguments:tt) => {
        $crate::device::system::host::with_sample_type!($format, $build $arguments,
            I8 i8, I16 i16, I24 cpal::I24, I32 i32, I64 i64,
            U8 u8, U16 u16, U24 cpal::U24, U32 u32, U64 u64, F32 f32, F64 f64)
    };
    ($format:expr, $build:ident $arguments:tt, $($name:ident $sample:ty),+) => {
        match $format {
            $(cpal::SampleFormat::$name => $build::<$sample> $arguments,)+
            _ => Err(cpal::ErrorKind::UnsupportedConfig.into()),
        }
    };
}
pub(super) use with_sample_type;

/// A device of one kind, at its own rate, channel count and sample format.
pub(super) struct Endpoint {
    host: Host,
    /// The name that the settings give.
    wanted: Option<String>,
    pub device: Device,
    pub kind: DeviceKind,
    pub format: SampleFormat,
    pub info: DeviceInfo,
    failure: Arc<OnceLock<cpal::Error>>,
}

impl Endpoint {
    pub fn find(kind: DeviceKind, wanted: Option<&str>) -> Result<Self, DeviceError> {
        let failed = |error| DeviceError::from_cpal(kind, &error);
        let host = host().map_err(failed)?;
        let device = choose(&host, kind, wanted)?;
        let config =
            if kind == DeviceKind::Speaker || !device.supports_input() && kind == DeviceKind::Loopback {
                device.default_output_config()
            } else {
                device.default_input_config()
            }
            .map_err(failed)?;
        let name = device.description().map_err(failed)?.name().to_owned();
        let info = DeviceInfo { name, sample_rate: config.sample_rate(), channels: config.channels() };
        let wanted = wanted.map(str::to_owned);
        Ok(Self { host, wanted, device, kind, format: config.sample_format(), info, failure: Arc::default() })
    }

    /// Asks for callbacks every `period`, since PulseAudio's default is two seconds, and settles for
    /// the device's own if it refuses.
    pub fn start<T>(
        &self,
        period: Duration,
        build: impl Fn(StreamConfig) -> Result<(Stream, T), cpal::Error>,
    ) -> Result<(Stream, T), DeviceError> {
        let DeviceInfo { sample_rate, channels, .. } = self.info;
        let frames = (period.as_secs_f64() * f64::from(sample_rate)) as u32;
        build(StreamConfig { channels, sample_rate, buffer_size: BufferSize::Fixed(frames) })
            .or_else(|_| build(StreamConfig { channels, sample_rate, buffer_size: BufferSize::Default }))
            .and_then(|(stream, ring)| stream.play().map(|()| (stream, ring)))
            .map_err(|error| DeviceError::from_cpal(self.kind, &error))
    }

    pub fn error_callback(&self) -> impl FnMut(cpal::Error) + Send + 'static {
        let failure = self.failure.clone();
        move |error| {
            if !matches!(error.kind(), ErrorKind::DeviceChanged | ErrorKind::Xrun | ErrorKind::RealtimeDenied)
            {
                let _ = failure.set(error);
            }
        }
    }

    pub fn check(&self) -> Result<(), DeviceError> {
        self.failure.get().map_or(Ok(()), |error| Err(DeviceError::from_cpal(self.kind, error)))
    }

    /// PulseAudio moves the stream of an unplugged device to any other source, and reports nothing.
    pub fn check_still_chosen(&self) -> Result<(), DeviceError> {
        if choose(&self.host, self.kind, self.wanted.as_deref())?.id().ok() == self.device.id().ok() {
            return Ok(());
        }
        Err(DeviceError::new(self.kind, format!("{} is no longer the device to use", self.info.name)))
    }
}

/// Once PulseAudio has answered, Jarvis waits for it. Falling back to ALSA while it restarts would
/// take the hardware from it.
pub(super) fn host() -> Result<Host, cpal::Error> {
    static USES_PULSEAUDIO: AtomicBool = AtomicBool::new(false);
    silence_alsa();
    let host = cpal::default_host();
    let is_pulseaudio = is_pulseaudio(&host);
    if USES_PULSEAUDIO.fetch_or(is_pulseaudio, Ordering::Relaxed) && !is_pulseaudio {
        return Err(cpal::Error::with_message(ErrorKind::HostUnavailable, "PulseAudio does not answer"));
    }
    Ok(host)
}

pub(super) fn is_pulseaudio(host: &Host) -> bool {
    host.id().name().eq_ignore_ascii_case("pulseaudio")
}

/// ALSA prints a dozen lines for each missing device. This sends this thread's to a buffer instead.
fn silence_alsa() {
    #[cfg(target_os = "linux")]
    let _ = alsa::Output::local_error_handler();
}
