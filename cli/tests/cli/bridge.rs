//! `jarvis bridge` and `jarvis consent`. Where a test makes the Tool Calls, it stands in for the home's Core.

use std::{fs, process::Command};

use futures::{SinkExt, StreamExt};
use jarvis_protocol::*;
use jarvis_store::CoreLock;
use jarvis_testkit::{PATIENCE, Script, VirtualDesktop, eventually};
use jiff::SignedDuration;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tokio::{
    net::{TcpListener, TcpStream},
    time::timeout,
};
use tokio_tungstenite::{WebSocketStream, tungstenite::Message as Frame};

use crate::home::*;

pub struct ScriptedCore {
    listener: TcpListener,
    socket: Option<WebSocketStream<TcpStream>>,
    session: Session,
    _lock: CoreLock,
}

impl ScriptedCore {
    pub async fn of(home: &Home) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        home.write("core.address", listener.local_addr().unwrap().to_string());
        let session = Session {
            id: SessionId::generate(),
            workspace: WorkspaceId::generate(),
            user: UserId::generate(),
            kind: SessionType::Background,
            status: SessionStatus::Active,
            last_seq: 0,
            created_at: Timestamp::now(),
            updated_at: Timestamp::now(),
            shared_after: None,
        };
        Self { listener, socket: None, session, _lock: CoreLock::acquire(&home.path("")).unwrap() }
    }

    async fn answer_hello(&mut self, answer: ServerEvent) -> Hello {
        self.socket = None;
        // A command first looks whether anything listens, and hangs up.
        while self.socket.is_none() {
            let (stream, _) = timeout(PATIENCE, self.listener.accept()).await.unwrap().unwrap();
            self.socket = tokio_tungstenite::accept_async(stream).await.ok();
        }
        let ClientEvent::Hello(hello) = self.next().await else { panic!("the first event is Hello") };
        self.send(answer).await;
        hello
    }

    pub async fn welcome(&mut self) -> Hello {
        self.answer_hello(ServerEvent::Welcome { session: self.session.clone(), question: None }).await
    }

    pub async fn send(&mut self, event: ServerEvent) {
        let Session { id, user, .. } = self.session;
        let (session, connection, user) = (Some(id), Some(ConnectionId(id.0)), Some(user));
        let envelope = Envelope { event, session, connection, user, time: Timestamp::now() };
        self.socket.as_mut().unwrap().send(Frame::text(json!(envelope).to_string())).await.unwrap();
    }

    pub async fn next(&mut self) -> ClientEvent {
        loop {
            let frame = timeout(PATIENCE, self.socket.as_mut().unwrap().next()).await.unwrap();
            if let Frame::Text(text) = frame.unwrap().unwrap() {
                return serde_json::from_str::<Envelope<ClientEvent>>(&text).unwrap().event;
            }
        }
    }

    pub async fn call(&mut self, tool: &str, arguments: Value) -> CallId {
        let (call, expires) = (CallId::generate(), Timestamp::now() + SignedDuration::from_mins(10));
        let request = ToolRequest { call, session: self.session.id, tool: tool.into(), arguments, expires };
        self.send(ServerEvent::ToolCall(Box::new(request))).await;
        call
    }

    pub async fn result(&mut self) -> Value {
        match self.next().await {
            ClientEvent::ToolResult { result, .. } => json!(result),
            other => panic!("expected a result, not {other:?}"),
        }
    }
}

/// The number of the question that shows `action`.
async fn question(bridge: &Process, action: &str) -> String {
    let number =
        async || Some(bridge.printed().split_once(action)?.1.split_once("Type y")?.1[..3].to_owned());
    eventually(action, number).await
}

#[tokio::test]
async fn at_a_terminal_it_asks_and_the_answer_decides() {
    let Some(desktop) = VirtualDesktop::is_supported().then(|| VirtualDesktop::start().unwrap()) else {
        return;
    };
    let mut home = Home::new().await;
    home.env.extend(desktop.env());
    let mut core = ScriptedCore::of(&home).await;
    let mut bridge = home.start_in_terminal("bridge --no-audio");
    let hello = core.welcome().await;
    assert_eq!(hello.link_id, nix::unistd::gethostname().unwrap().to_str().unwrap());
    assert_eq!(hello.tools.len(), 8 + code_tool::ALL.len(), "every tool but read_file");

    core.call("type_text", json!({ "text": "Dear team" })).await;
    let number = question(&bridge, "Dear team").await;
    bridge.type_line("yes").await;
    bridge.prints("Add the number").await;
    bridge.type_line(&format!("y{number}")).await;
    assert_eq!(core.result().await["output"], json!({ "characters": 9 }));
    eventually("the keys", async || (desktop.typed() == "Dear team").then_some(())).await;

    let withdrawn = core.call("run_command", json!({ "command": "echo first" })).await;
    question(&bridge, "echo first").await;
    core.send(ServerEvent::ToolCancelled { call: withdrawn }).await;
    assert_eq!(core.result().await["status"], "not_sent");
    bridge.prints("needs no answer").await;

    core.call("run_command", json!({ "command": "true </dev/tty" })).await;
    let number = question(&bridge, "true </dev/tty").await;
    for (line, status) in [("/pause", SessionStatus::Paused), ("/resume", SessionStatus::Active)] {
        bridge.type_line(line).await;
        assert_eq!(core.next().await, ClientEvent::SetStatus { status });
        core.send(ServerEvent::StatusChanged { status }).await;
    }
    bridge.type_line(&format!("y{number}")).await;
    assert_has(core.result().await["output"]["output"].as_str().unwrap(), &["/dev/tty"]);

    core.call("run_command", json!({ "command": "echo second" })).await;
    let number = question(&bridge, "echo second").await;
    bridge.type_line(&format!("never{number}")).await;
    assert_eq!(core.result().await["status"], "not_sent");
    assert_has(
        &home.run(&["consent", "list"]).await.succeeded().stdout,
        &["run_command        never   remembered"],
    );

    bridge.type_line(CHAT).await;
    assert!(matches!(core.next().await, ClientEvent::Input(input) if input.text == CHAT));
    bridge.type_line("/quit").await;
    bridge.finish().await.succeeded();
}

