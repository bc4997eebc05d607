//! Switches, marks and changes of Session, on a Bridge that needs no model.

use std::{fs, path::Path};

use jarvis_bridge::{BridgeSettings, Tools};
use jarvis_local_tools::{DesktopSettings, Environment, Rule, Toolbox};
use jarvis_protocol::{SessionType::*, Switch::*, *};
use jarvis_testkit::VirtualDesktop;
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::{
    desk::desk,
    offline::{on_disk, overheard},
    scene::Running,
    scripted_core::{ScriptedCore, session},
    tools::{call, command, toolbox},
};

async fn dial(home: &Path, tools: Option<Toolbox>) -> Running {
    let (desk, tools) =
        (desk(home, BridgeSettings::default()), tools.map(|desktop| Tools { desktop, code: None }));
    Running::at_desk(ScriptedCore::new(Background), &home.join("outbox"), None, tools, Some(desk)).await
}

async fn start(home: &Path, tools: Option<Toolbox>) -> Running {
    let mut running = dial(home, tools).await;
    welcome(&mut running).await;
    running
}

async fn welcome(running: &mut Running) -> (Hello, BridgeState) {
    let (hello, id) = (running.core.welcome().await, running.core.session.id);
    (
        hello,
        running.state("the Session", |state| state.session.as_ref().is_some_and(|own| own.id == id)).await,
    )
}

async fn join(running: &mut Running, join: Join, session: Session) -> BridgeState {
    let handle = running.bridge.handle();
    running.core.session = session;
    let (joined, (hello, state)) = tokio::join!(handle.control(Control::Join { join }), welcome(running));
    assert_eq!((joined, hello.join, hello.cursor), (Ok(()), join, None));
    state
}

fn just_said(text: &str) -> Input {
    let mut line = overheard(text);
    line.capture.iter_mut().for_each(|heard| (heard.start, heard.end) = (Timestamp::now(), Timestamp::now()));
    line
}

