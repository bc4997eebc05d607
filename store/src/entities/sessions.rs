//! Sessions and their Connections.

entity!(session, "sessions", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub workspace_id: Uuid,
    pub user_id: Uuid,
    #[sea_orm(column_name = "type")]
    pub kind: String,
    pub status: String,
    pub open_day: Option<String>,
    pub owner_node: Option<String>,
    pub epoch: i64,
    pub last_seq: i64,
    pub settled_seq: i64,
    pub remembered_seq: i64,
    pub places: i64,
    pub lapsed_seq: i64,
    pub off_the_record: bool,
    pub shared_after: Option<i64>,
    pub created_at: i64,
    pub updated_at: i64,
});

entity!(participant, "participants", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub user_id: Uuid,
    #[sea_orm(primary_key, auto_increment = false)]
    pub session_id: Uuid,
    pub workspace_id: Uuid,
});

entity!(connection, "connections", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub workspace_id: Uuid,
    pub session_id: Uuid,
    pub user_id: Uuid,
    pub node: String,
    pub connector_type: String,
    pub link_id: String,
    pub capabilities: String,
    pub tools: String,
    pub status: String,
    pub connected_at: i64,
    pub disconnected_at: Option<i64>,
    pub in_call: bool,
});
