//! Opening a database, and starting transactions in it.

use std::{
    fmt::Display,
    fs::{self, File, Permissions},
    io,
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::Path,
    time::Duration,
};

use sea_orm::{
    ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbBackend, DbErr, IsolationLevel, RuntimeErr,
    SqliteTransactionMode, TransactionOptions, TransactionTrait,
    sqlx::{
        self, ConnectOptions, Connection, SqlitePool,
        postgres::{PgConnectOptions, PgPoolOptions},
        sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
    },
};
use tokio::time::{Instant, sleep, timeout};

use crate::{
    Store,
    error::{Result, StoreError},
};

/// How long to wait for a connection, or for another process's write to SQLite.
pub(crate) const PATIENCE: Duration = Duration::from_secs(15);
/// Within the home.
const AUTOMATIC_BACKUPS: &str = "backups/automatic";
const SQLITE_READERS: u32 = 4;
const POSTGRES_CONNECTIONS: u32 = 10;
/// A connection that was used this recently is not pinged first, which would double a short query's time.
const TRUSTED_IDLE: Duration = Duration::from_millis(500);
/// One would do, but a connection whose network has gone stays taken for a long time.
const LEASE_CONNECTIONS: u32 = 3;
/// A pool waits up to a fifth of this between attempts, which is how late a node notices the database's return.
const LEASE_PATIENCE: Duration = Duration::from_secs(2);
/// A frozen node loses its transaction, and so its locks, after this long.
const IDLE_IN_TRANSACTION: &str = "3s";

impl Store {
    /// Opens or creates the file, readable by this account only, and migrates it.
    pub async fn open_sqlite(path: &Path) -> Result<Self> {
        let failed = |cause: &dyn Display| StoreError::Open {
            place: format!("the database {}", path.display()),
            cause: cause.to_string(),
            remedy: "check that it is Jarvis's own, in a folder that you can write to, or restore a backup",
        };
        create_private(path).map_err(|error| failed(&error))?;
        let options = SqliteConnectOptions::new()
            .filename(path)
            .synchronous(SqliteSynchronous::Full)
            .busy_timeout(PATIENCE)
            // Deleted text is overwritten, and does not linger in free pages.
            .pragma("secure_delete", "ON")
            .disable_statement_logging();
        let writer = sqlite_writer(options.clone()).await.map_err(|error| failed(&error))?;
        let reader = SqlitePoolOptions::new()
            .max_connections(SQLITE_READERS)
            .acquire_timeout(PATIENCE)
            .connect_lazy_with(options.pragma("query_only", "ON"));
        let writer = DatabaseConnection::from(writer);
        Self::migrated([writer.clone(), reader.into(), writer], path.parent(), failed).await
    }

    /// Connects to an existing database, and migrates it. No error repeats the URL.
    pub async fn open_postgres(url: &str) -> Result<Self> {
        Self::open_postgres_from(url, None).await
    }

    /// With a `home`, it is backed up there before a migration.
    pub async fn open_postgres_from(url: &str, home: Option<&Path>) -> Result<Self> {
        let options = postgres_options(url)?;
        let place = format!("PostgreSQL at {}:{}", options.get_host(), options.get_port());
        let failed = |cause: &dyn Display| StoreError::Open {
            place: place.clone(),
            cause: cause.to_string(),
            remedy: "check that the server runs, and the URL's user, password and database",
        };
        // A pool would retry in silence, and then report only that it timed out.
        let probe = timeout(PATIENCE, options.connect()).await.map_err(|_| failed(&"it does not answer"))?;
        probe.map_err(|error| failed(&error))?.close().await.map_err(|error| failed(&error))?;
        let pool: DatabaseConnection = PgPoolOptions::new()
            .max_connections(POSTGRES_CONNECTIONS)
            .acquire_timeout(PATIENCE)
            .test_before_acquire(false)
            .before_acquire(|connection, use_| {
                Box::pin(async move { Ok(use_.idle_for < TRUSTED_IDLE || connection.ping().await.is_ok()) })
            })
            .connect_lazy_with(options.clone())
            .into();
        // A renewal that a crash loses does no harm, so none waits for the disk.
        let leases = PgPoolOptions::new()
            .max_connections(LEASE_CONNECTIONS)
            .acquire_timeout(LEASE_PATIENCE)
            .connect_lazy_with(options.options([("synchronous_commit", "off")]));
        Self::migrated([pool.clone(), pool, leases.into()], home, failed).await
    }

    /// Waits for queries in flight and disconnects every clone. SQLite folds its log into the file.
    pub async fn close(&self) -> Result<()> {
        self.reader.close_by_ref().await?;
        self.leases.close_by_ref().await?;
        Ok(self.writer.close_by_ref().await?)
    }

