//! Users, Workspaces and what proves who someone is.

entity!(user, "users", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub username: String,
    pub password_hash: String,
    pub created_at: i64,
});

entity!(profile, "profiles", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub user_id: Uuid,
    pub name: String,
    pub avatar: Option<String>,
});

entity!(preferences, "preferences", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub user_id: Uuid,
    pub speech_model: Option<String>,
    pub voice: Option<String>,
    pub language_model: Option<String>,
    pub agent_models: Option<String>,
    pub time_zone: Option<String>,
});

entity!(workspace, "workspaces", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub name: String,
    pub created_at: i64,
});

entity!(member, "members", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub user_id: Uuid,
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: Uuid,
    pub role: String,
    pub joined_at: i64,
    pub off_the_record: bool,
    pub facts_session_id: Option<Uuid>,
    pub is_removed: bool,
});

entity!(login, "logins", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub workspace_id: Uuid,
    pub user_id: Uuid,
    pub refresh_hash: String,
    pub expires_at: i64,
});

entity!(invitation, "invitations", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub workspace_id: Uuid,
    pub hash: String,
    pub role: String,
    pub invited_by: Option<Uuid>,
    pub expires_at: i64,
});

entity!(api_token, "api_tokens", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub workspace_id: Uuid,
    pub user_id: Uuid,
    pub hash: String,
    pub name: String,
    pub created_at: i64,
    pub expires_at: Option<i64>,
});

entity!(secret, "secrets", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    pub value: String,
});
