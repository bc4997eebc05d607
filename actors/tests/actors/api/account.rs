use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_profile_and_preferences_are_checked_and_hold_in_the_next_turn() {
    let jarvis = Served::start(Setup::new()).await;
    let (api, mut user) = (&jarvis.api, jarvis.chat().await);
    for (route, body) in [
        ("me/profile", json!({ "name": " " })),
        ("me/profile", json!({ "name": "Ada", "avatar": "https://example.com/a.png" })),
        ("me/profile", json!({ "name": "Ada", "avatar": "data:image/svg+xml;base64,AAAA" })),
        ("me/preferences", json!({ "language_model": "huge" })),
        ("me/preferences", json!({ "agent_models": { "butler": "default" } })),
        ("me/preferences", json!({ "time_zone": "Mars/Olympus" })),
        ("me/preferences", json!({ "voice": "/some/folder" })),
    ] {
        assert_eq!(refusal(api, route, body.clone()).await, ErrorCode::Malformed, "{body}");
    }
    assert_eq!(api.get::<Choices>("me/choices").await.unwrap().language_models, ["default"]);

    let profile = Profile { name: "Ada".into(), avatar: Some("data:image/png;base64,AAAA".into()) };
    api.post::<Me>("me/profile", &profile).await.unwrap();
    let agent_models = [("jira".into(), "default".into())].into();
    let preferences =
        Preferences { time_zone: Some("Asia/Kolkata".into()), agent_models, ..Default::default() };
    let me: Me = api.post("me/preferences", &preferences).await.unwrap();
    assert_eq!((me.user.profile, me.user.preferences, me.is_admin), (profile, preferences, true));
    let grace: Me = jarvis.api_of(jarvis.grace).get("me").await.unwrap();
    assert_eq!((grace.user.preferences, grace.is_admin), (Preferences::default(), false));

    user.ask("Remind me tomorrow at 9 am to stretch.").await.assert(Outcome::Completed, &[]);
    let due = only(jarvis.store.waiting_notices(jarvis.owner).await.unwrap()).due;
    assert!(due.to_string().ends_with("T03:30:00Z"), "{due}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_member_sees_and_revokes_their_own_devices_and_an_admin_any() {
    let jarvis = Served::start(Setup::new()).await;
    let (api, graces) = (&jarvis.api, jarvis.api_of(jarvis.grace));
    assert_eq!(refusal(api, "devices/pair", json!({})).await, ErrorCode::Unavailable);
    let pair = async |member, code: &str| {
        jarvis.store.add_pairing_code(member, code, Timestamp::MAX).await.unwrap();
        format!("devices/{}/revoke", jarvis.store.pair_device(code, "laptop").await.unwrap().id)
    };
    let (owners, hers, her_other) =
        (pair(jarvis.owner, "1").await, pair(jarvis.grace, "2").await, pair(jarvis.grace, "3").await);
    let mut feed = jarvis.feed(jarvis.grace).await;

    assert_eq!(refusal(&graces, &owners, json!({})).await, ErrorCode::NotFound);
    api.post::<()>(&hers, &()).await.unwrap();
    feed.until(&[Topic::Devices]).await;
    graces.post::<()>(&her_other, &()).await.unwrap();

    let listed = async |api: &RestClient| {
        let views = serde_json::from_value::<Vec<DeviceView>>(
            api.get::<Value>("devices").await.unwrap()["items"].take(),
        )
        .unwrap();
        json!(Vec::from_iter(views.iter().map(|view| (&view.username, view.device.revoked_at.is_some()))))
    };
    assert_eq!(listed(api).await, json!([["grace", true], ["grace", true], ["owner", false]]));
    assert_eq!(listed(&graces).await, json!([["grace", true], ["grace", true]]));
}
