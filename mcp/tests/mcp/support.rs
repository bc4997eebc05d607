use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use futures::{FutureExt, future::BoxFuture};
use jarvis_mcp::{Answer, Asker, Form, Imported, McpClient, OAuth, PendingLogin, ServerConfig, ServerList};
use jarvis_protocol::ToolResult;
use jarvis_testkit::HostedMcp;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

/// Long enough for a busy machine. No test waits this long unless it is failing.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub fn import(home: &Path, text: impl AsRef<[u8]>) -> Result<(ServerList, Vec<Imported>), String> {
    let file = home.join("pasted.json");
    fs::write(&file, text).unwrap();
    let mut list = ServerList::load(home).unwrap();
    let outcomes = list.import(&file).map_err(|error| error.to_string())?;
    Ok((list, outcomes))
}

pub fn servers(text: impl AsRef<[u8]>) -> Vec<ServerConfig> {
    let home = tempfile::tempdir().unwrap();
    import(home.path(), text).unwrap();
    ServerList::load(home.path()).unwrap().servers()
}

pub fn server(entry: Value) -> ServerConfig {
    servers(json!({ "mcpServers": { "tool": entry } }).to_string()).remove(0)
}

/// A home, and a folder outside it that holds the key.
pub struct Home([TempDir; 2]);

impl Home {
    pub fn new() -> Self {
        Self([(); 2].map(|()| tempfile::tempdir().unwrap()))
    }

    pub fn path(&self) -> &Path {
        self.0[0].path()
    }

    pub fn outside(&self) -> &Path {
        self.0[1].path()
    }

    pub fn key_file(&self) -> PathBuf {
        self.outside().join("jarvis/credentials.key")
    }

    pub fn list(&self) -> ServerList {
        ServerList::load(self.path()).unwrap().with_key_file(self.key_file())
    }

    pub fn server(&self, name: &str) -> ServerConfig {
        self.list().server(name).unwrap()
    }

    pub async fn connect(&self, name: &str) -> McpClient {
        McpClient::connect(&self.server(name), PATIENCE).await.unwrap()
    }

    pub async fn refusal(&self, name: &str) -> String {
        McpClient::connect(&self.server(name), PATIENCE).await.unwrap_err().to_string()
    }

    #[track_caller]
    pub fn assert_lacks(&self, secret: &str) {
        let folders = [self.path().to_owned(), self.path().join("credentials")];
        let paths = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
        let files: String = paths.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok()).collect();
        let shown = format!("{files} {:?} {:?}", self.list().servers(), self.list().listings());
        assert!(!shown.contains(secret), "{shown}");
    }
}

pub async fn log_in(config: &ServerConfig, chosen: OAuth) -> Result<(), String> {
    let login = PendingLogin::begin(config, chosen).await.map_err(|error| error.to_string())?;
    let page = login.page().to_string();
    let (finished, ()) = tokio::join!(login.finish(PATIENCE), async {
        assert_has(&HostedMcp::browse(&page).await, "You can close this page");
    });
    finished.map_err(|error| error.to_string())
}

/// After a pause, types one text into one field of any form, and leaves the others empty.
pub struct Typist {
    pub field: &'static str,
    pub text: &'static str,
    pub pause: Duration,
}

impl Asker for Typist {
    fn ask(&mut self, form: Form) -> BoxFuture<'_, Answer> {
        async move {
            tokio::time::sleep(self.pause).await;
            let mut values = Map::new();
            for field in form.fields {
                let typed = if field.name == self.field { self.text } else { "" };
                values.extend(field.read(typed).unwrap().map(|value| (field.name, value)));
            }
            Answer::Given(values)
        }
        .boxed()
    }
}

/// Reports a skip if the program is missing.
pub fn find_on_path(program: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).map(|folder| folder.join(program)).find(|file| file.is_file());
    if found.is_none() {
        jarvis_testkit::skip(&format!("{program} is not on PATH"));
    }
    found
}

pub fn on_path(program: &str) -> bool {
    find_on_path(program).is_some()
}

#[track_caller]
pub fn output(result: ToolResult) -> Value {
    match result {
        ToolResult::Succeeded { output } => output,
        other => panic!("expected success, got {other:?}"),
    }
}

#[track_caller]
pub fn failure(result: ToolResult) -> String {
    match result {
        ToolResult::Failed { error } => error,
        other => panic!("expected a failure, got {other:?}"),
    }
}

#[track_caller]
pub fn not_sent(result: ToolResult) -> String {
    match result {
        ToolResult::NotSent { error } => error,
        other => panic!("expected that nothing was done, got {other:?}"),
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
