//! Updating a Jarvis that was unpacked from a release's tarball. This crate knows no Core, and runs no program.

mod feed;
mod installation;

pub use feed::{Feed, Release};
pub use installation::{Installation, Staged};
use serde::Deserialize;

/// The `[update]` table of the settings.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UpdateSettings {
    /// Look once a day, and say when there is a release. Nothing is installed unasked.
    pub check_daily: bool,
    /// In place of the one that the package names.
    pub feed: Option<String>,
    /// The minisign key that signs it.
    pub public_key: Option<String>,
}
