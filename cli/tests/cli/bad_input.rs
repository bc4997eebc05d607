//! Each mistake gets its cause and its remedy, and loses nothing.

use jarvis_protocol::limits::TEXT_BYTES;
use jarvis_testkit::{Script, SharedJira};

use crate::home::*;

#[tokio::test]
async fn a_misspelt_setting_is_named_with_its_line_and_the_right_spelling() {
    let home = Home::new().await;
    home.configure("[tickets]\npreveiw = true");
    let commands: [&[&str]; 5] =
        [&["ask", CHAT], &["up"], &["sessions", "list"], &["say", "Hello"], &["transcribe", "any.wav"]];
    for command in commands {
        let run = home.run(&[command, &["--json"]].concat()).await;
        assert_eq!(run.failed(&["jarvis.toml", "line 2", "preveiw", "preview"]).stdout, "");
    }
    assert_has(&only(home.run(&["doctor", "--json"]).await.failed(&[]).column("detail")), &["preveiw"]);

    let mistakes = [
        ("[heering]\nloopback = true", ["heering", "hearing"]),
        ("[hearing]\nsilence_ms = 5", ["silence_ms", "500 to 800"]),
        ("[tools]\njira_create = \"deny\"", ["`jira_create`", "jira_create_issue"]),
        ("[desktop.consent]\nrun = \"always\"", ["`run`", "run_command"]),
        ("[desktop.consent]\nclick = \"allow\"", ["`allow`", "`always`"]),
        ("[desktop]\nfolders = [\"notes\"]", ["`notes`", "~/"]),
        ("time_zone = \"Mars/Olympus\"", ["Mars/Olympus", "Europe/Berlin"]),
    ];
    for (settings, told) in mistakes {
        home.configure(settings);
        home.run(&["ask", CHAT]).await.failed(&told);
    }
}

#[tokio::test]
async fn settings_read_the_same_with_a_byte_order_mark_and_crlf() {
    let home = Home::new().await;
    home.configure("[tools]\njira_create_issue = \"deny\"");
    let settings = std::fs::read_to_string(home.path("jarvis.toml")).unwrap();
    home.write("jarvis.toml", format!("\u{feff}{}", settings.replace('\n', "\r\n")));

    home.run(&["ask", TYPED_BUG]).await.failed(&["deny jira_create_issue"]);
    assert!(home.tickets().is_empty());
}

#[tokio::test]
async fn a_database_that_is_down_is_named_without_its_password() {
    let home = Home::new().await;
    let (_port, address) = closed_port();
    home.configure(&format!("[database]\nurl = \"postgres://jarvis:hunter2@{address}/jarvis\""));

    let run = home.run(&["ask", CHAT]).await.failed(&["PostgreSQL", &address.to_string()]);
    assert!(!run.stderr.contains("hunter2"));
}

#[tokio::test]
async fn an_empty_or_oversized_instruction_is_refused() {
    let home = Home::new().await;
    home.run(&["ask", " "]).await.failed(&["empty"]);
    home.run(&["ask", &"x".repeat(TEXT_BYTES + 1)]).await.failed(&["limit", "send less"]);
}

#[tokio::test]
async fn a_model_server_that_is_down_is_reported_and_the_message_is_kept() {
    let home = Home::new().await;
    let (_port, address) = closed_port();
    home.configure_with_model_at(Some(&format!("http://{address}/v1")), "");

    let asked = home.run(&["ask", "--json", CHAT]).await;

    let asked = asked.failed(&[&address.to_string(), "cannot be reached", "start it"]);
    assert_eq!(asked.column("role"), ["user", "assistant"]);
    assert_eq!(home.run(&["sessions", "show", "--json"]).await.column("text")[0], CHAT);
}

#[tokio::test]
async fn an_mcp_server_that_is_down_fails_the_ticket_and_nothing_else() {
    let home = Home::new().await;
    let (_port, address) = closed_port();
    home.import(&SharedJira::mcp_config_at(address)).await;

    let mut chat = home.start(&["chat"]);
    chat.type_line(TYPED_BUG).await;
    chat.type_line(CHAT).await;

    let chat = chat.finish().await.failed(&["\"jira\" is not available"]);
    assert_has(&chat.stdout, &["couldn't create the ticket", Script::CHAT_REPLY]);
    assert!(!chat.stdout.contains("Done") && home.tickets().is_empty(), "{chat:?}");
}
