use jarvis_protocol::*;
use jarvis_store::StoreError::NotFound;

use crate::fixture::*;

on_both_databases!(
    nobody_else_reaches_a_session,
    another_workspace_reaches_no_row,
    a_stranger_opens_no_session
);

async fn nobody_else_reaches_a_session(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let mut day = Writer::open(&store, owner, SessionType::Background, TODAY).await;
    day.overhear("private", 0).await;
    day.write(planned(CallId::generate(), owner, "create"), None).await;
    let elsewhere = store.create_workspace("Elsewhere").await.unwrap();
    let same_user_elsewhere = store.add_member(elsewhere, owner.user, MemberRole::Owner).await.unwrap();

    for other in [colleague(&store, owner.workspace).await, same_user_elsewhere] {
        assert!(matches!(store.join_session(other, Join::Session(day.id), TODAY).await, Err(NotFound)));
        assert!(matches!(store.session(other, day.id).await, Err(NotFound)));
        assert!(matches!(store.messages(other, day.id, 0, 9).await, Err(NotFound)));
        assert!(matches!(store.recent_exchange(other, day.id, 9).await, Err(NotFound)));
        assert!(matches!(store.overheard(other, day.id, Timestamp::MIN, 9).await, Err(NotFound)));
        assert!(matches!(store.connections(other, day.id).await, Err(NotFound)));
        assert_eq!(store.sessions(other, None, 9).await.unwrap(), []);
        assert_eq!(store.recent_calls(other, &["create"], 9).await.unwrap(), []);

        let own = store.join_session(other, Join::Latest(SessionType::Background), TODAY).await.unwrap();
        assert_ne!(own.id, day.id);
        assert_eq!(store.overheard(other, own.id, Timestamp::MIN, 9).await.unwrap(), []);
    }
}

async fn another_workspace_reaches_no_row(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let mut chat = Writer::chat(&store, owner).await;
    let said = chat.say("private", |_| {}).await;
    let open = connection(chat.id, owner);
    store.connection_opened(owner.workspace, &open).await.unwrap();
    let elsewhere = store.create_workspace("Elsewhere").await.unwrap();

    assert!(matches!(store.claim(elsewhere, chat.id, "node").await, Err(NotFound)));
    assert_eq!(store.journal(elsewhere, chat.id, 0, 9).await.unwrap(), []);
    assert_eq!(store.message(elsewhere, chat.id, said.id).await.unwrap(), None);
    assert!(matches!(store.connection_opened(elsewhere, &connection(chat.id, owner)).await, Err(NotFound)));
    store.connection_closed(elsewhere, open.id, at(0)).await.unwrap();
    assert_eq!(store.connections(owner, chat.id).await.unwrap(), [open]);
    // The failed claim fenced nobody.
    chat.say("still writing", |_| {}).await;
}

async fn a_stranger_opens_no_session(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let stranger = Member { user: store.create_user("mallory", "hash").await.unwrap().id, ..owner };
    assert!(matches!(store.join_session(stranger, Join::New(SessionType::Chat), TODAY).await, Err(NotFound)));
}
