use futures::future::join_all;
use jarvis_protocol::*;
use jarvis_store::DeviceStanding::*;
use jiff::SignedDuration;

use crate::fixture::*;

on_both_databases!(a_code_pairs_one_device, a_link_lasts_until_it_is_replaced_or_revoked);

fn soon() -> Timestamp {
    Timestamp::now() + SignedDuration::from_hours(1)
}

async fn a_code_pairs_one_device(database: &Database) {
    let (store, owner) = database.with_owner().await;
    store.add_pairing_code(owner, "old", Timestamp::now() - SignedDuration::from_secs(1)).await.unwrap();
    store.add_pairing_code(owner, "good", soon()).await.unwrap();
    for (hash, name, cause) in
        [("old", "laptop", "expired"), ("other", "laptop", "wrong"), ("good", "a\nb", "name")]
    {
        assert!(store.pair_device(hash, name).await.unwrap_err().to_string().contains(cause), "{cause}");
    }

    let attempts = join_all((0..4).map(|_| store.pair_device("good", "laptop"))).await;
    let (paired, refused): (Vec<_>, Vec<_>) = attempts.into_iter().partition(Result::is_ok);
    assert_eq!(paired.len(), 1);
    assert!(refused.into_iter().all(|refusal| refusal.unwrap_err().to_string().contains("has been used")));

    store.add_pairing_code(owner, "next", soon()).await.unwrap();
    assert_eq!(store.pair_device("next", "laptop").await.unwrap().name, "laptop-2");
}

async fn a_link_lasts_until_it_is_replaced_or_revoked(database: &Database) {
    let (store, owner) = database.with_owner().await;
    store.add_pairing_code(owner, "good", soon()).await.unwrap();
    let id = store.pair_device("good", "laptop").await.unwrap().id;
    let link = async |run| store.link_device(id, run).await.unwrap();

    let tickets = [link(1).await.unwrap(), link(2).await.unwrap(), link(2).await.unwrap()];
    assert_eq!(store.device_standings(&tickets).await.unwrap(), [Replaced, Current, Current]);
    store.revoke_device(id).await.unwrap();
    assert_eq!(store.device_standings(&tickets).await.unwrap(), [Revoked; 3]);
    assert_eq!(link(3).await, None);
}
