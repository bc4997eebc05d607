//! Linked accounts, and what the bots keep.

entity!(identity, "identities", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub workspace_id: Uuid,
    pub user_id: Uuid,
    pub connector_type: String,
    pub account: String,
    pub name: String,
    pub linked_at: i64,
});

entity!(link_code, "link_codes", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub hash: String,
    pub workspace_id: Uuid,
    pub user_id: Uuid,
    pub expires_at: i64,
});

entity!(channel_lease, "channel_leases", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub connector_type: String,
    pub run: Uuid,
    pub expires_at: i64,
});

entity!(channel_value, "channel_values", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub connector_type: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub key: String,
    pub value: String,
});
