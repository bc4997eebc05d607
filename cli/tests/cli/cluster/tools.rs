//! A WebSocket client's tools, called from a Session on another node.

use serde_json::json;

use super::*;

const WHICH_WINDOW: &str = "Which window am I in?";

async fn provider(cluster: &Cluster, entry: &str) -> TestClient {
    let tool = ToolSchema {
        name: "get_active_window".into(),
        description: "The window that has the focus.".into(),
        input_schema: json!({ "type": "object", "properties": {} }),
    };
    let mut hello = Hello { tools: vec![tool], ..TestClient::hello(Join::New(SessionType::Chat), None) };
    hello.capabilities.push(capability::CONSENT.into());
    TestClient::greet(&cluster.dialer(entry), hello).await
}

async fn next_call(provider: &mut TestClient) -> CallId {
    provider
        .until(|event| if let ServerEvent::ToolCall(request) = event { Some(request.call) } else { None })
        .await
}

fn window(call: CallId, title: &str) -> ClientEvent {
    let output = json!({ "title": title, "application": "Editor" });
    ClientEvent::ToolResult { call, result: ToolResult::Succeeded { output } }
}

#[tokio::test]
async fn tools_come_and_go_with_their_connection() {
    let Some(cluster) = Cluster::start(&["a", "b"]).await else { return };
    for provider_node in ["a", "b"] {
        let mut user = cluster.chat("a", "a").await;
        user.ask(WHICH_WINDOW).await.assert(Outcome::Failed, &["Bridge"]);
        let mut provider = provider(&cluster, provider_node).await;

        let asked = user.tell(WHICH_WINDOW).await;
        let call = next_call(&mut provider).await;
        user.send(window(call, "Not asked")).await;
        provider.send(window(call, "Minutes")).await;
        user.answer_to(&asked).await.assert(Outcome::Completed, &["Minutes"]);

        let asked = user.tell(WHICH_WINDOW).await;
        let call = next_call(&mut provider).await;
        user.send(ClientEvent::Cancel).await;
        provider.until(|event| (event == ServerEvent::ToolCancelled { call }).then_some(())).await;
        assert_eq!(user.answer_to(&asked).await.outcome, Outcome::Cancelled);

        let asked = user.tell(WHICH_WINDOW).await;
        next_call(&mut provider).await;
        provider.leave().await;
        assert_eq!(user.answer_to(&asked).await.outcome, Outcome::Failed);
    }
}

#[tokio::test]
async fn a_node_that_is_stopping_waits_for_a_call_under_way() {
    let Some(mut cluster) = Cluster::start(&["a", "b"]).await else { return };
    let (mut user, mut provider) = (cluster.chat("a", "b").await, provider(&cluster, "a").await);
    let idle = cluster.chat("a", "b").await;
    let asked = user.tell(WHICH_WINDOW).await;
    let call = next_call(&mut provider).await;

    cluster.begin_terminating("b");
    let has_begun =
        async || cluster.owners().await.get(&idle.session.id).filter(|owner| *owner == "a").map(drop);
    eventually("the handover to begin", has_begun).await;
    provider.send(window(call, "Minutes")).await;

    user.answer_to(&asked).await.assert(Outcome::Completed, &["Minutes"]);
    assert!(cluster.exited("b").await.success());
}
