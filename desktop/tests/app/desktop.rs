//! A private desktop: X server, window manager, session bus, notification server and audio server.

use std::{
    fs::{self, File},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(100);
/// It starts no service, so nothing outlives a test.
const BUS: &str = r#"<busconfig><type>session</type><listen>unix:runtime=yes</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"#;
const AUDIO: &str = "load-module module-null-sink sink_name=mic norewinds=1
load-module module-null-sink sink_name=speaker norewinds=1
set-default-sink speaker
set-default-source mic.monitor
load-module module-native-protocol-unix auth-anonymous=1
";
const NOTIFICATIONS: &str = "[global]\nmarkup = full\nfont = Sans 14\nwidth = 600\norigin = bottom-right\n\
    [urgency_normal]\nbackground = \"#ffffff\"\nforeground = \"#000000\"\ntimeout = 0\n";
const MENU: &str = "/org/ayatana/NotificationItem/tray_icon_tray_app_jarvis/Menu";
const BROWSER: &str = "#!/bin/sh\nprintf '%s\\n' \"$1\" >>\"$XDG_RUNTIME_DIR/urls\"\n";

pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        // Asked first, so that an X server removes its socket and the app stops its child.
        if self.0.try_wait().is_ok_and(|status| status.is_none()) {
            signal(self.0.id(), "TERM");
        }
        let _ = self.0.wait();
    }
}

pub fn signal(process: u32, name: &str) {
    Command::new("kill").args(["-s", name, &process.to_string()]).status().unwrap();
}

pub struct Desktop {
    servers: Vec<Running>,
    display: String,
    folder: TempDir,
}

