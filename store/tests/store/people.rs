use futures::future::join_all;
use jarvis_protocol::*;
use jarvis_store::StoreError;

use crate::fixture::*;

on_both_databases!(
    first_starts_that_race_make_one_owner_and_one_secret,
    usernames_ignore_case,
    workspaces_that_race_for_a_name_make_one,
    a_profile_and_preferences_are_replaced,
    a_reused_or_expired_refresh_token_ends_its_login,
    a_new_password_ends_the_logins,
);

async fn first_starts_that_race_make_one_owner_and_one_secret(database: &Database) {
    let starts = (0..4).map(async |number| {
        let (store, name) = (database.open().await, format!("user{number}"));
        (store.ensure_owner(&name, "hash").await.unwrap(), store.signing_secret(&name).await.unwrap())
    });
    let starts = join_all(starts).await;
    let owner = database.open().await.owner().await.unwrap().unwrap();
    assert_eq!(starts.iter().filter(|((_, created), _)| *created).count(), 1);
    assert!(starts.iter().all(|((member, _), secret)| *member == owner && *secret == starts[0].1));
}

async fn usernames_ignore_case(database: &Database) {
    let store = database.open().await;
    assert_eq!(store.owner().await.unwrap(), None);
    let user = store.create_user(" Zoë ", "the hash").await.unwrap();
    assert_eq!(store.user(user.id).await.unwrap(), user);
    let found = store.credentials("ZOË").await.unwrap().unwrap();
    assert_eq!((found.user, found.password_hash.as_str()), (user.id, "the hash"));

    assert!(matches!(store.create_user("zoË", "hash").await, Err(StoreError::UsernameTaken(_))));
    for bad in [" ", "a\0b", &"x".repeat(65)] {
        assert!(matches!(store.create_user(bad, "hash").await, Err(StoreError::Invalid(_))));
        assert!(store.credentials(bad).await.unwrap().is_none());
    }
}

async fn workspaces_that_race_for_a_name_make_one(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let racing = ["Café", "CAFÉ", " café "]
        .map(async |name| database.open().await.create_workspace_for(name, owner.user).await);
    let (made, refused): (Vec<_>, Vec<_>) = join_all(racing).await.into_iter().partition(Result::is_ok);
    assert!(matches!(
        refused[..],
        [Err(StoreError::WorkspaceNameTaken(_)), Err(StoreError::WorkspaceNameTaken(_))]
    ));
    let made = *made[0].as_ref().unwrap();

    let grace = store.create_member("grace", "hash", made.workspace, MemberRole::Owner).await.unwrap();
    let nowhere = store.create_member("alan", "hash", WorkspaceId::generate(), MemberRole::Member).await;
    assert!(matches!(nowhere, Err(StoreError::NotFound)));
    let workspaces = store.workspaces().await.unwrap().into_iter().map(|workspace| workspace.id);
    assert_eq!(workspaces.collect::<Vec<_>>(), [owner.workspace, made.workspace]);
    let accounts = store.accounts().await.unwrap().into_iter().map(|account| account.memberships);
    assert_eq!(accounts.collect::<Vec<_>>(), [vec![owner, made], vec![grace]]);
    assert_eq!(store.owner().await.unwrap(), Some(owner));
}

async fn a_profile_and_preferences_are_replaced(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let profile = Profile { name: "Ada Lovelace".into(), avatar: Some("ada.png".into()) };
    store.update_profile(owner.user, &profile).await.unwrap();
    for time_zone in [Some("Europe/London".to_owned()), None] {
        let preferences = Preferences { time_zone, voice: Some("cori".into()), ..Preferences::default() };
        store.update_preferences(owner.user, &preferences).await.unwrap();
        let user = store.user(owner.user).await.unwrap();
        assert_eq!((&user.profile, user.preferences), (&profile, preferences));
    }
    assert!(matches!(store.update_profile(UserId::generate(), &profile).await, Err(StoreError::NotFound)));
}

async fn a_reused_or_expired_refresh_token_ends_its_login(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let later = Timestamp::MAX;
    let login = store.open_login(owner, "first", later).await.unwrap();
    let bystander = store.open_login(owner, "other", later).await.unwrap();
    assert_eq!(store.rotate_login(login.id, "first", "second", later).await.unwrap(), Some(login));
    assert_eq!(store.rotate_login(login.id, "first", "stolen", later).await.unwrap(), None);
    assert_eq!(store.rotate_login(login.id, "second", "third", later).await.unwrap(), None);
    assert!(store.login_is_open(bystander.id).await.unwrap());

    let expired = store.open_login(owner, "old", Timestamp::UNIX_EPOCH).await.unwrap();
    assert!(!store.login_is_open(expired.id).await.unwrap());
    assert_eq!(store.rotate_login(expired.id, "old", "new", later).await.unwrap(), None);
}

async fn a_new_password_ends_the_logins(database: &Database) {
    let (store, owner) = database.with_owner().await;
    let login = store.open_login(owner, "first", Timestamp::MAX).await.unwrap();
    store.set_password(owner.user, "new hash").await.unwrap();
    assert_eq!(store.credentials("ada").await.unwrap().unwrap().password_hash, "new hash");
    assert!(!store.login_is_open(login.id).await.unwrap());
}
