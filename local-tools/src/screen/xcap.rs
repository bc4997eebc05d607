//! The main screen, through xcap. On macOS, places are in points, and a picture may have more pixels.

use anyhow::{Context, Result};
use image::RgbaImage;
use xcap::Monitor;

use super::{Area, Layout, Pane, Window};
use crate::Environment;

const TITLE_BYTES: usize = 1024;
const FURNITURE: [&str; 4] = ["Control Center", "Dock", "Notification Center", "Window Server"];

pub(crate) struct Screen(Monitor);

impl Screen {
    pub fn open(_: &Environment) -> Result<Self> {
        let main = Monitor::all()?.into_iter().find(|monitor| monitor.is_primary().unwrap_or(false));
        main.map(Self).context("there is no screen; run Jarvis inside your desktop session")
    }

    pub fn size(&self) -> Result<(u32, u32)> {
        Ok((self.0.width()?, self.0.height()?))
    }

    /// Without the permission macOS reports no error, and gives the wallpaper and windows with no titles.
    pub fn check_capture(&self) -> Result<()> {
        #[cfg(target_os = "macos")]
        anyhow::ensure!(
            objc2_core_graphics::CGPreflightScreenCaptureAccess(),
            "Jarvis may not see the screen; allow its terminal under System Settings, Privacy & Security, \
             Screen Recording"
        );
        Ok(())
    }

    /// enigo checks the permission itself.
    pub fn check_input(&self) -> Result<()> {
        Ok(())
    }

    pub fn check_windows(&self) -> Result<()> {
        self.check_capture()
    }

    pub fn capture(&self) -> Result<RgbaImage> {
        self.check_capture()?;
        Ok(self.0.capture_image()?)
    }

    pub fn active_window(&self) -> Result<Option<Window>> {
        // Every window of the active application counts as focused, and they come from front to back.
        let mut focused = xcap::Window::all()?;
        focused.retain(|window| window.is_focused().unwrap_or(false));
        let titled = focused.iter().find(|window| window.title().is_ok_and(|title| !title.is_empty()));
        titled.or(focused.first()).map(describe).transpose()
    }

    pub fn windows(&self) -> Result<Vec<Window>> {
        Ok(xcap::Window::all()?.iter().filter_map(|window| describe(window).ok()).collect())
    }

    /// From back to front. Nothing here tells whether a window is opaque.
    pub fn panes(&self) -> Result<Vec<Pane>> {
        let (left, top) = (self.0.x()?, self.0.y()?);
        let pane = |shown: &xcap::Window| {
            let area = Area::new(shown.x()? - left, shown.y()? - top, shown.width()?, shown.height()?);
            let window = describe(shown)?;
            Ok(Pane {
                is_application: !window.title.is_empty() && !FURNITURE.contains(&window.application.as_str()),
                window,
                program: shown.pid()?,
                frame: area,
                inside: area,
                is_focused: shown.is_focused().unwrap_or(false),
                is_opaque: false,
            })
        };
        let all = xcap::Window::all()?;
        all.iter().rev().filter(|window| !window.is_minimized().unwrap_or(false)).map(pane).collect()
    }

    /// `None`, since here any character can be typed without a key.
    pub fn layout(&self) -> Result<Option<Layout>> {
        Ok(None)
    }
}

fn describe(window: &xcap::Window) -> Result<Window> {
    let mut title = window.title().unwrap_or_default();
    title.truncate(title.floor_char_boundary(TITLE_BYTES));
    Ok(Window { title, application: window.app_name()? })
}
