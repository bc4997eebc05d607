//! What a Bridge can do on its desktop, and the consent that guards it.
//!
//! Every request takes one path, `Toolbox::call`: log it, check it, get consent, run it, log the end.
//! The Core is not trusted with any of these steps. This crate knows no actor and no link.

mod action;
mod browser;
mod calls;
mod command;
mod consent;
mod desktop;
mod environment;
mod exclusions;
mod folders;
#[cfg_attr(not(feature = "input"), path = "no_input.rs")]
mod input;
mod log;
mod picture;
pub mod private;
mod process_session;
mod reading;
mod screen;
mod screenshots;
mod settings;
mod sight;
mod tool;
mod toolbox;

pub use browser::open_in_browser;
pub use command::{Ran, run_command};
pub use consent::{ConsentQuestion, Permission, Rules, Source, visible};
pub use desktop::Desktop;
pub use environment::Environment;
pub use exclusions::Exclusions;
pub use log::{Decision, Log, LogEntry, LogEvent};
pub use process_session::ProcessSession;
pub use screen::{Window, open_windows};
pub use settings::{DesktopSettings, Rule};
pub use tool::Tool;
pub use toolbox::Toolbox;
