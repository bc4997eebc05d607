//! Which of the system's devices to use.

use cpal::{
    Device, Host,
    traits::{DeviceTrait, HostTrait},
};

use super::host::{host, is_pulseaudio};
use crate::{DeviceError, DeviceKind};

/// How PulseAudio and PipeWire begin the ids of such sources.
const BLUETOOTH: &str = "bluez_";
const BUILT_IN: [&str; 2] = ["alsa_input.pci-", "alsa_input.platform-"];

/// The microphones or the speakers that a setting may name.
pub fn device_names(kind: DeviceKind) -> Vec<String> {
    let devices = host().map(|host| candidates(&host, kind)).unwrap_or_default();
    let mut names: Vec<_> = devices.iter().filter_map(name_of).collect();
    names.sort();
    names.dedup();
    names
}

/// The device of this name while it is there, and otherwise the system's default.
pub(super) fn choose(host: &Host, kind: DeviceKind, name: Option<&str>) -> Result<Device, DeviceError> {
    let named =
        |name| candidates(host, kind).into_iter().find(|device| name_of(device).as_deref() == Some(name));
    let default = || match kind {
        DeviceKind::Speaker => host.default_output_device(),
        DeviceKind::Microphone => default_microphone(host).map(|default| spare_headset(host, default)),
        // cpal taps an output device only if it has no input of its own, which it would record instead.
        DeviceKind::Loopback if cfg!(target_os = "macos") => {
            host.default_output_device().filter(|output| !output.supports_input())
        }
        DeviceKind::Loopback => monitor_id(host)
            .and_then(|monitor| host.input_devices().ok()?.find(|input| id_of(input) == monitor)),
    };
    name.and_then(named).or_else(default).ok_or_else(|| DeviceError::new(kind, "none was found"))
}

fn candidates(host: &Host, kind: DeviceKind) -> Vec<Device> {
    match kind {
        DeviceKind::Speaker => host.output_devices().into_iter().flatten().collect(),
        DeviceKind::Microphone => {
            let inputs = host.input_devices().into_iter().flatten();
            inputs
                .filter(|input| !id_of(input).ends_with(".monitor"))
                .chain(default_microphone(host))
                .collect()
        }
        DeviceKind::Loopback => Vec::new(),
    }
}

/// With no microphone, PulseAudio's default source is the speaker's monitor. Taking that would let anyone
/// in a call give instructions.
fn default_microphone(host: &Host) -> Option<Device> {
    host.default_input_device().filter(|input| monitor_id(host) != Some(id_of(input)))
}

/// A Bluetooth headset falls to telephone quality for as long as its microphone is open.
fn spare_headset(host: &Host, default: Device) -> Device {
    let is_built_in = |input: &Device| BUILT_IN.iter().any(|start| id_of(input).starts_with(start));
    let built_in = || host.input_devices().ok()?.find(is_built_in);
    id_of(&default).starts_with(BLUETOOTH).then(built_in).flatten().unwrap_or(default)
}

fn monitor_id(host: &Host) -> Option<String> {
    let output = is_pulseaudio(host).then(|| host.default_output_device())??;
    Some(format!("{}.monitor", id_of(&output)))
}

fn id_of(device: &Device) -> String {
    device.id().map(|id| id.id().to_owned()).unwrap_or_default()
}

fn name_of(device: &Device) -> Option<String> {
    device.description().ok().map(|description| description.name().to_owned())
}
