//! `jarvis inspect` with no terminal, against a Core in another process.

use std::time::Duration;

use jarvis_protocol::*;
use jarvis_testkit::{Script, eventually};

use crate::home::*;

/// A Core that runs until its input is closed, and its one Session.
async fn chatting(home: &Home) -> (Process, String) {
    let mut chat = home.start(&["chat", "--json"]);
    chat.type_line(CHAT).await;
    chat.prints(Script::CHAT_REPLY).await;
    (chat, only(home.run(&["sessions", "list", "--json"]).await.column("id")))
}

async fn snapshot(home: &Home) -> NodeView {
    let line = only(home.run(&["inspect", "--json"]).await.succeeded().json());
    only(serde_json::from_value::<ClusterView>(line).unwrap().nodes)
}

fn under(node: &NodeView, supervisor: &str) -> Vec<ActorView> {
    node.actors.iter().find(|actor| actor.name == supervisor).unwrap().children.clone()
}

#[tokio::test]
async fn with_no_core_it_says_so_or_starts_one_for_a_snapshot() {
    let home = Home::new().await;
    home.run(&["inspect"]).await.failed(&["no Core is running", "jarvis up"]);
    home.run(&["inspect", "--json", "--drain", "local"]).await.failed(&["no Core is running"]);

    let node = snapshot(&home).await;
    assert_eq!((node.kind, node.state, under(&node, "Sessions")), (NodeKind::Core, NodeState::Up, vec![]));
    assert!(!home.path("core.address").exists());
}

#[tokio::test]
async fn learning_runs_unless_it_is_switched_off() {
    let home = Home::new().await;
    let learns =
        async || under(&snapshot(&home).await, "Memory").iter().any(|actor| actor.name == "Learning");
    assert!(learns().await);
    home.configure("[memory]\nlearning = \"off\"");
    assert!(!learns().await);
    home.configure("[memory]\nlearning = \"cloud\"");
    home.run(&["inspect", "--json"]).await.failed(&["line 2", "`local`", "`language`", "`off`"]);
}

#[tokio::test]
async fn a_session_is_shown_restarted_and_read_step_by_step() {
    let home = Home::new().await;
    let (mut chat, id) = chatting(&home).await;
    let node = snapshot(&home).await;
    let session = only(under(&node, "Sessions"));
    assert_eq!((session.session(), session.restarts), (id.parse().ok(), 0));
    assert!(session.handled > 0 && only(under(&node, "Connections")).handled > 0, "{node:#?}");
    assert_has(&home.run(&["inspect"]).await.succeeded().stdout, &["BACKLOG", &session.name, "MCP server"]);

    home.run(&["inspect", "--restart", &node.name, &session.name]).await.succeeded();
    let back =
        async || under(&snapshot(&home).await, "Sessions").pop().filter(|session| session.restarts == 1);
    assert_eq!(eventually("the restart", back).await.last_failure.unwrap().cause, "killed");
    home.run(&["inspect", "--restart", &node.name, "Sessions"]).await.failed(&["Sessions", "running"]);
    home.run(&["inspect", "--restart", "elsewhere", &session.name]).await.failed(&["elsewhere"]);
    home.run(&["inspect", "--drain", &node.name]).await.failed(&["no other node"]);

    chat.type_line("And of Spain?").await;
    chat.finish().await.succeeded();
    let steps = home.run(&["inspect", "--session", &id, "--json"]).await.succeeded();
    assert_eq!(steps.column("summary").iter().filter(|step| *step == "turn ended: completed").count(), 2);
    assert!(steps.json().last().unwrap()["turn_ms"].is_u64());
    assert_has(
        &home.run(&["inspect", "--session", &id]).await.succeeded().stdout,
        &[CHAT, "model replied", " ms"],
    );
}

#[tokio::test]
async fn between_turns_no_actor_is_sent_anything() {
    fn handled(actors: &[ActorView]) -> u64 {
        actors.iter().map(|actor| actor.handled + handled(&actor.children)).sum()
    }
    let home = Home::new().await;
    let (chat, _) = chatting(&home).await;
    let stillness = async || {
        let before = handled(&snapshot(&home).await.actors);
        tokio::time::sleep(Duration::from_secs(3)).await;
        (handled(&snapshot(&home).await.actors) == before).then_some(before)
    };
    assert!(eventually("three seconds with no message", stillness).await > 0);
    chat.finish().await.succeeded();
}

#[tokio::test]
async fn from_another_home_it_needs_an_admins_password_and_shows_no_words() {
    let home = Home::new().await;
    let (chat, id) = chatting(&home).await;
    let url = format!("http://{}", home.core_address().await);
    let add = async |name, role| {
        only(home.run(&["user", "add", name, "--role", role, "--json"]).await.column("password"))
    };
    let (admin, member) = (add("alan", "admin").await, add("grace", "member").await);

    let mut laptop = home.another();
    let mut inspect = async |user: &str, password: &str| {
        laptop.env.push(("JARVIS_PASSWORD", password.into()));
        laptop.run(&["inspect", "--url", &url, "--user", user, "--session", &id]).await
    };
    inspect("alan", "").await.failed(&["JARVIS_PASSWORD"]);
    inspect("alan", &member).await.failed(&["wrong username or password"]);
    inspect("grace", &member).await.failed(&["owner or admin", "`member`"]);
    let steps = inspect("alan", &admin).await.succeeded();
    assert_has(&steps.stdout, &["input accepted", "turn ended"]);
    assert!(!steps.stdout.contains(CHAT) && !steps.stdout.contains(Script::CHAT_REPLY));
    assert!(!laptop.path("jarvis.db").exists());
    chat.finish().await.succeeded();
}

#[tokio::test]
async fn options_that_do_not_go_together_are_refused() {
    let home = Home::new().await;
    home.run(&["inspect", "--user", "alan"]).await.failed(&["--url"]);
    home.run(&["inspect", "--drain", "a", "--undrain", "a"]).await.failed(&["cannot be used with"]);
    home.run(&["inspect", "--session", "yesterday"]).await.failed(&["--session"]);
    home.run(&["inspect", "--follow", &SessionId::generate().to_string()])
        .await
        .failed(&["needs a terminal"]);
}
