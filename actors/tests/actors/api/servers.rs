use jarvis_mcp::ServerList;
use jarvis_testkit::{Generation, HostedMcp};

use super::*;

async fn start() -> Served {
    let jarvis = Served::start(Setup::new()).await;
    let home = jarvis.setup.home();
    jarvis.core.follow_mcp_list(ServerList::load(home).unwrap().with_key_file(home.join("key")));
    jarvis
}

async fn servers(api: &RestClient) -> Vec<ServerView> {
    api.get("servers").await.unwrap()
}

async fn once(api: &RestClient, name: &str, status: ServerStatus) -> ServerView {
    let is_it = |view: &ServerView| view.name == name && view.status == status;
    eventually(&format!("{name} to be {status:?}"), async || servers(api).await.into_iter().find(is_it)).await
}

#[tokio::test(flavor = "multi_thread")]
async fn only_an_admin_adds_a_server_and_only_one_that_answers() {
    let (jarvis, hosted) = (start().await, HostedMcp::start(&["write"]).await);
    let (api, graces, named) = (&jarvis.api, jarvis.api_of(jarvis.grace), json!({ "server": "work" }));
    let work = |url: &str, token: &str| json!({ "preset": "other", "name": "work", "values": { "url": url, "token": token } });
    let good = work(&hosted.url(), HostedMcp::TOKEN);
    // Owning a Workspace makes no admin.
    let elsewhere = jarvis.store.create_workspace("Elsewhere").await.unwrap();
    let owning = jarvis
        .api_of(jarvis.store.add_member(elsewhere, jarvis.grace.user, MemberRole::Owner).await.unwrap());
    for route in ["servers", "servers/policy", "servers/restart", "servers/remove"] {
        for caller in [&graces, &owning] {
            assert_eq!(refusal(caller, route, good.clone()).await, ErrorCode::Unauthorized, "{route}");
        }
    }
    assert_eq!(hosted.state().requests, 0);
    for (request, cause) in [
        (work(&hosted.url(), "a-mistyped-token"), "Check the token"),
        (work(&format!("{}?key=${{HOME}}", hosted.url()), ""), "Leave that out"),
        (json!({ "preset": "github" }), "this is missing: A personal access token"),
        (json!({ "preset": "sh" }), "the presets are jira"),
        (json!({ "preset": "other", "command": "sh" }), "unknown field"),
    ] {
        let Refusal { code, message, .. } = api.post::<Value>("servers", &request).await.unwrap_err();
        assert!(
            code == ErrorCode::Malformed && message.contains(cause) && !message.contains("mistyped"),
            "{message}"
        );
    }
    assert!(only(servers(api).await).is_built_in);

    assert_eq!(api.post::<ServerAdded>("servers", &good).await.unwrap().tools, Some(1));
    assert_eq!(only(once(&graces, "work", ServerStatus::Running).await.tools).name, "write");
    assert!(
        !std::fs::read_to_string(jarvis.setup.home().join("mcp.json")).unwrap().contains(HostedMcp::TOKEN)
    );
    assert_eq!(refusal(api, "servers", good).await, ErrorCode::Malformed);

    let (mut feed, requests) = (jarvis.feed(jarvis.grace).await, hosted.state().requests);
    api.post::<()>("servers/restart", &named).await.unwrap();
    feed.until(&[Topic::Tools]).await;
    once(api, "work", ServerStatus::Running).await;
    assert!(hosted.state().requests > requests);
    api.post::<()>("servers/remove", &named).await.unwrap();
    assert!(only(servers(api).await).is_built_in);
    for route in ["servers/remove", "servers/restart", "servers/login"] {
        assert_eq!(refusal(api, route, named.clone()).await, ErrorCode::NotFound, "{route}");
    }
    let presets: Vec<PresetView> = graces.get("presets").await.unwrap();
    assert!(presets.iter().flat_map(|preset| &preset.needs).all(|need| {
        need.is_secret == ["token", "secret"].iter().any(|word| need.name.to_lowercase().contains(word))
    }));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_is_saved_once_its_login_is_approved_and_a_members_login_is_their_own() {
    let (jarvis, hosted) = (start().await, HostedMcp::start(&["write"]).await);
    let (api, graces) = (&jarvis.api, jarvis.api_of(jarvis.grace));
    let request = json!({ "preset": "other", "name": "work", "values": { "url": hosted.url() } });
    for (user_declines, status) in [(true, ServerStatus::Failed), (false, ServerStatus::Running)] {
        hosted.set(|state| state.user_declines = user_declines);
        let added: ServerAdded = api.post("servers", &request).await.unwrap();
        once(api, "work", ServerStatus::NeedsLogin).await;
        HostedMcp::browse(&added.login_page.unwrap()).await;
        once(api, "work", status).await;
        assert_eq!(ServerList::load(jarvis.setup.home()).unwrap().has("work"), !user_declines);
    }

    let login: Value = graces.post("servers/login", &json!({ "server": "work" })).await.unwrap();
    HostedMcp::browse(login["page"].as_str().unwrap()).await;
    let home = jarvis.setup.home();
    let work = ServerList::load(home).unwrap().with_key_file(home.join("key")).server("work").unwrap();
    let owner_for = |member| work.for_member(member).unwrap().owner();
    let own = jarvis_mcp::Owner::User(jarvis.grace.user);
    eventually("her login", async || (owner_for(jarvis.grace) == own).then_some(())).await;
    assert_eq!(owner_for(jarvis.owner), jarvis_mcp::Owner::Home);
    once(&graces, "work", ServerStatus::Running).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_jira_and_its_policies_hold_in_a_session_that_is_already_open() {
    let (jarvis, hosted) = (start().await, HostedMcp::atlassian(Generation::V2).await);
    let (api, mut meeting) = (&jarvis.api, jarvis.meeting().await);
    let added: ServerAdded = api
        .post("servers", &json!({ "preset": "atlassian", "values": { "url": hosted.url() } }))
        .await
        .unwrap();
    assert!(!added.needs_restart);
    HostedMcp::browse(&added.login_page.unwrap()).await;
    once(api, "atlassian", ServerStatus::Running).await;
    let set = async |policy: Option<Policy>| {
        let request = json!({ "server": "atlassian", "tool": "jira_create_issue", "policy": policy });
        api.post::<()>("servers/policy", &request).await.unwrap();
        let tools = once(api, "atlassian", ServerStatus::Running).await.tools;
        assert_eq!(tools.iter().find(|tool| tool.name == "jira_create_issue").unwrap().policy, policy);
    };
    let unknown = json!({ "server": "atlassian", "tool": "jira_create_isue", "policy": "deny" });
    assert_eq!(refusal(api, "servers/policy", unknown).await, ErrorCode::NotFound);

    set(Some(Policy::Ask)).await;
    assert_eq!(meeting.ask(CREATE).await.outcome, Outcome::Asked);
    set(Some(Policy::Deny)).await;
    assert_eq!(meeting.ask("Yes").await.outcome, Outcome::Failed);
    assert!(hosted.jira().issues.is_empty());
    set(None).await;
    meeting.ask(CREATE).await.assert(Outcome::Completed, &["Done", "JX-1"]);
    assert_eq!((hosted.jira().issues.len(), jarvis.tickets().len()), (1, 0));
}
