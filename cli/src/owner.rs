//! The User whom the first start creates.

use std::{fs::OpenOptions, io::Write, os::unix::fs::OpenOptionsExt};

use anyhow::{Context as _, Result};
use jarvis_gateway::first_start;
use jarvis_protocol::Member;
use jarvis_store::Store;

use crate::context::Context;

const OWNER: &str = "owner";
const PASSWORD_FILE: &str = "owner-password";

/// Creates the owner if the database has none, and keeps a generated password in the home folder.
pub async fn ensure_owner(context: &Context, store: &Store) -> Result<Member> {
    let owner = first_start(store, OWNER, std::env::var("JARVIS_OWNER_PASSWORD").ok().as_deref()).await?;
    if let Some(password) = owner.generated_password {
        let path = context.home.join(PASSWORD_FILE);
        let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&path);
        file.and_then(|mut file| writeln!(file, "{password}"))
            .with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("Created the User `{OWNER}`. Its password for the API is in {}", path.display());
    }
    Ok(owner.member)
}

/// The file would mislead once the owner has another password.
pub fn forget_first_password(context: &Context) -> Result<()> {
    let path = context.home.join(PASSWORD_FILE);
    if path.exists() {
        std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}
