//! A page on one node follows and steers what happens on another.

use jarvis_testkit::ChangeFeed;
use serde_json::json;

use super::*;

#[tokio::test]
async fn changes_and_switches_cross_the_cluster() {
    let Some(mut cluster) = Cluster::start(&["a", "b"]).await else { return };
    let mut user = cluster.chat("b", "b").await;
    let mut hello = TestClient::hello(Join::Session(user.session.id), None);
    hello.capabilities.push(capability::SPEECH_OUTPUT.into());
    let mut speaker = TestClient::greet(&cluster.dialer("b"), hello).await;
    let api = cluster.rest_client("a");
    let mut feed = ChangeFeed::open(cluster.gateway("a"), &cluster.access_token("a").await).await;

    let off = json!({ "capability": capability::SPEECH_OUTPUT, "on": false });
    api.post::<Value>(&format!("connections/{}/switch", speaker.connection), &off).await.unwrap();
    let withheld = ServerEvent::Withheld { capabilities: vec![capability::SPEECH_OUTPUT.into()] };
    speaker.until(|event| (event == withheld).then_some(())).await;

    user.ask("Remind me tomorrow to stretch.").await;
    feed.until(&[Topic::Turns]).await;
    let status = format!("sessions/{}/status", user.session.id);
    let paused: Session = api.post(&status, &json!({ "status": "PAUSED" })).await.unwrap();
    assert_eq!(paused.status, SessionStatus::Paused);

    let pairing: Pairing = cluster.rest_client("b").post("devices/pair", &()).await.unwrap();
    let _bridge = pairing::joined(&cluster.laptop, &pairing.code).await;
    feed.until(&[Topic::Devices]).await;
    assert_eq!(api.get::<serde_json::Value>("devices").await.unwrap()["items"][0]["name"], "laptop");

    cluster.kill("b").await;
    // Nothing else sends this one: it shows that the page is told to read everything again.
    feed.until(&[Topic::Account, Topic::Cluster]).await;
}
