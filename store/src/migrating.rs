//! Bringing a database up to this version's schema, after backing it up.

use jarvis_migrations::{Migrator, MigratorTrait};

use crate::{
    Store,
    error::{Result, StoreError},
    open::allow_pauses,
};

impl Store {
    pub(crate) async fn migrate(&self) -> Result<()> {
        let transaction = self.begin_alone().await?;
        let (applied, known) = (Migrator::get_migration_models(&transaction).await?, Migrator::migrations());
        let is_known = |name: &str| known.iter().any(|migration| migration.name() == name);
        if let Some(unknown) = applied.iter().find(|migration| !is_known(&migration.version)) {
            return Err(StoreError::NewerDatabase(unknown.version.clone()));
        }
        if let Some(next) = known.get(applied.len()).filter(|_| !applied.is_empty())
            && let Some(file) = self.automatic_backup(next.name())
        {
            allow_pauses(&transaction).await?;
            self.write_backup(&file, Some(applied.len() as u32), []).await?;
        }
        Migrator::up(&transaction, None).await?;
        crate::memory::start_log(&transaction).await?;
        Ok(transaction.commit().await?)
    }
}
