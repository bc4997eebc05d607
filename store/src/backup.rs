//! Backups, and putting one database's rows into another. A backup is an SQLite file, whichever database it is of,
//! with one more table for the files of the home.

use std::{
    fmt::Display,
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use jarvis_migrations::{Migrator, MigratorTrait};
use jarvis_protocol::{ConnectionStatus, Timestamp};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, DbBackend, EntityTrait, QueryFilter, Statement,
    TransactionTrait,
    sea_query::{Expr, ExprTrait},
};
use tempfile::{NamedTempFile, TempDir};
use uuid::Uuid;

use crate::{
    Store,
    columns::nanos,
    entities::{channel_lease, connection, memory_log, node, session},
    error::{Result, StoreError},
    open::{allow_pauses, private_connection},
    tables::{copy, tables_after},
};

const FILES_TABLE: &str =
    "CREATE TABLE IF NOT EXISTS backup_files (path text PRIMARY KEY, bytes blob NOT NULL)";

/// A path within the home, and what the file holds.
pub type HomeFile = (String, Vec<u8>);

/// A copy of a backup, checked and migrated. The file itself is never changed.
pub struct Backup {
    store: Store,
    _copy: TempDir,
}

impl Backup {
    /// The copy is kept in `scratch`.
    pub async fn open(file: &Path, scratch: &Path) -> Result<Self> {
        let unusable = |cause: &dyn Display| StoreError::Open {
            place: format!("the backup {}", file.display()),
            cause: cause.to_string(),
            remedy: "name a whole file that `jarvis backup` wrote",
        };
        let folder = tempfile::tempdir_in(scratch).map_err(|error| unusable(&error))?;
        let path = folder.path().join("backup.db");
        let copied = File::open(file).and_then(|mut file| io::copy(&mut file, &mut File::create(&path)?));
        copied.map_err(|error| unusable(&error))?;
        let store = Store::open_sqlite(&path).await.map_err(|error| match error {
            StoreError::Open { cause, .. } => unusable(&cause),
            other => other,
        })?;
        let check = store
            .reader
            .query_one_raw(sql("PRAGMA integrity_check(1)"))
            .await
            .map_err(|error| unusable(&error))?;
        if check.and_then(|row| row.try_get_by_index::<String>(0).ok()).as_deref() != Some("ok") {
            return Err(unusable(&"it is damaged"));
        }
        store.owner().await?.ok_or_else(|| unusable(&"it holds no Jarvis's data"))?;
        store.writer.execute_unprepared(FILES_TABLE).await?;
        Ok(Self { store, _copy: folder })
    }

    pub async fn files(&self) -> Result<Vec<HomeFile>> {
        let rows = self.store.reader.query_all_raw(sql("SELECT path, bytes FROM backup_files")).await?;
        rows.iter().map(|row| Ok(row.try_get_many_by_index()?)).collect()
    }
}

impl Store {
    /// The database as it is at one moment, while others go on writing. The file appears only once it is whole.
    pub async fn back_up(&self, file: &Path, files: impl IntoIterator<Item = HomeFile>) -> Result<()> {
        self.write_backup(file, None, files).await
    }

