//! A private PulseAudio server whose microphone and speaker are null sinks.

use std::{
    ffi::OsString,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::{
    SoundWatch,
    program::{Running, wait_until},
    skip,
};

/// The two differ in rate and format, and neither has those of the models. `norewinds` keeps an
/// idle sink from working two seconds ahead.
const MICROPHONE: &str = "module-null-sink sink_name=mic rate=44100 channels=2 format=s16le norewinds=1";
const SPEAKER: &str = "module-null-sink sink_name=speaker rate=48000 channels=2 format=float32le norewinds=1";
/// Tells a test that it is the copy which `in_own_process` started.
const FOLDER_VARIABLE: &str = "JARVIS_TEST_AUDIO_FOLDER";

pub struct VirtualAudio {
    server: Option<Running>,
    folder: PathBuf,
    _temporary: Option<TempDir>,
}

/// The file is complete once this is dropped.
pub struct Recording(#[expect(dead_code, reason = "held for its Drop")] Running);

impl VirtualAudio {
    /// Reports a skip where Jarvis does not use PulseAudio.
    pub fn is_supported() -> bool {
        let supported = cfg!(target_os = "linux");
        if !supported {
            skip("virtual audio devices need PulseAudio, on Linux");
        }
        supported
    }

    /// For a child process, which is given `env()`.
    pub fn start() -> Result<Self> {
        let temporary = tempfile::tempdir()?;
        Self::start_in(temporary.path().to_owned(), Some(temporary))
    }

    /// For a test that opens the devices itself. cpal finds the server through the environment, so
    /// this runs the calling test again in a process of its own, where it returns the server. In
    /// the first process it returns `None`, once that run has passed.
    pub fn in_own_process() -> Result<Option<Self>> {
        if let Some(folder) = std::env::var_os(FOLDER_VARIABLE) {
            return Self::start_in(folder.into(), None).map(Some);
        }
        if !Self::is_supported() {
            return Ok(None);
        }
        let folder = tempfile::tempdir()?;
        let output = Command::new(std::env::current_exe()?)
            .args(["--exact", thread::current().name().context("call this on the test's own thread")?])
            .envs(env(folder.path()))
            .env(FOLDER_VARIABLE, folder.path())
            .output()?;
        let [report, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        ensure!(output.status.success() && report.contains(" 1 passed"), "{report}{errors}");
        Ok(None)
    }

    fn start_in(folder: PathBuf, _temporary: Option<TempDir>) -> Result<Self> {
        fs::create_dir_all(folder.join("pulse"))?;
        // The server lets anyone in, but only with a cookie of this length, which a fresh machine lacks.
        fs::write(folder.join("cookie"), [0; 256])?;
        // The socket comes last, so that no client sees half a server.
        let script = format!(
            "load-module {MICROPHONE}\nload-module {SPEAKER}\n\
             set-default-sink speaker\nset-default-source mic.monitor\n\
             load-module module-native-protocol-unix auth-anonymous=1\n"
        );
        fs::write(folder.join("server.pa"), script)?;
        let mut audio = Self { server: None, folder, _temporary };
        audio.start_server()?;
        Ok(audio)
    }

    /// The variables that make a process use this server and no other.
    pub fn env(&self) -> Vec<(&'static str, OsString)> {
        env(&self.folder)
    }

    /// Returns when the file has been played.
    pub fn play_into_microphone(&self, wav: &Path) -> Result<()> {
        run(self.command("paplay").arg("--device=mic").arg(wav)).map(drop)
    }

    /// As a call would, so that it is heard on loopback only. Returns when the file has been played.
    pub fn play_through_speaker(&self, wav: &Path) -> Result<()> {
        run(self.command("paplay").arg("--device=speaker").arg(wav)).map(drop)
    }

    /// Records a WAV file: mono, 16 bits, 16 kHz. Returns once the recording has begun.
    pub fn record_speaker(&self, wav: &Path) -> Result<Recording> {
        let options = "--device=speaker.monitor --file-format=wav --format=s16le --rate=16000 --channels=1";
        let mut recorder = self.command("parecord");
        let recorder = Running(recorder.args(options.split(' ')).arg("--latency-msec=50").arg(wav).spawn()?);
        wait_until("parecord to start", || Ok(fs::metadata(wav).is_ok_and(|file| file.len() > 1024)))?;
        Ok(Recording(recorder))
    }

    /// `device` is `mic` or `speaker`.
    pub fn watch(&self, device: &str) -> Result<SoundWatch> {
        let mut recorder = self.command("parec");
        recorder.arg(format!("--device={device}.monitor"));
        SoundWatch::start(recorder)
    }

    /// Keeps the microphone open from another process, as the application of a call does.
    pub fn use_microphone(&self) -> Result<Recording> {
        let (mut recorder, before) = (self.command("parec"), self.capture_streams()?);
        recorder.args(["--device=mic.monitor", "--latency-msec=200"]).stdout(Stdio::null());
        let recorder = Running(recorder.spawn()?);
        wait_until("parec to start", || Ok(self.capture_streams()? > before))?;
        Ok(Recording(recorder))
    }

    /// How many streams programs are recording, by the server's own count.
    pub fn capture_streams(&self) -> Result<usize> {
        let streams = self.pactl("list short source-outputs")?;
        // The third column is the client, and the server's own streams have none.
        Ok(streams.lines().filter(|stream| stream.split('\t').nth(2) != Some("-")).count())
    }

    /// Adds another source with the microphone's sound, and makes it the default. Neither word has a space.
    pub fn add_microphone(&self, id: &str, name: &str) -> Result<()> {
        let source = format!("source_name={id} source_properties=device.description={name}");
        self.pactl(&format!("load-module module-remap-source master=mic.monitor {source}"))?;
        self.pactl(&format!("set-default-source {id}")).map(drop)
    }

    /// From now on the microphone hears the speaker, as in a room with no headphones.
    pub fn echo_speaker_into_microphone(&self) -> Result<()> {
        self.pactl(
            "load-module module-loopback source=speaker.monitor sink=mic latency_msec=150 adjust_time=0",
        )
        .map(drop)
    }

    pub fn unplug_microphone(&self) -> Result<()> {
        let modules = self.pactl("list short modules")?;
        let line = modules.lines().find(|line| line.contains("sink_name=mic"));
        let index = line.and_then(|line| line.split('\t').next()).context("it is already unplugged")?;
        self.pactl(&format!("unload-module {index}")).map(drop)
    }

    pub fn plug_microphone(&self) -> Result<()> {
        self.pactl(&format!("load-module {MICROPHONE}"))?;
        self.pactl("set-default-source mic.monitor").map(drop)
    }

    pub fn stop_server(&mut self) {
        self.server = None;
    }

    /// Starts the server, or restarts it if it is running.
    pub fn start_server(&mut self) -> Result<()> {
        self.stop_server();
        let log = self.folder.join("server.log");
        let options = "-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm --realtime=no";
        let server = self
            .command("pulseaudio")
            .args(options.split(' '))
            .arg("--file")
            .arg(self.folder.join("server.pa"))
            .stdout(Stdio::null())
            .stderr(File::create(&log)?)
            .spawn()
            .context("cannot run pulseaudio; install pulseaudio and pulseaudio-utils")?;
        let mut server = Running(server);
        wait_until("pulseaudio to start", || {
            ensure!(server.0.try_wait()?.is_none(), "pulseaudio stopped: {}", fs::read_to_string(&log)?);
            Ok(self.pactl("info").is_ok())
        })?;
        self.server = Some(server);
        Ok(())
    }

    fn pactl(&self, arguments: &str) -> Result<String> {
        run(self.command("pactl").args(arguments.split(' ')))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.envs(self.env()).env("HOME", &self.folder).env("XDG_CONFIG_HOME", &self.folder);
        command.env_remove("DBUS_SESSION_BUS_ADDRESS").env_remove("DISPLAY").stdin(Stdio::null());
        command
    }
}

fn env(folder: &Path) -> Vec<(&'static str, OsString)> {
    let mut server = OsString::from("unix:");
    server.push(folder.join("pulse/native"));
    vec![
        ("PULSE_SERVER", server),
        ("PULSE_COOKIE", folder.join("cookie").into()),
        ("PULSE_RUNTIME_PATH", folder.join("pulse").into()),
        ("XDG_RUNTIME_DIR", folder.into()),
    ]
}

fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output =
        command.output().with_context(|| format!("cannot run {program}; install pulseaudio-utils"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
