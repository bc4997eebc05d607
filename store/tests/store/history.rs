use jarvis_protocol::*;
use jarvis_store::{SessionFilter, StoreError};

use crate::fixture::*;

on_both_databases!(
    sessions_are_filtered_titled_paged_backwards_and_searched,
    a_policy_is_set_changed_and_cleared
);

async fn sessions_are_filtered_titled_paged_backwards_and_searched(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let grace = colleague(&store, owner.workspace).await;
    let mut day = Writer::open(&store, owner, SessionType::Background, TODAY).await;
    let (mut copilot, mut hers) =
        (Writer::open(&store, owner, SessionType::Copilot, TODAY).await, Writer::chat(&store, grace).await);
    let title = async |id| store.titled(owner, store.session(owner, id).await.unwrap()).await.unwrap().title;
    assert_eq!(title(day.id).await, None);
    day.overhear("Über 100% of the Retry_limit", 0).await;
    assert_eq!(title(day.id).await.unwrap(), "Über 100% of the Retry_limit");
    day.say("Retry for her only", |line| line.audience = Audience::Only(grace.user)).await;
    day.say(&"é".repeat(150), |_| {}).await;
    assert_eq!(title(day.id).await.unwrap(), "é".repeat(100));
    copilot.say("The retry limit is 1000", |line| line.role = Role::Assistant).await;
    copilot.set_status(SessionStatus::Paused).await;
    hers.say("Her retry limit", |_| {}).await;

    let listed = async |filter| {
        Vec::from_iter(store.sessions_where(owner, filter, 9).await.unwrap().iter().map(|session| session.id))
    };
    assert_eq!(
        listed(SessionFilter { kind: Some(SessionType::Background), ..Default::default() }).await,
        [day.id]
    );
    assert_eq!(
        listed(SessionFilter { status: Some(SessionStatus::Paused), ..Default::default() }).await,
        [copilot.id]
    );
    assert_eq!(only_ids(store.unsettled_sessions(grace).await.unwrap()), [(hers.id, 0)]);

    let before = async |seq, limit| {
        Vec::from_iter(
            store.messages_before(owner, day.id, seq, limit).await.unwrap().iter().map(|line| line.seq),
        )
    };
    assert_eq!(
        [before(Seq::MAX, 9).await, before(Seq::MAX, 1).await, before(3, 9).await],
        [vec![3, 1], vec![3], vec![1]]
    );
    assert!(matches!(store.messages_before(grace, day.id, 9, 9).await, Err(StoreError::NotFound)));

    let found = async |words: &[&str], session| {
        Vec::from_iter(
            store.messages_with(owner, words, session, 9).await.unwrap().iter().map(|line| line.session),
        )
    };
    assert_eq!(found(&["LIMIT", "retr"], None).await, [copilot.id, day.id]);
    assert_eq!(found(&["retry"], Some(day.id)).await, [day.id]);
    assert_eq!(found(&["retry"], Some(hers.id)).await, []);
    for word in ["100%", "y_l", "Über"] {
        assert_eq!(found(&[word], None).await, [day.id], "{word}");
    }
    assert_eq!(found(&["'?$1\0"], None).await, []);
}

async fn a_policy_is_set_changed_and_cleared(database: &Database) {
    let store = database.open().await;
    for policy in [Some(Policy::Ask), Some(Policy::Deny), None, None] {
        store.set_policy("mcp:work/write", policy).await.unwrap();
        assert_eq!(store.policies().await.unwrap().get("mcp:work/write").copied(), policy);
    }
}

fn only_ids(sessions: Vec<(Session, Seq)>) -> Vec<(SessionId, Seq)> {
    sessions.into_iter().map(|(session, settled)| (session.id, settled)).collect()
}
