//! The database schema, for SQLite and PostgreSQL.
//!
//! A migration that has been released never changes: add another.

mod m0001_foundation;
mod m0002_memory;
mod m0003_notices;
mod m0004_agent_models;
mod m0005_switches;
mod m0006_teams;
mod m0007_channels;
mod parts;

use sea_orm_migration::MigrationTrait;
pub use sea_orm_migration::MigratorTrait;

pub struct Migrator;

#[async_trait::async_trait]
impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![
            Box::new(m0001_foundation::Migration),
            Box::new(m0002_memory::Migration),
            Box::new(m0003_notices::Migration),
            Box::new(m0004_agent_models::Migration),
            Box::new(m0005_switches::Migration),
            Box::new(m0006_teams::Migration),
            Box::new(m0007_channels::Migration),
        ]
    }
}
