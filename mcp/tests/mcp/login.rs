//! OAuth, against an authorisation server on loopback.

use std::time::Duration;

use jarvis_mcp::{McpClient, NewServer, OAuth, PendingLogin};
use jarvis_protocol::ToolResult;
use jarvis_testkit::{HostedMcp, eventually};
use serde_json::json;
use tokio::net::TcpStream;

use crate::support::*;

async fn added() -> (HostedMcp, Home) {
    let (hosted, home) = (HostedMcp::start(&["write"]).await, Home::new());
    home.list().add(NewServer::http("work", &hosted.url()), false).unwrap();
    (hosted, home)
}

async fn logged_in() -> (HostedMcp, Home) {
    let (hosted, home) = added().await;
    log_in(&home.server("work"), OAuth::default()).await.unwrap();
    (hosted, home)
}

async fn write(client: &McpClient) -> ToolResult {
    client.call("write", json!({}), PATIENCE).await
}

fn own_client() -> OAuth {
    let (id, secret) = HostedMcp::CLIENT;
    OAuth { client_id: Some(id.into()), client_secret: Some(secret.into()), ..OAuth::default() }
}

#[tokio::test]
async fn a_login_registers_is_sealed_and_serves_both_revisions() {
    let (hosted, home) = added().await;
    assert_has(&home.refusal("work").await, "jarvis mcp login work");
    log_in(&home.server("work"), OAuth::default()).await.unwrap();
    assert_eq!(hosted.state().authorisation["scope"], "tools");
    home.assert_lacks("access-token");
    home.assert_lacks("refresh-token");
    for new_revision in [false, true] {
        hosted.set(|state| state.new_revision = new_revision);
        output(write(&home.connect("work").await).await);
    }
    assert_eq!((hosted.state().calls.len(), hosted.state().refreshes), (2, 0));
}

#[tokio::test]
async fn a_given_client_is_remembered_for_refreshes_and_for_the_next_login() {
    let (hosted, home) = added().await;
    hosted.set(|state| state.no_registration = true);
    let work = home.server("work");
    assert_has(&log_in(&work, OAuth::default()).await.unwrap_err(), "--client-id");
    let mistyped = OAuth { client_secret: Some("mistyped".into()), ..own_client() };
    assert_has(&log_in(&work, mistyped).await.unwrap_err(), "invalid_client");

    log_in(&work, OAuth { port: Some(0), scopes: vec!["read".into()], ..own_client() }).await.unwrap();
    home.assert_lacks(HostedMcp::CLIENT.1);
    hosted.expire_tokens(0);
    output(write(&home.connect("work").await).await);
    log_in(&work, OAuth::default()).await.unwrap();
    let asked = hosted.state().authorisation;
    assert!(asked["scope"] == "read" && asked["redirect_uri"].starts_with("http://localhost:"), "{asked:?}");
}

#[tokio::test]
async fn an_imported_entry_may_name_its_client() {
    let (hosted, home) = added().await;
    let (id, secret) = HostedMcp::CLIENT;
    let oauth = json!({ "clientId": id, "clientSecret": secret, "scopes": "a b" });
    import(home.path(), json!({ "work": { "url": hosted.url(), "oauth": oauth } }).to_string()).unwrap();
    log_in(&home.server("work"), OAuth::default()).await.unwrap();
    let asked = hosted.state().authorisation;
    assert_eq!((&*asked["client_id"], &*asked["scope"]), (id, "a b"));
}

#[tokio::test]
async fn a_token_that_expires_under_two_calls_is_refreshed_once_and_stored() {
    for share_a_client in [true, false] {
        let (hosted, home) = logged_in().await;
        let one = home.connect("work").await;
        let other = if share_a_client { one.clone() } else { home.connect("work").await };
        hosted.expire_tokens(2);
        let (first, second) = tokio::join!(write(&one), write(&other));
        assert_eq!((output(first), output(second)), (json!({}), json!({})));
        output(write(&home.connect("work").await).await);
        assert_eq!((hosted.state().refreshes, hosted.state().calls.len()), (1, 3));

        // Only the stored refresh token is still good.
        hosted.expire_tokens(0);
        output(write(&one).await);
        assert_eq!(hosted.state().refreshes, 2);
    }
}

#[tokio::test]
async fn a_token_at_the_end_of_its_life_is_refreshed_before_it_is_refused() {
    let (hosted, home) = added().await;
    hosted.set(|state| state.token_seconds = Some(0));
    log_in(&home.server("work"), OAuth::default()).await.unwrap();
    let refusals = hosted.state().refusals;
    hosted.set(|state| state.token_seconds = None);
    hosted.expire_tokens(0);
    output(write(&home.connect("work").await).await);
    assert_eq!((hosted.state().refreshes, hosted.state().refusals), (1, refusals));
}

