use jarvis_protocol::*;
use jarvis_store::{Lease, StoreError};

use crate::fixture::*;

on_both_databases!(
    a_name_has_one_holder,
    only_a_lapsed_owner_loses_its_sessions,
    a_release_fences_its_own_claim_only
);

/// So that no test depends on how long it takes.
async fn set_leases(database: &Database, are_live: bool) {
    let shift = if are_live { "+ 600000000000" } else { "- 1200000000000" };
    database.execute(&format!("UPDATE nodes SET expires_at = expires_at {shift}")).await;
}

async fn a_name_has_one_holder(database: &Database) {
    let store = database.open().await;
    let (first, second) = (Lease::new("a", "host:1", "host:2"), Lease::new("a", "host:3", "host:4"));
    assert!(store.take_lease(&first).await.unwrap());
    assert!(store.renew_lease(&first, 2).await.unwrap());
    set_leases(database, true).await;
    assert!(!store.take_lease(&second).await.unwrap());
    let nodes = store.nodes().await.unwrap();
    assert_eq!((nodes.len(), nodes[0].is_live(), nodes[0].peers, &*nodes[0].link), (1, true, 2, "host:2"));

    set_leases(database, false).await;
    assert!(!store.nodes().await.unwrap()[0].is_live());
    assert!(store.take_lease(&second).await.unwrap());
    assert!(!store.renew_lease(&first, 0).await.unwrap());
    store.end_lease(&first).await.unwrap();
    assert_eq!(store.nodes().await.unwrap()[0].link, "host:4");
    store.end_lease(&second).await.unwrap();
    assert_eq!(store.nodes().await.unwrap(), []);
}

async fn only_a_lapsed_owner_loses_its_sessions(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let lease = Lease::new("node", "host:1", "host:2");
    store.take_lease(&lease).await.unwrap();
    set_leases(database, true).await;
    let Writer { id, claim, .. } = Writer::chat(&store, owner).await;
    store.append(&claim, &[input(id, 1, "unfinished")], false).await.unwrap();
    store.clone().on_node("node").connection_opened(owner.workspace, &connection(id, owner)).await.unwrap();
    let status = async || store.connections(owner, id).await.unwrap()[0].status;

    assert!(matches!(store.claim(owner.workspace, id, "rival").await, Err(StoreError::Fenced)));
    assert!(!store.free_from_lapsed(owner.workspace, id, "node").await.unwrap());
    store.give_up_on("node").await.unwrap();
    assert_eq!(
        (status().await, store.unattended_sessions().await.unwrap().len()),
        (ConnectionStatus::Connected, 0)
    );

    set_leases(database, false).await;
    assert_eq!(store.unattended_sessions().await.unwrap().len(), 1);
    assert!(store.free_from_lapsed(owner.workspace, id, "node").await.unwrap());
    assert!(matches!(store.append(&claim, &[input(id, 2, "late")], true).await, Err(StoreError::Fenced)));
    store.claim(owner.workspace, id, "rival").await.unwrap();
    assert_eq!(store.sessions_owned_by("rival").await.unwrap(), [id]);
    store.give_up_on("node").await.unwrap();
    assert_eq!(status().await, ConnectionStatus::Disconnected);
    assert!(!store.renew_lease(&lease, 0).await.unwrap());
}

async fn a_release_fences_its_own_claim_only(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let Writer { id, claim: old, .. } = Writer::chat(&store, owner).await;
    store.release(&old).await.unwrap();
    assert!(matches!(store.append(&old, &[input(id, 1, "late")], true).await, Err(StoreError::Fenced)));

    let new = store.claim(owner.workspace, id, "other").await.unwrap();
    store.release(&old).await.unwrap();
    store.append(&new, &[input(id, 1, "first")], true).await.unwrap();
}
