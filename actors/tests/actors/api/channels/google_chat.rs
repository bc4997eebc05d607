//! Google Chat, against a stand-in that signs its own tokens.

use aws_lc_rs::{
    encoding::AsDer,
    rsa::{KeyPair, KeySize},
};
use jarvis_testkit::stand_in::{Answer, StandIn};
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp, jwk::Jwk};

use super::*;

const CHAT_ACCOUNT: &str = "chat@system.gserviceaccount.com";
const ENDPOINT: &str = "https://jarvis.example/chat";
const THREAD: &str = "spaces/team/threads/one";

fn new_key() -> (String, EncodingKey) {
    let der = KeyPair::generate(KeySize::Rsa2048).unwrap().as_der().unwrap();
    let base64 = data_encoding::BASE64_MIME.encode(der.as_ref());
    let pem = format!("-----BEGIN PRIVATE KEY-----\n{base64}-----END PRIVATE KEY-----\n");
    let key = EncodingKey::from_rsa_pem(pem.as_bytes()).unwrap();
    (pem, key)
}

fn sign(key: &EncodingKey, mut claims: Value) -> String {
    claims.as_object_mut().unwrap().entry("exp").or_insert((get_current_timestamp() + 600).into());
    jsonwebtoken::encode(&Header { kid: Some("one".into()), ..Header::new(Algorithm::RS256) }, &claims, key)
        .unwrap()
}

struct Google {
    server: StandIn,
    key: EncodingKey,
    app: std::net::SocketAddr,
    _bot: RunningBot,
}

