//! A fresh `JARVIS_HOME`, and the real program run in it.

use std::{
    ffi::OsString,
    fs,
    net::SocketAddr,
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    time::Duration,
};

use jarvis_audio::{Piper, write_dialogue};
use jarvis_providers::Models;
use jarvis_testkit::{Script, ScriptedModel, ScriptedServer};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader},
    net::TcpSocket,
    process::{Child, ChildStdin, Command},
    sync::{RwLock, watch},
    time::timeout,
};

/// Long enough to fetch the models, or for the real language model on a busy machine.
const PATIENCE: Duration = Duration::from_secs(600);

pub const MEETING: [&str; 4] = [
    "How was your weekend? We took the kids to the zoo.",
    "I found a bug in the checkout page.",
    "When the cart has more than ten items, the pay button stops working.",
    "It only happens in Safari, and the console shows a timeout error.",
];
pub const CHAT: &str = "What is the capital of France?";
pub const TYPED_BUG: &str = "Create a ticket in project JX: the export button crashes on large invoices.";

/// Live audio is lost when the cores are busy, so a test that needs it runs alone.
static MACHINE: RwLock<()> = RwLock::const_new(());

pub struct Home {
    folder: TempDir,
    pub env: Vec<(&'static str, OsString)>,
    model: Option<ScriptedServer>,
    _share_of_the_machine: Box<dyn Send + Sync>,
}

impl Home {
    /// With a scripted language model, and no audio device or display.
    pub async fn new() -> Self {
        Self::with_model(&ScriptedModel::new(Script::plausible)).await
    }

    pub async fn with_model(model: &ScriptedModel) -> Self {
        Self::create(Box::new(MACHINE.read().await), Some(model.serve().await))
    }

    /// With the default language model, and no other test running.
    pub async fn alone() -> Self {
        Self::create(Box::new(MACHINE.write().await), None)
    }

    /// A second home for the same test, with no language model.
    pub fn another(&self) -> Self {
        Self::create(Box::new(()), None)
    }

    fn create(share: Box<dyn Send + Sync>, model: Option<ScriptedServer>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let nothing = folder.path().join("no-audio");
        fs::write(&nothing, "").unwrap();
        let env = vec![
            ("PULSE_SERVER", format!("unix:{}", nothing.display()).into()),
            ("ALSA_CONFIG_PATH", nothing.into()),
            ("DISPLAY", "".into()),
            ("WAYLAND_DISPLAY", "".into()),
            ("XDG_SESSION_TYPE", "".into()),
            ("BROWSER", "".into()),
        ];
        let home = Self { folder, env, model, _share_of_the_machine: share };
        home.configure("");
        home
    }

    /// Replaces the tables that an earlier call gave.
    pub fn configure(&self, tables: &str) {
        self.configure_with_model_at(self.model.as_ref().map(|server| server.url.as_str()), tables);
    }

    pub fn configure_with_model_at(&self, url: Option<&str>, tables: &str) {
        let language = url.map(|url| format!("[language]\nurl = \"{url}\"\nmodel = \"scripted\"\n"));
        let gateway = "[gateway]\nlisten = \"127.0.0.1:0\"\n[panel]\nopen = false\n";
        self.write("jarvis.toml", format!("{tables}\n{gateway}{}", language.unwrap_or_default()));
    }

    /// Commands run in the home, so `name` alone reaches the file too.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub async fn import(&self, servers: &Value) {
        self.write("pasted.json", servers.to_string());
        self.run(&["mcp", "import", "pasted.json"]).await.succeeded();
    }

    /// The Markdown of each ticket that the embedded server keeps.
    pub fn tickets(&self) -> Vec<String> {
        let paths = fs::read_dir(self.path("tickets")).into_iter().flatten().map(|file| file.unwrap().path());
        let tickets = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
        tickets.map(|path| fs::read_to_string(path).unwrap()).collect()
    }

    /// Every file under the home whose bytes hold `text`, in any letter case.
    pub fn files_with(&self, text: &str) -> String {
        let grep = std::process::Command::new("grep").args(["-rlaiF", text]).arg(self.folder.path()).output();
        String::from_utf8(grep.unwrap().stdout).unwrap()
    }

    /// Where the running Core listens.
    pub async fn core_address(&self) -> SocketAddr {
        let read = async || fs::read_to_string(self.path("core.address")).ok()?.parse().ok();
        jarvis_testkit::eventually("the Core to listen", read).await
    }

    pub fn start(&self, arguments: &[&str]) -> Process {
        self.spawn(Command::new(env!("CARGO_BIN_EXE_jarvis")).args(arguments))
    }

    /// As a person would run it, on Linux. All that it prints counts as standard output.
    pub fn start_in_terminal(&self, arguments: &str) -> Process {
        let options =
            ["--quiet", "--return", "--command", &format!("exec \"$PROGRAM\" {arguments}"), "/dev/null"];
        let variables = [("PROGRAM", env!("CARGO_BIN_EXE_jarvis")), ("SHELL", "/bin/sh")];
        self.spawn(Command::new("script").args(options).envs(variables))
    }

