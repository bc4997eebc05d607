//! The store's behaviour, on SQLite and on PostgreSQL alike.

#[macro_use]
mod fixture;

mod devices;
mod fencing;
mod follows;
mod history;
mod isolation;
mod journal;
mod messages;
mod migrating;
mod nodes;
mod notices;
mod opening;
mod people;
mod sessions;
