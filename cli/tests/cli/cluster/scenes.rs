//! Scenes 1 and 2 without a break, on three Core nodes and a paired Bridge: Whisper, mcp-atlassian, OpenCode and
//! git are real. Jira, GitHub and the two language models are stand-ins.

use jarvis_testkit::{
    GithubEvent, GithubFault, LoopbackGithub, LoopbackJira, Move, Repository, ScriptedOpenCode,
    VirtualDesktop, has_mcp_atlassian,
};
use nix::sys::signal::Signal;

use super::*;

const BRANCH: &str = "jarvis/JX-412";

#[tokio::test(flavor = "multi_thread")]
async fn an_overheard_bug_becomes_a_ticket_a_fix_and_a_pull_request_in_the_browser() {
    play(false).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn with_nodes_killed_on_the_way_there_is_still_one_ticket_and_one_pull_request() {
    play(true).await;
}

async fn play(kills: bool) {
    if !has_mcp_atlassian() || !VirtualDesktop::is_supported() {
        return;
    }
    let Some(mut cluster) = Cluster::prepare(THREE, &ScriptedModel::new(Script::plausible)).await else {
        return;
    };
    let moves = vec![Move::read(Repository::FILE), Move::Hold, Move::fix()];
    let Some(opencode) = ScriptedOpenCode::start(moves).await else { return };
    let (jira, github) = (LoopbackJira::with_projects(&["JX"], 412).await, LoopbackGithub::start().await);
    let (repository, desktop) = (Repository::create(), VirtualDesktop::start().unwrap());
    github.use_remote(repository.remote());
    github.set(GithubFault::HangAfterCreating);
    let mut servers = jira.mcp_config();
    servers["mcpServers"]["github"] = github.mcp_config()["mcpServers"]["github"].take();
    cluster.use_mcp_servers(&servers);
    let secret = LoopbackGithub::SECRET;
    cluster.configure(&format!(
        "[tickets]\nprojects = [\"JX\"]\n[gateway.webhooks]\ngithub_secret = \"{secret}\""
    ));
    cluster.start_all().await;
    cluster.linked(THREE).await;
    cluster.laptop.env.extend(desktop.env());
    cluster.laptop.configure(&format!("{}\n{}", opencode.settings(), repository.settings("JX")));
    // The stand-in's pages are not on the remote's host, so the device would ask before it opens one.
    cluster.laptop.run(&["consent", "allow", "open_url"]).await.succeeded();
    let order = "Jarvis, did you get that? Create a ticket for the bug he described. Project is J-X.";
    record(&cluster.laptop.path("talk.wav"), COLLEAGUE, &MEETING).await;
    record(&cluster.laptop.path("order.wav"), USER, &[order]).await;
    let code = cluster.code(&["--address", &cluster.link("a").to_string()]).await;
    let mut bridge =
        cluster.laptop.start(&["bridge", "--join", &code, "--name", "laptop", "talk.wav", "order.wav"]);

    bridge.prints("Done. Ticket JX-412 created. Want me to spin up an agent to fix it?").await;
    bridge.type_line("yes").await;
    bridge.prints("On it. OpenCode is working on JX-412").await;
    opencode.held().await;
    assert_has(&only(opencode.prompts()), &["JX-412", "Overheard", "Safari"]);
    bridge.type_line(CHAT).await;
    bridge.prints(Script::CHAT_REPLY).await;
    bridge.type_line("How is it going?").await;
    bridge.prints("Its last step").await;
    // The run's end would take the place of progress that has not been told yet.
    let is_progress = |line: &str| line.contains("system") && line.contains(Repository::FILE);
    eventually("its progress", async || bridge.printed().lines().any(is_progress).then_some(())).await;

    if kills {
        // The Bridge's own node, so that the run ends with the link down or just back.
        cluster.kill("a").await;
    }
    opencode.release();
    github.wait_for_pulls(1).await;
    let (session, owner) = only(cluster.owners().await.into_iter().collect());
    let bystander = if owner == "b" { "c" } else { "b" };
    let (pull, gateway) = (only(github.pulls()), cluster.gateway(bystander).to_string());
    // The tool's reply is still held back, so the webhook beats it.
    for _delivery in 0..2 {
        github.send_webhook(&gateway, pull.number, GithubEvent::Opened).await;
    }
    if kills {
        cluster.kill(&owner).await;
    }
    github.clear(GithubFault::HangAfterCreating);

    bridge.prints("PR is up. Want me to open it in the browser?").await;
    bridge.type_line("yes").await;
    assert_eq!(eventually("the browser", async || desktop.opened_urls().pop()).await, pull.url);
    github.send_webhook(&gateway, pull.number, GithubEvent::Merged).await;
    bridge.prints("merged").await;
    println!("{}", bridge.end_with(Signal::SIGTERM).await.succeeded().stdout);

    let history = cluster.history(bystander, session).await;
    assert_eq!(history.iter().filter(|message| message.text.starts_with("PR is up")).count(), 1);
    assert!(
        history.iter().any(|message| message.role == Role::System && message.text.contains(Repository::FILE))
    );
    assert_eq!(github.calls().iter().filter(|(tool, _)| tool == "create_pull_request").count(), 1);
    assert_eq!((jira.create_requests(), pull.head.as_str(), pull.base.as_str()), (1, BRANCH, "main"));
    assert_has(&only(only(jira.issues()).comments), &[&pull.url]);
    assert_has(&pull.body, &[&format!("{}/browse/JX-412", jira.url()), "The tests pass"]);
    assert_has(&repository.remote_file(BRANCH, Repository::FILE), &[Repository::FIX]);
    assert_has(&repository.remote_file("main", Repository::FILE), &[Repository::BUG]);
    assert_eq!(repository.git(&["status", "--short", "--branch"]), "## main");
}