    async fn migrated(
        [writer, reader, leases]: [DatabaseConnection; 3],
        home: Option<&Path>,
        failed: impl Fn(&dyn Display) -> StoreError,
    ) -> Result<Self> {
        let automatic_backups = home.map(|home| home.join(AUTOMATIC_BACKUPS).into());
        let store = Self { writer, reader, leases, node: "local".into(), automatic_backups };
        let Err(error) = store.migrate().await else { return Ok(store) };
        let _ = store.close().await;
        Err(match error {
            StoreError::Database(cause) => failed(&cause),
            other => other,
        })
    }

    /// Reads that all see one moment, however long they take.
    pub(crate) async fn snapshot(&self) -> std::result::Result<DatabaseTransaction, DbErr> {
        let is_postgres = self.reader.get_database_backend() == DbBackend::Postgres;
        let transaction = self
            .reader
            .begin_with_config(is_postgres.then_some(IsolationLevel::RepeatableRead), None)
            .await?;
        allow_pauses(&transaction).await?;
        Ok(transaction)
    }

    /// On SQLite the write lock is taken at once: upgrading a read later can fail without waiting.
    pub(crate) async fn begin(&self) -> std::result::Result<DatabaseTransaction, DbErr> {
        let sqlite_transaction_mode = Some(SqliteTransactionMode::Immediate);
        self.writer
            .begin_with_options(TransactionOptions { sqlite_transaction_mode, ..Default::default() })
            .await
    }

    /// For first-start work, which has no row to lock yet. Such transactions run one at a time.
    pub(crate) async fn begin_alone(&self) -> std::result::Result<DatabaseTransaction, DbErr> {
        let transaction = self.begin().await?;
        if transaction.get_database_backend() == DbBackend::Postgres {
            transaction.execute_unprepared("SELECT pg_advisory_xact_lock(hashtext('jarvis'))").await?;
        }
        Ok(transaction)
    }
}

/// Lifts `IDLE_IN_TRANSACTION`, for a transaction that waits on another database.
pub(crate) async fn allow_pauses(transaction: &DatabaseTransaction) -> std::result::Result<(), DbErr> {
    if transaction.get_database_backend() == DbBackend::Postgres {
        transaction.execute_unprepared("SET LOCAL idle_in_transaction_session_timeout = 0").await?;
    }
    Ok(())
}

/// To an SQLite file that nobody else has open, and that is thrown away after a failure.
pub(crate) async fn private_connection(path: &Path) -> std::result::Result<DatabaseConnection, DbErr> {
    let options = SqliteConnectOptions::new()
        .filename(path)
        .journal_mode(SqliteJournalMode::Memory)
        .synchronous(SqliteSynchronous::Off)
        .disable_statement_logging();
    let pool = SqlitePoolOptions::new().max_connections(1).connect_with(options).await;
    Ok(pool.map_err(|error| DbErr::Conn(RuntimeErr::SqlxError(error.into())))?.into())
}

/// SQLite gives its log and shared memory the mode of the database file.
fn create_private(path: &Path) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    // An existing file is not opened: closing it would drop SQLite's locks for this whole process.
    match File::options().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.is_file() => {
            fs::set_permissions(path, Permissions::from_mode(0o600))
        }
        created => created.map(drop),
    }
}

async fn sqlite_writer(options: SqliteConnectOptions) -> sqlx::Result<SqlitePool> {
    const SQLITE_BUSY: &str = "5";
    let options = options.journal_mode(SqliteJournalMode::Wal);
    let deadline = Instant::now() + PATIENCE;
    loop {
        let pool = SqlitePoolOptions::new().max_connections(1).acquire_timeout(PATIENCE * 2);
        match pool.connect_with(options.clone()).await {
            // Switching a new file to WAL ignores the busy timeout when two processes race to do it.
            Err(sqlx::Error::Database(error))
                if error.code().as_deref() == Some(SQLITE_BUSY) && Instant::now() < deadline =>
            {
                sleep(Duration::from_millis(20)).await;
            }
            connected => return connected,
        }
    }
}

fn postgres_options(url: &str) -> Result<PgConnectOptions> {
    let unreadable = || {
        StoreError::Invalid(
            "the PostgreSQL URL is unreadable; write postgres://USER:PASSWORD@HOST:PORT/DATABASE, \
             with any of @ / ? # in a name or password percent-encoded",
        )
    };
    let url = url.trim();
    let rest =
        url.strip_prefix("postgres://").or(url.strip_prefix("postgresql://")).ok_or_else(unreadable)?;
    // A bare delimiter in a password would turn its pieces into the port and the database's name,
    // which errors do show.
    if rest.split_once(['/', '?', '#']).is_some_and(|(_, after_host)| after_host.contains('@')) {
        return Err(unreadable());
    }
    let options: PgConnectOptions = url.parse().map_err(|_| unreadable())?;
    Ok(options
        .application_name("jarvis")
        .options([
            ("idle_in_transaction_session_timeout", IDLE_IN_TRANSACTION),
            ("client_min_messages", "warning"),
        ])
        .disable_statement_logging())
}
