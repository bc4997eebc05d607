//! `jarvis update`, against a feed on loopback that minisign has signed.

use std::{fs, path::PathBuf};

use serde_json::json;
use tokio::{net::TcpListener, process::Command};

use crate::{home::*, served::*};

const RELEASE_SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/lib/release.py");
const TARBALL: &str = "feed/here-9.0.0.tar.gz";

struct Installed {
    home: Home,
    program: PathBuf,
}

impl Installed {
    async fn new() -> Self {
        let home = Home::new().await;
        let (listener, program) =
            (TcpListener::bind("127.0.0.1:0").await.unwrap(), home.path("apps/jarvis/bin/jarvis"));
        let feed = format!("http://{}/feed.json", listener.local_addr().unwrap());
        tokio::spawn(warp::serve(warp::fs::dir(home.path("feed"))).incoming(listener).run());
        let installed = Self { home, program };
        let built = env!("CARGO_BIN_EXE_jarvis");
        let setting_up = format!(
            r#"mkdir -p feed apps/jarvis/bin apps/jarvis/lib/jarvis && minisign -G -W -p key.pub -s key
            cd apps/jarvis && touch lib/jarvis/release.json
            ln '{built}' '{built}-worker' bin/ || cp '{built}' '{built}-worker' bin/
            find . -type f | JARVIS_RELEASE_FEED={feed} JARVIS_RELEASE_KEY=$(tail -n 1 ../../key.pub) \
                '{RELEASE_SCRIPT}' manifest here >lib/jarvis/release.json"#
        );
        installed.shell(&setting_up).await;
        installed
    }

    async fn shell(&self, script: &str) {
        self.home.spawn(Command::new("sh").args(["-ec", script])).finish().await.succeeded();
    }

    /// The new program calls itself 9.0.0, and does `otherwise` when it is asked for anything else.
    async fn publish(&self, otherwise: &str) {
        self.home.write(
            "next",
            format!("#!/bin/sh\n[ \"$1\" != --version ] || exec echo jarvis 9.0.0\n{otherwise}\n"),
        );
        let publishing = format!(
            "mkdir -p new/jarvis/bin && install next new/jarvis/bin/jarvis && cp -R apps/jarvis/lib new/jarvis/
            tar -czf {TARBALL} -C new jarvis && '{RELEASE_SCRIPT}' feed 9.0.0 feed >feed/feed.json
            minisign -S -s key -m feed/feed.json"
        );
        self.shell(&publishing).await;
    }

    async fn run(&self, arguments: &[&str]) -> Finished {
        self.home.spawn(Command::new(&self.program).args(arguments)).finish().await
    }

    async fn is_refused(&self, causes: &[&str]) {
        self.run(&["update"]).await.failed(causes);
        assert_has(&self.run(&["--version"]).await.stdout, &[env!("CARGO_PKG_VERSION")]);
        assert_eq!(fs::read_dir(self.home.path("apps")).unwrap().count(), 1);
    }
}

#[tokio::test]
async fn a_release_is_tried_and_swapped_in_and_the_running_core_becomes_it() {
    let installed = Installed::new().await;
    let home = &installed.home;
    installed
        .publish(&format!("echo \"new $*\" >>runs; exec '{}' \"$@\"", env!("CARGO_BIN_EXE_jarvis")))
        .await;
    let token = api_token(home, "owner").await;
    let core = Served::of(home.spawn(Command::new(&installed.program).args(CORE)), token).await;
    let checked = only(installed.run(&["update", "--check", "--json"]).await.succeeded().json());
    assert_eq!(checked, json!({ "status": "available", "version": "9.0.0" }));

    assert_has(
        &installed.run(&["update"]).await.succeeded().stdout,
        &["Updated to Jarvis 9.0.0", "starting again"],
    );
    jarvis_testkit::eventually("a restart", async || {
        (core.process.printed().lines().count() == 2).then_some(())
    })
    .await;
    assert_has(&fs::read_to_string(home.path("runs")).unwrap(), &["new trial", "new --json core"]);
    assert_eq!(installed.run(&["--version"]).await.stdout, "jarvis 9.0.0\n");
    assert!(home.path("apps/jarvis.previous/bin/jarvis-worker").exists());
}

#[tokio::test]
async fn a_release_that_does_not_start_is_rolled_back() {
    let installed = Installed::new().await;
    installed.publish("echo 'error: no such library' >&2; exit 1").await;
    installed.is_refused(&["9.0.0 does not start", "put back", "no such library"]).await;

    installed.run(&["update", "--roll-back"]).await.failed(&["no earlier version"]);
    installed.shell("cp -R new/jarvis apps/jarvis.previous").await;
    installed.run(&["update", "--roll-back"]).await.succeeded();
    assert_eq!(installed.run(&["--version"]).await.stdout, "jarvis 9.0.0\n");
}

#[tokio::test]
async fn a_download_or_feed_that_is_not_what_was_signed_changes_nothing() {
    let installed = Installed::new().await;
    let home = &installed.home;
    installed.is_refused(&["release feed", "404"]).await;
    installed.publish("true").await;
    let whole = fs::read(home.path(TARBALL)).unwrap();
    let mut tampered = whole.clone();
    tampered[whole.len() / 2] ^= 1;
    let downloads = [
        (tampered, "not the file"),
        (whole[..100].to_vec(), "after 100 of"),
        (whole.repeat(2), "it is over"),
    ];
    for (bytes, cause) in downloads {
        home.write(TARBALL, bytes);
        installed.is_refused(&["nothing was changed", cause]).await;
    }
    installed.shell(&format!("'{RELEASE_SCRIPT}' feed 9.0.0 feed >feed/feed.json")).await;
    installed.is_refused(&["not signed with the trusted key"]).await;
    installed.shell("minisign -G -W -p other.pub -s other && minisign -S -s other -m feed/feed.json").await;
    installed.is_refused(&["not signed with the trusted key"]).await;

    installed.publish("true").await;
    home.write("apps/jarvis/bin/someone-elses", "");
    installed.is_refused(&["other files"]).await;
    installed.shell("sed s/9.0.0/0.0.1/ feed/feed.json >old && mv old feed/feed.json && minisign -S -s key -m feed/feed.json").await;
    assert_has(&installed.run(&["update"]).await.succeeded().stdout, &["is the newest"]);
}

#[tokio::test]
async fn the_daily_check_is_a_setting_and_is_off_when_offline() {
    let installed = Installed::new().await;
    installed.publish("true").await;
    for (settings, is_told) in [
        ("", false),
        ("update.check_daily = true\noffline = true", false),
        ("update.check_daily = true", true),
    ] {
        installed.home.configure(settings);
        assert_eq!(
            installed.run(&["update", "--if-wanted"]).await.succeeded().stdout.contains("9.0.0"),
            is_told
        );
    }
    installed.home.spawn(Command::new(&installed.program).args(CORE)).notes("9.0.0 is out").await;
    installed.home.run(&["update"]).await.failed(&["built from source"]);
}
