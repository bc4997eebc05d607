//! The screen and its windows. Every call here blocks.
//!
//! Linux has code of its own, because there xcap would link PipeWire into every binary.

mod area;
#[cfg_attr(target_os = "linux", path = "x11.rs")]
#[cfg_attr(not(target_os = "linux"), path = "xcap.rs")]
mod platform;

use std::{collections::HashMap, fmt};

use anyhow::{Result, ensure};
pub(crate) use area::Area;
pub(crate) use platform::Screen;
use serde::Deserialize;

use crate::Environment;

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Region {
    pub x: u16,
    pub y: u16,
    pub width: u16,
    pub height: u16,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Window {
    pub title: String,
    pub application: String,
}

/// Something that shows on the screen: a window, a menu, a panel.
pub(crate) struct Pane {
    pub window: Window,
    /// The same for all that one running program shows.
    pub program: u32,
    /// With the title bar.
    pub frame: Area,
    pub inside: Area,
    /// Whether it is a window to work in, as a menu or the wallpaper is not.
    pub is_application: bool,
    pub is_focused: bool,
    /// Whether it is certain that nothing shows through `inside`.
    pub is_opaque: bool,
}

/// With or without the focus, and excluded or not: the list is for this device alone. It blocks.
pub fn open_windows(environment: &Environment) -> Result<Vec<Window>> {
    Screen::open(environment)?.windows()
}

/// The key for each character that has one.
pub(crate) type Layout = HashMap<char, LayoutKey>;

pub(crate) struct LayoutKey {
    pub code: u16,
    pub shifted: bool,
}

impl Region {
    pub fn check_within(self, (width, height): (u32, u32)) -> Result<()> {
        ensure!(self.width > 0 && self.height > 0, "the region is empty; give it a width and a height");
        let fits = |start: u16, length: u16, limit| u32::from(start) + u32::from(length) <= limit;
        ensure!(
            fits(self.x, self.width, width) && fits(self.y, self.height, height),
            "that is off the screen, which is {width} by {height}; give a place within it"
        );
        Ok(())
    }
}

impl fmt::Display for Region {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the {} by {} region at {}, {}", self.width, self.height, self.x, self.y)
    }
}
