//! A device's switches, calls and code runs.

use super::*;

pub const WHICH_WINDOW: &str = "Which window am I in?";
const WINDOW: &str = "get_active_window";

pub async fn laptop(jarvis: &Served, also: &[&str]) -> TestClient {
    let tool = |name: &str| ToolSchema {
        name: name.into(),
        description: name.into(),
        input_schema: json!({ "type": "object" }),
    };
    let capabilities =
        [capability::CONSENT, capability::SPEECH_OUTPUT].iter().chain(also).map(|name| name.to_string());
    let hello = Hello {
        link_id: "laptop".into(),
        capabilities: capabilities.collect(),
        tools: vec![tool(WINDOW), tool(code_tool::LIST)],
        ..TestClient::hello(Join::Latest(SessionType::Chat), None)
    };
    TestClient::greet(&jarvis.core.dialer(jarvis.owner), hello).await
}

pub fn code_run(session: SessionId) -> CodeRun {
    serde_json::from_value(json!({
        "id": RunId::generate(), "session": session, "ticket": "JX-1", "title": "Cart", "agent": "OpenCode",
        "branch": "jx-1", "base": "main", "worktree": "/w", "started": Timestamp::now(), "is_pushed": false,
        "state": { "state": "working", "activity": "edit cart.js" },
    }))
    .unwrap()
}

async fn withheld(device: &mut TestClient) -> Vec<String> {
    device
        .until(
            |event| {
                if let ServerEvent::Withheld { capabilities } = event { Some(capabilities) } else { None }
            },
        )
        .await
}

async fn answer_call(device: &mut TestClient, output: Value) {
    let call = device
        .until(|event| if let ServerEvent::ToolCall(request) = event { Some(request.call) } else { None })
        .await;
    device.send(ClientEvent::ToolResult { call, result: ToolResult::Succeeded { output } }).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_switch_holds_at_once_and_after_a_reconnect() {
    let jarvis = Served::start(Setup::new()).await;
    let (api, graces, mut device) = (&jarvis.api, jarvis.api_of(jarvis.grace), laptop(&jarvis, &[]).await);
    assert_eq!(withheld(&mut device).await, [""; 0]);
    let route = |device: &TestClient| format!("connections/{}/switch", device.connection);
    let switch = |capability, on| json!({ "capability": capability, "on": on });
    assert_eq!(graces.get("connections").await, Ok(json!([])));
    assert_eq!(refusal(&graces, &route(&device), switch(WINDOW, false)).await, ErrorCode::NotFound);
    assert_eq!(refusal(api, &route(&device), switch(capability::CONSENT, false)).await, ErrorCode::Malformed);

    let view: ConnectionView = api.post(&route(&device), &switch(WINDOW, false)).await.unwrap();
    assert_eq!(
        json!(view.switches),
        json!([switch("speech_output", true), switch(WINDOW, false), switch(code_tool::LIST, true)])
    );
    assert_eq!(api.get("connections").await, Ok(vec![view]));
    assert_eq!(withheld(&mut device).await, [WINDOW]);
    let mut user = jarvis.chat().await;
    assert_eq!(user.ask(WHICH_WINDOW).await.outcome, Outcome::Failed);
    device.leave().await;

    let mut device = laptop(&jarvis, &[]).await;
    assert_eq!(withheld(&mut device).await, [WINDOW]);
    api.post::<Value>(&route(&device), &switch(WINDOW, true)).await.unwrap();
    assert_eq!(withheld(&mut device).await, [""; 0]);
    let asked = user.tell(WHICH_WINDOW).await;
    answer_call(&mut device, json!({ "title": "Minutes", "application": "Editor" })).await;
    user.answer_to(&asked).await.assert(Outcome::Completed, &["Minutes"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn during_a_call_notices_wait_and_runs_can_still_be_read() {
    let jarvis = Served::start(Setup::new()).await;
    let (mut device, mut feed) =
        (laptop(&jarvis, &[capability::IN_CALL]).await, jarvis.feed(jarvis.owner).await);
    let mut user = jarvis.beside(&device).await;
    let run = code_run(device.session.id);
    let report = async |device: &mut TestClient| {
        device.send(ClientEvent::Report { report: ReportId::generate(), run: run.clone().into() }).await;
        device.until(|event| matches!(event, ServerEvent::Reported { .. }).then_some(())).await;
        assert!(jarvis.store.deliveries(Timestamp::now()).await.unwrap().is_empty());
        assert_eq!(jarvis.store.waiting_notices(jarvis.owner).await.unwrap().len(), 1);
    };

    report(&mut device).await;
    feed.until(&[Topic::Runs]).await;
    let listed = json!(CodeRuns { projects: vec![], runs: vec![run.clone()] });
    let (runs, ()) = tokio::join!(jarvis.api.get("runs"), answer_call(&mut device, listed));
    assert_eq!(runs, Ok(vec![RunView { device: "laptop".into(), run: run.clone() }]));
    assert_eq!(jarvis.api_of(jarvis.grace).get("runs").await, Ok(json!([])));

    device.send(ClientEvent::InCall { in_call: false }).await;
    assert!(user.next_message(Role::System).await.text.contains("edit cart.js"));
    device.send(ClientEvent::InCall { in_call: true }).await;
    report(&mut device).await;
    device.leave().await;
    assert!(user.next_message(Role::System).await.text.contains("edit cart.js"));
}
