//! `ask`, `chat`, `sessions`, `mcp` and `doctor`.

use jarvis_testkit::{Script, ScriptedModel};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::home::*;

#[tokio::test]
async fn ask_prints_the_reply_or_a_json_line_for_each_message() {
    let home = Home::new().await;

    let plain = home.run(&["ask", CHAT]).await.succeeded();
    assert_eq!(plain.stdout.trim_end(), Script::CHAT_REPLY);

    let filed = home.run(&["ask", "--json", TYPED_BUG]).await.succeeded();
    assert_eq!(filed.column("role"), ["user", "tool", "assistant"]);
    assert_eq!(filed.column("level")[0], "INSTRUCTION");
    assert_eq!(filed.column("text")[0], TYPED_BUG);
    assert_has(&filed.column("text")[2], &["Done", "JX-1", "tickets/JX-1.md"]);
    assert_has(&only(home.tickets()), &["export button"]);
}

#[tokio::test]
async fn a_question_from_one_ask_is_answered_by_the_next() {
    let home = Home::new().await;
    home.configure("[tickets]\npreview = true\nquotes = false");

    assert_has(&home.run(&["ask", TYPED_BUG]).await.succeeded().stdout, &["Shall I create it?"]);
    assert!(home.tickets().is_empty());
    assert_has(&home.run(&["ask", "yes"]).await.succeeded().stdout, &["Done", "JX-1"]);
    assert!(!only(home.tickets()).lines().any(|line| line.starts_with('>')));
}

#[tokio::test]
async fn a_piped_chat_takes_its_lines_in_turn() {
    let home = Home::new().await;
    let lines = [TYPED_BUG, "Change that to high priority.", "yes", CHAT];

    let mut chat = home.start(&["chat", "--json"]);
    // As an editor on Windows saves it.
    chat.type_line(&format!("\u{feff}{}\r\n", lines.join("\r\n"))).await;
    let chat = chat.finish().await.succeeded();

    let said = |role: &str| {
        let texts = chat.column("role").into_iter().zip(chat.column("text"));
        texts.filter(|(by, _)| by == role).map(|(_, text)| text).collect::<Vec<_>>()
    };
    assert_eq!(said("user"), lines);
    assert_eq!(said("assistant").len(), 4);
    assert_eq!(said("assistant")[3], Script::CHAT_REPLY);
    assert_has(&only(home.tickets()), &["priority: High"]);
}

#[tokio::test]
async fn ctrl_c_cancels_an_ask_for_good() {
    let model = ScriptedModel::new(|request| match request.messages.last().unwrap().text.contains("story") {
        true if request.schema.is_none() => Script::TextThenHang("Here it is.\nOnce upon a time ".into()),
        _ => Script::plausible(request),
    });
    let home = Home::with_model(&model).await;
    let story = home.start(&["ask", "Tell me a long story about a lighthouse."]);
    story.prints("Here it is.").await;

    story.end_with(Signal::SIGINT).await.failed(&["cancelled"]);

    assert_eq!(home.run(&["ask", CHAT]).await.succeeded().stdout.trim_end(), Script::CHAT_REPLY);
}

#[tokio::test]
async fn sessions_are_listed_shown_and_replayed_without_a_model_or_a_tool() {
    let model = ScriptedModel::new(Script::plausible);
    let home = Home::with_model(&model).await;
    assert!(home.run(&["sessions", "list", "--json"]).await.succeeded().json().is_empty());
    let filed = home.run(&["ask", "--json", TYPED_BUG]).await.succeeded();
    home.run(&["ask", "--new", CHAT]).await.succeeded();
    let (id, requests) = (filed.column("session").remove(0), model.requests());

    let listed = home.run(&["sessions", "list", "--json"]).await.succeeded();
    assert_eq!(listed.column("type"), ["CHAT", "CHAT"]);
    assert_eq!(listed.column("id")[1], id);
    assert_eq!(home.run(&["sessions", "show", &id, "--json"]).await.succeeded().json(), filed.json());
    assert_has(&home.run(&["sessions", "show"]).await.succeeded().stdout, &[CHAT, Script::CHAT_REPLY]);

    let replayed = home.run(&["sessions", "replay", &id, "--json"]).await.succeeded();
    assert!(replayed.json().iter().zip(1..).all(|(entry, seq)| entry["seq"] == seq));
    let facts = replayed.column("fact");
    assert_eq!([&facts[0], &facts[facts.len() - 1]], ["input_accepted", "turn_ended"]);
    assert_has(&home.run(&["sessions", "replay", &id]).await.succeeded().stdout, &["jira_create_issue"]);
    assert_eq!(model.requests(), requests);
    only(home.tickets());

    let unknown = jarvis_protocol::SessionId::generate().to_string();
    home.run(&["sessions", "show", &unknown]).await.failed(&[&unknown, "no such Session"]);
    home.run(&["sessions", "show", "yesterday"]).await.failed(&["yesterday"]);
}

