//! What a package is made of, and the service's file.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use crate::home::*;

#[tokio::test]
async fn completions_and_man_pages_know_every_command() {
    let home = Home::new().await;
    for shell in ["bash", "zsh", "fish"] {
        assert_has(
            &home.run(&["completions", shell]).await.succeeded().stdout,
            &["move-to-postgres", "speak-to"],
        );
    }
    assert_has(&home.run(&["man"]).await.succeeded().stdout, &[".TH jarvis 1", "backup"]);
    home.run(&["man", "--to", "pages"]).await.succeeded();
    assert!(home.path("pages/jarvis-memory-search.1").exists());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_service_is_written_started_and_removed() {
    let mut home = Home::new().await;
    home.write("systemctl", "#!/bin/sh\necho \"$@\" >>calls\n");
    fs::set_permissions(home.path("systemctl"), fs::Permissions::from_mode(0o700)).unwrap();
    home.env.extend([
        ("XDG_CONFIG_HOME", home.path("config").into()),
        ("PATH", home.path("").into()),
        ("JARVIS_MODELS", "/100% \"mine\" & <more>".into()),
    ]);
    home.run(&["service", "install"]).await.succeeded();
    let file = home.path("config/systemd/user/jarvis.service");
    assert_has(
        &fs::read_to_string(&file).unwrap(),
        &[r#"jarvis" "up" "--quiet""#, r#""JARVIS_MODELS=/100%% \"mine\" & <more>""#],
    );
    home.run(&["service", "uninstall"]).await.succeeded();
    assert!(!file.exists());
    assert_has(
        &fs::read_to_string(home.path("calls")).unwrap(),
        &["--user enable jarvis", "--user restart", "--user disable --now"],
    );

    let printed =
        home.run(&["service", "install", "core", "--print", "--manager", "launchd"]).await.succeeded();
    home.write("agent.plist", printed.stdout);
    let read = "import plistlib, sys; print(plistlib.load(open(sys.argv[1], 'rb')))";
    let parsed = Command::new("python3").args(["-c", read]).arg(home.path("agent.plist")).output().unwrap();
    assert_has(
        &String::from_utf8_lossy(&parsed.stdout),
        &["'core']", "/100% \"mine\" & <more>", "'SuccessfulExit': False"],
    );
}

#[tokio::test]
async fn a_service_prints_nothing_that_was_said() {
    let home = Home::new().await;
    let up = home.start(&["up", "--quiet", "--no-audio"]);
    up.notes("Jarvis is up").await;
    let session = jarvis_testkit::eventually("its Session", async || {
        home.run(&["sessions", "list", "--json"]).await.column("id").pop()
    });
    home.run(&["ask", "--session", &session.await, CHAT]).await.succeeded();
    let ended = up.end_with(nix::sys::signal::Signal::SIGTERM).await.succeeded();
    assert!(ended.stdout.is_empty() && !ended.stderr.contains("France"), "{ended:#?}");
}
