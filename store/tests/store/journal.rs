use jarvis_protocol::*;
use jarvis_store::StoreError;
use serde_json::json;

use crate::fixture::*;

on_both_databases!(
    an_entry_reads_back_exactly,
    the_journal_outlives_its_text,
    a_duplicate_message_undoes_the_whole_append,
    a_large_append_reads_back_in_pages,
    newer_facts_are_refused,
    a_tool_call_follows_its_facts,
    recent_calls_span_sessions,
);

async fn an_entry_reads_back_exactly(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let Writer { id, claim, .. } = Writer::chat(&store, owner).await;
    let awkward =
        json!({"zebra": "nul \0 byte", "apple": [1, 2.5, null], "größe": {"b": "'; --", "a": "🦀"}});
    let mut full = input(id, 1, "Robert'); DROP TABLE messages; -- ? $1 🦀\r\n");
    let message = full.message.as_mut().unwrap();
    (message.speaker, message.device) = (Some("Zoë".into()), Some("laptop".into()));
    (message.author, message.audience) = (Some(owner.user), Audience::Only(owner.user));
    message.capture =
        Some(Capture { device: "USB".into(), track: Track::Loopback, start: at(1), end: at(2) });
    message.tool_calls =
        vec![ToolUse { id: CallId::generate(), tool: "t".into(), arguments: awkward.clone() }];
    message.tool_results = vec![ToolResult::Succeeded { output: awkward.clone() }];
    full.content = Some(awkward.clone());
    full.sources = [9, 3, 9].map(|seq| EntryRef { session: id, seq }).to_vec();
    let null = Entry { content: Some(json!(null)), ..entry(2, Fact::TurnWoke { turn: TurnId::generate() }) };
    let entries = [full, null];
    store.append(&claim, &entries, false).await.unwrap();

    let journal = database.open().await.journal(owner.workspace, id, 0, 9).await.unwrap();
    assert_eq!(journal, entries);
    assert_eq!(journal[0].content.as_ref().unwrap().to_string(), awkward.to_string(), "the order of keys");
}

async fn the_journal_outlives_its_text(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let mut chat = Writer::chat(&store, owner).await;
    let (call, turn) = (CallId::generate(), TurnId::generate());
    chat.say("secret", |_| {}).await;
    chat.write(planned(call, owner, "create"), Some(json!({"summary": "secret"}))).await;
    let result = json!(ToolResult::Succeeded { output: json!("secret") });
    chat.write(Fact::CallFinished { turn, call, status: CallStatus::Succeeded }, Some(result)).await;
    let before = store.journal(owner.workspace, chat.id, 0, 9).await.unwrap();

    database.execute("DELETE FROM messages; DELETE FROM contents; DELETE FROM sources").await;

    let bare: Vec<_> =
        before.into_iter().map(|entry| Entry { message: None, content: None, ..entry }).collect();
    assert_eq!(store.journal(owner.workspace, chat.id, 0, 9).await.unwrap(), bare);
    let call = store.recent_calls(owner, &["create"], 9).await.unwrap().remove(0);
    assert_eq!((call.status, call.arguments, call.result), (CallStatus::Succeeded, json!(null), None));
}

async fn a_duplicate_message_undoes_the_whole_append(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let mut chat = Writer::chat(&store, owner).await;
    let first = chat.say("once", |_| {}).await;
    let mut again = input(chat.id, 3, "twice");
    again.message.as_mut().unwrap().id = first.id;

    let outcome = store.append(&chat.claim, &[input(chat.id, 2, "new"), again], true).await;
    assert!(matches!(outcome, Err(StoreError::DuplicateMessage)), "{outcome:?}");
    assert_eq!(store.journal(owner.workspace, chat.id, 0, 9).await.unwrap().len(), 1);
    assert_eq!(chat.say("next", |_| {}).await.seq, 2);

    // The id is unique within its Session only.
    let mut other = Writer::chat(&store, owner).await;
    let twin = other.say("elsewhere", |message| message.id = first.id).await;
    assert_eq!(store.message(owner.workspace, other.id, first.id).await.unwrap(), Some(twin));
    assert_eq!(store.message(owner.workspace, chat.id, first.id).await.unwrap(), Some(first));
}

async fn a_large_append_reads_back_in_pages(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let Writer { id, claim, .. } = Writer::chat(&store, owner).await;
    // More bound values than either database takes in one statement.
    let entries: Vec<_> = (1..=4000).map(|seq| input(id, seq, "line")).collect();
    store.append(&claim, &entries, true).await.unwrap();
    assert_eq!(store.journal(owner.workspace, id, 498, 4).await.unwrap(), entries[498..502]);
    assert_eq!(store.journal(owner.workspace, id, 3998, u64::MAX).await.unwrap(), entries[3998..]);
    assert_eq!(store.journal(owner.workspace, id, u64::MAX, 9).await.unwrap(), []);
}

async fn newer_facts_are_refused(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let mut chat = Writer::chat(&store, owner).await;
    chat.say("hello", |_| {}).await;
    database.execute("UPDATE journal SET version = version + 1").await;
    let outcome = store.journal(owner.workspace, chat.id, 0, 9).await;
    assert!(matches!(outcome, Err(StoreError::NewerFacts(_))), "{outcome:?}");
}

async fn a_tool_call_follows_its_facts(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let mut chat = Writer::chat(&store, owner).await;
    let (call, turn) = (CallId::generate(), TurnId::generate());
    let latest = async || store.recent_calls(owner, &["create"], 1).await.unwrap().remove(0);
    chat.write(planned(call, owner, "create"), Some(json!({"project": "JX"}))).await;
    let first = latest().await;
    assert_eq!((first.id, first.member, first.status), (call, owner.user, CallStatus::Planned));
    assert_eq!((first.planned.seq, &first.arguments), (1, &json!({"project": "JX"})));

    let unknown = ToolResult::Unknown { error: "no answer".into() };
    let late = ToolResult::Succeeded { output: json!({"key": "JX-1"}) };
    for (fact, status, result) in [
        (Fact::CallDeclined { turn, call }, CallStatus::Declined, None),
        (Fact::CallApproved { turn, call }, CallStatus::Approved, None),
        (Fact::CallStarted { turn, call }, CallStatus::Started, None),
        (Fact::CallFinished { turn, call, status: unknown.status() }, CallStatus::Unknown, Some(unknown)),
        (Fact::CallFinished { turn, call, status: late.status() }, CallStatus::Succeeded, Some(late)),
    ] {
        chat.write(fact, result.as_ref().map(|result| json!(result))).await;
        assert_eq!(latest().await, ToolCall { status, result, ..first.clone() });
    }
}

async fn recent_calls_span_sessions(database: &Database) {
    let (store, owner) = database.with_owner().await;
    for (number, tool) in ["create", "update", "create", "search"].into_iter().enumerate() {
        let mut chat = Writer::chat(&store, owner).await;
        chat.write(planned(CallId::generate(), owner, tool), Some(json!(number))).await;
    }
    let calls = store.recent_calls(owner, &["create", "update"], 2).await.unwrap();
    assert_eq!(calls.into_iter().map(|call| call.arguments).collect::<Vec<_>>(), [1, 2]);
    assert_eq!(store.recent_calls(owner, &[], 9).await.unwrap(), []);
}
