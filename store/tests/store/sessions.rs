use futures::future::join_all;
use jarvis_protocol::{SessionType::*, *};

use crate::fixture::*;

on_both_databases!(
    devices_that_start_together_share_a_session,
    a_day_has_one_background_session_until_it_ends,
    latest_is_the_active_session_used_last,
    sessions_page_newest_first,
    connections_close_once_and_by_node,
);

async fn devices_that_start_together_share_a_session(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let stores = join_all((0..4).map(|_| database.open())).await;
    for join in [Join::New(Background), Join::Latest(Chat)] {
        let joined = join_all(stores.iter().map(|store| store.join_session(owner, join, TODAY))).await;
        let ids: Vec<_> = joined.into_iter().map(|session| session.unwrap().id).collect();
        assert_eq!(ids, [ids[0]; 4]);
    }
    assert_eq!(store.sessions(owner, None, 9).await.unwrap().len(), 2);
}

async fn a_day_has_one_background_session_until_it_ends(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let latest = async |day| store.join_session(owner, Join::Latest(Background), day).await.unwrap();
    let mut day = Writer::open(&store, owner, Background, TODAY).await;
    assert_ne!(latest(TOMORROW).await.id, day.id);

    day.set_status(SessionStatus::Paused).await;
    let paused = latest(TODAY).await;
    assert_eq!((paused.id, paused.status), (day.id, SessionStatus::Paused));

    day.set_status(SessionStatus::Ended).await;
    let next = latest(TODAY).await;
    assert_ne!(next.id, day.id);
    assert_eq!(latest(TODAY).await, next);
    assert_eq!(store.session(owner, day.id).await.unwrap().status, SessionStatus::Ended);
}

async fn latest_is_the_active_session_used_last(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let latest = async |kind| store.join_session(owner, Join::Latest(kind), TODAY).await.unwrap().id;
    let (mut older, newer) = (Writer::chat(&store, owner).await, Writer::chat(&store, owner).await);
    assert_eq!(latest(Chat).await, newer.id);
    older.say("back again", |_| {}).await;
    assert_eq!(latest(Chat).await, older.id);
    older.set_status(SessionStatus::Paused).await;
    assert_eq!(latest(Chat).await, newer.id);
    assert!(![older.id, newer.id].contains(&latest(Call).await));
}

async fn sessions_page_newest_first(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let mut opened = Vec::new();
    for _ in 0..5 {
        opened.insert(0, store.join_session(owner, Join::New(Chat), TODAY).await.unwrap());
    }
    assert_eq!(store.sessions(owner, None, 3).await.unwrap(), opened[..3]);
    assert_eq!(store.sessions(owner, Some(opened[2].id), 3).await.unwrap(), opened[3..]);
}

async fn connections_close_once_and_by_node(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let id = Writer::chat(&store, owner).await.id;
    let (left, crashed, remote) = (connection(id, owner), connection(id, owner), connection(id, owner));
    store.connection_opened(owner.workspace, &left).await.unwrap();
    store.connection_opened(owner.workspace, &crashed).await.unwrap();
    store.clone().on_node("other").connection_opened(owner.workspace, &remote).await.unwrap();

    store.connection_closed(owner.workspace, left.id, at(1)).await.unwrap();
    store.forget_earlier_run("local").await.unwrap();

    let closed = |connection, at| Connection {
        status: ConnectionStatus::Disconnected,
        disconnected_at: Some(at),
        ..connection
    };
    let mut found = store.connections(owner, id).await.unwrap();
    let swept_at = found.iter().find(|connection| connection.id == crashed.id).unwrap().disconnected_at;
    let mut expected = [closed(left, at(1)), closed(crashed, swept_at.unwrap()), remote];
    assert!(found.is_sorted_by_key(|connection| connection.connected_at));
    // A coarse clock can give two of them the same time.
    expected.sort_by_key(|connection| connection.id);
    found.sort_by_key(|connection| connection.id);
    assert_eq!(found, expected);
}
