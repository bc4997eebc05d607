//! What is switched while Jarvis runs.

entity!(withheld, "withheld", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: Uuid,
    #[sea_orm(primary_key, auto_increment = false)]
    pub user_id: Uuid,
    #[sea_orm(primary_key, auto_increment = false)]
    pub link_id: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub capability: String,
});

entity!(policy, "policies", {
    #[sea_orm(primary_key, auto_increment = false)]
    pub tool: String,
    pub policy: String,
});
