//! Finding the default devices, and what recording and playback share.

use std::{
    fmt,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use cpal::{
    BufferSize, Device, ErrorKind, Host, SampleFormat, Stream, StreamConfig,
    traits::{DeviceTrait, HostTrait, StreamTrait},
};

use super::DeviceError;

pub(super) const OPEN_DEADLINE: Option<Duration> = Some(Duration::from_secs(10));
/// A device that takes or gives no samples for this long is gone, whatever its driver says.
pub(super) const STALL: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeviceKind {
    Microphone,
    /// What the computer plays.
    Loopback,
    Speaker,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Microphone => "microphone",
            Self::Loopback => "system loopback",
            Self::Speaker => "speaker",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    pub name: String,
    pub sample_rate: u32,
    pub channels: u16,
}

/// Calls `$build::<T>(…)` with the sample type of `$format`.
macro_rules! with_sample_type {
    ($format:expr, $build:ident $arguments:tt) => {
        $crate::device::host::with_sample_type!($format, $build $arguments,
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

/// The default device of one kind, at its own rate, channel count and sample format.
pub(super) struct Endpoint {
    host: Host,
    pub device: Device,
    pub kind: DeviceKind,
    pub format: SampleFormat,
    pub info: DeviceInfo,
    failure: Arc<OnceLock<cpal::Error>>,
}

impl Endpoint {
    pub fn find(kind: DeviceKind) -> Result<Self, DeviceError> {
        let failed = |error| DeviceError::from_cpal(kind, &error);
        silence_alsa();
        let host = host().map_err(failed)?;
        let device = default_device(&host, kind)?;
        let config =
            if kind == DeviceKind::Speaker || !device.supports_input() && kind == DeviceKind::Loopback {
                device.default_output_config()
            } else {
                device.default_input_config()
            }
            .map_err(failed)?;
        let name = device.description().map_err(failed)?.name().to_owned();
        let info = DeviceInfo { name, sample_rate: config.sample_rate(), channels: config.channels() };
        Ok(Self { host, device, kind, format: config.sample_format(), info, failure: Arc::default() })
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
    pub fn check_still_default(&self) -> Result<(), DeviceError> {
        if default_device(&self.host, self.kind)?.id().ok() == self.device.id().ok() {
            return Ok(());
        }
        Err(DeviceError::new(self.kind, format!("{} is no longer the default device", self.info.name)))
    }
}

/// Once PulseAudio has answered, Jarvis waits for it. Falling back to ALSA while it restarts would
/// take the hardware from it.
fn host() -> Result<Host, cpal::Error> {
    static USES_PULSEAUDIO: AtomicBool = AtomicBool::new(false);
    let host = cpal::default_host();
    let is_pulseaudio = is_pulseaudio(&host);
    if USES_PULSEAUDIO.fetch_or(is_pulseaudio, Ordering::Relaxed) && !is_pulseaudio {
        return Err(cpal::Error::with_message(ErrorKind::HostUnavailable, "PulseAudio does not answer"));
    }
    Ok(host)
}

fn is_pulseaudio(host: &Host) -> bool {
    host.id().name().eq_ignore_ascii_case("pulseaudio")
}

fn default_device(host: &Host, kind: DeviceKind) -> Result<Device, DeviceError> {
    let device = match kind {
        DeviceKind::Speaker => host.default_output_device(),
        // With no microphone, PulseAudio's default source is the speaker's monitor. Taking that would
        // let anyone in a call give instructions.
        DeviceKind::Microphone => host
            .default_input_device()
            .filter(|input| !monitor_name(host).is_some_and(|monitor| has_id(input, &monitor))),
        // cpal taps an output device only if it has no input of its own, which it would record instead.
        DeviceKind::Loopback if cfg!(target_os = "macos") => {
            host.default_output_device().filter(|output| !output.supports_input())
        }
        DeviceKind::Loopback => monitor_name(host)
            .and_then(|monitor| host.input_devices().ok()?.find(|input| has_id(input, &monitor))),
    };
    device.ok_or_else(|| DeviceError::new(kind, "none was found"))
}

fn monitor_name(host: &Host) -> Option<String> {
    let output = is_pulseaudio(host).then(|| host.default_output_device())??;
    Some(format!("{}.monitor", output.id().ok()?.id()))
}

fn has_id(device: &Device, id: &str) -> bool {
    device.id().is_ok_and(|own| own.id() == id)
}

/// ALSA prints a dozen lines for each missing device. This sends this thread's to a buffer instead.
fn silence_alsa() {
    #[cfg(target_os = "linux")]
    let _ = alsa::Output::local_error_handler();
}
