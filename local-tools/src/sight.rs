//! What a tool may see of the screen. Every picture and title that a tool gives comes from here.

use anyhow::{Context, Result, ensure};
use image::RgbaImage;

use crate::{
    Exclusions, Window,
    screen::{Area, Pane, Region, Screen},
};

const BLANK: [u8; 4] = [0, 0, 0, 255];

pub(crate) struct Sight {
    /// With the excluded applications blacked out.
    pub picture: RgbaImage,
    /// From back to front, each with whether it is excluded.
    pub panes: Vec<(Pane, bool)>,
    /// Pixels of the picture to one unit of the screen.
    scale: f64,
}

impl Sight {
    /// If the windows cannot be listed, there is no picture.
    pub fn take(screen: &Screen, exclusions: &Exclusions) -> Result<Self> {
        let before = judged(screen, exclusions)?;
        let picture = screen.capture()?;
        let scale = f64::from(picture.width()) / f64::from(screen.size()?.0);
        // A window may have opened, closed or moved in between.
        let mut sight = Self { picture, panes: before, scale };
        sight.black_out();
        sight.panes = judged(screen, exclusions)?;
        sight.black_out();
        Ok(sight)
    }

    /// The part of the picture that shows `area`.
    pub fn place_of(&self, area: Area) -> Area {
        area.scaled(self.scale).within(self.picture.width(), self.picture.height())
    }

    pub fn cut_to(self, region: Option<Region>) -> RgbaImage {
        match region {
            Some(region) => self.part(self.place_of(region.into())),
            None => self.picture,
        }
    }

    pub fn part(&self, place: Area) -> RgbaImage {
        let (left, top) = (place.left.unsigned_abs(), place.top.unsigned_abs());
        image::imageops::crop_imm(&self.picture, left, top, place.width(), place.height()).to_image()
    }

    /// All of an excluded window, but for what lies under a window that is known to let nothing through.
    fn black_out(&mut self) {
        let Some(lowest) = self.panes.iter().position(|(_, is_excluded)| *is_excluded) else { return };
        let width = self.picture.width() as usize;
        let mut hidden = vec![false; width * self.picture.height() as usize];
        for (pane, is_excluded) in &self.panes[lowest..] {
            if *is_excluded || pane.is_opaque {
                let place = self.place_of(if *is_excluded { pane.frame } else { pane.inside });
                place.rows(width).for_each(|row| hidden[row].fill(*is_excluded));
            }
        }
        let pixels = self.picture.as_chunks_mut().0.iter_mut();
        pixels.zip(hidden).filter(|(_, is_hidden)| *is_hidden).for_each(|(pixel, _)| *pixel = BLANK);
    }
}

/// The window that has the focus or, while the user is typing to Jarvis, the one behind.
pub(crate) fn active_window(screen: &Screen, exclusions: &Exclusions) -> Result<Window> {
    let mut window = screen.active_window()?.context("no window has the focus; click on one")?;
    if is_jarvis(&window) {
        let is_behind = |pane: &Pane| pane.is_application && !is_jarvis(&pane.window);
        window = screen.panes()?.into_iter().rfind(is_behind).map_or(window, |pane| pane.window);
    }
    ensure!(!exclusions.cover(&window), "the active window is of an excluded application");
    Ok(window)
}

/// The desktop app, or the dashboard in a browser, which adds its own name to the page's title.
pub(crate) fn is_jarvis(window: &Window) -> bool {
    let page = window.title.split(" - ").flat_map(|part| part.split(" — ")).next().unwrap_or_default();
    window.application.to_lowercase().starts_with("jarvis") || page == "Jarvis" || page.ends_with(" · Jarvis")
}

/// A menu or tooltip often names no application, so it goes by the program that made it.
fn judged(screen: &Screen, exclusions: &Exclusions) -> Result<Vec<(Pane, bool)>> {
    let panes = screen.panes()?;
    let excluded = panes.iter().filter(|pane| exclusions.cover(&pane.window));
    let programs: Vec<u32> = excluded.map(|pane| pane.program).collect();
    let judge = |pane: Pane| {
        let is_excluded =
            exclusions.cover(&pane.window) || !pane.is_application && programs.contains(&pane.program);
        (pane, is_excluded)
    };
    Ok(panes.into_iter().map(judge).collect())
}
