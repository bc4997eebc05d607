//! The screen of an X server.

#[path = "x11_windows.rs"]
mod windows;

use anyhow::{Context, Result, anyhow, ensure};
use image::RgbaImage;
use x11rb::{
    connection::{Connection, RequestConnection},
    protocol::{
        xproto::{AtomEnum, ConnectionExt, GetPropertyReply, ImageFormat, ImageOrder},
        xtest,
    },
    rust_connection::RustConnection,
};

use super::{Layout, LayoutKey, Region};
use crate::Environment;

/// Of a window's title or a list of windows, in the protocol's units of four bytes.
const PROPERTY_LENGTH: u32 = 256;

pub(crate) struct Screen {
    connection: RustConnection,
    number: usize,
    root: u32,
}

impl Screen {
    pub fn open(environment: &Environment) -> Result<Self> {
        // XWayland would answer, but it sees only its own windows.
        ensure!(
            environment.get("WAYLAND_DISPLAY").is_none_or(str::is_empty)
                && environment.get("XDG_SESSION_TYPE") != Some("wayland"),
            "Wayland keeps the screen, keyboard and mouse from other programs; log in to an X11 session to use this"
        );
        let display = environment
            .get("DISPLAY")
            .context("there is no display; run Jarvis inside your desktop session, or set DISPLAY")?;
        let (connection, number) = RustConnection::connect(Some(display)).map_err(|error| {
            anyhow!("cannot open the display {display}: {error}; check DISPLAY and XAUTHORITY")
        })?;
        let root = connection.setup().roots[number].root;
        Ok(Self { connection, number, root })
    }

    pub fn size(&self) -> Result<(u32, u32)> {
        self.whole().map(|whole| (whole.width.into(), whole.height.into()))
    }

    pub fn check_capture(&self) -> Result<()> {
        let setup = self.connection.setup();
        let screen = &setup.roots[self.number];
        let mut visuals = screen.allowed_depths.iter().flat_map(|depth| &depth.visuals);
        let is_rgb = visuals.any(|visual| {
            visual.visual_id == screen.root_visual && (visual.red_mask, visual.blue_mask) == (0xff_0000, 0xff)
        });
        let mut formats = setup.pixmap_formats.iter();
        ensure!(
            is_rgb && formats.any(|format| format.depth == screen.root_depth && format.bits_per_pixel == 32),
            "the display has {}-bit colour of a kind that Jarvis cannot read; set it to 24 bits",
            screen.root_depth
        );
        Ok(())
    }

    pub fn check_input(&self) -> Result<()> {
        let extension = self.connection.extension_information(xtest::X11_EXTENSION_NAME)?;
        extension.map(drop).context("the display takes no input from programs; enable its XTEST extension")
    }

    pub fn check_windows(&self) -> Result<()> {
        ensure!(
            self.property(self.root, "_NET_SUPPORTING_WM_CHECK")?.value_len > 0,
            "no window manager tells which window has the focus; run one that follows EWMH"
        );
        Ok(())
    }

    pub fn capture(&self) -> Result<RgbaImage> {
        self.check_capture()?;
        let Region { width, height, .. } = self.whole()?;
        let request = self.connection.get_image(ImageFormat::Z_PIXMAP, self.root, 0, 0, width, height, !0)?;
        let mut pixels = request.reply().context("the display gave no picture")?.data;
        let is_little_endian = self.connection.setup().image_byte_order == ImageOrder::LSB_FIRST;
        for pixel in pixels.as_chunks_mut().0 {
            let [first, second, third, fourth] = *pixel;
            *pixel =
                if is_little_endian { [third, second, first, 255] } else { [second, third, fourth, 255] };
        }
        RgbaImage::from_raw(width.into(), height.into(), pixels).context("the display gave half a picture")
    }

    /// The Latin-1 characters of the first layout, whose key symbols are their code points.
    pub fn layout(&self) -> Result<Option<Layout>> {
        let codes = self.connection.setup().min_keycode..=self.connection.setup().max_keycode;
        let mapping =
            self.connection.get_keyboard_mapping(*codes.start(), codes.len().try_into()?)?.reply()?;
        let mut layout = Layout::new();
        for level in [0, 1] {
            for (code, symbols) in
                codes.clone().zip(mapping.keysyms.chunks(mapping.keysyms_per_keycode.into()))
            {
                if let Some(symbol) = symbols.get(level).and_then(|symbol| u8::try_from(*symbol).ok()) {
                    layout
                        .entry(symbol.into())
                        .or_insert(LayoutKey { code: code.into(), shifted: level == 1 });
                }
            }
        }
        Ok(Some(layout))
    }

    fn whole(&self) -> Result<Region> {
        let root = self.connection.get_geometry(self.root)?.reply()?;
        Ok(Region { x: 0, y: 0, width: root.width, height: root.height })
    }

    fn text(&self, window: u32, name: &str) -> Result<String> {
        let property = self.property(window, name)?;
        Ok(if property.type_ == u32::from(AtomEnum::STRING) {
            property.value.into_iter().map(char::from).collect()
        } else {
            String::from_utf8_lossy(&property.value).into_owned()
        })
    }

    fn atom(&self, name: &str) -> Result<u32> {
        Ok(self.connection.intern_atom(false, name.as_bytes())?.reply()?.atom)
    }

    fn property(&self, window: u32, name: &str) -> Result<GetPropertyReply> {
        let name = self.atom(name)?;
        let request = self.connection.get_property(false, window, name, AtomEnum::ANY, 0, PROPERTY_LENGTH)?;
        request.reply().context("the window has closed; ask again")
    }
}
