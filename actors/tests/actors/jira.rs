//! The real mcp-atlassian, in front of a Jira that misbehaves.

use jarvis_protocol::*;
use jarvis_testkit::{JiraFault::*, Script, ScriptedModel, SharedJira, TestClient};
use tokio::net::{TcpListener, TcpStream};

use crate::fixture::*;

async fn start(jira: &SharedJira) -> Running {
    Setup::new().with_jira(jira.mcp_config()).start().await
}

/// Jira creates the ticket, and holds its answer until Jarvis has given up on it.
async fn time_out_after_creating(jira: &mut SharedJira) -> (Running, TestClient, Input) {
    let mut setup = Setup::new().with_jira(jira.mcp_config());
    setup.mcp_settings.call_seconds = 8;
    let jarvis = setup.start().await;
    let mut client = jarvis.meeting().await;
    jira.set(HangAfterCreating);
    let input = client.tell(CREATE).await;
    assert_eq!(only(client.next_message(Role::Tool).await.tool_results).status(), CallStatus::Unknown);
    jira.clear(HangAfterCreating);
    (jarvis, client, input)
}

#[tokio::test]
async fn a_refused_create_is_reported_with_its_cause_though_the_model_writes_done() {
    let Some(mut jira) = SharedJira::take_turn().await else { return };
    let mut setup = Setup::new().with_jira(jira.mcp_config());
    setup.model = ScriptedModel::new(|request| {
        let mut request = request.clone();
        request.messages.last_mut().unwrap().text = "Done. Ticket JX-9 created.".into();
        match request.schema {
            Some(_) => Script::plausible(&request),
            None => Script::Text("Done. Ticket JX-9 created.".into()),
        }
    });
    let jarvis = setup.start().await;
    let mut client = jarvis.meeting().await;
    jira.set(Forbidden);

    let answer = client.ask(CREATE).await;

    answer.assert(Outcome::Failed, &["couldn't create", "do not have permission"]);
    assert!(!answer.text.contains("Done") && jira.issues().is_empty(), "{answer:?}");
}

#[tokio::test]
async fn a_ticket_whose_answer_times_out_is_found_by_its_marker() {
    let Some(mut jira) = SharedJira::take_turn().await else { return };
    let (_jarvis, mut client, input) = time_out_after_creating(&mut jira).await;

    let answer = client.answer_to(&input).await;

    answer.assert(Outcome::Completed, &["Done", &only(jira.issues()).key]);
    assert_eq!(jira.create_requests(), 1);
}

#[tokio::test]
async fn while_search_lags_jarvis_is_not_sure_and_sends_nothing_again() {
    let Some(mut jira) = SharedJira::take_turn().await else { return };
    jira.set(SearchLags);
    let (_jarvis, mut client, input) = time_out_after_creating(&mut jira).await;

    let answer = client.answer_to(&input).await;
    answer.assert(Outcome::Failed, &["not sure"]);
    assert!(!answer.text.contains("Done"), "{answer:?}");
    client.ask(CREATE).await.assert(Outcome::Asked, &["duplicate"]);
    client.ask("No.").await.assert(Outcome::Cancelled, &[]);

    jira.clear(SearchLags);
    let news = client.next_message(Role::Assistant).await.text;
    assert!(news.contains(&only(jira.issues()).key), "{news}");
    assert_eq!(jira.create_requests(), 1);
}

#[tokio::test]
async fn fields_that_jira_requires_are_asked_for_and_then_one_ticket_exists() {
    let Some(mut jira) = SharedJira::take_turn().await else { return };
    let jarvis = start(&jira).await;
    let mut client = jarvis.meeting().await;
    jira.set(RequiresComponents);
    jira.set(RequiresTeam);

    client.ask(CREATE).await.assert(Outcome::Asked, &["Component"]);
    client.ask("Web").await.assert(Outcome::Asked, &["Team"]);
    assert!(jira.issues().is_empty());
    let answer = client.ask("Payments").await;

    let issue = only(jira.issues());
    answer.assert(Outcome::Completed, &["Done", &issue.key]);
    assert_eq!(issue.fields["components"][0]["name"], "Web");
    assert_eq!(issue.fields["customfield_10050"]["value"], "Payments");
}

