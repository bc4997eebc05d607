use jarvis_testkit::Script;

use super::*;

async fn open_turns(api: &RestClient) -> Vec<OpenTurn> {
    api.get("turns").await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_approval_shows_what_then_runs_and_only_to_its_member() {
    let mut setup = Setup::new();
    (setup.has_memory, setup.tickets.preview) = (true, true);
    let jarvis = Served::start(setup).await;
    let (mut feed, mut graces_feed) = (jarvis.feed(jarvis.owner).await, jarvis.feed(jarvis.grace).await);
    let (api, graces) = (&jarvis.api, jarvis.api_of(jarvis.grace));
    let mut meeting = jarvis.meeting().await;
    meeting.overhear(&["I'll write the load test for the gateway by Friday."]).await;
    meeting.ask(CREATE).await.assert(Outcome::Asked, &["pay button"]);
    use Topic::*;
    feed.until(&[Sessions, Connections, Turns, Memories, Topic::Today, Cluster]).await;

    let turn = only(open_turns(api).await);
    assert_eq!((turn.instruction.as_deref(), turn.agent.as_deref()), (Some(CREATE), Some("jira")));
    let OpenQuestion { message: question, call, .. } = turn.question.unwrap();
    let today: jarvis_protocol::Today = api.get("today").await.unwrap();
    assert_eq!(only(today.drafts).question, question);
    assert!(only(today.commitments).text.contains("load test"));
    let Period { since, until } = only(today.conversations).period;
    let recap = format!("recap?since={since}&until={until}");
    assert!(only(api.get::<Recap>(&recap).await.unwrap().action_items).text.contains("load test"));
    assert_eq!(graces.get::<Recap>(&recap).await.unwrap(), Recap::default());
    assert_eq!(
        (open_turns(&graces).await, graces.get("today").await),
        (vec![], Ok(jarvis_protocol::Today::default()))
    );
    for bad in ["recap".into(), format!("recap?since={until}&until={since}"), format!("today?since={since}")]
    {
        assert_eq!(api.get::<Value>(&bad).await.unwrap_err().code, ErrorCode::Malformed, "{bad}");
    }

    meeting.ask("Yes").await.assert(Outcome::Completed, &["Done"]);
    let (shown, ran) =
        (call.unwrap(), only(meeting.messages().into_iter().flat_map(|said| said.tool_calls).collect()));
    assert_eq!((shown.id, &shown.tool, &shown.arguments), (ran.id, &ran.tool, &ran.arguments));
    assert_eq!(open_turns(api).await, []);

    let mut page: Value =
        api.get(&format!("sessions/{}/steps?before=end&limit=200", meeting.session.id)).await.unwrap();
    let steps: Vec<StepDetail> = serde_json::from_value(page["items"].take()).unwrap();
    assert!(steps.iter().any(|detail| detail.content.as_ref() == Some(&ran.arguments)));
    let ids: Vec<_> = steps.iter().flat_map(|detail| &detail.recalled).collect();
    let recalled: Vec<Memory> = api.post("memories/lookup", &json!({ "ids": ids })).await.unwrap();
    let bug = recalled.iter().find(|memory| memory.text == MEETING[2]).unwrap();

    // Frames keep no order between topics, but each is pending long before this one is caused.
    graces.post::<Me>("me/profile", &json!({ "name": "Grace" })).await.unwrap();
    graces_feed.until(&[Account]).await;
    graces_feed.seen.retain(|topic| *topic != Tools);
    assert_eq!(graces_feed.seen, [Account]);

    api.post::<Value>("memories/forget", &json!({ "ids": [bug.id] })).await.unwrap();
    feed.until(&[Topic::Forgotten]).await;
    assert!(!feed.seen.contains(&Account));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_turn_is_stopped_and_a_session_paused_resumed_and_ended() {
    let jarvis = Served::start(
        Setup::new().with_chat(|_| Some(Script::TextThenHang("Paris is the capital. It lies".into()))),
    )
    .await;
    let (api, graces, mut user) = (&jarvis.api, jarvis.api_of(jarvis.grace), jarvis.chat().await);
    let [cancel, status] = ["cancel", "status"].map(|route| format!("sessions/{}/{route}", user.session.id));
    let asked = user.tell(CHAT).await;
    user.next_token().await;

    assert_eq!(refusal(&graces, &cancel, json!({})).await, ErrorCode::NotFound);
    assert_eq!(refusal(&graces, &status, json!({ "status": "ENDED" })).await, ErrorCode::NotFound);
    assert_eq!(only(open_turns(api).await).agent.as_deref(), Some("chat"));
    api.post::<()>(&cancel, &()).await.unwrap();
    assert_eq!(user.answer_to(&asked).await.outcome, Outcome::Cancelled);

    for wanted in [SessionStatus::Paused, SessionStatus::Paused, SessionStatus::Active, SessionStatus::Ended]
    {
        assert_eq!(api.post::<Session>(&status, &json!({ "status": wanted })).await.unwrap().status, wanted);
    }
    user.until(|event| (event == ServerEvent::StatusChanged { status: SessionStatus::Ended }).then_some(()))
        .await;
    assert_eq!(refusal(api, &status, json!({ "status": "ACTIVE" })).await, ErrorCode::SessionEnded);
    assert_eq!(refusal(api, &status, json!({ "status": "ASLEEP" })).await, ErrorCode::Malformed);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_correction_takes_the_place_of_the_wrong_words() {
    let mut setup = Setup::new();
    setup.has_memory = true;
    let jarvis = Served::start(setup).await;
    let (api, memories) = (&jarvis.api, jarvis.core.memories().unwrap());
    let mut meeting = jarvis.join(Join::Latest(SessionType::Background), None).await;
    meeting.overhear(&["The retry limit is fifty.", "We release on Friday."]).await;
    let listed = async || memories.list(jarvis.owner, &MemoryFilter::default(), None, 10).await.unwrap();
    let correct = async |wrong: &Memory, text: &str| {
        api.post::<Memory>(&format!("memories/{}/correct", wrong.id), &json!({ "text": text })).await
    };
    let [release, retries] = <[Memory; 2]>::try_from(listed().await).unwrap();
    memories.share(jarvis.owner, vec![retries.id.to_string()], true).await.unwrap();

    let route = format!("memories/{}/correct", retries.id);
    assert_eq!(
        refusal(&jarvis.api_of(jarvis.grace), &route, json!({ "text": "Mine." })).await,
        ErrorCode::NotFound
    );
    assert_eq!(correct(&retries, " ").await.unwrap_err().code, ErrorCode::Malformed);
    let note = correct(&retries, "the retry limit is fifteen.").await.unwrap();
    assert_eq!((note.kind, note.time, note.shared), (MemoryKind::Note, retries.time, true));
    correct(&note, "The retry limit is fifteen.").await.unwrap();

    let (kind, text, sources) = (MemoryKind::Decision, "Release on Fiday.".into(), vec![release.entry]);
    let fact = NewFact {
        kind,
        text,
        speaker: None,
        time: release.time,
        sources,
        supersedes: vec![],
        expires_at: None,
    };
    let decision =
        correct(&memories.remember(jarvis.owner, fact).await.unwrap(), "Release on Friday.").await.unwrap();
    assert_eq!((decision.kind, decision.sources), (kind, vec![release.id]));
    let mut texts: Vec<_> = listed().await.into_iter().map(|memory| memory.text).collect();
    texts.sort();
    assert_eq!(texts, ["Release on Friday.", "The retry limit is fifteen.", "We release on Friday."]);
    assert_eq!(api.post("sessions/search", &json!({ "text": "fifty" })).await, Ok(json!([])));
}
