//! Every route and event, tried by five who are not the owner, against what is the owner's.

use std::collections::BTreeSet;

use super::{
    devices::{WHICH_WINDOW, code_run, laptop},
    *,
};

const SECRET: &str = "tangerine";

/// The statuses for another Workspace's owner, a member and an admin. A stranger and a removed Member get 401.
type Expected = [u16; 3];
const ALL: Expected = [200; 3];
const ALL_DONE: Expected = [204; 3];
/// The owner then shows that the request itself is good.
const OWNERS_ALONE: Expected = [404; 3];
/// The outsider acts on their own Workspace.
const fn managers(status: u16) -> Expected {
    [status, 403, status]
}
const fn admins(status: u16) -> Expected {
    [403, 403, status]
}

/// A route that reads no token, with the status that everyone gets.
fn open_routes() -> Vec<(&'static str, Value, u16)> {
    vec![
        ("GET openapi.json", json!({}), 200),
        ("POST login", json!({ "username": "nobody", "password": "a wrong one" }), 401),
        ("POST refresh", json!({ "refresh_token": "a wrong one" }), 401),
        ("POST join", json!({ "code": "a wrong one", "username": "eve", "password": "long enough" }), 404),
    ]
}

/// A word in capitals stands for the id of something of the owner's, or of their Workspace.
/// A 503 comes from past the guard: this Core has no cluster and no file of servers.
fn routes(memory: &str) -> Vec<(&'static str, Value, Expected)> {
    let (none, server) = (|| json!({}), || json!({ "server": "absent" }));
    let lines = json!({ "lines": [{ "text": "Hello." }], "started": Timestamp::now() });
    vec![
        ("POST logout", none(), ALL_DONE),
        ("GET me", none(), ALL),
        ("GET me/choices", none(), ALL),
        ("POST me/profile", json!({ "name": "Me" }), ALL),
        ("POST me/preferences", none(), ALL),
        ("POST me/password", json!({ "current": "a wrong one", "new": "long enough" }), [403; 3]),
        ("GET tokens", none(), ALL),
        ("POST tokens", json!({ "name": "mine" }), ALL),
        ("POST tokens/TOKEN/revoke", none(), OWNERS_ALONE),
        ("GET identities", none(), ALL),
        ("POST identities/code", none(), ALL),
        ("POST identities/IDENTITY/unlink", none(), OWNERS_ALONE),
        ("GET devices", none(), ALL),
        ("POST devices/pair", none(), [503; 3]),
        ("POST devices/DEVICE/revoke", none(), [404, 404, 204]),
        ("GET workspaces", none(), ALL),
        ("POST workspaces", json!({ "name": "Sales" }), admins(200)),
        ("POST workspaces/WORKSPACE/login", none(), [404, 200, 200]),
        ("GET members", none(), ALL),
        ("POST members/COLLEAGUE/role", json!({ "role": "admin" }), [404, 403, 204]),
        ("POST members/COLLEAGUE/remove", none(), [404, 403, 204]),
        ("GET invitations", none(), managers(200)),
        ("POST invitations", json!({ "role": "member" }), managers(200)),
        ("POST invitations/INVITATION/withdraw", none(), [404, 403, 204]),
        // The outsider has taken the name by the time that the admin asks.
        ("POST workspace", json!({ "name": "Payments" }), [204, 403, 400]),
        ("GET sessions", none(), ALL),
        ("GET sessions/SESSION", none(), OWNERS_ALONE),
        ("GET sessions/SESSION/messages", none(), OWNERS_ALONE),
        ("GET sessions/SESSION/connections", none(), OWNERS_ALONE),
        ("GET sessions/SESSION/steps", none(), OWNERS_ALONE),
        ("POST sessions/search", json!({ "text": SECRET }), ALL),
        ("POST sessions/SESSION/status", json!({ "status": "ACTIVE" }), OWNERS_ALONE),
        ("POST sessions/SESSION/cancel", none(), OWNERS_ALONE),
        ("GET sessions/SESSION/participants", none(), OWNERS_ALONE),
        ("POST sessions/SESSION/share", none(), OWNERS_ALONE),
        ("GET turns", none(), ALL),
        ("GET runs", none(), ALL),
        ("GET today", none(), ALL),
        ("GET recap?since=2020-01-01T00:00:00Z&until=2020-01-01T01:00:00Z", none(), ALL),
        ("GET connections", none(), ALL),
        (
            "POST connections/CONNECTION/switch",
            json!({ "capability": "speech_output", "on": false }),
            OWNERS_ALONE,
        ),
        ("GET presets", none(), ALL),
        ("GET servers", none(), ALL),
        ("POST servers", json!({ "preset": "absent" }), admins(400)),
        ("POST servers/login", server(), [503; 3]),
        ("POST servers/policy", json!({ "server": "tickets", "tool": "absent" }), admins(204)),
        ("POST servers/restart", server(), admins(404)),
        ("POST servers/remove", server(), admins(503)),
        ("GET memories", none(), ALL),
        ("POST memories", json!({ "text": "A note." }), ALL),
        ("GET memories/MEMORY", none(), OWNERS_ALONE),
        ("POST memories/lookup", json!({ "ids": [memory] }), ALL),
        ("POST memories/search", json!({ "text": SECRET }), ALL),
        ("POST memories/import", lines, ALL),
        ("POST memories/forget", json!({ "ids": [memory] }), [404; 3]),
        ("POST memories/share", json!({ "ids": [memory], "shared": true }), [404; 3]),
        ("POST memories/MEMORY/correct", json!({ "text": "Not so." }), OWNERS_ALONE),
        ("GET memories/record", none(), ALL),
        ("POST memories/record", json!({ "off_the_record": false }), ALL),
        ("GET memories/status", none(), ALL),
        ("POST admin/reindex", none(), admins(202)),
        ("GET admin/cluster", none(), admins(503)),
        ("POST admin/restart", json!({ "node": "a", "actor": "b" }), admins(503)),
        ("POST admin/drain", json!({ "node": "a", "draining": true }), admins(503)),
        ("GET admin/sessions/SESSION/steps", none(), admins(200)),
        // They are let in, and told that it is a WebSocket.
        ("GET connect", none(), [400; 3]),
        ("GET changes", none(), [400; 3]),
    ]
}

