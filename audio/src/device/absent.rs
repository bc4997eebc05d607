//! The devices of a Core-only build, none of which opens.

use std::time::Duration;

use super::{Block, DeviceError, DeviceInfo, DeviceKind, Timeline};

pub enum Recorder {}

pub enum Playback {}

pub fn device_names(_: DeviceKind) -> Vec<String> {
    Vec::new()
}

fn absent(kind: DeviceKind) -> DeviceError {
    DeviceError { kind, cause: "this is a Core-only build".into(), remedy: "install the whole of Jarvis" }
}

impl Recorder {
    pub fn open(kind: DeviceKind, _: Option<&str>, _: Timeline) -> Result<Self, DeviceError> {
        Err(absent(kind))
    }

    pub fn info(&self) -> &DeviceInfo {
        match *self {}
    }

    pub fn read(&mut self) -> Result<Block, DeviceError> {
        match *self {}
    }
}

impl Playback {
    pub fn open() -> Result<Self, DeviceError> {
        Self::open_named(None)
    }

    pub fn open_named(_: Option<&str>) -> Result<Self, DeviceError> {
        Err(absent(DeviceKind::Speaker))
    }

    pub fn info(&self) -> &DeviceInfo {
        match *self {}
    }

    pub fn latency(&self) -> Duration {
        match *self {}
    }

    pub fn play(&mut self, _: &[f32], _: impl Fn() -> bool, _: impl FnMut(usize)) -> Result<(), DeviceError> {
        match *self {}
    }

    pub fn drain(&self) {}
}