    /// Replaces every row, in one transaction. No Core may be running on this database.
    pub async fn restore(&self, backup: &Backup) -> Result<()> {
        let transaction = self.replaced_by(&backup.store).await?;
        // A turn that was under way may have made its ticket since, so it must not go on.
        let settled = session::Entity::update_many()
            .col_expr(session::Column::SettledSeq, Expr::col(session::Column::LastSeq));
        settled.exec(&transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Fills a database that has never been used.
    pub async fn take_over_from(&self, source: &Self) -> Result<()> {
        if self.owner().await?.is_some() {
            return Err(StoreError::Invalid(
                "that database holds a Jarvis's data already; create an empty one",
            ));
        }
        Ok(self.replaced_by(source).await?.commit().await?)
    }

    /// Where to keep what is about to be changed by `event`. Such backups go when anything is forgotten.
    pub fn automatic_backup(&self, event: &str) -> Option<PathBuf> {
        let time = Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f");
        Some(self.automatic_backups.as_ref()?.join(format!("{time}-before-{event}.backup")))
    }

    pub(crate) fn remove_automatic_backups(&self) -> Result<()> {
        let Some(folder) = &self.automatic_backups else { return Ok(()) };
        match fs::remove_dir_all(folder) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(StoreError::Open {
                place: format!("{}, which still holds what was forgotten", folder.display()),
                cause: error.to_string(),
                remedy: "delete that folder",
            }),
            _ => Ok(()),
        }
    }

    pub(crate) async fn write_backup(
        &self,
        file: &Path,
        migrations: Option<u32>,
        files: impl IntoIterator<Item = HomeFile>,
    ) -> Result<()> {
        let failed = |cause: &dyn Display| StoreError::Backup { file: file.into(), cause: cause.to_string() };
        let folder = file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let draft = fs::create_dir_all(folder)
            .and_then(|()| NamedTempFile::new_in(folder))
            .map_err(|error| failed(&error))?;
        let filling = async {
            let backup = private_connection(draft.path()).await?;
            let transaction = backup.begin().await?;
            Migrator::up(&transaction, migrations).await?;
            copy(&tables_after(migrations).await?, &self.snapshot().await?, &transaction).await?;
            transaction.execute_unprepared(FILES_TABLE).await?;
            for (path, bytes) in files {
                let insert = "INSERT INTO backup_files VALUES (?, ?)";
                transaction
                    .execute_raw(Statement::from_sql_and_values(
                        DbBackend::Sqlite,
                        insert,
                        [path.into(), bytes.into()],
                    ))
                    .await?;
            }
            transaction.commit().await?;
            backup.close().await
        };
        filling.await.map_err(|error| failed(&error))?;
        let kept = draft.as_file().sync_all().and_then(|()| Ok(draft.persist(file)?));
        kept.and_then(|_| File::open(folder)?.sync_all()).map_err(|error| failed(&error))
    }

    async fn replaced_by(&self, source: &Self) -> Result<DatabaseTransaction> {
        let (tables, transaction) = (tables_after(None).await?, self.begin_alone().await?);
        allow_pauses(&transaction).await?;
        for table in tables.iter().rev() {
            transaction
                .execute_unprepared(&match transaction.get_database_backend() {
                    DbBackend::Postgres => format!("TRUNCATE {} CASCADE", table.name),
                    _ => format!("DELETE FROM {}", table.name),
                })
                .await?;
        }
        copy(&tables, &source.snapshot().await?, &transaction).await?;
        forget_processes(&transaction).await?;
        // No index has followed this log, and the files may hold traces of the rows that have gone.
        memory_log::Entity::update_many()
            .col_expr(memory_log::Column::Installation, Expr::value(Uuid::new_v4()))
            .col_expr(memory_log::Column::Erasures, Expr::col(memory_log::Column::Erasures).add(1))
            .exec(&transaction)
            .await?;
        Ok(transaction)
    }
}

/// Those that held leases, Sessions and Connections in the other database hold nothing in this one.
async fn forget_processes(transaction: &DatabaseTransaction) -> Result<()> {
    node::Entity::delete_many().exec(transaction).await?;
    channel_lease::Entity::delete_many().exec(transaction).await?;
    session::Entity::update_many()
        .col_expr(session::Column::OwnerNode, Expr::value(None::<String>))
        .exec(transaction)
        .await?;
    connection::Entity::update_many()
        .col_expr(connection::Column::Status, Expr::value(ConnectionStatus::Disconnected.as_str()))
        .col_expr(connection::Column::DisconnectedAt, Expr::value(nanos(Timestamp::now())))
        .filter(connection::Column::DisconnectedAt.is_null())
        .exec(transaction)
        .await?;
    Ok(())
}

fn sql(text: &str) -> Statement {
    Statement::from_string(DbBackend::Sqlite, text)
}
