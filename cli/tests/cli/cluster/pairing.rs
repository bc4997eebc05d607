//! A Bridge pairs, links, and is shut out.

use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::Signal;

use super::*;

pub(super) async fn joined(laptop: &Home, code: &str) -> Process {
    let bridge = laptop.start(&["bridge", "--no-audio", "--join", code, "--name", "laptop"]);
    bridge.notes("joined").await;
    bridge
}

#[tokio::test]
async fn a_laptop_pairs_with_a_lone_server_until_it_is_revoked() {
    let server = Home::new().await;
    let mut laptop = server.another();
    server.run(&["pair"]).await.failed(&["start `jarvis core`"]);
    let core = server.start(&["core", "--link", "127.0.0.1:0"]);
    core.notes("is up").await;
    let code = only(server.run(&["pair", "--json"]).await.succeeded().column("code"));

    for (folder, lines) in [("outbox-earlier", "a line\n"), ("outbox-delivered", "")] {
        std::fs::create_dir_all(laptop.path(folder)).unwrap();
        std::fs::write(laptop.path(folder).join("1.jsonl"), lines).unwrap();
    }

    let first = joined(&laptop, &code).await;
    assert_eq!(laptop.path("pairing.json").metadata().unwrap().permissions().mode() & 0o077, 0);
    let mut second = laptop.start(&["bridge", "--no-audio"]);
    let first = first.exit().await;
    assert!(!first.stderr.contains("outbox-delivered"), "{}", first.stderr);
    first.failed(&["outbox-earlier holds lines", "a newer link"]);
    second.type_line(CHAT).await;
    second.prints(Script::CHAT_REPLY).await;
    assert!(!laptop.path("jarvis.db").exists());

    assert_eq!(server.run(&["devices", "list", "--json"]).await.succeeded().column("name"), ["laptop"]);
    server.run(&["devices", "revoke", "tablet"]).await.failed(&["no device `tablet`"]);
    assert_has(&server.run(&["devices", "revoke", "laptop"]).await.succeeded().stdout, &["revoked"]);
    second.exit().await.failed(&["revoked"]);
    laptop.start(&["bridge", "--no-audio"]).exit().await.failed(&["revoked"]);
    core.end_with(Signal::SIGTERM).await.succeeded();
    laptop.env.push(("JARVIS_MODELS", laptop.path("no-models").into()));
    assert_has(&laptop.run(&["doctor"]).await.stdout, &["problem pairing", "nothing listens at"]);
}

#[tokio::test]
async fn a_bad_code_is_refused_with_the_cause() {
    let Some(cluster) = Cluster::start(&["a"]).await else { return };
    let join = async |code: &str| cluster.laptop.run(&["bridge", "--no-audio", "--join", code]).await;
    let (brief, code) = (cluster.code(&["--seconds", "1"]).await, cluster.code(&[]).await);
    let changed = |place: usize| {
        let letter = if &code[place..=place] == "A" { "C" } else { "A" };
        format!("{}{letter}{}", &code[..place], &code[place + 1..])
    };

    join(&changed(code.len() - 1)).await.failed(&["the pairing code is wrong"]);
    join(&changed(code.find('/').unwrap() + 1)).await.failed(&["not the Core that the pairing code names"]);
    join(&code.replace(&cluster.link("a").to_string(), &cluster.gateway("a").to_string()))
        .await
        .failed(&["cannot pair"]);
    join("12345").await.failed(&["not a pairing code"]);
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    join(&brief).await.failed(&["expired"]);
    assert!(!cluster.laptop.path("pairing.json").exists());

    let mut bridge = joined(&cluster.laptop, &code).await;
    join(&code).await.failed(&["has been used"]);
    bridge.type_line(CHAT).await;
    bridge.prints(Script::CHAT_REPLY).await;
}

#[tokio::test]
async fn a_bridge_moves_to_any_live_node() {
    let Some(mut cluster) = Cluster::start(THREE).await else { return };
    let mut bridge =
        joined(&cluster.laptop, &cluster.code(&["--address", &cluster.link("a").to_string()]).await).await;
    let listed = cluster.snapshot().await.remove(3);
    assert_eq!((&listed["name"], &listed["address"]), (&"owner/laptop".into(), &"through a".into()));
    cluster.run(&["inspect", "--restart", "owner/laptop", "Bridge"]).await.succeeded();

    cluster.kill("a").await;
    cluster.freeze("b");
    bridge.type_line(CHAT).await;

    bridge.prints(Script::CHAT_REPLY).await;
}

#[tokio::test]
async fn what_was_heard_offline_arrives_in_order_with_its_times() {
    let Some(mut cluster) = Cluster::start(&["a"]).await else { return };
    joined(&cluster.laptop, &cluster.code(&[]).await).await.end_with(Signal::SIGTERM).await;
    cluster.terminate("a").await;
    record(&cluster.laptop.path("talk.wav"), COLLEAGUE, &MEETING[1..3]).await;
    let offline = cluster.laptop.start(&["bridge", "talk.wav"]);
    let device = raw_link::pairing_file(&cluster.laptop)["device"].as_str().unwrap().to_owned();
    let is_kept = async || {
        let mut files = std::fs::read_dir(cluster.laptop.path(&format!("outbox-{device}"))).ok()?.flatten();
        files
            .any(|file| std::fs::read_to_string(file.path()).is_ok_and(|kept| kept.contains("stops working")))
            .then_some(())
    };
    eventually("both lines to be on disk", is_kept).await;
    offline.end_with(Signal::SIGKILL).await;

    let back_at = Timestamp::now();
    cluster.nodes.start("a").await;
    let mut watcher =
        TestClient::join(&cluster.dialer("a"), Join::Latest(SessionType::Background), None).await;
    let _bridge = cluster.laptop.start(&["bridge", "--no-audio"]);

    let (first, second) = (watcher.next_message(Role::User).await, watcher.next_message(Role::User).await);
    assert_has(&first.text, &["bug"]);
    assert_has(&second.text, &["stops working"]);
    assert!(first.time < second.time && first.time < back_at, "{first:?}\n{second:?}");
}