impl Desktop {
    pub fn start() -> Self {
        let folder =
            tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir().unwrap();
        let mut desktop = Self { servers: Vec::new(), display: String::new(), folder };
        fs::create_dir(desktop.path("bin")).unwrap();
        let files =
            [("bus.xml", BUS), ("audio.pa", AUDIO), ("dunstrc", NOTIFICATIONS), ("bin/xdg-open", BROWSER)];
        for (name, text) in files.into_iter().chain([("cookie", &*"0".repeat(256))]) {
            fs::write(desktop.path(name), text).unwrap();
        }
        fs::set_permissions(desktop.path("bin/xdg-open"), fs::Permissions::from_mode(0o700)).unwrap();

        desktop.serve("Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 1400x1000x24");
        desktop.serve("dbus-daemon --nofork --config-file bus.xml");
        desktop.serve(
            "pulseaudio -n --exit-idle-time=-1 --use-pid-file=no --disable-shm --realtime=no -F audio.pa",
        );
        desktop.until("the X server", || {
            desktop.read("Xvfb.out").ends_with('\n') && desktop.path("bus").exists()
        });
        desktop.display = format!(":{}", desktop.read("Xvfb.out").trim());
        desktop.serve("openbox --sm-disable");
        desktop.serve("dunst -config dunstrc");
        desktop.until("the window manager", || !desktop.output("xdotool get_desktop").is_empty());
        desktop.until("the notification server", || !desktop.output("dunstctl count").is_empty());
        desktop.until("the audio server", || !desktop.output("pactl info").is_empty());
        desktop
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// A program that uses this desktop and no other.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let (mut command, folder) = (Command::new(program.as_ref()), self.folder.path());
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        command.current_dir(folder).stdin(Stdio::null()).env_remove("WAYLAND_DISPLAY").env_remove("BROWSER");
        command.envs(["XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, folder)));
        command.envs([("DISPLAY", &*self.display), ("PATH", &path), ("XDG_SESSION_TYPE", "x11")]);
        command.envs([("LC_ALL", "C.UTF-8"), ("NO_AT_BRIDGE", "1"), ("OMP_THREAD_LIMIT", "1")]);
        // With no graphics card, WebKit's compositor costs several times what the page does.
        command.env("WEBKIT_DISABLE_COMPOSITING_MODE", "1");
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", self.path("bus").display()));
        command.env("PULSE_SERVER", format!("unix:{}", self.path("pulse/native").display()));
        command.env("PULSE_COOKIE", self.path("cookie")).env("PULSE_RUNTIME_PATH", self.path("pulse"));
        command
    }

    /// Runs a line whose words hold no spaces, and gives what it printed.
    pub fn output(&self, line: &str) -> String {
        let output = self.line(line).output().unwrap_or_else(|error| panic!("cannot run {line}: {error}"));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn press(&self, keys: &str) {
        self.output(&format!("xdotool key {keys}"));
    }

    pub fn type_line(&self, text: &str) {
        self.type_text(text);
        self.press("Return");
    }

    pub fn type_text(&self, text: &str) {
        assert!(self.command("xdotool").args(["type", text]).status().unwrap().success());
    }

    pub fn has_window(&self, title: &str) -> bool {
        let search = ["search", "--onlyvisible", "--name", &format!("^{title}$")];
        self.command("xdotool").args(search).output().unwrap().status.success()
    }

    pub fn focuses(&self, title: &str) {
        self.until(title, || self.output("xdotool getactivewindow getwindowname") == title);
    }

    /// Waits until these words can be read from the screen's pixels, and gives where they start.
    pub fn shows(&self, phrase: &str) -> (u32, u32) {
        let (wanted, mut place): (Vec<_>, _) = (phrase.split(' ').collect(), None);
        self.until(&format!("“{phrase}” on the screen"), || {
            let words = self.words();
            let matches = |run: &&[(String, _)]| {
                run.iter()
                    .zip(&wanted)
                    .all(|(word, part)| word.0.to_lowercase().contains(&part.to_lowercase()))
            };
            place = words.windows(wanted.len()).find(matches).map(|run| run[0].1);
            place.is_some()
        });
        place.unwrap()
    }

    pub fn click(&self, phrase: &str) {
        let (x, y) = self.shows(phrase);
        self.output(&format!("xdotool mousemove {x} {y} click 1"));
    }

    /// Waits until the picture that the app gave the tray is the one in `icons/`.
    pub fn tray_shows(&self, icon: &str) {
        let pixels = |file: &Path| {
            let mut ffmpeg = self.command("ffmpeg");
            ffmpeg
                .arg("-i")
                .arg(file)
                .args(["-f", "rawvideo", "-pix_fmt", "rgba", "-"])
                .output()
                .unwrap()
                .stdout
        };
        let wanted = pixels(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("icons/{icon}.png")));
        assert!(!wanted.is_empty());
        let entries =
            |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
        self.until(&format!("the {icon} icon"), || {
            entries(self.path("tray-icon")).flat_map(entries).any(|file| pixels(&file) == wanted)
        });
    }

    /// Clicks in the tray's menu, over D-Bus as a desktop's panel does.
    pub fn choose(&self, label: &str) {
        let names =
            self.output("gdbus call -e -d org.freedesktop.DBus -o / -m org.freedesktop.DBus.ListNames");
        let call = |name: &str, method: &str| {
            self.output(&format!("gdbus call -e -d {name} -o {MENU} -m com.canonical.dbusmenu.{method}"))
        };
        let item = names.split('\'').filter(|name| name.starts_with(':')).find_map(|name| {
            let layout = call(name, "GetLayout 0 1 []");
            let item = layout.split("<(").find(|item| item.contains(&format!("<'{label}'>")))?;
            Some((name, item.split(',').next()?.to_owned()))
        });
        let (name, id) = item.unwrap_or_else(|| panic!("the menu has no {label}"));
        call(name, &format!("Event {id} clicked <0> 0"));
    }

    pub fn is_recording(&self) -> bool {
        !self.output("pactl list short source-outputs").is_empty()
    }

    pub fn until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        let started = Instant::now();
        while !holds() {
            if started.elapsed() > PATIENCE {
                let words: Vec<_> = self.words().into_iter().map(|word| word.0).collect();
                let log = self.read("home/desktop/jarvis.log");
                panic!("waited in vain for {what}\nThe screen: {}\nThe log: {log}", words.join(" "));
            }
            thread::sleep(Duration::from_millis(400));
        }
    }

    fn words(&self) -> Vec<(String, (u32, u32))> {
        // Tesseract reads small print better at twice its size.
        let picture = "-frames:v 1 -vf scale=iw*2:-1,format=gray screen.pgm";
        self.output(&format!("ffmpeg -y -f x11grab -draw_mouse 0 -i {} {picture}", self.display));
        let word = |row: &str| {
            let cells: Vec<_> = row.split('\t').collect();
            let [left, top, width, height] =
                [6, 7, 8, 9].map(|column| cells.get(column)?.parse::<u32>().ok());
            let middle = ((left? + width? / 2) / 2, (top? + height? / 2) / 2);
            cells.get(11).filter(|text| !text.trim().is_empty()).map(|text| (text.to_string(), middle))
        };
        // With one threshold for the whole screen, its black background would wash out grey text.
        self.output("tesseract screen.pgm - --psm 11 --dpi 192 -c thresholding_method=2 tsv")
            .lines()
            .filter_map(word)
            .collect()
    }

    fn serve(&mut self, line: &str) {
        let mut command = self.line(line);
        let output = File::create(self.path(&format!("{}.out", command.get_program().display()))).unwrap();
        let server = command.env("HOME", self.folder.path()).stdout(output).stderr(Stdio::null()).spawn();
        // So that the X server is the last to be stopped.
        self.servers.insert(0, Running(server.unwrap_or_else(|error| panic!("cannot run {line}: {error}"))));
    }

    fn line(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = self.command(words.next().unwrap());
        command.args(words);
        command
    }
}
