//! The device's own log.

use std::{fs, os::unix::fs::PermissionsExt};

use jarvis_local_tools::{Decision, Log, LogEvent};
use serde_json::json;

use crate::device::*;

#[tokio::test]
async fn it_holds_the_request_the_decision_and_the_outcome_but_not_the_output() {
    let mut device = Device::new();
    let tools = device.allowing_all().await;
    tools.refuses("reboot", json!({}), "not one of").await;
    let file = device.home().join("tool-log/current.jsonl");
    fs::write(&file, fs::read_to_string(&file).unwrap() + "{\"time\":\"20").unwrap();
    let request = request("run_command", json!({ "command": "echo hello" }));
    tools.send(request.clone()).await;

    let events: Vec<_> =
        Log::new(&device.home()).read().unwrap().into_iter().map(|entry| entry.event).collect();
    assert!(matches!(events[..2], [LogEvent::Requested { .. }, LogEvent::NotRun { .. }]), "{events:?}");
    let arguments = request.arguments.to_string();
    let expected = [
        LogEvent::Requested { session: request.session, arguments, expires: request.expires },
        LogEvent::Decided { decision: Decision::AllowedByRule },
        LogEvent::Succeeded { output: json!({ "exit_code": 0, "truncated": false, "timed_out": false }) },
    ];
    assert_eq!(events[2..], expected);
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o077, 0);
}

#[tokio::test]
async fn it_stays_within_its_size_and_keeps_the_latest() {
    let device = Device::new();
    let tools = device.unattended().await;
    for _ in 0..150 {
        tools.refuses("run_command", json!({ "command": "x".repeat(70_000) }), "the limit").await;
    }
    let last = request("run_command", json!({}));
    tools.send(last.clone()).await;

    let files = fs::read_dir(device.home().join("tool-log")).unwrap();
    let bytes: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!((4 << 20..9 << 20).contains(&bytes), "{bytes}");
    assert_eq!(Log::new(&device.home()).read().unwrap().pop().unwrap().call, last.call);
}

#[tokio::test]
async fn what_cannot_be_logged_is_not_run() {
    let mut device = Device::new();
    let tools = device.allowing_all().await;
    device.write("jarvis/tool-log", "in the folder's place");
    tools.refuses("run_command", json!({ "command": "touch ran" }), "cannot write to the log").await;
    assert!(!device.path("ran").exists());
}
