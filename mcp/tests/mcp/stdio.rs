//! Stdio servers that hang, die or are missing, played by shell scripts.

use std::{path::Path, process::Stdio, time::Duration};

use jarvis_mcp::{McpClient, ServerConfig};
use jarvis_protocol::ToolResult;
use serde_json::json;
use tokio::{process::Command, time::timeout};

use crate::support::*;

const OLD_HANDSHAKE: &str = r#"*'"initialize"'*) reply result '{"protocolVersion":"2025-11-25",
    "capabilities":{"tools":{}},"serverInfo":{"name":"script","version":"1"}}';;"#;
const NEW_HANDSHAKE: &str = r#"*'"initialize"'*) reply error '{"code":-32601,"message":"Method not found"}';;
    *server/discover*) reply result '{"resultType":"complete","supportedVersions":["2026-07-28"],
    "capabilities":{"tools":{}},"ttlMs":0,"cacheScope":"private"}';;"#;

/// A server with one tool, `act`, which runs `on_call`.
fn scripted(handshake: &str, on_call: &str) -> ServerConfig {
    let script = format!(
        r#"reply() {{ printf '{{"jsonrpc":"2.0","id":%s,"%s":%s}}' "$id" "$1" "$2" | tr -d '\n'; echo; }}
        while read -r line; do
            id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
            case $line in
                {handshake}
                *tools/list*) reply result '{{"tools":[{{"name":"act","inputSchema":{{"type":"object"}}}}]}}';;
                *tools/call*) {on_call};;
            esac
        done"#
    );
    server(json!({ "command": "sh", "args": ["-c", script], "env": { "API_TOKEN": "hunter2" } }))
}

async fn connect(on_call: &str) -> McpClient {
    McpClient::connect(&scripted(OLD_HANDSHAKE, on_call), PATIENCE).await.unwrap()
}

async fn refusal(entry: serde_json::Value, deadline: Duration) -> String {
    McpClient::connect(&server(entry), deadline).await.unwrap_err().to_string()
}

/// Starts a child that ignores SIGTERM, writes the child's id to `file`, and waits for it.
fn stubborn(file: &Path) -> String {
    format!("trap '' TERM; sleep 600 & echo $! > {file:?}; wait")
}

async fn until(mut holds: impl AsyncFnMut() -> bool) {
    let waiting = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    timeout(PATIENCE, waiting).await.expect("the condition comes to hold");
}

async fn until_written(file: &Path) {
    until(async || std::fs::read_to_string(file).is_ok_and(|id| id.ends_with('\n'))).await;
}

async fn until_ended(file: &Path) {
    let id = std::fs::read_to_string(file).unwrap();
    until(async || {
        let state = Command::new("ps").args(["-o", "stat=", "-p", id.trim()]).output().await.unwrap().stdout;
        state.is_empty() || state.trim_ascii().starts_with(b"Z")
    })
    .await;
}

#[tokio::test]
async fn a_server_that_knows_only_the_new_handshake_connects() {
    let answer = r#"reply result '{"content":[{"type":"text","text":"[1,2]"}]}'"#;
    let client = McpClient::connect(&scripted(NEW_HANDSHAKE, answer), PATIENCE).await.unwrap();
    assert_eq!(output(client.call("act", json!({}), PATIENCE).await), json!([1, 2]));
}

#[tokio::test]
async fn a_missing_program_folder_or_variable_is_named_with_the_remedy() {
    for (entry, said) in [
        (json!({ "command": "no-such-server" }), "\"no-such-server\" was not found. Install it"),
        (json!({ "command": "no-such-server --stdio" }), "its arguments go in \"args\""),
        (json!({ "command": "sh", "cwd": "/no/such/folder" }), "/no/such/folder does not exist"),
        (json!({ "command": "sh", "env": { "A": "${NO_SUCH_VARIABLE}" } }), "Set NO_SUCH_VARIABLE"),
        (json!({ "command": "sh", "args": ["${input:no-such}"] }), "Set JARVIS_INPUT_NO_SUCH"),
        (json!({ "command": "sh", "args": ["${workspaceFolder}"] }), "only an editor knows"),
        (json!({ "command": "${NO_SUCH_VARIABLE:-no-default}" }), "\"no-default\" was not found"),
    ] {
        assert_has(&refusal(entry, PATIENCE).await, said);
    }
}

#[tokio::test]
async fn a_server_that_dies_at_the_start_is_quoted_without_its_secrets() {
    let script = "echo \"login failed with $API_TOKEN, $2 and $3\" >&2; exit 3";
    let args = ["-c", script, "sh", "--api-key", "sesame", "postgres://me:swordfish@db/app"];
    let entry = json!({ "command": "sh", "args": args, "env": { "API_TOKEN": "hunter2" } });
    let error = refusal(entry, PATIENCE).await;
    assert_has(&error, "exit status: 3");
    assert_has(&error, "login failed with [hidden], [hidden] and postgres://me:[hidden]@db/app");
}

#[tokio::test]
async fn a_server_that_never_answers_meets_the_deadline() {
    let error = refusal(json!({ "command": "sleep", "args": [600] }), Duration::from_millis(200)).await;
    assert_has(&error, "did not answer within 200ms");
}

#[tokio::test]
async fn dying_in_a_call_is_unknown_and_the_next_call_is_not_sent() {
    let client = connect("echo 'out of memory' >&2; exit 9").await;
    assert!(matches!(client.call("act", json!({}), PATIENCE).await, ToolResult::Unknown { .. }));
    timeout(PATIENCE, client.closed()).await.unwrap();
    assert_has(&client.ending().unwrap(), "out of memory");
    assert!(matches!(client.call("act", json!({}), PATIENCE).await, ToolResult::NotSent { .. }));
}

#[tokio::test]
async fn errors_from_a_tool_hold_no_secret() {
    let client = connect(r#"reply error "{\"code\":-32603,\"message\":\"$API_TOKEN has expired\"}""#).await;
    assert_has(&failure(client.call("act", json!({}), PATIENCE).await), "[hidden] has expired");
}

#[tokio::test]
async fn calls_that_cannot_work_are_not_sent() {
    let client = connect("exit 1").await;
    let huge = json!({ "text": "x".repeat(2 << 20) });
    for (tool, arguments) in [("other", json!({})), ("act", json!("text")), ("act", huge)] {
        assert!(matches!(client.call(tool, arguments, PATIENCE).await, ToolResult::NotSent { .. }));
    }
    assert_eq!(client.ending(), None);
}

#[tokio::test]
async fn closing_or_dropping_a_hung_server_ends_its_children_too() {
    for by_closing in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("id");
        let client = connect(&stubborn(&file)).await;
        let result = client.call("act", json!({}), Duration::from_millis(200)).await;
        assert!(matches!(result, ToolResult::Unknown { .. }), "{result:?}");
        until_written(&file).await;
        if by_closing {
            client.close().await;
        } else {
            drop(client);
        }
        until_ended(&file).await;
    }
}

/// Runs a copy of itself as the owner, and kills that.
#[tokio::test]
async fn a_hung_server_does_not_outlive_a_killed_owner() {
    const ID_FILE: &str = "JARVIS_TEST_ID_FILE";
    if let Some(file) = std::env::var_os(ID_FILE) {
        connect(&stubborn(Path::new(&file))).await.call("act", json!({}), PATIENCE).await;
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("id");
    let mut owner = Command::new(std::env::current_exe().unwrap())
        .arg("a_hung_server_does_not_outlive_a_killed_owner")
        .env(ID_FILE, &file)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    until_written(&file).await;
    owner.kill().await.unwrap();
    until_ended(&file).await;
}