struct Cast {
    /// Another Workspace's owner, a member and an admin.
    present: [Member; 3],
    removed_token: String,
}

async fn cast(jarvis: &Served) -> Cast {
    let (store, gone) = (&jarvis.store, jarvis.add("gone", MemberRole::Admin).await);
    let removed_token = mint_access_token(store, gone).await.unwrap();
    store.remove_member(None, gone.workspace, gone.user).await.unwrap();
    let outsider = store.create_user("outsider", "hash").await.unwrap().id;
    let outsider = store.create_workspace_for("Elsewhere", outsider).await.unwrap();
    Cast { present: [outsider, jarvis.grace, jarvis.add("admin", MemberRole::Admin).await], removed_token }
}

/// As OpenAPI spells it.
fn documented(route: &str) -> String {
    let (method, path) = route.split('?').next().unwrap().split_once(' ').unwrap();
    let segments =
        path.split('/').map(|segment| if segment == segment.to_uppercase() { "{id}" } else { segment });
    format!("{} /api/{}", method.to_lowercase(), Vec::from_iter(segments).join("/"))
}

#[tokio::test(flavor = "multi_thread")]
async fn every_route_answers_each_caller_as_their_standing_allows() {
    let mut setup = Setup::new();
    setup.has_memory = true;
    let jarvis = Served::start(setup).await;
    let (Cast { present, removed_token }, store, owner) = (cast(&jarvis).await, &jarvis.store, jarvis.owner);
    let mut device = laptop(&jarvis, &[]).await;
    device.overhear(&[&format!("The launch is called {SECRET}.")]).await;
    let made = async |route, body: Value| {
        jarvis.api.post::<Value>(route, &body).await.unwrap()["id"].as_str().unwrap().to_owned()
    };
    let memory = made("memories", json!({ "text": format!("The password is {SECRET}.") })).await;
    jarvis.api.get::<Value>("memories/status?wait=30").await.unwrap();
    store.add_pairing_code(owner, "1", Timestamp::MAX).await.unwrap();
    let code = jarvis_gateway::issue_link_code(store, owner).await.unwrap().code;
    jarvis.registry("telegram").link(&code, "1", SECRET).await.unwrap();
    let ids = [
        ("SESSION", device.session.id.to_string()),
        ("CONNECTION", device.connection.to_string()),
        ("WORKSPACE", owner.workspace.to_string()),
        ("MEMORY", memory.clone()),
        ("TOKEN", made("tokens", json!({ "name": SECRET })).await),
        ("INVITATION", made("invitations", json!({ "role": "member" })).await),
        ("IDENTITY", only(store.identities(owner).await.unwrap()).id.to_string()),
        ("DEVICE", store.pair_device("1", "laptop").await.unwrap().id.to_string()),
        ("COLLEAGUE", jarvis.add("colleague", MemberRole::Member).await.user.to_string()),
    ];
    let log_in = async |member| {
        let tokens = jarvis_gateway::local_login(store, member, &GatewaySettings::default()).await.unwrap();
        tokens.access_token
    };

    let document: Value = jarvis.api.get("openapi.json").await.unwrap();
    let served = document["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods.as_object().unwrap().keys().map(move |method| format!("{method} {path}"))
    });
    let tried = open_routes().into_iter().map(|row| row.0).chain(routes("").into_iter().map(|row| row.0));
    assert_eq!(BTreeSet::from_iter(tried.map(documented)), BTreeSet::from_iter(served));

    for (route, body, status) in open_routes() {
        for token in [None, Some(removed_token.clone()), Some(log_in(jarvis.grace).await)] {
            assert_eq!(jarvis.request(token.as_deref(), route, &body).await.0, status, "{route}");
        }
    }
    let mut wrong = Vec::new();
    for (pattern, body, [outsider, member, admin]) in routes(&memory) {
        let route = ids.iter().fold(pattern.to_owned(), |route, (name, id)| route.replace(name, id));
        let mut tokens = vec![None, Some(removed_token.clone())];
        for member in present {
            tokens.push(Some(log_in(member).await));
        }
        for (token, expected) in tokens.iter().zip([401, 401, outsider, member, admin]) {
            let (status, answer) = jarvis.request(token.as_deref(), &route, &body).await;
            if status >= 400 {
                serde_json::from_value::<Refusal>(answer.clone()).expect(pattern);
            }
            let text = answer.to_string();
            let leaks = !pattern.contains("admin/") && (text.contains(SECRET) || text.contains(&ids[0].1));
            if status != expected || leaks {
                wrong.push(format!("{pattern}: {status} for {expected}: {text}"));
            }
        }
        if [outsider, member, admin] == OWNERS_ALONE && route != pattern {
            let (status, answer) = jarvis.request(Some(&log_in(owner).await), &route, &body).await;
            assert!(status < 300, "{pattern}: {answer}");
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn no_event_from_another_reaches_the_owners_session() {
    let jarvis = Served::start(Setup::new()).await;
    let Cast { present, removed_token } = cast(&jarvis).await;
    let (mut device, mut user) = (laptop(&jarvis, &[]).await, jarvis.chat().await);
    user.ask(CHAT).await;
    let reply = user.messages().pop().unwrap();
    let asked = user.tell(WHICH_WINDOW).await;
    let call = device
        .until(|event| if let ServerEvent::ToolCall(request) = event { Some(request.call) } else { None })
        .await;
    let window = |title| {
        let output = json!({ "title": title, "application": "Editor" });
        ClientEvent::ToolResult { call, result: ToolResult::Succeeded { output } }
    };
    let (session, history) = (user.session.id, format!("sessions/{}/messages", user.session.id));
    let before: Value = jarvis.api.get(&history).await.unwrap();

    let hello = TestClient::hello(Join::Session(session), Some(0));
    let events = [
        ClientEvent::Hello(hello.clone()),
        ClientEvent::Input(Input { id: asked.id, level: Level::Background, ..Input::typed("Forged") }),
        ClientEvent::Cancel,
        ClientEvent::Interrupted { reply: reply.id, spoken_chars: 1 },
        window("Forged"),
        ClientEvent::Report { report: ReportId::generate(), run: code_run(session).into() },
        ClientEvent::InCall { in_call: true },
        ClientEvent::Guess { input: Some(Input::typed("Forged")) },
        ClientEvent::SetStatus { status: SessionStatus::Ended },
    ];
    let schema = json!(json_schema());
    let known = schema["definitions"]["ClientEvent"]["oneOf"].as_array().unwrap().iter();
    assert_eq!(
        BTreeSet::from_iter(events.iter().map(|event| json!(event)["event"].to_string())),
        BTreeSet::from_iter(known.map(|event| event["properties"]["event"]["const"].to_string())),
    );

    let refused = async |token: &str| jarvis.dialer_with(token)(hello.clone()).await.err().unwrap().code;
    assert_eq!([refused("stranger").await, refused(&removed_token).await], [ErrorCode::Unauthorized; 2]);
    for member in present {
        let token = mint_access_token(&jarvis.store, member).await.unwrap();
        assert_eq!(refused(&token).await, ErrorCode::NotFound);
        let mut other =
            TestClient::join(&jarvis.dialer_with(&token), Join::New(SessionType::Chat), None).await;
        for event in events.clone() {
            other.send(event).await;
        }
        // The last of them ends the sender's own Session.
        other.until(|event| matches!(event, ServerEvent::StatusChanged { .. }).then_some(())).await;
    }

    assert_eq!(jarvis.api.get(&history).await, Ok(before));
    assert_eq!(jarvis.store.waiting_notices(jarvis.owner).await.unwrap(), []);
    device.send(window("Minutes")).await;
    user.answer_to(&asked).await.assert(Outcome::Completed, &["Minutes"]);
    assert!(!format!("{:?}", user.messages()).contains("Forged"));
}
