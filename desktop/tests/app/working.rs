//! A working day with the app's own Core. It is one test, since starting takes most of the time.

use std::fs;

use jarvis_protocol::{PanelAction, PanelRequest};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, client::IntoClientRequest};

use crate::{desktop::*, home::*};

const SETTINGS: &str = "core = \"local\"\n[keys]\nmark = \"F8\"\n";
const DASHBOARD: &str = "Jarvis";
const COMMAND_BOX: &str = "Jarvis command";
const PROMPT: &str = "Jarvis asks";
const LIVE_PAGE: &str = "Nothing said yet";

#[test]
fn the_app_shows_the_live_page_and_its_keys_prompts_and_restarts_work() {
    let desktop = Desktop::start();
    let home = Home::new(&desktop, "home");
    fs::write(home.folder.join("desktop/settings.toml"), SETTINGS).unwrap();
    let mut app = home.start_app(&["--hidden"]);
    desktop.tray_shows("passive");
    assert!(!desktop.has_window(DASHBOARD));
    finish_first_run(&home);

    home.tell_app(&[]);
    desktop.shows(LIVE_PAGE);
    the_mute_key_closes_the_microphone(&desktop);
    it_listens_while_the_talk_key_is_held(&desktop);

    desktop.press("alt+F4");
    desktop.shows("still running");
    desktop.press("F8");
    desktop.shows("last minute is kept");
    a_typed_command_runs_only_after_a_click_on_allow(&desktop);
    a_crash_is_mended_once_and_then_shown(&desktop, &app);

    let child = child_of(&app).unwrap();
    app.0.kill().unwrap();
    desktop.until("the child to end with the app", || !is_alive(child));
}

fn the_mute_key_closes_the_microphone(desktop: &Desktop) {
    assert!(desktop.is_recording());
    desktop.press("ctrl+alt+shift+m");
    desktop.tray_shows("muted");
    assert!(!desktop.is_recording());
    desktop.shows("Muted");

    desktop.choose("Mute");
    desktop.tray_shows("passive");
    desktop.until("the microphone to open", || desktop.is_recording());
}

fn it_listens_while_the_talk_key_is_held(desktop: &Desktop) {
    desktop.output("xdotool keydown ctrl+alt+shift+space");
    desktop.tray_shows("listening");
    desktop.output("xdotool keyup ctrl+alt+shift+space");
    desktop.tray_shows("passive");
}

fn a_typed_command_runs_only_after_a_click_on_allow(desktop: &Desktop) {
    let ask_to_run = |command: &str| {
        desktop.output("dunstctl close-all");
        desktop.press("ctrl+alt+shift+j");
        desktop.focuses(COMMAND_BOX);
        desktop.shows("Enter sends it");
        desktop.type_line(&format!("Run `{command}`"));
        desktop.focuses(PROMPT);
        desktop.shows("Allow once");
    };
    let (refused, allowed) = (desktop.path("refused"), desktop.path("allowed"));

    ask_to_run(&format!("touch {}", refused.display()));
    assert!(!desktop.has_window(COMMAND_BOX));
    desktop.press("Return");
    desktop.until("the reply", || desktop.output("dunstctl count displayed") != "0");

    // Markup would hide the tags, in the prompt and in the reply's notification.
    ask_to_run(&format!("echo '<small>plain</small>' | tee {}", allowed.display()));
    desktop.shows("small>plain");
    desktop.click("once");
    desktop.until("the command to run", || allowed.exists() && !desktop.has_window(PROMPT));
    desktop.shows("small>plain");
    assert!(!refused.exists());
}

fn a_crash_is_mended_once_and_then_shown(desktop: &Desktop, app: &Running) {
    desktop.output("dunstctl close-all");
    let first = child_of(app).unwrap();
    signal(first, "KILL");
    desktop.shows("Starting it again");
    desktop.tray_shows("passive");

    let second = child_of(app).unwrap();
    assert_ne!(first, second);
    signal(second, "KILL");
    desktop.shows("last log is");
    desktop.tray_shows("off");
    assert_eq!(child_of(app), None);

    desktop.press("Return");
    desktop.tray_shows("passive");
    // The page has this button only while it is linked to a Bridge.
    desktop.shows("Start copilot");
}

/// As the dashboard's last step does.
fn finish_first_run(home: &Home) {
    let line = &home.ask_jarvis(&["dashboard"]).unwrap()[0];
    let (panel, code) = line["link"].as_str().unwrap().split_once("/#link=").unwrap();
    let open = ureq::post(format!("{panel}/bridge/open")).content_type("application/json");
    let mut opened = open.config().proxy(None).build().send(json!({ "code": code }).to_string()).unwrap();
    let opened: Value = serde_json::from_reader(opened.body_mut().as_reader()).unwrap();

    let mut request = format!("{}/bridge", panel.replace("http", "ws")).into_client_request().unwrap();
    let protocols = format!("jarvis, bearer.{}", opened["key"].as_str().unwrap());
    request.headers_mut().insert("sec-websocket-protocol", protocols.parse().unwrap());
    let mut socket = tungstenite::connect(request).unwrap().0;
    socket
        .send(json!(PanelRequest { id: 1, action: PanelAction::FinishFirstRun }).to_string().into())
        .unwrap();
    while !socket.read().unwrap().to_string().contains(r#""is_first_run":false"#) {}
}