#[tokio::test]
async fn a_caller_who_gives_up_during_a_refresh_loses_no_token() {
    let (hosted, home) = logged_in().await;
    let client = home.connect("work").await;
    hosted.set(|state| state.holds_refreshes = true);
    hosted.expire_tokens(0);
    tokio::select! {
        result = write(&client) => panic!("{result:?}"),
        () = eventually("the refresh", async || (hosted.state().refreshes == 1).then_some(())) => {}
    }
    client.close().await;
    hosted.set(|state| state.holds_refreshes = false);
    output(write(&home.connect("work").await).await);
    assert_eq!((hosted.state().refreshes, hosted.state().calls.len()), (1, 1));
}

#[tokio::test]
async fn an_expired_login_names_the_server_and_the_command_and_a_new_one_mends_it() {
    let (hosted, home) = logged_in().await;
    let (config, client) = (home.server("work"), home.connect("work").await);
    hosted.expire_tokens(0);
    hosted.set(|state| state.refresh_token = None);
    let ToolResult::NotSent { error } = write(&client).await else { panic!("it was sent") };
    for error in [error, home.refusal("work").await] {
        assert_has(&error, "MCP server \"work\"");
        assert_has(&error, "its login has expired. Run `jarvis mcp login work`");
    }
    assert_eq!((hosted.state().refreshes, hosted.state().calls.len()), (1, 0));

    // A running Core connects again with the configuration that it started with.
    log_in(&home.server("work"), OAuth::default()).await.unwrap();
    output(write(&McpClient::connect(&config, PATIENCE).await.unwrap()).await);
}

#[tokio::test]
async fn an_authorisation_server_that_is_down_does_not_end_the_login() {
    let (hosted, home) = logged_in().await;
    hosted.expire_tokens(0);
    hosted.set(|state| state.token_endpoint_down = true);
    assert_has(&home.refusal("work").await, "its login cannot be renewed");
    hosted.set(|state| state.token_endpoint_down = false);
    output(write(&home.connect("work").await).await);
}

#[tokio::test]
async fn a_call_that_may_have_run_is_not_sent_again_and_its_error_holds_no_token() {
    for status in [400, 403, 429, 500] {
        let (hosted, home) = logged_in().await;
        let client = home.connect("work").await;
        hosted.set(|state| state.call_status = Some(status));
        let result = format!("{:?}", write(&client).await);
        assert!(!result.contains("Succeeded") && !result.contains("access-token"), "{result}");
        assert_eq!((hosted.state().calls.len(), hosted.state().refreshes), (1, 0), "{status}");
    }
}

#[tokio::test]
async fn a_login_goes_to_no_other_address_than_its_own() {
    let (hosted, home) = logged_in().await;
    let other = HostedMcp::start(&["write"]).await;
    other.set(|state| state.access_tokens = hosted.state().access_tokens);
    import(home.path(), json!({ "work": { "url": other.url() } }).to_string()).unwrap();
    assert_has(&home.refusal("work").await, "wants credentials");
}

#[tokio::test]
async fn stray_visits_to_the_redirect_are_turned_away() {
    let (_hosted, home) = added().await;
    let login = PendingLogin::begin(&home.server("work"), OAuth::default()).await.unwrap();
    let page: reqwest::Url = login.page().parse().unwrap();
    let redirect = page.query_pairs().find(|(name, _)| name == "redirect_uri").unwrap().1.into_owned();
    let (finished, ()) = tokio::join!(login.finish(PATIENCE), async {
        let _silent = TcpStream::connect(redirect.split('/').nth(2).unwrap()).await.unwrap();
        assert_has(&HostedMcp::browse(&format!("{redirect}?code=old&state=old")).await, "not the login");
        assert_has(&HostedMcp::browse(page.as_str()).await, "You can close this page");
    });
    finished.unwrap();
}

#[tokio::test]
async fn a_login_that_is_declined_or_left_keeps_the_earlier_one() {
    let (hosted, home) = logged_in().await;
    let work = home.server("work");
    hosted.set(|state| state.user_declines = true);
    assert_has(&log_in(&work, OAuth::default()).await.unwrap_err(), "not approved (access_denied)");
    let left = PendingLogin::begin(&work, OAuth::default()).await.unwrap();
    assert_has(&left.finish(Duration::from_millis(10)).await.unwrap_err().to_string(), "nobody approved it");
    output(write(&home.connect("work").await).await);
}

#[tokio::test]
async fn a_server_that_has_no_login_says_what_to_do_instead() {
    let jira = jarvis_testkit::LoopbackJira::start().await;
    for (entry, said) in [(json!({ "command": "sh" }), "--secret"), (json!({ "url": jira.url() }), "--token")]
    {
        assert_has(&log_in(&server(entry), OAuth::default()).await.unwrap_err(), said);
    }
}