#[tokio::test(flavor = "multi_thread")]
async fn a_switch_outlasts_midnight_and_a_restart_and_the_day_is_kept() {
    let home = tempfile::tempdir().unwrap();
    let mut running = dial(home.path(), None).await;
    running.switch(Muted, true).await;
    running.control(Control::Mark).await;
    running.core.session.created_at -= SignedDuration::from_hours(25);
    running.core.welcome().await;
    running.core.session = session(Background);
    assert!(welcome(&mut running).await.1.switches.muted);
    running.stop().await;

    // As if it had stayed off for ten minutes.
    let file = home.path().join("bridge-state.json");
    let mut stored: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let earlier = Timestamp::now() - SignedDuration::from_mins(10);
    stored["written"] = json!(earlier);
    stored["saved"]["day"]["unheard"] = json!([{ "since": earlier, "until": null, "cause": "muted" }]);
    fs::write(&file, stored.to_string()).unwrap();

    let mut running = dial(home.path(), None).await;
    assert!(running.state("the first state", |_| true).await.switches.muted);
    assert!(welcome(&mut running).await.1.switches.muted);
    let day = running.day("the day", |_| true).await;
    let unheard: Vec<_> = day.unheard.iter().map(|period| (period.cause, period.until.is_some())).collect();
    assert_eq!(
        unheard,
        [(UnheardCause::Muted, true), (UnheardCause::NotRunning, true), (UnheardCause::Muted, false)]
    );
    assert_eq!(day.marks[0].until.duration_since(day.marks[0].since).as_secs(), 60);
    running.control(Control::Unmark { mark: day.marks[0] }).await;
    running.day("the mark to go", |day| day.marks.is_empty()).await;
    running.stop().await;

    fs::write(&file, "{ torn").unwrap();
    let mut running = dial(home.path(), None).await;
    let switches = running.state("the first state", |_| true).await.switches;
    assert_eq!(switches, Switches { muted: true, screen_off: true, off_the_record: true });
    running.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn each_session_has_its_own_switches_and_only_the_user_can_leave_one_behind() {
    let home = tempfile::tempdir().unwrap();
    let mut running = start(home.path(), None).await;
    let (today, copilot) = (running.core.session.clone(), session(Copilot));
    running.switch(ScreenOff, true).await;

    assert!(join(&mut running, Join::New(Copilot), copilot.clone()).await.switches.screen_off);
    running.switch(ScreenOff, false).await;
    running.switch(Muted, true).await;
    let state = join(&mut running, Join::Session(today.id), today.clone()).await;
    assert_eq!(state.switches, Switches { screen_off: true, ..Switches::default() });
    assert_eq!(state.other_switches, [(copilot.id, Switches { muted: true, ..Switches::default() })]);
    assert!(join(&mut running, Join::Session(copilot.id), copilot).await.switches.muted);

    // The Core ends it, and the Bridge returns to a Session that was not muted.
    running.core.send(ServerEvent::StatusChanged { status: SessionStatus::Ended });
    running.core.session = today;
    let (hello, state) = welcome(&mut running).await;
    assert!(hello.join == Join::Latest(Background) && state.switches.muted, "{state:?}");
    running.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_join_that_fails_leaves_the_bridge_where_it_was() {
    let home = tempfile::tempdir().unwrap();
    let mut running = start(home.path(), None).await;
    running.core.refuse_dials();

    let refusal =
        running.bridge.handle().control(Control::Join { join: Join::New(Copilot) }).await.unwrap_err();

    assert_eq!(refusal.message, "nobody answers");
    assert_eq!(running.core.welcome().await.join, Join::Session(running.core.session.id));
    running.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn off_the_record_keeps_overheard_lines_from_disk_and_core_and_still_takes_instructions() {
    let home = tempfile::tempdir().unwrap();
    let mut running = start(home.path(), None).await;
    running.switch(OffTheRecord, true).await;
    let late = just_said("a secret that is transcribed late");
    running.bridge.send(ClientEvent::Input(just_said("a secret")));
    running
        .bridge
        .send(ClientEvent::Input(Input { level: Level::Instruction, ..just_said("Jarvis, the time?") }));
    running.core.expect(Level::Instruction, "the time").await;

    running.switch(OffTheRecord, false).await;
    running.bridge.send(ClientEvent::Input(late));
    running.bridge.handle().type_line("what is new?".into()).await.unwrap();
    assert_eq!(running.core.expect(Level::Instruction, "new").await.link_type, LinkType::Chat);
    assert!(!on_disk(&home.path().join("outbox")).contains("secret"));
    running.core.reply("Nothing much.");
    running.alert("Nothing much.").await;

    let handle = running.bridge.handle();
    assert_eq!(handle.type_line(" ".into()).await.unwrap_err().code, ErrorCode::Malformed);
    assert!(handle.control(Control::HearMeeting { hear: true }).await.is_err());
    assert!(handle.control(Control::PushToTalk { held: true }).await.is_err());
    running.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_tool_that_is_withheld_is_refused_on_the_device() {
    let home = tempfile::tempdir().unwrap();
    let mut running = start(home.path(), Some(toolbox(home.path(), Rule::Always).await.0)).await;
    let core = &mut running.core;
    for (capabilities, runs) in [(vec!["run_command".into()], false), (vec![], true)] {
        core.send(ServerEvent::Withheld { capabilities });
        let result = call(core, command(core, "true")).await;
        assert_eq!(matches!(result, ToolResult::Succeeded { .. }), runs, "{result:?}");
    }
    running.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn with_the_screen_off_no_title_reaches_the_core() {
    if !VirtualDesktop::is_supported() {
        return;
    }
    let (home, desktop) = (tempfile::tempdir().unwrap(), VirtualDesktop::start().unwrap());
    let environment = Environment::of_this_process().with(desktop.env());
    let tools = Toolbox::open(home.path(), &DesktopSettings::default(), environment, None).await.unwrap();
    let mut running = start(home.path(), Some(tools)).await;
    for is_off in [true, false] {
        running.switch(ScreenOff, is_off).await;
        let request = ToolRequest {
            tool: "get_active_window".into(),
            arguments: json!({}),
            ..*command(&running.core, "")
        };
        let result = format!("{:?}", call(&mut running.core, Box::new(request)).await);
        assert_eq!(result.contains(VirtualDesktop::TITLE), !is_off, "{result}");
    }
    running.stop().await;
}
