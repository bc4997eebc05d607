//! `run_command`.

use std::{fs, process::Command};

use jarvis_testkit::eventually;
use serde_json::json;

use crate::device::*;

/// Leaves a child that ignores SIGTERM in a process group of its own, and writes down its id.
const STUBBORN: &str =
    r#"bash -c 'set -m; (trap "" TERM; exec sleep 600) & echo $! >child' 2>/dev/null; echo started"#;

async fn child(device: &Device) -> String {
    let read = async || fs::read_to_string(device.path("child")).ok().filter(|id| id.ends_with('\n'));
    eventually("the command to start", read).await.trim().to_owned()
}

async fn ends(id: &str) {
    let is_over = async || {
        let state = Command::new("ps").args(["-o", "stat=", "-p", id]).output().unwrap().stdout;
        matches!(state.trim_ascii().first(), None | Some(b'Z')).then_some(())
    };
    eventually("the command's child to end", is_over).await;
}

#[tokio::test]
async fn a_command_gives_its_status_and_both_streams_in_order() {
    let mut device = Device::new();
    device.write("code/shop/README.md", "");
    device.settings.folders = vec!["~/code".into()];
    let tools = device.allowing_all().await;

    let output = tools
        .output("run_command", json!({ "command": "echo one; echo two >&2; cat; echo three; exit 3" }))
        .await;
    assert_eq!(
        output,
        json!({ "exit_code": 3, "output": "one\ntwo\nthree\n", "truncated": false, "timed_out": false })
    );
    for folder in ["shop", "code/shop", "~/code/shop", device.path("code/shop").to_str().unwrap()] {
        let output = tools.output("run_command", json!({ "command": "ls", "folder": folder })).await;
        assert_eq!(output["output"], "README.md\n", "{folder}");
    }
    assert!(tools.output("run_command", json!({ "command": "kill -9 $$" })).await["exit_code"].is_null());

    tools.refuses("run_command", json!({ "command": "ls", "folder": "nowhere" }), "no folder nowhere").await;
    tools.refuses("run_command", json!({ "command": "ls", "seconds": 601 }), "from 1 to 600").await;
    tools.refuses("run_command", json!({ "command": "ls", "shell": "zsh" }), "unknown field `shell`").await;
    tools.refuses("run_command", json!(["ls"]), "JSON object").await;
    tools.refuses("run_command", json!({ "command": "ls", "seconds": "9".repeat(200_000) }), "schema").await;
    tools.refuses("reboot", json!({}), "not one of the local tools").await;
}

#[tokio::test]
async fn long_output_keeps_its_start_and_its_end() {
    let mut device = Device::new();
    let command = r"echo first; head -c 3000000 /dev/zero | tr '\0' '\1'; printf '\0\377'; echo last";
    let output = device.allowing_all().await.output("run_command", json!({ "command": command })).await;
    let text = output["output"].as_str().unwrap();
    assert!(
        text.starts_with("first\n")
            && text.ends_with("\u{fffd}\u{fffd}last\n")
            && text.contains("bytes left out")
    );
    assert!(output["truncated"] == true && output["exit_code"] == 0);
}

#[tokio::test]
async fn a_command_gets_no_variable_that_could_be_a_secret_unless_it_is_listed() {
    let mut device = Device::new();
    let names = ["JARVIS_OWNER_PASSWORD", "OPENAI_API_KEY", "FOR_JIRA", "RUST_LOG"];
    device.variables.extend(names.map(|name| (name, "marked".into())));
    device.settings.variables = vec!["RUST_LOG".into()];
    let output =
        device.allowing_all().await.output("run_command", json!({ "command": "env | grep marked" })).await;
    assert_eq!(output["output"], "RUST_LOG=marked\n");
}

#[tokio::test]
async fn the_deadline_ends_every_process_group_even_in_a_flood_of_output() {
    let mut device = Device::new();
    let arguments = json!({ "command": format!("{STUBBORN}; yes"), "seconds": 3 });
    let output = device.allowing_all().await.output("run_command", arguments).await;
    assert!(output["timed_out"] == true && output["exit_code"].is_null());
    assert!(output["output"].as_str().unwrap().starts_with("started\n"));
    assert_eq!(output.get("left_running"), None);
    ends(&child(&device).await).await;
}

#[tokio::test]
async fn nothing_outlives_a_command_that_ends_is_cancelled_or_is_dropped() {
    for ending in ["exit", "cancel", "drop"] {
        let mut device = Device::new();
        let command = format!("{STUBBORN}; {}", if ending == "exit" { "exit" } else { "sleep 600" });
        let arguments = json!({ "command": command, "seconds": 600 });
        let (call, cancel) = device.allowing_all().await.start(request("run_command", arguments));
        let child = child(&device).await;
        match ending {
            "exit" => assert_eq!(succeeded(call.await.unwrap())["exit_code"], 0),
            "cancel" => {
                cancel.cancel();
                failed(call.await.unwrap(), "cancelled");
            }
            _ => call.abort(),
        }
        ends(&child).await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_process_that_left_the_session_is_reported() {
    let mut device = Device::new();
    let command = "setsid sh -c 'echo $$ >child; exec sleep 600' & until [ -s child ]; do sleep 0.1; done";
    let output = device.allowing_all().await.output("run_command", json!({ "command": command })).await;
    Command::new("sh").args(["-c", "kill $0", &child(&device).await]).status().unwrap();
    assert_eq!((&output["exit_code"], &output["left_running"]), (&json!(0), &json!(true)));
}
