//! The protocol's reference server, @modelcontextprotocol/server-everything.

use std::{process::Stdio, time::Duration};

use jarvis_mcp::McpClient;
use jarvis_protocol::ToolResult;
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    time::timeout,
};

use crate::support::*;

const PROGRAM: &str = "mcp-server-everything";
const SLOW_TOOL: &str = "trigger-long-running-operation";
const ON_LOOPBACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../dashboard/e2e/harness/loopback.cjs");

async fn echoes_and_outlasts_a_deadline(client: &McpClient) {
    let tools = client.tools();
    let echo = tools.iter().find(|tool| tool.name == "echo").unwrap();
    assert_eq!(echo.input_schema["required"], json!(["message"]));
    let slow =
        client.call(SLOW_TOOL, json!({ "duration": 60, "steps": 1 }), Duration::from_millis(200)).await;
    assert!(matches!(slow, ToolResult::Unknown { .. }), "{slow:?}");
    assert_eq!(output(client.call("echo", json!({ "message": "héllo" }), PATIENCE).await), "Echo: héllo");
    assert_has(&failure(client.call("echo", json!({}), PATIENCE).await), "message");
}

#[tokio::test]
async fn over_stdio_it_sees_only_its_own_and_harmless_variables() {
    if !on_path(PROGRAM) {
        return;
    }
    let config = server(json!({ "command": PROGRAM, "env": { "FOLDER": "${env:HOME}/notes" } }));
    let client = McpClient::connect(&config, PATIENCE).await.unwrap();
    echoes_and_outlasts_a_deadline(&client).await;

    let env = output(client.call("get-env", json!({}), PATIENCE).await);
    assert_eq!(env["FOLDER"], format!("{}/notes", std::env::var("HOME").unwrap()));
    assert!(env["PATH"].is_string());
    assert!(std::env::var("CARGO_PKG_NAME").is_ok() && env["CARGO_PKG_NAME"].is_null());

    let long = output(client.call("echo", json!({ "message": "é".repeat(300_000) }), PATIENCE).await);
    assert!(long.as_str().is_some_and(|text| text.len() < 300_000 && text.ends_with("bytes]")));
    client.close().await;
}

async fn start_over_http() -> (Child, String) {
    let mut process = Command::new(PROGRAM)
        .arg("streamableHttp")
        .env("NODE_OPTIONS", format!("--require {ON_LOOPBACK:?}"))
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(process.stderr.as_mut().unwrap()).lines();
    let url = loop {
        let line = timeout(PATIENCE, lines.next_line()).await.unwrap().unwrap().expect("it listens");
        if let Some(url) = line.strip_prefix("at ") {
            break url.to_string();
        }
    };
    (process, url)
}

#[tokio::test]
async fn over_http_its_death_leaves_a_sent_call_unknown_and_a_later_one_unsent() {
    if !on_path(PROGRAM) {
        return;
    }
    let (mut process, url) = start_over_http().await;
    let config = server(json!({ "url": url }));
    let busy = McpClient::connect(&config, PATIENCE).await.unwrap();
    let idle = McpClient::connect(&config, PATIENCE).await.unwrap();

    let in_flight = busy.call(SLOW_TOOL, json!({ "duration": 600, "steps": 1 }), PATIENCE);
    let (in_flight, ()) = tokio::join!(in_flight, async {
        echoes_and_outlasts_a_deadline(&busy).await;
        process.kill().await.unwrap();
    });
    assert!(matches!(in_flight, ToolResult::Unknown { .. }), "{in_flight:?}");
    timeout(PATIENCE, busy.closed()).await.unwrap();

    let later = idle.call("echo", json!({ "message": "anyone?" }), PATIENCE).await;
    assert!(matches!(later, ToolResult::NotSent { .. }), "{later:?}");
    timeout(PATIENCE, idle.closed()).await.unwrap();
}

#[tokio::test]
async fn over_both_transports_its_late_tool_is_listed_and_its_form_is_filled_in_or_declined() {
    const ASKING_TOOL: &str = "trigger-elicitation-request";
    if !on_path(PROGRAM) {
        return;
    }
    let (_process, url) = start_over_http().await;
    for entry in [json!({ "command": PROGRAM }), json!({ "url": url })] {
        let config = server(entry);
        let typist = Typist { field: "name", text: "Ada", pause: Duration::ZERO };
        let asking = McpClient::connect_asking(&config, PATIENCE, Some(Box::new(typist))).await.unwrap();
        let listed = async || asking.tools().iter().any(|tool| tool.name == ASKING_TOOL).then_some(());
        jarvis_testkit::eventually("the tool that it adds after the handshake", listed).await;
        let filled = output(asking.call(ASKING_TOOL, json!({}), PATIENCE).await).to_string();
        assert!(filled.contains("Name: Ada") && filled.contains("Favorite Integer: 42"), "{filled}");

        let alone = McpClient::connect(&config, PATIENCE).await.unwrap();
        let error = failure(alone.call(ASKING_TOOL, json!({}), PATIENCE).await);
        for part in
            ["asked \"Please provide", "`jarvis mcp call tool trigger-elicitation-request`", "User declined"]
        {
            assert_has(&error, part);
        }
    }
}
