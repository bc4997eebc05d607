//! `jarvis user export` and `jarvis user erase`.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

use anyhow::{Context as _, Result, ensure};
use jarvis_mcp::{Owner, ServerList};
use jarvis_protocol::{Forgetting, UserId};
use jarvis_store::Store;
use serde_json::json;

use super::memory::Reach;
use crate::{context::Context, printer};

pub async fn export(user: UserId, file: Option<&Path>, store: &Store, json: bool) -> Result<()> {
    let mut output: BufWriter<Box<dyn Write>> = BufWriter::new(match file {
        None => Box::new(io::stdout()),
        Some(path) => {
            let file = File::options().write(true).create_new(true).mode(0o600).open(path);
            Box::new(file.with_context(|| format!("cannot create {}; name a new file", path.display()))?)
        }
    });
    let mut rows = 0_u64;
    store
        .export_user(user, |table, row| {
            rows += 1;
            writeln!(output, "{}", json!({ "table": table, "row": row }))
        })
        .await?;
    output.flush()?;
    let Some(path) = file else { return Ok(()) };
    let text = format!("{}: {rows} rows", path.display());
    Ok(printer::either(json, &json!({ "file": path.to_string_lossy(), "exported": rows }), &text)?)
}

pub async fn erase(user: UserId, store: &Store, context: &Context) -> Result<()> {
    let servers = ServerList::load(&context.home)?;
    let forgotten = store.erase_user(user).await?;
    for server in servers.listings() {
        if servers.is_taken(&server.name, Owner::User(user))? {
            servers.remove_credentials(&server.name, Owner::User(user))?;
        }
    }
    // Only a Core can reach its index, and any forgetting has it clean up all that is due.
    let reach = Reach::open(context).await?;
    let cleaned = reach.ask(async |core| core.forget(&Forgetting::Entries(Vec::new())).await).await;
    reach.close().await;
    ensure!(
        cleaned.is_ok_and(|cleaned| cleaned.wiped),
        "the User is erased, but the files still hold traces; a running Jarvis keeps trying to clean them, so see \
         `jarvis doctor`"
    );
    let entries = forgotten.chosen + forgotten.derived;
    let text =
        format!("Erased the User, and the text of {entries} entries. Backups that you made still hold them.");
    Ok(printer::either(context.json, &json!({ "id": user, "entries": entries }), &text)?)
}
