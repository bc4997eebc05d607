//! Telegram, Discord and Google Chat, as clients of the public API.
//!
//! Each platform turns its own events into `Incoming`, and posts what it is given. One `Hub` does the rest, alike
//! for all: it knows who is linked, and keeps a `Room` that joins each place to its Session.

mod bot;
pub mod discord;
mod google_chat;
mod hub;
mod incoming;
mod kept;
pub mod markup;
mod platform;
mod room;
mod settings;
mod telegram;
mod web;

pub use bot::{Bot, Kind};
pub use hub::Hub;
pub use incoming::{Person, Place};
pub use platform::{Fault, Platform, Post};
pub use settings::ChannelSettings;
