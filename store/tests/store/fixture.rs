//! A database with an owner in it, and entries to put there.

use std::path::PathBuf;

use jarvis_protocol::*;
use jarvis_store::{Claim, Store};
use jarvis_testkit::TestDatabase;
use jiff::civil::{Date, date};
use sea_orm::{ConnectionTrait, DatabaseConnection};
use tempfile::TempDir;

pub const TODAY: Date = date(2026, 3, 9);
pub const TOMORROW: Date = date(2026, 3, 10);

/// Runs each `async fn(&Database)` as two tests.
macro_rules! on_both_databases {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use crate::fixture::Database;

            #[tokio::test(flavor = "multi_thread")]
            async fn sqlite() {
                super::$test(&Database::sqlite()).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            async fn postgres() {
                if let Some(database) = jarvis_testkit::TestDatabase::create().await {
                    super::$test(&Database::Postgres(database)).await;
                }
            }
        }
    )+};
}

pub enum Database {
    Sqlite(TempDir),
    Postgres(TestDatabase),
}

impl Database {
    pub fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    /// Each call has its own connections, as another process would.
    pub async fn open(&self) -> Store {
        match self {
            Self::Sqlite(folder) => Store::open_sqlite(&file_in(folder)).await.unwrap(),
            Self::Postgres(database) => Store::open_postgres(&database.url()).await.unwrap(),
        }
    }

    pub async fn with_owner(&self) -> (Store, Member) {
        let store = self.open().await;
        let (owner, _) = store.ensure_owner("ada", "hash").await.unwrap();
        (store, owner)
    }

    pub async fn raw(&self) -> DatabaseConnection {
        let url = match self {
            Self::Sqlite(folder) => format!("sqlite://{}", file_in(folder).display()),
            Self::Postgres(database) => database.url(),
        };
        sea_orm::Database::connect(url).await.unwrap()
    }

    pub async fn execute(&self, sql: &str) {
        self.raw().await.execute_unprepared(sql).await.unwrap();
    }
}

fn file_in(folder: &TempDir) -> PathBuf {
    folder.path().join("jarvis.db")
}

pub async fn colleague(store: &Store, workspace: WorkspaceId) -> Member {
    let user = store.create_user("grace", "hash").await.unwrap();
    store.add_member(workspace, user.id, MemberRole::Member).await.unwrap()
}

/// A claimed Session that numbers its own entries.
pub struct Writer {
    pub store: Store,
    pub claim: Claim,
    pub id: SessionId,
    last_seq: Seq,
}

impl Writer {
    pub async fn open(store: &Store, member: Member, kind: SessionType, day: Date) -> Self {
        let session = store.join_session(member, Join::New(kind), day).await.unwrap();
        let claim = store.claim(member.workspace, session.id, "node").await.unwrap();
        Self { store: store.clone(), claim, id: session.id, last_seq: session.last_seq }
    }

    pub async fn chat(store: &Store, member: Member) -> Self {
        Self::open(store, member, SessionType::Chat, TODAY).await
    }

    pub async fn write(&mut self, fact: Fact, content: Option<serde_json::Value>) -> Entry {
        self.commit(Entry { content, ..entry(self.last_seq + 1, fact) }).await
    }

    pub async fn set_status(&mut self, status: SessionStatus) {
        self.write(Fact::StatusChanged { status }, None).await;
    }

    pub async fn say(&mut self, text: &str, adjust: impl FnOnce(&mut Message)) -> Message {
        let mut entry = input(self.id, self.last_seq + 1, text);
        adjust(entry.message.as_mut().unwrap());
        self.commit(entry).await.message.unwrap()
    }

    pub async fn overhear(&mut self, text: &str, second: i64) -> Message {
        self.say(text, |line| (line.level, line.time) = (Level::Background, at(second))).await
    }

    async fn commit(&mut self, entry: Entry) -> Entry {
        self.store.append(&self.claim, std::slice::from_ref(&entry), false).await.unwrap();
        self.last_seq = entry.seq;
        entry
    }
}

pub fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_773_000_000 + second).unwrap()
}

pub fn entry(seq: Seq, fact: Fact) -> Entry {
    Entry { seq, time: Timestamp::now(), fact, message: None, content: None, sources: vec![] }
}

pub fn input(session: SessionId, seq: Seq, text: &str) -> Entry {
    let message = Message {
        id: MessageId::generate(),
        session,
        seq,
        role: Role::User,
        level: Level::Instruction,
        text: text.into(),
        connector_type: "terminal".into(),
        link_type: LinkType::Chat,
        speaker: None,
        author: None,
        audience: Audience::Session,
        capture: None,
        device: None,
        tool_calls: vec![],
        tool_results: vec![],
        time: Timestamp::now(),
    };
    Entry { message: Some(message), ..entry(seq, Fact::InputAccepted { queued: false }) }
}

pub fn planned(call: CallId, member: Member, tool: &str) -> Fact {
    let (step, server, tool) = ("create".into(), "jira".into(), tool.into());
    Fact::CallPlanned { turn: TurnId::generate(), step, call, member: member.user, server, tool }
}

pub fn connection(session: SessionId, member: Member) -> Connection {
    Connection {
        id: ConnectionId::generate(),
        session,
        user: member.user,
        connector_type: "desktop".into(),
        link_id: "laptop".into(),
        capabilities: vec!["microphone".into(), "a \"new\" one".into()],
        tools: Vec::new(),
        status: ConnectionStatus::Connected,
        connected_at: Timestamp::now(),
        disconnected_at: None,
    }
}

pub fn texts(messages: &[Message]) -> Vec<&str> {
    messages.iter().map(|message| message.text.as_str()).collect()
}
