use std::{path::Path, time::Duration};

use jarvis_mcp::{Imported, ServerConfig, ServerList};
use jarvis_protocol::ToolResult;
use serde_json::{Value, json};

/// Long enough for a busy machine. No test waits this long unless it is failing.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub fn import(home: &Path, text: impl AsRef<[u8]>) -> Result<(ServerList, Vec<Imported>), String> {
    let file = home.join("pasted.json");
    std::fs::write(&file, text).unwrap();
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

/// Reports a skip if the program is missing.
pub fn on_path(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).any(|folder| folder.join(program).is_file());
    if !found {
        jarvis_testkit::skip(&format!("{program} is not on PATH"));
    }
    found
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
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
