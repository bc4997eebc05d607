use jarvis_testkit::{Script, ScriptedModel};
use nix::sys::signal::Signal;
use serde_json::json;

use super::*;

/// A word that only the line to be forgotten has, and what was drawn from it.
const SECRET: &str = "zanzibar";

/// Repeats the secret if its prompt has it, as a model that answers from memory does.
pub fn parrot() -> ScriptedModel {
    ScriptedModel::new(|request| {
        let knows = request.messages.iter().any(|message| message.text.to_lowercase().contains(SECRET));
        if knows && request.schema.is_none() {
            Script::Text("It is Zanzibar.".into())
        } else {
            Script::plausible(request)
        }
    })
}

async fn recall_in_a_turn(home: &Home) {
    let reply =
        home.run(&["ask", "--new", "What did we say the codename of the merger is?"]).await.succeeded();
    assert_has(&reply.stdout, &["Zanzibar"]);
}

/// With `core`, the bytes are searched while it runs, and again after it has stopped.
async fn forget_and_search_everywhere(home: &Home, id: &str, core: Option<Process>) {
    let copies = || home.files_with(SECRET);
    assert_ne!(copies(), "");

    let forgotten = only(home.memory(&["forget", id]).await.json());

    assert!(
        forgotten["chosen"] == 1 && forgotten["derived"] != 0 && forgotten["wiped"] == true,
        "{forgotten}"
    );
    assert_eq!(copies(), "");
    if let Some(core) = core {
        let ended = core.end_with(Signal::SIGTERM).await.succeeded();
        assert!(!ended.stderr.to_lowercase().contains(SECRET));
        assert_eq!(copies(), "");
    }
    for _before_and_after_reindexing in 0..2 {
        let found = home.hits(&["the codename of the merger is Zanzibar"], "text").await.concat();
        let shown = found + &home.memory(&["export"]).await.stdout + &home.memory(&["list"]).await.stdout;
        assert!(!shown.to_lowercase().contains(SECRET) && shown.contains("Frankfurt"), "{shown}");
        home.memory(&["reindex"]).await;
    }
    assert_eq!(copies(), "");
}

async fn import(home: &Home, lines: &str) {
    let mut import = home.start(&["memory", "import", "-"]);
    import.type_line(lines).await;
    import.finish().await.succeeded();
}

async fn home_with_imported_secret() -> Home {
    let home = Home::with_model(&parrot()).await;
    let line = json!({"id": "secret", "speaker": "Ada", "text": "The codename of the merger is Zanzibar."});
    let fact = json!({"kind": "decision", "text": "The merger goes by Zanzibar.", "sources": ["secret"]});
    import(&home, &format!("{MEETING_LINES}{line}\n{fact}")).await;
    home
}

#[tokio::test]
async fn an_imported_line_leaves_every_file_while_a_core_runs() {
    let home = home_with_imported_secret().await;
    let core = home.start_core().await;
    recall_in_a_turn(&home).await;
    forget_and_search_everywhere(&home, "secret", Some(core)).await;
}

#[tokio::test]
async fn an_imported_line_leaves_every_file_with_no_core_running() {
    let home = home_with_imported_secret().await;
    recall_in_a_turn(&home).await;
    forget_and_search_everywhere(&home, "secret", None).await;
}

#[tokio::test]
async fn a_typed_line_leaves_every_file_with_the_replies_that_used_it() {
    let home = Home::with_model(&parrot()).await;
    let core = home.start_core().await;
    let said =
        home.run(&["ask", "--json", "By the way, the codename of the merger is Zanzibar."]).await.succeeded();
    import(&home, MEETING_LINES).await;
    recall_in_a_turn(&home).await;
    forget_and_search_everywhere(&home, &said.column("id")[0], Some(core)).await;
}

#[tokio::test]
async fn a_heard_line_leaves_every_file_with_the_replies_that_used_it() {
    let home = Home::with_model(&parrot()).await;
    let core = home.start_core().await;
    record(&home.path("talk.wav"), USER, &["The codename of the merger is Zanzibar."]).await;
    let heard = home.run(&["listen", "--json", "talk.wav"]).await.succeeded();
    import(&home, MEETING_LINES).await;
    recall_in_a_turn(&home).await;
    forget_and_search_everywhere(&home, &only(heard.column("id")), Some(core)).await;
}

#[tokio::test]
async fn a_period_is_forgotten_only_once_that_is_confirmed() {
    let home = Home::with_meeting().await;
    let _core = home.start_core().await;
    let left = async || home.memory(&["export"]).await.column("id");

    home.run(&["memory", "forget"]).await.failed(&["required"]);
    home.run(&["memory", "forget", "--since", "2026-03-10"]).await.failed(&["2026-03-10 00:00", "--yes"]);
    home.run(&["memory", "forget", "--yes", "--since", "2026 or so"]).await.failed(&["--since"]);
    home.run(&["memory", "forget", "zoo", "nothing"]).await.failed(&["`nothing`"]);
    assert_eq!(
        only(home.memory(&["forget", "--yes", "--since", "10 minutes ago"]).await.json())["chosen"],
        0
    );
    assert_eq!(left().await, ["zoo", "retry", "3"]);

    home.memory(&["forget", "--yes", "--since", "2026-03-10", "--until", "2026-03-10"]).await;
    assert_eq!(left().await, ["zoo", "retry"]);

    if cfg!(target_os = "linux") {
        for (answer, kept) in [("n", &["zoo", "retry"][..]), ("y", &["retry"])] {
            let mut asking = home.start_in_terminal("memory forget --until 2026-03-09T09:00:30Z");
            asking.type_line(answer).await;
            assert_has(&asking.exit().await.stdout, &["cannot be undone"]);
            assert_eq!(left().await, kept);
        }
    }
}
