use futures::future::join_all;
use jarvis_protocol::*;
use jarvis_store::StoreError;

use crate::fixture::*;

on_both_databases!(
    a_new_claim_fences_the_old_one,
    entries_must_continue_the_numbering,
    rival_writers_lose_nothing_acknowledged,
    one_of_two_appends_at_the_same_place_wins,
    settling_marks_where_a_fold_may_start,
);

async fn a_new_claim_fences_the_old_one(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let mut old = Writer::chat(&store, owner).await;
    old.say("first", |_| {}).await;
    // Even under the same node's name, as after a restart.
    let new = store.claim(owner.workspace, old.id, "node").await.unwrap();
    assert_eq!(new.session.last_seq, 1);

    let late = store.append(&old.claim, &[input(old.id, 2, "stale")], true).await;
    assert!(matches!(late, Err(StoreError::Fenced)), "{late:?}");
    assert!(matches!(store.append(&old.claim, &[], true).await, Err(StoreError::Fenced)));
    store.append(&new, &[input(old.id, 2, "second")], true).await.unwrap();
    assert_eq!(texts(&store.messages(owner, old.id, 0, 10).await.unwrap()), ["first", "second"]);
}

async fn entries_must_continue_the_numbering(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let mut writer = Writer::chat(&store, owner).await;
    writer.say("first", |_| {}).await;
    for seq in [0, 1, 3, u64::MAX] {
        let outcome = store.append(&writer.claim, &[input(writer.id, seq, "misplaced")], false).await;
        assert!(matches!(outcome, Err(StoreError::Fenced)), "{seq}: {outcome:?}");
    }
    let gap = [input(writer.id, 2, "a"), input(writer.id, 4, "b")];
    assert!(matches!(store.append(&writer.claim, &gap, false).await, Err(StoreError::Invalid(_))));
    assert_eq!(store.session(owner, writer.id).await.unwrap().last_seq, 1);
}

async fn rival_writers_lose_nothing_acknowledged(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let id = Writer::chat(&store, owner).await.id;
    let stores = join_all((0..4).map(|_| database.open())).await;
    let rivals = stores.into_iter().enumerate().map(|(node, store)| {
        tokio::spawn(async move {
            let mut acknowledged = Vec::new();
            for round in 0..15 {
                let claim = loop {
                    if let Some(rival) = store.owner_node(owner.workspace, id).await.unwrap() {
                        store.free_from_cut_off(owner.workspace, id, &rival).await.unwrap();
                    }
                    match store.claim(owner.workspace, id, &format!("node-{node}")).await {
                        Err(StoreError::Fenced) => {}
                        claimed => break claimed.unwrap(),
                    }
                };
                let tenure = format!("{node}/{round}");
                for seq in (claim.session.last_seq + 1..).step_by(2).take(3) {
                    let pair = [input(id, seq, &tenure), input(id, seq + 1, &tenure)];
                    match store.append(&claim, &pair, false).await {
                        Ok(()) => acknowledged.extend(pair),
                        Err(StoreError::Fenced) => break,
                        Err(error) => panic!("{error}"),
                    }
                }
            }
            acknowledged
        })
    });
    let mut acknowledged: Vec<Entry> = join_all(rivals).await.into_iter().flat_map(Result::unwrap).collect();
    acknowledged.sort_by_key(|entry| entry.seq);

    let journal = store.journal(owner.workspace, id, 0, u64::MAX).await.unwrap();
    assert!(!journal.is_empty());
    assert_eq!(journal, acknowledged);
    assert!(journal.iter().map(|entry| entry.seq).eq(1..=journal.len() as u64));
}

async fn one_of_two_appends_at_the_same_place_wins(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let (writer, other) = (Writer::chat(&store, owner).await, database.open().await);
    for seq in 1..=10 {
        let (ours, theirs) = ([input(writer.id, seq, "ours")], [input(writer.id, seq, "theirs")]);
        let outcomes = tokio::join!(
            store.append(&writer.claim, &ours, false),
            other.append(&writer.claim, &theirs, false)
        );
        assert!(
            matches!(outcomes, (Ok(()), Err(StoreError::Fenced)) | (Err(StoreError::Fenced), Ok(()))),
            "{outcomes:?}"
        );
    }
}

async fn settling_marks_where_a_fold_may_start(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let Writer { id, claim, .. } = Writer::chat(&store, owner).await;
    store.append(&claim, &[input(id, 1, "a"), input(id, 2, "b")], true).await.unwrap();
    assert_eq!(store.unattended_sessions().await.unwrap(), []);

    store.append(&claim, &[input(id, 3, "c")], false).await.unwrap();
    assert_eq!(store.unattended_sessions().await.unwrap(), [store.session(owner, id).await.unwrap()]);
    let claim = store.claim(owner.workspace, id, "node").await.unwrap();
    assert_eq!((claim.settled_seq, claim.session.last_seq), (2, 3));

    store.append(&claim, &[], true).await.unwrap();
    assert_eq!(store.unattended_sessions().await.unwrap(), []);
}
