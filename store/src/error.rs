//! What can go wrong. No variant holds a password, a hash or anything that was said.

use std::path::PathBuf;

use jarvis_protocol::FACT_VERSION;
use sea_orm::{DbErr, SqlErr};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("another writer has moved this Session on; claim it again")]
    Fenced,
    #[error("no such Session, User or Member here; check the id")]
    NotFound,
    #[error("the Session already holds a Message with this id")]
    DuplicateMessage,
    #[error("the username `{0}` is taken; choose another")]
    UsernameTaken(String),
    #[error("there is already a Workspace called `{0}`; choose another name")]
    WorkspaceNameTaken(String),
    #[error("you have no Memory `{0}`; `jarvis memory search` and `list` show the ids")]
    NoSuchMemory(String),
    #[error("several imported lines have the id `{0}`; name one by its own id: {1}")]
    AmbiguousMemory(String, String),
    #[error("{0}")]
    Invalid(&'static str),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("another Core is using {}; stop it, or set JARVIS_HOME to another folder", .0.display())]
    CoreRunning(PathBuf),
    #[error("cannot open {place}: {cause}; {remedy}")]
    Open { place: String, cause: String, remedy: &'static str },
    #[error("the journal holds facts of version {0}, and this Jarvis reads up to {FACT_VERSION}; update it")]
    NewerFacts(i32),
    #[error(
        "a newer Jarvis has changed this database (migration {0}); update this one, or `jarvis restore` a backup \
         from before that"
    )]
    NewerDatabase(String),
    #[error("cannot write the backup {}: {cause}; check its folder, and that the disk has room", file.display())]
    Backup { file: PathBuf, cause: String },
    #[error("cannot write the export: {0}")]
    Export(std::io::Error),
    #[error("the database holds an unreadable value in `{0}`; restore it from a backup")]
    Damaged(&'static str),
    #[error("the database failed: {0}; check that it is running and has disk space")]
    Database(String),
}

impl From<DbErr> for StoreError {
    fn from(error: DbErr) -> Self {
        // Only the message is kept, since PostgreSQL's details quote the row.
        Self::Database(error.to_string())
    }
}

impl StoreError {
    /// Names what a broken uniqueness constraint means for one statement.
    pub(crate) fn if_duplicate(self, error: DbErr) -> Self {
        match error.sql_err() {
            Some(SqlErr::UniqueConstraintViolation(_)) => self,
            _ => error.into(),
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, StoreError>;
