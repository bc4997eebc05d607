//! Core nodes and paired devices.

entity!(node, "nodes", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    pub run: Option<Uuid>,
    pub expires_at: i64,
    pub protocol: i32,
    pub gateway: String,
    pub link: String,
    pub draining: bool,
    pub peers: i32,
});

entity!(device, "devices", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub workspace_id: Uuid,
    pub user_id: Uuid,
    pub name: String,
    pub paired_at: i64,
    pub run: Option<i64>,
    pub linked_at: Option<i64>,
    pub revoked_at: Option<i64>,
});

entity!(pairing_code, "pairing_codes", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub hash: String,
    pub workspace_id: Uuid,
    pub user_id: Uuid,
    pub expires_at: i64,
    pub used: bool,
});
