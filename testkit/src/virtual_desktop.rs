//! A private X server with a window manager, and one terminal that records what it is given.

use std::{
    ffi::OsString,
    fs::{self, File},
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use x11rb::{connection::Connection, protocol::xproto::ConnectionExt};

use crate::{
    program::{Running, wait_until},
    skip,
};

/// Turns on mouse reports in pixels, and asks for a status report, which shows that they are on.
const RECORDER: &str =
    r"stty -icanon -echo; printf '\033[?25l\033[?1000h\033[?1016h\033[5n'; exec cat >input";
const STATUS_REPORT: &str = "\x1b[0n";
const MOUSE_REPORT: &str = "\x1b[<";
/// With no bindings, every key and click reaches the terminal.
const OPENBOX_SETTINGS: &str = r#"<openbox_config xmlns="http://openbox.org/3.4/rc">
<applications><application class="*"><decor>no</decor><fullscreen>yes</fullscreen></application></applications>
</openbox_config>"#;
const BROWSER: &str = "#!/bin/sh\nprintf '%s\\n' \"$1\" >>\"$(dirname \"$0\")/urls\"\n";

/// The terminal fills the screen and has the focus.
pub struct VirtualDesktop {
    programs: Vec<Running>,
    display: String,
    folder: TempDir,
}

/// One press of a button, at a place on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Click {
    pub x: u32,
    pub y: u32,
    /// `left`, `middle` or `right`.
    pub button: &'static str,
}

impl VirtualDesktop {
    pub const WIDTH: u32 = 1024;
    pub const HEIGHT: u32 = 768;
    pub const TITLE: &str = "Notes for Friday";
    pub const APPLICATION: &str = "XTerm";
    /// The terminal's background, as red, green and blue.
    pub const COLOUR: [u8; 3] = [0x20, 0x40, 0x60];

    /// Reports a skip where Jarvis does not use X11.
    pub fn is_supported() -> bool {
        let supported = cfg!(target_os = "linux");
        if !supported {
            skip("a virtual desktop needs Xvfb, on Linux");
        }
        supported
    }

    pub fn start() -> Result<Self> {
        let mut desktop = Self { programs: Vec::new(), display: String::new(), folder: tempfile::tempdir()? };
        let browser = desktop.folder.path().join("browser");
        fs::write(&browser, BROWSER)?;
        fs::set_permissions(&browser, fs::Permissions::from_mode(0o700))?;
        fs::write(desktop.folder.path().join("openbox.xml"), OPENBOX_SETTINGS)?;

        // With `-displayfd`, the server picks a free display and prints its number once it listens.
        let screen = format!("{}x{}x24", Self::WIDTH, Self::HEIGHT);
        let options = ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", &screen];
        desktop.launch("Xvfb", &options, |desktop| Ok(desktop.read("Xvfb.out").ends_with('\n')))?;
        desktop.display = format!(":{}", desktop.read("Xvfb.out").trim());

        let options = ["--sm-disable", "--config-file", "openbox.xml", "--startup", "touch managed"];
        desktop.launch("openbox", &options, |desktop| Ok(desktop.folder.path().join("managed").exists()))?;

        let [red, green, blue] = Self::COLOUR;
        let colour = format!("#{red:02x}{green:02x}{blue:02x}");
        let options = ["-T", Self::TITLE, "-bg", &colour, "-b", "0", "-bw", "0", "-e", "sh", "-c", RECORDER];
        desktop.launch("xterm", &options, |desktop| {
            Ok(desktop.read("input").starts_with(STATUS_REPORT) && desktop.focus_fills_the_screen()?)
        })?;
        Ok(desktop)
    }

    /// Opens another window, which takes the focus.
    pub fn open_window(&mut self, title: &str) -> Result<()> {
        let sign = format!("window-{}", self.programs.len());
        let options = ["-T", title, "-e", "sh", "-c", &format!("touch {sign}; exec cat")];
        self.launch("xterm", &options, |desktop| Ok(desktop.folder.path().join(&sign).exists()))
    }

    /// Closes the one that `open_window` opened last.
    pub fn close_window(&mut self) {
        self.programs.remove(0);
    }

    /// The variables that make a process use this desktop and its browser, and no other.
    pub fn env(&self) -> Vec<(&'static str, OsString)> {
        vec![
            ("DISPLAY", self.display.clone().into()),
            ("WAYLAND_DISPLAY", "".into()),
            ("XDG_SESSION_TYPE", "x11".into()),
            ("BROWSER", self.folder.path().join("browser").into()),
        ]
    }

    /// All that has been typed so far. Keys take a moment to arrive, so wait for the text you expect.
    pub fn typed(&self) -> String {
        self.input().0
    }

    /// As `typed`, for the mouse. A double click is two.
    pub fn clicks(&self) -> Vec<Click> {
        self.input().1
    }

    /// The addresses that the browser was given. It fetches none of them.
    pub fn opened_urls(&self) -> Vec<String> {
        self.read("urls").lines().map(str::to_owned).collect()
    }

    fn input(&self) -> (String, Vec<Click>) {
        let input = self.read("input");
        let mut pieces = input.trim_start_matches(STATUS_REPORT).split(MOUSE_REPORT);
        let (mut typed, mut clicks) = (pieces.next().unwrap_or_default().to_owned(), Vec::new());
        for piece in pieces {
            // "button;x;y", counted from 1, and then M for a press or m for a release.
            let Some(end) = piece.find(['M', 'm']) else { break };
            let numbers: Vec<u32> =
                piece[..end].split(';').filter_map(|number| number.parse().ok()).collect();
            if let ([button @ 0..=2, x, y], "M") = (&numbers[..], &piece[end..=end]) {
                let button = ["left", "middle", "right"][*button as usize];
                clicks.push(Click { x: x - 1, y: y - 1, button });
            }
            typed += &piece[end + 1..];
        }
        (typed, clicks)
    }

    fn focus_fills_the_screen(&self) -> Result<bool> {
        let (connection, screen) = x11rb::connect(Some(&self.display))?;
        let focus = connection.get_input_focus()?.reply()?.focus;
        let size = connection.get_geometry(focus)?.reply().map(|window| u32::from(window.width));
        Ok(focus != connection.setup().roots[screen].root && size.is_ok_and(|width| width == Self::WIDTH))
    }

    fn launch(
        &mut self,
        program: &str,
        options: &[&str],
        ready: impl Fn(&Self) -> Result<bool>,
    ) -> Result<()> {
        let (folder, errors) = (self.folder.path(), format!("{program}.log"));
        let child = Command::new(program)
            .args(options)
            .current_dir(folder)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([("DISPLAY", self.display.as_str()), ("LC_ALL", "C.UTF-8")])
            .env("HOME", folder)
            .stdin(Stdio::null())
            .stdout(File::create(folder.join(format!("{program}.out")))?)
            .stderr(File::create(folder.join(&errors))?)
            .spawn()
            .with_context(|| format!("cannot run {program}; install xvfb, openbox and xterm"))?;
        let mut running = Running(child);
        wait_until(&format!("{program} to start"), || {
            ensure!(running.0.try_wait()?.is_none(), "{program} stopped: {}", self.read(&errors));
            ready(self)
        })?;
        // So that the server is the last to be stopped.
        self.programs.insert(0, running);
        Ok(())
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join(name)).unwrap_or_default()).into_owned()
    }
}
