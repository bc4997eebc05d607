//! A user's home folder with Jarvis's inside it, and a `Toolbox` that sees no other.

use std::{ffi::OsString, fs, path::PathBuf, sync::Arc};

use jarvis_local_tools::{
    ConsentQuestion, Decision, DesktopSettings, Environment, Log, LogEvent, Rule, Tool, Toolbox,
};
use jarvis_protocol::{CallId, SessionId, Timestamp, ToolRequest, ToolResult};
use jarvis_testkit::{PATIENCE, VirtualDesktop};
use jiff::SignedDuration;
use serde_json::Value;
use tempfile::TempDir;
use tokio::{sync::mpsc, task::JoinHandle};
use tokio_util::sync::CancellationToken;

pub struct Device {
    pub settings: DesktopSettings,
    pub variables: Vec<(&'static str, OsString)>,
    folder: TempDir,
}

pub struct Tools(Arc<Toolbox>);

impl std::ops::Deref for Tools {
    type Target = Toolbox;

    fn deref(&self) -> &Toolbox {
        &self.0
    }
}

pub struct Person(pub mpsc::Receiver<ConsentQuestion>);

impl Device {
    /// With no display, and the default rules.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let unset = ["DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "BROWSER"];
        let mut variables = unset.map(|name| (name, OsString::new())).to_vec();
        variables.push(("HOME", folder.path().canonicalize().unwrap().into()));
        Self { settings: DesktopSettings::default(), variables, folder }
    }

    pub fn with_desktop() -> Option<(Self, VirtualDesktop)> {
        let desktop = VirtualDesktop::is_supported().then(|| VirtualDesktop::start().unwrap())?;
        let mut device = Self::new();
        device.variables.extend(desktop.env());
        Some((device, desktop))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn home(&self) -> PathBuf {
        self.path("jarvis")
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn environment(&self) -> Environment {
        Environment::of_this_process().with(self.variables.clone())
    }

    pub async fn allowing_all(&mut self) -> Tools {
        self.settings.consent = Tool::ALL.map(|tool| (tool.into(), Rule::Always)).into();
        self.unattended().await
    }

    pub async fn unattended(&self) -> Tools {
        self.open(None).await
    }

    pub async fn attended(&self) -> (Tools, Person) {
        let (asker, questions) = mpsc::channel(1);
        (self.open(Some(asker)).await, Person(questions))
    }

    async fn open(&self, asker: Option<mpsc::Sender<ConsentQuestion>>) -> Tools {
        Tools(Toolbox::open(&self.home(), &self.settings, self.environment(), asker).await.unwrap().into())
    }

    pub fn decisions(&self) -> Vec<Decision> {
        let entries = Log::new(&self.home()).read().unwrap().into_iter();
        entries
            .filter_map(
                |entry| if let LogEvent::Decided { decision } = entry.event { Some(decision) } else { None },
            )
            .collect()
    }
}

pub fn request(tool: &str, arguments: Value) -> ToolRequest {
    ToolRequest {
        call: CallId::generate(),
        session: SessionId::generate(),
        tool: tool.to_owned(),
        arguments,
        expires: Timestamp::now() + SignedDuration::from_hours(1),
    }
}

impl Tools {
    pub fn names(&self) -> Vec<String> {
        self.0.schemas().into_iter().map(|schema| schema.name).collect()
    }

    /// Checks that the result could be sent.
    pub fn start(&self, request: ToolRequest) -> (JoinHandle<ToolResult>, CancellationToken) {
        let (toolbox, cancel) = (self.0.clone(), CancellationToken::new());
        let cancelled = cancel.clone();
        let call = tokio::spawn(async move {
            let result = tokio::time::timeout(PATIENCE, toolbox.call(&request, &cancelled)).await.unwrap();
            jarvis_protocol::ClientEvent::ToolResult { call: request.call, result: result.clone() }
                .validate()
                .unwrap();
            result
        });
        (call, cancel)
    }

    pub async fn send(&self, request: ToolRequest) -> ToolResult {
        self.start(request).0.await.unwrap()
    }

    pub async fn output(&self, tool: &str, arguments: Value) -> Value {
        succeeded(self.send(request(tool, arguments)).await)
    }

    pub async fn refuses(&self, tool: &str, arguments: Value, cause: &str) {
        not_sent(self.send(request(tool, arguments)).await, cause);
    }
}

impl Person {
    pub async fn question(&mut self) -> ConsentQuestion {
        tokio::time::timeout(PATIENCE, self.0.recv()).await.unwrap().unwrap()
    }

    pub async fn answer(&mut self, letter: &str) {
        let question = self.question().await;
        let line = format!("{letter}{}", number(&question));
        assert!(question.answer(&line).is_ok());
    }
}

/// As the user reads it from the screen.
pub fn number(question: &ConsentQuestion) -> String {
    question.to_string().rsplit_once("Type y").unwrap().1[..3].to_owned()
}

#[track_caller]
pub fn succeeded(result: ToolResult) -> Value {
    let ToolResult::Succeeded { output } = result else { panic!("{result:?}") };
    output
}

#[track_caller]
pub fn not_sent(result: ToolResult, cause: &str) {
    assert!(
        matches!(&result, ToolResult::NotSent { error } if error.contains(cause)),
        "{cause:?}: {result:?}"
    );
}

#[track_caller]
pub fn failed(result: ToolResult, cause: &str) {
    assert!(
        matches!(&result, ToolResult::Failed { error } if error.contains(cause)),
        "{cause:?}: {result:?}"
    );
}
