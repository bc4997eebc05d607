//! The windows of an X server.

use anyhow::Result;
use x11rb::{
    connection::Connection,
    errors::ReplyError,
    protocol::{
        shape::ConnectionExt as _,
        xproto::{ConnectionExt, MapState, WindowClass},
    },
};

use super::Screen;
use crate::screen::{Area, Pane, Window};

/// Window managers put an application's window at most this deep inside their frame.
const FRAME_DEPTH: usize = 3;

impl Screen {
    pub fn active_window(&self) -> Result<Option<Window>> {
        self.focus()?.map(|window| self.describe(window)).transpose()
    }

    pub fn windows(&self) -> Result<Vec<Window>> {
        let managed = self.numbers(self.root, "_NET_CLIENT_LIST")?.into_iter();
        managed.filter_map(|window| unless_closed(self.describe(window)).transpose()).collect()
    }

    /// From back to front.
    pub fn panes(&self) -> Result<Vec<Pane>> {
        let compositor = self.atom(&format!("_NET_WM_CM_S{}", self.number))?;
        let is_composited = self.connection.get_selection_owner(compositor)?.reply()?.owner != 0;
        let (focus, mut panes) = (self.focus()?, Vec::new());
        for frame in self.connection.query_tree(self.root)?.reply()?.children {
            panes.extend(unless_closed(self.pane(frame, focus, is_composited))?.flatten());
        }
        Ok(panes)
    }

    fn pane(&self, frame: u32, focus: Option<u32>, is_composited: bool) -> Result<Option<Pane>> {
        if !self.shows(frame)? {
            return Ok(None);
        }
        let managed = self.managed_in(frame, FRAME_DEPTH)?;
        let window = managed.unwrap_or(frame);
        let furniture = [self.atom("_NET_WM_WINDOW_TYPE_DOCK")?, self.atom("_NET_WM_WINDOW_TYPE_DESKTOP")?];
        let kinds = self.numbers(window, "_NET_WM_WINDOW_TYPE")?;
        // A window that is rolled up shows only its frame.
        let is_application =
            managed.is_some() && self.shows(window)? && !kinds.iter().any(|kind| furniture.contains(kind));
        let is_focused = focus == Some(window);
        // A compositor may dim the windows that lack the focus, and tell nobody.
        let is_solid = !is_composited || is_focused && self.is_solid(frame)? && self.is_solid(window)?;
        let is_shaped = || {
            let shape = self.connection.shape_query_extents(window).ok()?.reply().ok()?;
            Some(shape.bounding_shaped)
        };
        let frame = self.area(frame)?;
        Ok(Some(Pane {
            window: self.describe(window)?,
            program: window & !self.connection.setup().resource_id_mask,
            inside: self.area(window)?.shared_with(frame),
            frame,
            is_application,
            is_focused,
            is_opaque: is_application && is_solid && is_shaped() == Some(false),
        }))
    }

    fn shows(&self, window: u32) -> Result<bool> {
        let attributes = self.connection.get_window_attributes(window)?.reply()?;
        Ok(attributes.map_state == MapState::VIEWABLE && attributes.class == WindowClass::INPUT_OUTPUT)
    }

    fn is_solid(&self, window: u32) -> Result<bool> {
        let has_alpha = self.connection.get_geometry(window)?.reply()?.depth == 32;
        let opacity = self.numbers(window, "_NET_WM_WINDOW_OPACITY")?;
        Ok(!has_alpha && opacity.iter().all(|opacity| *opacity == u32::MAX))
    }

    fn managed_in(&self, window: u32, depth: usize) -> Result<Option<u32>> {
        if !self.numbers(window, "WM_STATE")?.is_empty() {
            return Ok(Some(window));
        }
        let Some(depth) = depth.checked_sub(1) else { return Ok(None) };
        let children = self.connection.query_tree(window)?.reply()?.children.into_iter();
        let found = |child| unless_closed(self.managed_in(child, depth)).map(Option::flatten).transpose();
        children.rev().find_map(found).transpose()
    }

    /// With its border.
    fn area(&self, window: u32) -> Result<Area> {
        let size = self.connection.get_geometry(window)?.reply()?;
        let corner = self.connection.translate_coordinates(window, self.root, 0, 0)?.reply()?;
        let border = i32::from(size.border_width);
        let (left, top) = (i32::from(corner.dst_x) - border, i32::from(corner.dst_y) - border);
        let outer = |length: u16| u32::from(length) + 2 * u32::from(size.border_width);
        Ok(Area::new(left, top, outer(size.width), outer(size.height)))
    }

    fn focus(&self) -> Result<Option<u32>> {
        Ok(self.numbers(self.root, "_NET_ACTIVE_WINDOW")?.first().copied().filter(|window| *window != 0))
    }

    fn describe(&self, window: u32) -> Result<Window> {
        let mut title = self.text(window, "_NET_WM_NAME")?;
        if title.is_empty() {
            title = self.text(window, "WM_NAME")?;
        }
        // The instance's name and then the application's, each ended by a NUL.
        let class = self.text(window, "WM_CLASS")?;
        let application = class.split('\0').rfind(|name| !name.is_empty()).unwrap_or_default().to_owned();
        Ok(Window { title: title.replace('\0', ""), application })
    }

    fn numbers(&self, window: u32, name: &str) -> Result<Vec<u32>> {
        Ok(self.property(window, name)?.value32().into_iter().flatten().collect())
    }
}

/// The server refuses a question about a window that has just closed. Any other error is the link's.
fn unless_closed<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(error) if matches!(error.downcast_ref(), Some(ReplyError::X11Error(_))) => Ok(None),
        answer => answer.map(Some),
    }
}