#[tokio::test]
async fn as_a_service_it_runs_what_was_allowed_and_its_commands_die_with_it() {
    let mut home = Home::new().await;
    home.env.push(("JARVIS_MODELS", home.path("no-models").into()));
    let mut core = ScriptedCore::of(&home).await;
    let mut bridge = home.start(&["bridge", "--no-audio", "--json"]);
    bridge.close_input();
    core.welcome().await;
    // `timeout` makes a process group of its own.
    let wrapper = if cfg!(target_os = "linux") { "timeout 600" } else { "" };
    let command = format!("{wrapper} sh -c 'echo $$ >child; exec sleep 600' & wait");
    let sleep = json!({ "command": command, "folder": home.path(""), "seconds": 600 });

    core.call("run_command", sleep.clone()).await;
    assert_has(
        core.result().await["error"].as_str().unwrap(),
        &["nobody", "jarvis consent allow run_command"],
    );
    home.run(&["consent", "allow", "run_command"]).await.succeeded();
    core.call("run_command", sleep).await;
    let read = async || fs::read_to_string(home.path("child")).ok().filter(|id| id.ends_with('\n'));
    let child = eventually("the command to start", read).await;

    assert_eq!(bridge.end_with(Signal::SIGKILL).await.stdout, "");
    let state = || Command::new("ps").args(["-o", "stat=", "-p", child.trim()]).output().unwrap().stdout;
    eventually("the command to end", async || {
        matches!(state().trim_ascii().first(), None | Some(b'Z')).then_some(())
    })
    .await;
    let log = home.run(&["consent", "log", "--json"]).await.succeeded();
    assert_eq!(log.column("event"), ["requested", "decided", "not_run", "requested", "decided"]);
    assert_has(
        &home.run(&["consent", "log", "-n", "2"]).await.succeeded().stdout,
        &["sleep 600", "without asking"],
    );
    assert!(!home.path("no-models").exists());
}

#[tokio::test]
async fn it_outlasts_a_lost_link_and_exits_with_the_cause_when_it_is_refused() {
    let home = Home::new().await;
    let mut core = ScriptedCore::of(&home).await;
    let bridge = home.start(&["bridge", "--no-audio"]);
    core.welcome().await;
    bridge.notes("joined").await;
    core.answer_hello(ServerEvent::Error(Refusal::new(ErrorCode::ProtocolMismatch, "update the older side")))
        .await;
    bridge.finish().await.failed(&["no link to the Core", "error: update the older side"]);
}

#[tokio::test]
async fn it_hears_files_into_the_real_core_and_keeps_running() {
    let home = Home::new().await;
    record(&home.path("talk.wav"), COLLEAGUE, &MEETING[2..3]).await;
    let mut bridge = home.start(&["bridge", "talk.wav", "absent.wav", "--json"]);
    bridge.notes("every file has been heard").await;
    bridge.type_line(CHAT).await;
    bridge.prints(Script::CHAT_REPLY).await;

    let ended = bridge.end_with(Signal::SIGTERM).await.succeeded();
    assert_has(&ended.column("text")[0], &["stops working"]);
    assert_has(&ended.stderr, &["absent.wav"]);
    assert_eq!(fs::read_dir(home.path("outbox")).unwrap().count(), 0);
}

#[tokio::test]
async fn consent_is_listed_changed_and_reset() {
    let home = Home::new().await;
    home.configure("[desktop.consent]\nclick = \"never\"\nopen_url = \"always\"");
    let consent = async |arguments: &[&str]| home.run(&[&["consent", "--json"], arguments].concat()).await;
    let before = consent(&["list"]).await.succeeded();
    assert_eq!(
        before.column("rule"),
        ["always", "ask", "never", "ask", "always", "always", "always", "ask", "ask", "ask", "ask"]
    );

    assert_eq!(consent(&["deny", "open_url"]).await.succeeded().column("rule"), ["never"]);
    assert_eq!(consent(&["allow", "type_text"]).await.succeeded().column("source"), ["remembered"]);
    consent(&["allow", "click"]).await.failed(&["jarvis.toml"]);
    consent(&["allow", "typing"]).await.failed(&["`typing`", "type_text"]);
    assert_eq!(consent(&["reset", "open_url"]).await.succeeded().column("source"), ["jarvis.toml"]);
    assert_eq!(consent(&["reset"]).await.succeeded().stdout, before.stdout);
}
