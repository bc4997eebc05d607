//! What to do about each failure of a device.

use cpal::ErrorKind;

use crate::{DeviceError, DeviceKind};

impl DeviceError {
    pub(super) fn new(kind: DeviceKind, cause: impl Into<String>) -> Self {
        let remedy = match kind {
            DeviceKind::Microphone => "plug one in, or choose it as the input in the system's sound settings",
            DeviceKind::Speaker => "plug one in, or choose it as the output in the system's sound settings",
            DeviceKind::Loopback => "it needs an output device, and PulseAudio, PipeWire or macOS 14.6",
        };
        Self { kind, cause: cause.into(), remedy }
    }

    pub(super) fn from_cpal(kind: DeviceKind, error: &cpal::Error) -> Self {
        let general = match error.kind() {
            ErrorKind::DeviceNotAvailable if error.message().is_none() => Self::new(kind, "none was found"),
            _ => Self::new(kind, error.to_string().trim_end_matches('.')),
        };
        let remedy = match error.kind() {
            ErrorKind::PermissionDenied => {
                "allow it in the system's privacy settings, or join the `audio` group"
            }
            ErrorKind::DeviceBusy => "close the program that holds it",
            ErrorKind::HostUnavailable | ErrorKind::StreamInvalidated => {
                "check that the audio server is running"
            }
            _ => general.remedy,
        };
        Self { remedy, ..general }
    }
}