#[tokio::test]
async fn change_that_amends_the_ticket_in_jira_and_keeps_its_marker() {
    let Some(jira) = SharedJira::take_turn().await else { return };
    let jarvis = start(&jira).await;
    let mut client = jarvis.meeting().await;
    client.ask(CREATE).await.assert(Outcome::Completed, &["Done"]);
    let created = only(jira.issues());

    client.ask("Change the title to Paying fails.").await.assert(Outcome::Asked, &[&created.key]);
    assert_eq!(only(jira.issues()).summary, created.summary);
    client.ask("Yes.").await.assert(Outcome::Completed, &["Done", &created.key]);

    let amended = only(jira.issues());
    assert_eq!(amended.summary, "Paying fails");
    assert_eq!((amended.description, amended.labels), (created.description, created.labels));
}

#[tokio::test]
async fn a_cancel_during_a_create_ends_the_turn_and_the_next_one_works() {
    let Some(mut jira) = SharedJira::take_turn().await else { return };
    let jarvis = start(&jira).await;
    let mut client = jarvis.meeting().await;
    jira.set(HoldCreate);
    let input = client.tell(CREATE).await;
    jira.wait_for_create_request().await;

    client.send(ClientEvent::Cancel).await;

    client.answer_to(&input).await.assert(Outcome::Cancelled, &["may already have gone through"]);
    client.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
    jira.clear(HoldCreate);
    let news = client.next_message(Role::Assistant).await.text;
    assert!(news.contains(&only(jira.issues()).key), "{news}");
}

#[tokio::test]
async fn a_session_killed_during_a_create_does_not_send_it_again() {
    let Some(mut jira) = SharedJira::take_turn().await else { return };
    let jarvis = start(&jira).await;
    let mut client = jarvis.meeting().await;
    jira.set(HangAfterCreating);
    let input = client.tell(CREATE).await;
    jira.wait_for_create_request().await;

    kill_session(&client);

    assert_eq!(only(client.next_message(Role::Tool).await.tool_results).status(), CallStatus::Unknown);
    jira.clear(HangAfterCreating);
    client.answer_to(&input).await.assert(Outcome::Completed, &["Done", &only(jira.issues()).key]);
    assert_eq!(jira.create_requests(), 1);
}

#[tokio::test]
async fn a_cancel_while_the_server_is_still_starting_sends_nothing() {
    let Some(jira) = SharedJira::take_turn().await else { return };
    // The server's start lasts until this relay accepts.
    let relay = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let jarvis = Setup::new().with_jira(SharedJira::mcp_config_at(relay.local_addr().unwrap())).start().await;
    let mut client = jarvis.meeting().await;
    let input = client.tell(CREATE).await;
    let is_waiting = async || jarvis.tools_started(&client).await.pop();
    jarvis_testkit::eventually("the create to wait for the server", is_waiting).await;

    client.send(ClientEvent::Cancel).await;
    assert_eq!(client.answer_to(&input).await.outcome, Outcome::Cancelled);
    let result = only(client.next_message(Role::Tool).await.tool_results);
    assert!(matches!(result, ToolResult::NotSent { .. }), "{result:?}");

    let server = jira.address();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = relay.accept().await {
            let mut far = TcpStream::connect(server).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
        }
    });
    client.ask(SEARCH).await.assert(Outcome::Completed, &[]);
    assert_eq!(jira.create_requests(), 0);
    // Nothing is in doubt, so there is no warning of a duplicate.
    client.ask(CREATE).await.assert(Outcome::Completed, &["Done"]);
    only(jira.issues());
}
