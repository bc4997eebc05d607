//! Which Jarvis the app runs or joins, and what it says when there is none.

use std::fs;

use crate::{desktop::*, home::*};

const SCREEN: &str = "Jarvis: Core and keys";

#[test]
fn the_first_start_pairs_with_a_remote_core_after_a_wrong_code() {
    let desktop = Desktop::start();
    let (server, home) = (Home::new(&desktop, "server"), Home::new(&desktop, "home"));
    let _core = server.start_jarvis(&["core", "--link", "127.0.0.1:0"]);
    let mut app = home.start_app(&[]);
    desktop.click("another computer");
    assert_eq!(child_of(&app), None);

    desktop.click("Pairing code");
    desktop.type_line("nonsense");
    desktop.shows("could not start");
    assert!(!home.folder.join("pairing.json").exists());

    let mut pairing = None;
    desktop.until("the Core to give a code", || {
        pairing = server.ask_jarvis(&["pair"]);
        pairing.is_some()
    });
    desktop.click("Address of its API");
    desktop.type_text(&format!("http://{}", desktop.read("server/core.address")));
    desktop.press("shift+Tab");
    desktop.type_line(&format!("jarvis bridge --join {}", pairing.unwrap()[0]["code"].as_str().unwrap()));
    desktop.tray_shows("passive");
    desktop.shows("Password");
    assert!(!desktop.has_window(SCREEN));
    assert!(desktop.read("home/desktop/settings.toml").contains("core = \"remote\""));
    assert!(!home.folder.join("jarvis.db").exists());

    let child = child_of(&app).unwrap();
    home.tell_app(&["quit"]);
    assert!(app.0.wait().unwrap().success());
    assert!(!is_alive(child));
}

#[test]
fn it_joins_a_jarvis_that_runs_and_leaves_it_running() {
    let desktop = Desktop::start();
    let home = Home::new(&desktop, "my $home");
    fs::write(home.folder.join("desktop/settings.toml"), "core = \"local\"\n[keys]\nmute = \"Shift+M\"\n")
        .unwrap();
    let _up = home.start_jarvis(&["up", "--no-open", "--no-audio"]);
    desktop.until("Jarvis to run", || home.ask_jarvis(&["dashboard"]).is_some());

    let mut app = home.start_app(&["--hidden"]);
    desktop.shows("typing needs it");
    home.tell_app(&["settings"]);
    desktop.shows("started outside this app");
    desktop.output("dunstctl close-all");
    desktop.click("Mute");
    desktop.press("ctrl+a");
    desktop.type_line("F7");
    desktop.shows("Saved");
    assert!(desktop.read("my $home/desktop/settings.toml").contains("mute = \"F7\""));
    assert_eq!(child_of(&app), None);

    let entry = || desktop.read("autostart/org.jarvis.desktop.desktop");
    desktop.choose("Start at login");
    desktop.until("the autostart entry", || entry().contains(r#"/my \\$home" "--program""#));
    desktop.choose("Start at login");
    desktop.until("the autostart entry to go", || entry().is_empty());

    home.tell_app(&["quit"]);
    assert!(app.0.wait().unwrap().success());
    assert!(home.ask_jarvis(&["dashboard"]).is_some());
}

#[test]
fn bad_arguments_bad_settings_and_a_missing_program_are_named() {
    let desktop = Desktop::start();
    let home = Home::new(&desktop, "home");
    for (argument, cause) in
        [("--loud", "`--loud` is not"), ("--home", "needs a folder"), ("mute", "no desktop app")]
    {
        let output = home.app(&[argument]).output().unwrap();
        assert!(!output.status.success() && String::from_utf8(output.stderr).unwrap().contains(cause));
    }

    fs::write(home.folder.join("desktop/settings.toml"), "core = \"cloud\"").unwrap();
    let _app = home.start_app(&["--program", "./missing"]);
    desktop.shows("has a mistake");
    desktop.focuses(SCREEN);
    desktop.press("Return");
    desktop.shows("cannot run");
}
