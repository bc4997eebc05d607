//! MCP servers that hang and die.

use std::{fs, path::Path, time::Instant};

use jarvis_protocol::*;
use jarvis_testkit::{LoopbackJira, Script, eventually, has_mcp_atlassian};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::{Value, json};

use crate::fixture::*;

/// Each start adds its process id to the file `starts`, and then runs `command`.
fn recording_starts(mut config: Value, folder: &Path, command: &str) -> Value {
    let server = &mut config["mcpServers"]["jira"];
    server["command"] = json!("/bin/sh");
    server["args"] = json!(["-c", format!("echo $$ >> starts; {command}")]);
    server["cwd"] = json!(folder);
    config
}

async fn nth_start(folder: &Path, count: usize) -> Pid {
    let read = async || fs::read_to_string(folder.join("starts")).ok()?.lines().nth(count - 1)?.parse().ok();
    Pid::from_raw(eventually("the server to be started", read).await)
}

#[tokio::test]
async fn a_server_that_keeps_dying_is_restarted_with_backoff_and_all_else_works() {
    let setup = Setup::new();
    let home = setup.home().to_owned();
    let config = recording_starts(json!({}), &home, "echo 'the licence has expired' >&2; exit 3");
    let began = Instant::now();
    let jarvis = setup.with_jira(config).start().await;
    let mut client = jarvis.meeting().await;

    client.ask(CREATE).await.assert(Outcome::Failed, &["couldn't create", "the licence has expired"]);
    client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);

    // The waits double from 50 ms, so a slow machine only makes this truer.
    nth_start(&home, 7).await;
    let starts = fs::read_to_string(home.join("starts")).unwrap().lines().count() as u32;
    assert!(began.elapsed().as_millis() >= 50 * (2u128.pow(starts.min(10) - 1) - 1));
}

#[tokio::test]
async fn a_server_that_hangs_or_is_killed_is_replaced_and_all_else_works() {
    if !has_mcp_atlassian() {
        return;
    }
    let jira = LoopbackJira::start().await;
    let mut setup = Setup::new();
    setup.mcp_settings.call_seconds = 8;
    let home = setup.home().to_owned();
    let jarvis =
        setup.with_jira(recording_starts(jira.mcp_config(), &home, "exec mcp-atlassian")).start().await;
    let (mut client, mut other) = (jarvis.meeting().await, jarvis.chat().await);
    client.ask(SEARCH).await.assert(Outcome::Completed, &[]);

    let frozen = nth_start(&home, 1).await;
    kill(frozen, Signal::SIGSTOP).unwrap();
    let search = client.tell(SEARCH).await;
    other.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    client.answer_to(&search).await.assert(Outcome::Failed, &["couldn't search", "did not answer"]);
    client.ask(SEARCH).await.assert(Outcome::Completed, &[]);
    assert!(kill(frozen, None).is_err(), "the frozen process is still there");

    kill(nth_start(&home, 2).await, Signal::SIGKILL).unwrap();
    nth_start(&home, 3).await;
    client.ask(CREATE).await.assert(Outcome::Completed, &["Done", "JX-412"]);

    jarvis.core.stop().await;
    let last = nth_start(&home, 3).await;
    eventually("the server to end with the Core", async || kill(last, None).err()).await;
}
