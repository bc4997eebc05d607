//! More terminals on a virtual desktop, each at a place of the test's choosing.

use std::process::Stdio;

use jarvis_testkit::{VirtualDesktop, eventually};
use tokio::process::{Child, Command};
use x11rb::{connection::Connection, protocol::xproto::*, rust_connection::RustConnection};

pub const WIDTH: u32 = 600;
pub const HEIGHT: u32 = 300;

const SHOWING: &str = r#"stty -echo; printf "$1\033[?25l"; sleep 600"#;

pub struct Terminals<'a> {
    desktop: &'a VirtualDesktop,
    x: RustConnection,
    root: Window,
    running: Vec<Child>,
}

impl<'a> Terminals<'a> {
    pub fn on(desktop: &'a VirtualDesktop) -> Self {
        let display = desktop.env().into_iter().find(|(name, _)| *name == "DISPLAY").unwrap().1;
        let (x, screen) = x11rb::connect(display.to_str()).unwrap();
        Self { desktop, root: x.setup().roots[screen].root, x, running: Vec::new() }
    }

    /// It comes to the front and takes the focus. `text` is for `printf`.
    pub async fn open(&mut self, options: &[&str], text: &str, (left, top): (i16, i16)) {
        let before = self.active();
        let mut xterm = Command::new("xterm");
        xterm.args(options).args(["-e", "sh", "-c", SHOWING, "sh", text]).envs(self.desktop.env());
        self.running.push(xterm.stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap());
        let window =
            eventually("a new window", async || self.active().filter(|now| Some(*now) != before)).await;

        // This desktop makes every window fill the screen.
        let (state, fullscreen) = (self.atom("_NET_WM_STATE"), self.atom("_NET_WM_STATE_FULLSCREEN"));
        let leave = ClientMessageEvent::new(32, window, state, [0, fullscreen, 0, 1, 0]);
        let place =
            ConfigureWindowAux::new().x(i32::from(left)).y(i32::from(top)).width(WIDTH).height(HEIGHT);
        // Asked at each look, in case the window was still being set up at the first.
        let is_placed = async || {
            self.x.send_event(false, self.root, EventMask::SUBSTRUCTURE_REDIRECT, leave).unwrap();
            self.x.configure_window(window, &place).unwrap();
            self.is_drawn_at(window, left, top)
        };
        eventually("the window in its place, with its text", is_placed).await;
    }

    /// A compositor is known by the selection that it holds.
    pub fn claim_to_composite(&self) {
        self.x.set_selection_owner(self.root, self.atom("_NET_WM_CM_S0"), 0u32).unwrap().check().unwrap();
    }

    fn is_drawn_at(&self, window: Window, left: i16, top: i16) -> Option<()> {
        let corner = self.x.translate_coordinates(window, self.root, 0, 0).ok()?.reply().ok()?;
        let width = self.x.get_geometry(window).ok()?.reply().ok()?.width;
        let first_line =
            self.x.get_image(ImageFormat::Z_PIXMAP, window, 4, 4, 200, 10, !0).ok()?.reply().ok()?;
        let has_text = first_line.data.chunks(4).any(|pixel| pixel != &first_line.data[..4]);
        // Openbox keeps a thin border around it.
        let is_there = corner.dst_x.abs_diff(left) <= 2 && corner.dst_y.abs_diff(top) <= 2;
        (is_there && u32::from(width) <= WIDTH && has_text).then_some(())
    }

    fn active(&self) -> Option<Window> {
        let property =
            self.x.get_property(false, self.root, self.atom("_NET_ACTIVE_WINDOW"), AtomEnum::ANY, 0, 1);
        property.ok()?.reply().ok()?.value32()?.next().filter(|window| *window != 0)
    }

    fn atom(&self, name: &str) -> Atom {
        self.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }
}
