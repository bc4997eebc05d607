//! The keyboard and mouse of a Core-only build, which never open.

use anyhow::{Result, bail};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{Environment, action::Button};

pub(crate) enum Input {}

impl Input {
    pub fn open(_: &Environment) -> Result<Self> {
        bail!("this is a Core-only build; install the whole of Jarvis")
    }

    pub fn type_text(self, _: &str, _: &CancellationToken) -> Result<Value> {
        match self {}
    }

    pub fn click(self, _: Option<(u16, u16)>, _: Button, _: bool) -> Result<Value> {
        match self {}
    }
}
