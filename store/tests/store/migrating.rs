//! A database that an earlier schema filled.

use jarvis_migrations::{Migrator, MigratorTrait};
use jarvis_protocol::*;
use sea_orm::{
    ConnectionTrait,
    sea_query::{Expr, Query},
};

use crate::fixture::*;

on_both_databases!(what_was_said_before_there_was_memory_is_remembered);

async fn what_was_said_before_there_was_memory_is_remembered(database: &Database) {
    if let Database::Sqlite(folder) = database {
        std::fs::write(folder.path().join("jarvis.db"), "").unwrap();
    }
    let old = database.raw().await;
    Migrator::up(&old, Some(1)).await.unwrap();
    let member =
        Member { workspace: WorkspaceId::generate(), user: UserId::generate(), role: MemberRole::Owner };
    let (workspace, user, session) = (member.workspace.0, member.user.0, SessionId::generate().0);
    let fact = serde_json::to_string(&Fact::InputAccepted { queued: false }).unwrap();
    macro_rules! insert {
        ($table:literal $(, $column:ident: $value:expr)+) => {
            let mut query = Query::insert();
            query.into_table($table).columns([$(stringify!($column)),+]).values_panic([$(Expr::value($value)),+]);
            old.execute(&query).await.unwrap();
        };
    }
    insert!("users", id: user, username: "ada", password_hash: "hash", created_at: 1);
    insert!("workspaces", id: workspace, name: "Home", created_at: 1);
    insert!("members", workspace_id: workspace, user_id: user, role: "owner", joined_at: 1);
    insert!("sessions", id: session, workspace_id: workspace, user_id: user, type: "CHAT", status: "ACTIVE",
        epoch: 1, last_seq: 1, settled_seq: 1, created_at: 1, updated_at: 1);
    insert!("journal", workspace_id: workspace, session_id: session, seq: 1, time: 1, version: 1, fact: fact);
    insert!("messages", workspace_id: workspace, session_id: session, seq: 1, id: MessageId::generate().0,
        role: "user", level: "BACKGROUND", text: "Five retries.", connector_type: "terminal", link_type: "CHAT",
        tool_calls: "[]", tool_results: "[]", time: 1);
    insert!("connections", id: ConnectionId::generate().0, workspace_id: workspace, session_id: session, user_id: user,
        node: "local", connector_type: "terminal", link_id: "laptop", capabilities: "[]", tools: "[]",
        status: "CONNECTED", connected_at: 1);

    let store = database.open().await;
    store.take_in(|message| Some(message.text.clone()), || {}).await.unwrap();

    let history = store.messages(member, SessionId(session), 0, 10).await.unwrap();
    let memories = store.list_memories(member, &MemoryFilter::default(), None, 10).await.unwrap();
    assert_eq!((history.len(), memories.len()), (1, 1));
    assert_eq!([&history[0].text, &memories[0].text], ["Five retries."; 2]);
    assert_eq!(store.open_connections(member).await.unwrap()[0].link_id, "laptop");
}