impl Google {
    async fn start(jarvis: &Served, audience: &str) -> Self {
        let ((pem, key), mut refusals) = (new_key(), vec![429]);
        let mut public = Jwk::from_encoding_key(&key, Algorithm::RS256).unwrap();
        public.common.key_id = Some("one".into());
        let server = StandIn::start(move |request| match request.path.as_str() {
            "/keys" => Answer::new(200, json!({ "keys": [public] }).to_string()),
            "/token" => Answer::new(200, r#"{"access_token": "granted", "expires_in": 3599}"#),
            _ if request.headers["authorization"] != "Bearer granted" => Answer::new(401, "{}"),
            _ => Answer::new(refusals.pop().unwrap_or(200), r#"{"name": "spaces/team/messages/new"}"#),
        })
        .await;
        let (url, app, credentials) = (&server.url, free_address(), jarvis.setup.home().join("key.json"));
        let file =
            json!({ "client_email": "app@example", "private_key": pem, "token_uri": format!("{url}/token") });
        std::fs::write(&credentials, file.to_string()).unwrap();
        let table = json!({ "listen": app, "audience": audience, "credentials": credentials, "url": url, "keys_url": format!("{url}/keys") });
        let bot = jarvis.run_bot(Kind::GoogleChat, table);
        eventually("the app to listen", async || std::net::TcpStream::connect(app).ok()).await;
        Self { server, key, app, _bot: bot }
    }

    async fn deliver(&self, token: &str, event: &Value) -> (u16, Value) {
        let answer = http()
            .post(format!("http://{}/chat", self.app))
            .bearer_auth(token)
            .json(event)
            .send()
            .await
            .unwrap();
        (answer.status().as_u16(), answer.json().await.unwrap())
    }

    /// The path and body of each attempt to post it.
    async fn is_sent(&self, part: &str) -> Vec<(String, Value)> {
        let attempts = || {
            let has_it = |body: &[u8]| String::from_utf8_lossy(body).contains(part);
            let requests = self.server.requests().into_iter().filter(|request| has_it(&request.body));
            Vec::from_iter(
                requests.map(|request| (request.path, serde_json::from_slice(&request.body).unwrap())),
            )
        };
        eventually(part, async || Some(attempts()).filter(|all| !all.is_empty())).await
    }
}

fn event(user: &str, thread: &str, text: &str) -> Value {
    let space = thread.split("/threads").next().unwrap();
    json!({
        "type": "MESSAGE",
        "user": { "name": user, "displayName": "Ada", "type": "HUMAN" },
        "space": { "name": space, "singleUserBotDm": space == "spaces/direct", "spaceThreadingState": "THREADED_MESSAGES" },
        "message": {
            "name": format!("{space}/messages/{}", text.len()), "text": format!("@Jarvis {text}"),
            "argumentText": format!(" {text}"), "thread": { "name": thread },
        },
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn direct_messages_threads_and_buttons_work() {
    let jarvis = Served::start(with_preview()).await;
    let google = Google::start(&jarvis, "412").await;
    let token = sign(&google.key, json!({ "iss": CHAT_ACCOUNT, "aud": "412" }));
    let send = async |event: Value| google.deliver(&token, &event).await.1;
    let rebuff = send(event("users/1", THREAD, CHAT)).await;
    assert!(
        rebuff["text"].to_string().contains("/link CODE")
            && rebuff["privateMessageViewer"]["name"] == "users/1"
    );
    let link = format!("/link {}", jarvis.code_for(jarvis.owner).await);
    assert!(
        send(event("users/1", "spaces/direct/threads/a", &link)).await["text"]
            .to_string()
            .contains("acts as")
    );
    for _ in 0..2 {
        assert_eq!(send(event("users/1", "spaces/direct/threads/b", CHAT)).await, json!({}));
    }
    let attempts = eventually("a second attempt", async || {
        Some(google.is_sent("Paris").await).filter(|all| all.len() > 1)
    })
    .await;
    assert!(
        attempts[0] == attempts[1] && attempts[0].0.starts_with("/v1/spaces/direct/messages?requestId="),
        "{attempts:?}"
    );

    send(event("users/1", THREAD, TYPED_BUG)).await;
    let (path, question) = only(google.is_sent("export button").await);
    assert!(path.contains("messageReplyOption=REPLY_MESSAGE") && question["thread"]["name"] == THREAD);
    let yes = question
        .pointer("/cardsV2/0/card/sections/0/widgets/0/buttonList/buttons/0/onClick/action/function")
        .unwrap();
    let click = |user| {
        let mut click = event(user, THREAD, "The question");
        (click["type"], click["common"]) = ("CARD_CLICKED".into(), json!({ "invokedFunction": yes }));
        click
    };
    assert_eq!(send(click("users/2")).await["privateMessageViewer"]["name"], "users/2");
    assert_eq!(send(click("users/1")).await["actionResponse"]["type"], "UPDATE_MESSAGE");
    google.is_sent("JX-1").await;
    assert_eq!((jarvis.lines().await.len(), jarvis.tickets().len()), (3, 1));

    for odd in [json!(7), json!({ "type": "MESSAGE" }), json!({ "type": "WIDGET_UPDATED" })] {
        assert_eq!(google.deliver(&token, &odd).await, (200, json!({})));
    }
    send(json!({ "type": "REMOVED_FROM_SPACE", "space": { "name": "spaces/team" } })).await;
    let open = async || jarvis.store.open_connections(jarvis.owner).await.unwrap();
    eventually("the space's Connection to close", async || (open().await.len() == 1).then_some(())).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_event_needs_googles_token_for_this_app() {
    let jarvis = Served::start(Setup::new()).await;
    jarvis.link(Kind::GoogleChat, "users/1", jarvis.owner).await;
    let (google, event) = (Google::start(&jarvis, ENDPOINT).await, event("users/1", THREAD, CHAT));
    let good = json!({ "iss": "https://accounts.google.com", "aud": ENDPOINT, "email": CHAT_ACCOUNT, "email_verified": true });
    let changes = [
        ("aud", json!("https://other.example")),
        ("aud", Value::Null),
        ("iss", json!("https://other.example")),
        ("email", json!("anyone@example.com")),
        ("email_verified", json!(false)),
        ("exp", json!(get_current_timestamp() - 600)),
    ];
    let changed = changes.map(|(claim, value)| {
        let mut claims = good.clone();
        claims[claim] = value;
        sign(&google.key, claims)
    });
    for token in changed.into_iter().chain(["none".into(), sign(&new_key().1, good.clone())]) {
        assert_eq!(google.deliver(&token, &event).await.0, 401);
    }
    assert_eq!(jarvis.lines().await.len(), 0);
    assert_eq!(google.deliver(&sign(&google.key, good), &event).await.0, 200);
    assert_eq!(jarvis.lines().await.len(), 1);
    assert_eq!(google.server.requests().iter().filter(|request| request.path == "/keys").count(), 1);
}
