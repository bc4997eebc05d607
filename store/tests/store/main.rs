//! The store's behaviour, on SQLite and on PostgreSQL alike.

#[macro_use]
mod fixture;

mod fencing;
mod isolation;
mod journal;
mod messages;
mod opening;
mod people;
mod sessions;