    pub fn spawn(&self, command: &mut Command) -> Process {
        let mut child = command
            .current_dir(self.folder.path())
            .env("JARVIS_HOME", self.folder.path())
            .env_remove("JARVIS_OWNER_PASSWORD")
            .env_remove("JARVIS_PASSWORD")
            .env_remove("JARVIS_LOG")
            .envs(self.env.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let (stdout, stderr) = (collect(child.stdout.take().unwrap()), collect(child.stderr.take().unwrap()));
        Process { stdin: child.stdin.take(), child, stdout, stderr }
    }

    pub async fn run(&self, arguments: &[&str]) -> Finished {
        self.start(arguments).finish().await
    }
}

fn collect(stream: impl AsyncRead + Send + Unpin + 'static) -> watch::Receiver<String> {
    let (text, collected) = watch::channel(String::new());
    tokio::spawn(async move {
        let mut lines = BufReader::new(stream).lines();
        while let Some(line) = lines.next_line().await.expect("UTF-8") {
            text.send_modify(|text| *text += &(line + "\n"));
        }
    });
    collected
}

pub struct Process {
    child: Child,
    stdin: Option<ChildStdin>,
    stdout: watch::Receiver<String>,
    stderr: watch::Receiver<String>,
}

impl Process {
    pub async fn type_line(&mut self, line: &str) {
        self.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    pub fn close_input(&mut self) {
        self.stdin = None;
    }

    pub fn id(&self) -> u32 {
        self.child.id().unwrap()
    }

    /// Standard output so far.
    pub fn printed(&self) -> String {
        self.stdout.borrow().clone()
    }

    /// Standard error so far.
    pub fn noted(&self) -> String {
        self.stderr.borrow().clone()
    }

    /// Waits for standard output to hold `part`.
    pub async fn prints(&self, part: &str) {
        self.wait_for(self.stdout.clone(), part).await;
    }

    /// Waits for standard error to hold `part`.
    pub async fn notes(&self, part: &str) {
        self.wait_for(self.stderr.clone(), part).await;
    }

    async fn wait_for(&self, mut stream: watch::Receiver<String>, part: &str) {
        let found = matches!(timeout(PATIENCE, stream.wait_for(|text| text.contains(part))).await, Ok(Ok(_)));
        assert!(found, "{part:?} never came:\n{}\n{}", *self.stdout.borrow(), *self.stderr.borrow());
    }

    /// Its standard input stays open, so only the signal can end it.
    pub async fn end_with(self, signal: Signal) -> Finished {
        kill(Pid::from_raw(self.id() as i32), signal).unwrap();
        self.exit().await
    }

    /// Waits for it to exit by itself, with its standard input open.
    pub async fn exit(mut self) -> Finished {
        let _open = self.stdin.take();
        self.finish().await
    }

    /// Closes its standard input, and waits for it to exit.
    pub async fn finish(self) -> Finished {
        let Self { mut child, stdin, mut stdout, mut stderr } = self;
        drop(stdin);
        let ending = async {
            let _ = tokio::join!(stdout.wait_for(|_| false), stderr.wait_for(|_| false));
            child.wait().await.unwrap()
        };
        let status = timeout(PATIENCE, ending).await;
        let (stdout, stderr) = (stdout.borrow().clone(), stderr.borrow().clone());
        let status = status.unwrap_or_else(|_| panic!("it did not exit:\n{stdout}\n{stderr}"));
        Finished { status, stdout, stderr }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert!(self.status.success() && !self.stderr.contains("panicked"), "{self:#?}");
        self
    }

    /// It exited by itself, not zero, with all of `parts` on standard error.
    #[track_caller]
    pub fn failed(self, parts: &[&str]) -> Self {
        assert!(matches!(self.status.code(), Some(1 | 2)), "{self:#?}");
        assert_has(&self.stderr, parts);
        self
    }

    /// Standard output, which must be JSON objects, one to a line, and nothing else.
    #[track_caller]
    pub fn json(&self) -> Vec<Value> {
        let read = |line| serde_json::from_str(line).ok().filter(Value::is_object);
        self.stdout.lines().map(|line| read(line).unwrap_or_else(|| panic!("not JSON: {line:?}"))).collect()
    }

    /// One field of each JSON line.
    #[track_caller]
    pub fn column(&self, field: &str) -> Vec<String> {
        let text =
            |line: Value| line[field].as_str().unwrap_or_else(|| panic!("no {field} in {line}")).into();
        self.json().into_iter().map(text).collect()
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[track_caller]
pub fn only<T: std::fmt::Debug>(mut items: Vec<T>) -> T {
    assert_eq!(items.len(), 1, "expected exactly one: {items:#?}");
    items.remove(0)
}

/// A port that is ours, and refuses every connection for as long as the socket is kept.
pub fn closed_port() -> (TcpSocket, SocketAddr) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

pub const USER: &str = "en_US-ljspeech-medium";
pub const COLLEAGUE: &str = "en_US-john-medium";

/// The same sound on every run.
pub async fn record(path: &Path, voice: &str, lines: &[&str]) {
    let models = Models::new().unwrap();
    let (onnx, voice) = (models.onnx_environment().await.unwrap(), models.voice(voice).await.unwrap());
    let voice = Piper::load(&onnx, &voice).unwrap().repeatable();
    write_dialogue(path, lines.iter().map(|line| (&voice, *line))).unwrap();
}
