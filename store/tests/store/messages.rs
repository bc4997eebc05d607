use jarvis_protocol::*;

use crate::fixture::*;

on_both_databases!(
    history_pages_and_keeps_to_its_audience,
    the_exchange_leaves_out_what_was_overheard,
    overheard_lines_come_in_the_order_spoken,
    a_cut_reply_keeps_what_was_spoken,
    awkward_text_and_times_are_kept,
);

async fn history_pages_and_keeps_to_its_audience(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let other = Audience::Only(colleague(&store, owner.workspace).await.user);
    let mut chat = Writer::chat(&store, owner).await;
    chat.say("all", |_| {}).await;
    chat.say("theirs", |message| message.audience = other).await;
    chat.say("theirs, overheard", |line| (line.audience, line.level) = (other, Level::Background)).await;
    chat.say("mine", |message| message.audience = Audience::Only(owner.user)).await;
    chat.say("last", |_| {}).await;

    assert_eq!(texts(&store.messages(owner, chat.id, 0, 2).await.unwrap()), ["all", "mine"]);
    assert_eq!(texts(&store.messages(owner, chat.id, 4, 2).await.unwrap()), ["last"]);
    assert_eq!(texts(&store.recent_exchange(owner, chat.id, 9).await.unwrap()), ["all", "mine", "last"]);
    assert_eq!(store.overheard(owner, chat.id, Timestamp::MIN, 9).await.unwrap(), []);
}

async fn the_exchange_leaves_out_what_was_overheard(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let mut chat = Writer::chat(&store, owner).await;
    chat.say("old", |_| {}).await;
    chat.say("question", |_| {}).await;
    chat.say("tool output", |message| message.role = Role::Tool).await;
    chat.say("answer", |reply| (reply.role, reply.level) = (Role::Assistant, Level::Conversation)).await;
    chat.overhear("small talk", 0).await;
    assert_eq!(texts(&store.recent_exchange(owner, chat.id, 2).await.unwrap()), ["question", "answer"]);
}

async fn overheard_lines_come_in_the_order_spoken(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let mut today = Writer::open(&store, owner, SessionType::Background, TODAY).await;
    let mut tomorrow = Writer::open(&store, owner, SessionType::Background, TOMORROW).await;
    let mut call = Writer::open(&store, owner, SessionType::Call, TODAY).await;
    let mut other_call = Writer::open(&store, owner, SessionType::Call, TODAY).await;
    today.overhear("too old", 9).await;
    today.overhear("c", 30).await;
    today.overhear("a", 10).await;
    today.say("an instruction", |_| {}).await;
    call.overhear("b", 20).await;
    other_call.overhear("another call", 25).await;
    tomorrow.overhear("d", 40).await;
    tomorrow.overhear("e", 40).await;

    let heard = async |session, limit| store.overheard(owner, session, at(10), limit).await.unwrap();
    assert_eq!(texts(&heard(call.id, 9).await), ["a", "b", "c", "d", "e"]);
    assert_eq!(texts(&heard(call.id, 3).await), ["c", "d", "e"]);
    assert_eq!(texts(&heard(today.id, u64::MAX).await), ["a", "c", "d", "e"]);
}

async fn a_cut_reply_keeps_what_was_spoken(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let (mut chat, mut other) = (Writer::chat(&store, owner).await, Writer::chat(&store, owner).await);
    let question = chat.say("question", |_| {}).await;
    let reply = chat.say("Grüße 🦀 and more", |message| message.role = Role::Assistant).await;

    other.write(Fact::ReplyCut { reply: reply.id, spoken_chars: 0 }, None).await;
    chat.write(Fact::ReplyCut { reply: question.id, spoken_chars: 0 }, None).await;
    chat.write(Fact::ReplyCut { reply: reply.id, spoken_chars: 7 }, None).await;
    chat.write(Fact::ReplyCut { reply: reply.id, spoken_chars: usize::MAX }, None).await;
    assert_eq!(texts(&store.messages(owner, chat.id, 0, 9).await.unwrap()), ["question", "Grüße 🦀"]);
}

async fn awkward_text_and_times_are_kept(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let mut chat = Writer::chat(&store, owner).await;
    chat.say("a\0b", |message| message.time = Timestamp::MAX).await;
    let stored = store.messages(owner, chat.id, 0, 9).await.unwrap().remove(0);
    assert_eq!(stored.text, "a\u{fffd}b");
    assert!(stored.time.to_string().starts_with("2262-"));
}
