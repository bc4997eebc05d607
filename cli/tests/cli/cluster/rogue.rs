//! A paired device that oversteps is refused, and the cluster goes on serving.

use jarvis_cluster::{Authority, Pairing};
use jarvis_testkit::wire;
use serde_json::json;
use tokio::io::AsyncWriteExt;

use super::{raw_link::*, *};

/// Two nodes, the owner's Session on `a`, and a device of another User, which dials `b`.
struct Scene {
    cluster: Cluster,
    owner: TestClient,
    keys: Keys,
    name: String,
}

impl Scene {
    async fn start() -> Option<Self> {
        let cluster = Cluster::start(&["a", "b"]).await?;
        cluster.run(&["user", "add", "guest"]).await.succeeded();
        let code = cluster.code(&["--user", "guest"]).await;
        Pairing::join(&code.parse().unwrap(), "laptop", &cluster.laptop.path("")).await.unwrap();
        let id = only(cluster.run(&["devices", "list", "--json"]).await.succeeded().column("id"));
        let (owner, keys) = (cluster.chat("b", "a").await, Keys::of(&cluster.laptop));
        Some(Self { cluster, owner, keys, name: format!("{id}@device") })
    }

    async fn greet(&self, own: Option<&Keys>, protocol: u32) -> std::io::Result<(RawLink, Value)> {
        RawLink::greet(secure(self.cluster.link("b"), &self.keys, own).await, protocol).await
    }

    async fn greeted(&self) -> RawLink {
        let (link, answer) = self.greet(Some(&self.keys), PROTOCOL_VERSION).await.unwrap();
        assert_eq!(answer["answer"], "welcome");
        link
    }

    async fn linked(&self) -> RawLink {
        let mut link = self.greeted().await;
        link.shake_hands(&self.name).await;
        link
    }

    /// Expects a new link to end for `cause` once it has sent the frame.
    async fn refuses(&self, frame: impl FnOnce(u64) -> Vec<u8>, cause: &str) {
        let mut link = self.linked().await;
        link.send(&frame(link.mailroom)).await;
        assert_has(&link.farewell().await.message, &[cause]);
    }

    /// The owner's turn goes through both nodes, and is all that the Session holds.
    async fn assert_undisturbed(mut self) {
        self.owner.ask(CHAT).await.assert(Outcome::Completed, &[Script::CHAT_REPLY]);
        assert_eq!(self.cluster.history("a", self.owner.session.id).await.len(), 2);
        assert!(!self.cluster.log("a").contains("ended"), "{}", self.cluster.log("a"));
    }
}

#[tokio::test]
async fn it_reaches_its_own_users_sessions_and_no_others() {
    let Some(scene) = Scene::start().await else { return };
    let mut link = scene.linked().await;
    let open = |line, join| json!({ "open": { "line": line, "hello": TestClient::hello(join, Some(0)) } });

    link.tell(&open(1, Join::Session(scene.owner.session.id))).await;
    link.tell(&json!({ "event": { "line": 1, "event": ClientEvent::Input(Input::typed(CHAT)) } })).await;
    assert_eq!(link.next_letter().await["closed"]["cause"]["code"], "not_found");

    link.tell(&open(2, Join::Latest(SessionType::Chat))).await;
    let welcome = link.next_letter().await["event"]["envelope"].take();
    assert_eq!(welcome["event"], "welcome");
    assert_ne!(welcome["session"], json!(scene.owner.session.id));
    assert_ne!(welcome["user"], json!(scene.owner.session.user));
    scene.assert_undisturbed().await;
}

#[tokio::test]
async fn it_cannot_address_an_internal_actor() {
    let Some(scene) = Scene::start().await else { return };
    let Session { id, workspace, .. } = scene.owner.session;
    let attach = json!({ "attach": { "workspace": workspace, "session": id, "connection": ConnectionId::generate() } });

    scene.refuses(|mailroom| wire::cast(mailroom + 1, "1/tell/0", b"{}", &[]), "internal actor").await;
    scene.refuses(wire::call, "only casts").await;
    // What a node would write, stamped as if it had come by the node's own link.
    for link in 0..2u64 {
        let forged =
            |mailroom| wire::cast(mailroom, "1/tell/0", attach.to_string().as_bytes(), &link.to_be_bytes());
        scene.refuses(forged, "no kind that this link carries").await;
    }
    scene.assert_undisturbed().await;
}

#[tokio::test]
async fn it_cannot_claim_another_name() {
    let Some(scene) = Scene::start().await else { return };
    for name in ["a@core".to_owned(), format!("{}@device", DeviceId::generate())] {
        let mut link = scene.greeted().await;
        link.send(&wire::name(&name)).await;
        assert_has(&link.farewell().await.message, &["name other than its certificate's"]);
    }
    scene.assert_undisturbed().await;
}

#[tokio::test]
async fn it_cannot_list_peers() {
    let Some(scene) = Scene::start().await else { return };
    scene.refuses(|_| wire::list_peers(), "list peers").await;
    scene.assert_undisturbed().await;
}

#[tokio::test]
async fn it_cannot_join_another_group_or_bring_another_actor() {
    let Some(scene) = Scene::start().await else { return };
    scene.refuses(|_| wire::join("cores", 9), "join another group").await;
    scene.refuses(|_| wire::spawn(10), "more than one actor").await;
    scene.assert_undisturbed().await;
}

#[tokio::test]
async fn bad_frames_and_unknown_peers_are_refused_with_the_cause() {
    let Some(scene) = Scene::start().await else { return };
    scene.refuses(|_| vec![0xff; 40], "garbled").await;
    scene.refuses(|mailroom| wire::cast(mailroom, "99/tell/0", b"{}", &[]), "the other 99").await;
    let mut link = scene.linked().await;
    let hello = TestClient::hello(Join::Latest(SessionType::Chat), None);
    for line in 0..9 {
        link.tell(&json!({ "open": { "line": line, "hello": hello } })).await;
    }
    assert_eq!(link.parting_words().await.code, ErrorCode::TooMany);
    let mut link = scene.linked().await;
    link.stream.write_u64(1 << 40).await.unwrap();
    assert_eq!(link.farewell().await.code, ErrorCode::TooLarge);

    let (_, answer) = scene.greet(Some(&scene.keys), 99).await.unwrap();
    assert_eq!(answer["code"], "protocol_mismatch");
    let (_, answer) = scene.greet(None, PROTOCOL_VERSION).await.unwrap();
    assert_has(answer["message"].as_str().unwrap(), &["not paired"]);
    let elsewhere = Authority::load(&Authority::generate().unwrap()).unwrap();
    let stranger = Keys::read(&json!(elsewhere.credentials_for_core("a").unwrap()));
    let refused = scene.greet(Some(&stranger), PROTOCOL_VERSION).await.err().unwrap();
    assert_has(&refused.to_string(), &["alert"]);
    scene.assert_undisturbed().await;
}