#[tokio::test]
async fn a_session_is_paused_resumed_and_ended() {
    let home = Home::new().await;
    let id = home.run(&["ask", "--json", CHAT]).await.succeeded().column("session").remove(0);
    let set = async |verb| home.run(&["sessions", verb, &id, "--json"]).await;
    let ask = async || home.run(&["ask", "--session", &id, CHAT]).await;

    assert_eq!(set("pause").await.succeeded().column("status"), ["PAUSED"]);
    ask().await.failed(&["paused", "resume"]);
    assert_eq!(set("resume").await.succeeded().column("status"), ["ACTIVE"]);
    ask().await.succeeded();
    assert_eq!(set("end").await.succeeded().column("status"), ["ENDED"]);
    ask().await.failed(&["ended", "start a new one"]);
    set("resume").await.failed(&["ended"]);

    assert_eq!(home.run(&["sessions", "list", "--json"]).await.column("status"), ["ENDED"]);
    assert_eq!(home.run(&["sessions", "show", &id, "--json"]).await.json().len(), 4);
}

#[tokio::test]
async fn mcp_import_takes_both_kinds_of_file_starts_nothing_and_shows_no_secret() {
    let home = Home::new().await;
    let (_port, address) = closed_port();
    let notes = json!({ "command": "touch", "args": [home.path("started")], "env": { "TOKEN": "hunter2" } });
    let wiki = json!({ "type": "http", "url": format!("http://{address}/mcp?key=hunter2") });
    assert!(home.run(&["mcp", "list", "--json"]).await.succeeded().json().is_empty());

    home.import(&json!({ "mcpServers": { "notes": notes } })).await;
    home.write("other.json", json!({ "servers": { "wiki": wiki } }).to_string());
    let imported = home.run(&["mcp", "import", "other.json", "--json"]).await.succeeded();
    assert_eq!(imported.column("name"), ["wiki"]);
    home.write("broken.json", "{\"mcpServers\": {");
    home.run(&["mcp", "import", "broken.json"]).await.failed(&["broken.json"]);
    home.run(&["mcp", "import", "absent.json"]).await.failed(&["absent.json"]);

    let listed = home.run(&["mcp", "list", "--json"]).await.succeeded();
    assert_eq!(listed.column("name"), ["notes", "wiki"]);
    assert!(!format!("{imported:?}{listed:?}").contains("hunter2"));
    assert!(!home.path("started").exists());
}

#[tokio::test]
async fn after_setup_doctor_finds_only_what_is_wrong() {
    let home = Home::new().await;
    let fetched = home.run(&["setup", "--json"]).await.succeeded().column("path");
    assert!(!fetched.is_empty() && fetched.iter().all(|path| std::path::Path::new(path).exists()));
    let problems = |doctor: Finished| {
        let problems = doctor.json().into_iter().filter(|check| check["status"] == "problem");
        problems.map(|check| format!("{} {}", check["check"], check["detail"])).collect::<Vec<_>>()
    };

    let doctor = home.run(&["doctor", "--json"]).await.succeeded();
    assert_has(&doctor.stdout, &["processor(s)", "ms to transcribe"]);
    assert_eq!(problems(doctor), [""; 0]);

    let (_port, address) = closed_port();
    home.configure_with_model_at(Some(&format!("http://{address}/v1")), "");
    home.import(&json!({ "mcpServers": { "jira": { "command": "no-such-program" } } })).await;
    let found = problems(home.run(&["doctor", "--json"]).await.failed(&["2 problem"]));
    assert_has(&found[0], &["language model", "cannot be reached", "start it"]);
    assert_has(&found[1], &["MCP jira", "no-such-program", "Install it"]);
}
