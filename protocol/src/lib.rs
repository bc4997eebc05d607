//! What every part of Jarvis agrees on: ids, entities, the journal's facts and the event envelope.
//!
//! This crate is data only. It knows neither tokio nor SQL.

mod account;
mod code;
mod entities;
mod envelope;
mod history;
mod ids;
mod inspection;
mod journal;
pub mod limits;
mod memory;
mod message;
mod notice;
mod outside;
mod panel;
mod prompt;
mod schema;
mod servers;
mod team;
mod today;
mod tools;
mod vitals;
mod words;

pub use account::*;
pub use code::*;
pub use entities::*;
pub use envelope::*;
pub use history::*;
pub use ids::*;
pub use inspection::*;
pub use jiff::Timestamp;
pub use journal::*;
pub use memory::*;
pub use message::*;
pub use notice::*;
pub use outside::*;
pub use panel::*;
pub use prompt::*;
pub use schema::json_schema;
pub use servers::*;
pub use team::*;
pub use today::*;
pub use tools::*;
pub use vitals::*;
pub use words::*;
