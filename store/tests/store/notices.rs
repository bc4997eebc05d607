use jarvis_protocol::*;
use jarvis_store::{Store, StoreError};
use serde_json::json;

use crate::fixture::*;

on_both_databases!(
    a_notice_goes_where_its_member_is_connected,
    a_notice_waits_out_a_call_and_heeds_the_switch_for_speech,
    of_two_sessions_only_one_tells_a_notice,
    a_turn_posts_and_withdraws_only_its_own_members_notices,
);

fn reminder() -> Happening {
    Happening::Reminder(Reminder { about: "to call Sam".into(), time: at(10), repeats: None })
}

fn notice(member: Member, session: SessionId) -> Notice {
    let (id, user) = (NoticeId::of(member.user, "key"), member.user);
    Notice { id, user, session, due: at(10), happening: reminder(), source: None }
}

async fn connect(store: &Store, member: Member, session: SessionId, capability: &str) -> ConnectionId {
    let connection = Connection { capabilities: vec![capability.into()], ..connection(session, member) };
    store.connection_opened(member.workspace, &connection).await.unwrap();
    connection.id
}

async fn places(store: &Store, second: i64) -> Vec<(SessionId, LinkType)> {
    let deliveries = store.deliveries(at(second)).await.unwrap();
    deliveries.iter().map(|delivery| (delivery.session, delivery.link_type)).collect()
}

async fn a_notice_goes_where_its_member_is_connected(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let (mut cause, other) = (Writer::chat(&store, owner).await, Writer::chat(&store, owner).await);
    store.post_notice(owner.workspace, &notice(owner, cause.id)).await.unwrap();
    connect(&store, colleague(&store, owner.workspace).await, cause.id, capability::TEXT).await;
    connect(&store, owner, cause.id, capability::BRIEF).await;
    assert_eq!(places(&store, 10).await, []);

    connect(&store, owner, cause.id, capability::SPEECH_OUTPUT).await;
    let elsewhere = connect(&store, owner, other.id, capability::TEXT).await;
    assert_eq!((places(&store, 9).await, store.next_due_after(at(9)).await.unwrap()), (vec![], Some(at(10))));
    assert_eq!(places(&store, 10).await, [(cause.id, LinkType::Voice)]);
    cause.set_status(SessionStatus::Paused).await;
    assert_eq!(places(&store, 10).await, [(other.id, LinkType::Chat)]);
    store.connection_closed(owner.workspace, elsewhere, at(11)).await.unwrap();
    assert_eq!(places(&store, 11).await, []);
}

async fn a_notice_waits_out_a_call_and_heeds_the_switch_for_speech(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let (cause, mut paused) = (Writer::chat(&store, owner).await, Writer::chat(&store, owner).await);
    let grace = colleague(&store, owner.workspace).await;
    paused.set_status(SessionStatus::Paused).await;
    store.post_notice(owner.workspace, &notice(owner, cause.id)).await.unwrap();
    let speaker = connect(&store, owner, cause.id, capability::SPEECH_OUTPUT).await;
    connect(&store, grace, cause.id, capability::IN_CALL).await;
    let calling = connect(&store, owner, paused.id, capability::IN_CALL).await;
    assert_eq!(places(&store, 10).await, []);
    store.connection_closed(owner.workspace, calling, at(10)).await.unwrap();
    assert_eq!(store.open_connections(owner).await.unwrap().len(), 1);
    for (in_call, count) in [(true, 0), (false, 1)] {
        store.set_in_call(owner.workspace, speaker, in_call).await.unwrap();
        assert_eq!(places(&store, 10).await.len(), count);
    }

    use LinkType::*;
    for (member, link_id, on, expected) in [
        (grace, "laptop", false, Voice),
        (owner, "desk", false, Voice),
        (owner, "laptop", false, Chat),
        (owner, "laptop", false, Chat),
        (owner, "laptop", true, Voice),
    ] {
        let switch = CapabilitySwitch { capability: capability::SPEECH_OUTPUT.into(), on };
        store.switch(member, link_id, &switch).await.unwrap();
        assert_eq!(places(&store, 10).await, [(cause.id, expected)]);
    }
}

async fn of_two_sessions_only_one_tells_a_notice(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let (mut first, second) = (Writer::chat(&store, owner).await, Writer::chat(&store, owner).await);
    let notice = notice(owner, first.id);
    assert!(store.post_notice(owner.workspace, &notice).await.unwrap());
    let told = Fact::Noticed {
        turn: TurnId::generate(),
        notice: notice.id,
        member: owner.user,
        link_type: LinkType::Chat,
    };

    first.write(told.clone(), None).await;
    let again = store.append(&second.claim, &[entry(1, told)], false).await;

    assert!(matches!(again, Err(StoreError::Fenced)), "{again:?}");
    assert_eq!(store.session(owner, second.id).await.unwrap().last_seq, 0);
    assert!(!store.post_notice(owner.workspace, &notice).await.unwrap());
    assert!(!store.is_waiting(owner.workspace, notice.id).await.unwrap());
}

async fn a_turn_posts_and_withdraws_only_its_own_members_notices(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let (mut writer, other) = (Writer::chat(&store, owner).await, colleague(&store, owner.workspace).await);
    let (turn, posted) = (TurnId::generate(), notice(owner, writer.id));
    let fact =
        Fact::NoticePosted { turn, step: "post".into(), notice: posted.id, member: owner.user, due: at(10) };
    writer.write(fact, Some(json!(reminder()))).await;
    let withdrawal = |member: Member| Fact::NoticeWithdrawn {
        turn,
        step: "cancel".into(),
        notice: posted.id,
        member: member.user,
    };

    writer.write(withdrawal(other), None).await;
    let source = Some(EntryRef { session: writer.id, seq: 1 });
    assert_eq!(store.waiting_notices(owner).await.unwrap(), [Notice { source, ..posted.clone() }]);
    assert_eq!(store.waiting_notices(other).await.unwrap(), []);
    writer.write(withdrawal(owner), None).await;
    assert_eq!(store.waiting_notices(owner).await.unwrap(), []);
}
