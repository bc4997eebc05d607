//! Invitations, roles, removal, passwords and API tokens.

use super::*;

const PASSWORD: &str = "correct horse";

async fn invite(jarvis: &Served, role: &str) -> NewInvitation {
    jarvis.api.post("invitations", &json!({ "role": role })).await.unwrap()
}

async fn join(jarvis: &Served, code: &str, username: &str, password: &str) -> (u16, Value) {
    jarvis
        .request(None, "POST join", &json!({ "code": code, "username": username, "password": password }))
        .await
}

async fn joined(jarvis: &Served, username: &str, role: &str) -> Tokens {
    let code = invite(jarvis, role).await.code;
    serde_json::from_value(join(jarvis, &code, username, PASSWORD).await.1).unwrap()
}

async fn status(jarvis: &Served, token: &str, route: &str, body: Value) -> u16 {
    jarvis.request(Some(token), route, &body).await.0
}

#[tokio::test(flavor = "multi_thread")]
async fn an_invitation_admits_one_person_and_a_failed_try_does_not_spend_it() {
    let jarvis = Served::start(Setup::new()).await;
    let (code, withdrawn) = (invite(&jarvis, "admin").await.code, invite(&jarvis, "member").await);
    jarvis.api.post::<()>(&format!("invitations/{}/withdraw", withdrawn.invitation.id), &()).await.unwrap();
    assert_eq!(join(&jarvis, &withdrawn.code, "alan", PASSWORD).await.0, 404);
    for (username, password, expected) in
        [("grace", PASSWORD, 403), ("alan", "short", 400), (" ", PASSWORD, 400)]
    {
        assert_eq!(join(&jarvis, &code, username, password).await.0, expected, "{username}");
    }

    let shouted = format!(" {} ", code.to_uppercase());
    let (alan, zoe) =
        tokio::join!(join(&jarvis, &shouted, "alan", PASSWORD), join(&jarvis, &shouted, "zoe", PASSWORD));
    assert_eq!((alan.0.min(zoe.0), alan.0.max(zoe.0)), (200, 404));
    assert_eq!(jarvis.store.accounts().await.unwrap().len(), 3);
    assert_eq!(jarvis.api.get("invitations").await, Ok(json!({ "items": [], "next": null })));

    let first: Value = jarvis.api.get("members?limit=2").await.unwrap();
    assert_eq!(
        (&first["items"][0]["role"], &first["items"][1]["username"]),
        (&json!("admin"), &json!("grace"))
    );
    let rest: Value =
        jarvis.api.get(&format!("members?before={}", first["next"].as_str().unwrap())).await.unwrap();
    assert_eq!((&rest["items"][0]["username"], &rest["next"]), (&json!("owner"), &Value::Null));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_admin_cannot_reach_an_owner_and_a_workspace_keeps_one() {
    let jarvis = Served::start(Setup::new()).await;
    let (admin, second) = (joined(&jarvis, "alan", "admin").await, joined(&jarvis, "zoe", "owner").await);
    let of = |member: Member, action| format!("POST members/{}/{action}", member.user);
    let role = |role| json!({ "role": role });
    for (by, route, body, expected) in [
        (&admin, "POST invitations".into(), role("owner"), 403),
        (&admin, of(admin.member, "role"), role("owner"), 403),
        (&admin, of(second.member, "role"), role("member"), 403),
        (&admin, of(second.member, "remove"), json!({}), 403),
        (&second, of(jarvis.owner, "remove"), json!({}), 400),
        (&second, of(jarvis.owner, "role"), role("admin"), 400),
        (&second, of(admin.member, "role"), role("member"), 204),
        // The token that was made for an admin is now a member's.
        (&admin, "POST invitations".into(), role("member"), 403),
    ] {
        assert_eq!(status(&jarvis, &by.access_token, &route, body).await, expected, "{route}");
    }

    let (_, sales) =
        jarvis.request(Some(&second.access_token), "POST workspaces", &json!({ "name": "Sales" })).await;
    let enter = format!("POST workspaces/{}/login", sales["id"].as_str().unwrap());
    let there: Tokens =
        serde_json::from_value(jarvis.request(Some(&second.access_token), &enter, &json!({})).await.1)
            .unwrap();
    let (_, refused) =
        jarvis.request(Some(&there.access_token), &of(there.member, "remove"), &json!({})).await;
    assert_eq!(refused["message"], "a Workspace needs an owner; make another Member one first");
    assert_eq!(status(&jarvis, &admin.access_token, &of(admin.member, "remove"), json!({})).await, 204);
}

#[tokio::test(flavor = "multi_thread")]
async fn removal_ends_every_way_in_and_coming_back_restores_only_the_sessions() {
    let jarvis = Served::start(Setup::new()).await;
    let Tokens { access_token, refresh_token, member, .. } = joined(&jarvis, "alan", "admin").await;
    let alans = jarvis.api_of(member);
    let api_token = alans.post::<NewApiToken>("tokens", &json!({ "name": "bot" })).await.unwrap().token;
    let own_code =
        alans.post::<NewInvitation>("invitations", &json!({ "role": "admin" })).await.unwrap().code;
    jarvis.store.add_pairing_code(member, "1", Timestamp::MAX).await.unwrap();
    jarvis.store.pair_device("1", "laptop").await.unwrap();
    let mut socket =
        TestClient::join(&jarvis.dialer_with(&api_token), Join::New(SessionType::Chat), None).await;

    jarvis.api.post::<()>(&format!("members/{}/remove", member.user), &()).await.unwrap();
    assert_eq!(socket.next_refusal().await.code, ErrorCode::Unauthorized);
    assert!(only(jarvis.store.devices().await.unwrap()).revoked_at.is_some());
    assert_eq!(join(&jarvis, &own_code, "alan", PASSWORD).await.0, 404);
    let login = json!({ "username": "alan", "password": PASSWORD });
    assert_eq!(jarvis.request(None, "POST login", &login).await.0, 401);

    let back = joined(&jarvis, "alan", "member").await;
    assert_eq!(
        status(&jarvis, &back.access_token, &format!("GET sessions/{}", socket.session.id), json!({})).await,
        200
    );
    for old in [&access_token, &api_token] {
        assert_eq!(status(&jarvis, old, "GET me", json!({})).await, 401);
    }
    assert_eq!(jarvis.request(None, "POST refresh", &json!({ "refresh_token": refresh_token })).await.0, 401);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_password_ends_logins_and_an_api_token_opens_no_other_way_in() {
    let jarvis = Served::start(Setup::new()).await;
    let Tokens { access_token: old, member, .. } = joined(&jarvis, "alan", "admin").await;
    let alans = jarvis.api_of(member);
    let NewApiToken { about, token } =
        alans.post("tokens", &json!({ "name": "bot", "days": 1 })).await.unwrap();
    assert_eq!(alans.get("tokens").await, Ok(json!({ "items": [about], "next": null })));
    let change = json!({ "current": PASSWORD, "new": "battery staple" });
    for (route, body) in [
        ("POST tokens".into(), json!({ "name": "another" })),
        ("POST invitations".into(), json!({ "role": "member" })),
        ("POST devices/pair".into(), json!({})),
        ("POST identities/code".into(), json!({})),
        ("POST me/password".into(), change.clone()),
        (format!("POST workspaces/{}/login", member.workspace), json!({})),
    ] {
        assert_eq!(status(&jarvis, &token, &route, body).await, 403, "{route}");
    }

    let new = jarvis.request(Some(&old), "POST me/password", &change).await.1;
    for (token, expected) in
        [(old.as_str(), 401), (new["access_token"].as_str().unwrap(), 200), (&token, 200)]
    {
        assert_eq!(status(&jarvis, token, "GET me", json!({})).await, expected);
    }
    for (password, expected) in [(PASSWORD, 401), ("battery staple", 200)] {
        assert_eq!(
            jarvis.request(None, "POST login", &json!({ "username": "alan", "password": password })).await.0,
            expected
        );
    }

    let mut socket = TestClient::join(&jarvis.dialer_with(&token), Join::New(SessionType::Chat), None).await;
    alans.post::<()>(&format!("tokens/{}/revoke", about.id), &()).await.unwrap();
    assert_eq!(socket.next_refusal().await.code, ErrorCode::Unauthorized);
}
