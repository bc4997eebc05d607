//! Several Members in one Session.

use super::{
    devices::{WHICH_WINDOW, laptop},
    *,
};

impl Served {
    async fn share(&self, session: SessionId, sharing: Value) -> Result<(), Refusal> {
        self.api.post(&format!("sessions/{session}/share"), &sharing).await
    }

    /// Shares the owner's Session with Grace, and gives her Connection.
    async fn let_grace_into(&self, owner: &TestClient) -> TestClient {
        self.share(owner.session.id, json!({ "add": [self.grace.user] })).await.unwrap();
        self.join_as(self.grace, Join::Session(owner.session.id)).await
    }

    async fn join_as(&self, member: Member, join: Join) -> TestClient {
        let token = mint_access_token(&self.store, member).await.unwrap();
        TestClient::join(&self.dialer_with(&token), join, Some(0)).await
    }
}

async fn with_memory() -> Served {
    let mut setup = Setup::new();
    setup.has_memory = true;
    Served::start(setup).await
}

#[tokio::test(flavor = "multi_thread")]
async fn both_see_one_attributed_order_and_only_the_asker_approves() {
    let mut setup = Setup::new();
    setup.tickets.preview = true;
    let jarvis = Served::start(setup).await;
    let mut owner = jarvis.chat().await;
    owner.ask("What is a tangerine?").await;
    let mut grace = jarvis.let_grace_into(&owner).await;
    let earlier = owner.messages().len();

    owner.overhear(&MEETING).await;
    let forged = Input { speaker: Some("owner".into()), ..Input::typed(CREATE) };
    grace.send(ClientEvent::Input(forged.clone())).await;
    grace.answer_to(&forged).await.assert(Outcome::Asked, &["pay button"]);
    assert_eq!(jarvis.api.get("turns").await, Ok(json!([])));
    assert_eq!(owner.ask("Yes.").await.outcome, Outcome::Ignored);
    owner.ask("Stop.").await;
    assert!(jarvis.tickets().is_empty());
    grace.ask("Yes.").await.assert(Outcome::Completed, &["JX-1"]);
    while !owner.next_message(Role::Assistant).await.text.contains("JX-1") {}

    let (tools, hers): (Vec<_>, Vec<_>) =
        grace.messages().into_iter().partition(|message| message.role == Role::Tool);
    assert!(!tools.is_empty());
    assert_eq!(hers, owner.messages()[earlier..]);
    let asked = hers.iter().find(|message| message.id == forged.id).unwrap();
    assert_eq!((asked.author, asked.speaker.as_deref()), (Some(jarvis.grace.user), Some("grace")));
    let call = only(jarvis.store.recent_calls(jarvis.grace, &["jira_create_issue"], 9).await.unwrap());
    assert_eq!(call.member, jarvis.grace.user);

    let (graces, session) = (jarvis.api_of(jarvis.grace), owner.session.id);
    for route in
        ["sessions".into(), format!("sessions/{session}/messages"), format!("sessions/{session}/steps")]
    {
        let text = graces.get::<Value>(&route).await.unwrap().to_string();
        assert!(text.len() > 100 && !text.contains("tangerine"), "{route}: {text}");
    }
    assert_eq!(graces.post("sessions/search", &json!({ "text": "tangerine" })).await, Ok(json!([])));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_that_others_see_draws_on_no_private_memory() {
    let jarvis = with_memory().await;
    let (mut day, mut owner) = (jarvis.meeting().await, jarvis.chat().await);
    day.overhear(&["We decided that the retry limit is tangerine."]).await;
    owner.overhear(&["We decided that the retry limit is tangerine, as I said."]).await;
    owner.ask("Remind me in two hours to sell the tangerine.").await;
    let note = async |text| jarvis.api.post::<Value>("memories", &json!({ "text": text })).await.unwrap();
    let shared = note("We decided that the release train leaves on Thursdays.").await;
    let _: Value =
        jarvis.api.post("memories/share", &json!({ "ids": [shared["id"]], "shared": true })).await.unwrap();
    const RETRY: &str = "What did we decide about the retry limit?";
    let privately = owner.ask(RETRY).await;
    assert!(privately.text.contains("tangerine"), "{privately:?}");

    let mut grace = jarvis.let_grace_into(&owner).await;
    let prompts = jarvis.setup.model.requests().len();
    owner.overhear(&["We decided that the cache lifetime is forty minutes."]).await;
    jarvis.api.get::<Value>("memories/status?wait=30").await.unwrap();
    for asker in [&mut owner, &mut grace] {
        for request in [
            RETRY,
            "Tell me a joke about the retry limit.",
            "What are my reminders?",
            "Summarise the meeting.",
            CREATE,
        ] {
            asker.ask(request).await;
        }
        asker.ask("Stop.").await;
        asker
            .ask("What did we decide about the release train?")
            .await
            .assert(Outcome::Completed, &["Thursdays"]);
        asker
            .ask("What did we decide about the cache lifetime?")
            .await
            .assert(Outcome::Completed, &["forty"]);
    }
    let seen =
        format!("{:?} {:?} {:?}", grace.events, &jarvis.setup.model.requests()[prompts..], jarvis.tickets());
    assert!(!seen.contains("tangerine") && !seen.contains("pay button"), "{seen}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_guest_forgets_their_own_lines_and_no_others() {
    let jarvis = with_memory().await;
    let mut owner = jarvis.chat().await;
    let mut grace = jarvis.let_grace_into(&owner).await;
    owner.overhear(&["The walrus project starts in May."]).await;
    grace.overhear(&["The walrus project pays me nine thousand.", "My kumquat tree has died."]).await;
    grace
        .ask("Forget what was said about the walrus project.")
        .await
        .assert(Outcome::Asked, &["nine thousand"]);
    grace.ask("Yes.").await.assert(Outcome::Completed, &[]);
    let history = async || format!("{:?}", jarvis.history(&owner).await);
    let left = history().await;
    assert!(
        left.contains("starts in May") && left.contains("kumquat") && !left.contains("nine thousand"),
        "{left}"
    );

    let graces = jarvis.api_of(jarvis.grace);
    let period = json!({ "period": { "since": "2020-01-01T00:00:00Z", "until": "2200-01-01T00:00:00Z" } });
    graces.post::<Value>("memories/forget", &period).await.unwrap();
    graces.post::<Value>("memories/record", &json!({ "off_the_record": true })).await.unwrap();
    grace.overhear(&["The quince is a secret."]).await;
    let left =
        eventually("the erasure", async || Some(history().await).filter(|left| !left.contains("quince")))
            .await;
    assert!(left.contains("starts in May") && !left.contains("kumquat"), "{left}");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_instruction_uses_only_its_speakers_bridge_and_time_zone() {
    let jarvis = Served::start(Setup::new()).await;
    let mut device = laptop(&jarvis, &[]).await;
    let mut grace = jarvis.let_grace_into(&device).await;
    let zone = json!({ "time_zone": "Asia/Tokyo" });
    jarvis.api_of(jarvis.grace).post::<Value>("me/preferences", &zone).await.unwrap();

    grace.ask(WHICH_WINDOW).await;
    grace.ask("Remind me tomorrow at 9 am to stretch.").await;
    let due = only(jarvis.store.waiting_notices(jarvis.grace).await.unwrap()).due;
    assert!(due.to_string().ends_with("T00:00:00Z"), "{due}");
    device.ask(CHAT).await;
    assert!(!device.events.iter().any(|event| matches!(event, ServerEvent::ToolCall(_))));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_private_notice_waits_for_a_private_session() {
    let jarvis = Served::start(Setup::new()).await;
    let mut private = jarvis.chat().await;
    private.ask("Remind me in two hours to sell the tangerine.").await;
    private.leave().await;
    let owner = jarvis.chat().await;
    let _grace = jarvis.let_grace_into(&owner).await;
    let places = async || {
        jarvis.store.deliveries(Timestamp::now() + jiff::SignedDuration::from_hours(3)).await.unwrap()
    };
    eventually("the Connection to close", async || places().await.is_empty().then_some(())).await;

    let elsewhere = jarvis.chat().await;
    assert_eq!(only(places().await).session, elsewhere.session.id);
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_opener_ends_it_or_puts_somebody_out() {
    let jarvis = Served::start(Setup::new()).await;
    let (mut owner, third) = (jarvis.chat().await, jarvis.add("third", MemberRole::Admin).await);
    let (session, graces) = (owner.session.id, jarvis.api_of(jarvis.grace));
    let cause = async |session, sharing| jarvis.share(session, sharing).await.unwrap_err().message;
    assert!(cause(jarvis.meeting().await.session.id, json!({})).await.contains("whole day"));
    assert!(cause(session, json!({ "add": [UserId::generate()] })).await.contains("only with Members"));
    owner.ask("Create a ticket for the bug he described.").await.assert(Outcome::Asked, &[]);
    assert!(cause(session, json!({})).await.contains("under way"));
    owner.ask("Stop.").await;

    let (mut grace, share) = (jarvis.let_grace_into(&owner).await, format!("sessions/{session}/share"));
    assert_ne!(jarvis.join(Join::Latest(SessionType::Chat), None).await.session.id, session);
    graces.post::<()>(&share, &json!({ "add": [third.user] })).await.unwrap();
    assert_eq!(refusal(&graces, &share, json!({ "remove": [third.user] })).await, ErrorCode::Unauthorized);
    grace.send(ClientEvent::SetStatus { status: SessionStatus::Ended }).await;
    assert!(grace.next_refusal().await.message.contains("only its opener"));

    jarvis.share(session, json!({ "remove": [jarvis.grace.user] })).await.unwrap();
    assert_eq!(grace.next_refusal().await.code, ErrorCode::NotFound);
    assert_eq!(grace.next().await, None);
    let people = jarvis.api.get(&format!("sessions/{session}/participants")).await;
    assert_eq!(people, Ok(vec![jarvis.owner.user, third.user]));
    owner.ask(CHAT).await.assert(Outcome::Completed, &[]);
}

#[tokio::test(flavor = "multi_thread")]
async fn instructions_are_rate_limited_for_each_user_and_overheard_lines_are_not() {
    let jarvis = Served::start(Setup::new()).await;
    let mut hasty = jarvis.join_as(jarvis.grace, Join::New(SessionType::Chat)).await;
    for _ in 0..250 {
        hasty.tell("Stop.").await;
    }
    let refusal = hasty.next_refusal().await;
    assert!(refusal.code == ErrorCode::TooMany && refusal.message.contains("120 instructions"), "{refusal}");
    jarvis.join_as(jarvis.grace, Join::New(SessionType::Chat)).await.overhear(&MEETING).await;
    jarvis.join_as(jarvis.owner, Join::New(SessionType::Chat)).await.ask(CHAT).await;
}
