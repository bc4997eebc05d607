//! A home with one Session, and the `jarvis core` that serves it.

use std::{fs, path::Path, process::Stdio};

use anyhow::{Context, Result, bail};
use jarvis_client::RestClient;
use jarvis_gateway::first_start;
use jarvis_protocol::{MemoryStatus, SessionId};
use jarvis_store::Store;
use serde::Deserialize;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use super::history::write_session;
use crate::program::jarvis;

pub const USERNAME: &str = "owner";
pub const PASSWORD: &str = "a benchmark's password";
/// Written last, so that a home which was left half filled is not used again.
const SESSION_FILE: &str = "session-id";

pub struct Home {
    pub origin: String,
    pub session: SessionId,
    pub messages: usize,
    _core: Child,
}

#[derive(Deserialize)]
struct Serving {
    gateway: String,
}

impl Home {
    /// Returns once the Core has nothing left to do.
    pub async fn serve(parent: &Path, messages: usize, model_url: &str) -> Result<Self> {
        let folder = parent.join(messages.to_string());
        let session = match fs::read_to_string(folder.join(SESSION_FILE)) {
            Ok(id) => id.parse()?,
            Err(_) => fill(&folder, messages).await?,
        };
        let settings = format!(
            "[language]\nurl = \"{model_url}\"\nmodel = \"scripted\"\n\
             [memory]\nlearning = \"off\"\n[gateway]\nlisten = \"127.0.0.1:0\"\n"
        );
        fs::write(folder.join("jarvis.toml"), settings)?;

        let mut core = Command::from(jarvis(&folder)?)
            .args(["--json", "core", "--link", "127.0.0.1:0"])
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let mut line = String::new();
        BufReader::new(core.stdout.as_mut().context("no output")?).read_line(&mut line).await?;
        let Serving { gateway } = serde_json::from_str(&line).context("the Core did not start")?;
        let origin = format!("http://{gateway}");
        wait_for_index(&origin).await?;
        Ok(Self { origin, session, messages, _core: core })
    }
}

async fn fill(folder: &Path, messages: usize) -> Result<SessionId> {
    eprintln!("Writing a Session of {messages} Messages");
    fs::create_dir_all(folder)?;
    let store = Store::open_sqlite(&folder.join("jarvis.db")).await?;
    let owner = first_start(&store, USERNAME, Some(PASSWORD)).await?;
    let session = write_session(&store, owner.member, messages).await?;
    store.close().await?;
    fs::write(folder.join(SESSION_FILE), session.to_string())?;
    Ok(session)
}

async fn wait_for_index(origin: &str) -> Result<()> {
    let client = RestClient::with_password(origin, USERNAME, PASSWORD)?;
    loop {
        match client.get("memories/status?wait=20").await? {
            MemoryStatus { fault: Some(fault), .. } => bail!("the index failed: {fault}"),
            MemoryStatus { indexed, total, .. } if indexed == total => return Ok(()),
            MemoryStatus { indexed, total, .. } => eprintln!("Indexed {indexed} of {total}"),
        }
    }
}
