//! A PostgreSQL server of the caller's own, which syncs to disk and may be stopped.

use std::{
    fs::{self, File, Permissions},
    os::unix::{
        fs::{PermissionsExt, chown},
        process::CommandExt,
    },
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use nix::{
    sys::signal::Signal,
    unistd::{User, geteuid},
};
use sea_orm::sqlx::{Connection, PgConnection};
use tempfile::TempDir;

use crate::{eventually, support::signal};

/// The scripts know where each system keeps the programs.
const FIND_PROGRAMS: &str = concat!(include_str!("../../scripts/lib/postgres.sh"), "\npostgres_programs");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shutdown {
    /// Ends the transactions and writes a checkpoint.
    Fast,
    /// As in a crash: the next start recovers from the log.
    Immediate,
}

/// It has no TCP port, and its data goes with this value.
pub struct PostgresServer {
    process: Option<Child>,
    programs: PathBuf,
    /// PostgreSQL refuses to run as root.
    stand_in_for_root: Option<User>,
    folder: TempDir,
}

impl PostgresServer {
    /// The folder of PostgreSQL's programs, if it is installed.
    pub fn programs() -> Option<PathBuf> {
        let found = Command::new("bash").args(["-c", FIND_PROGRAMS]).output().ok()?;
        found.status.success().then(|| String::from_utf8_lossy(&found.stdout).trim_end().into())
    }

    pub async fn create() -> Result<Self> {
        let programs = Self::programs().context("PostgreSQL is not installed; scripts/bench installs it")?;
        // Not /tmp, which is often in memory, where syncing costs nothing.
        let folder = tempfile::Builder::new().prefix("jarvis-postgres.").tempdir_in("/var/tmp")?;
        fs::set_permissions(folder.path(), Permissions::from_mode(0o700))?;
        let account = User::from_name("postgres")?.or(User::from_name("nobody")?);
        let stand_in_for_root = account.filter(|_| geteuid().is_root());
        if let Some(user) = &stand_in_for_root {
            chown(folder.path(), Some(user.uid.as_raw()), None)?;
        }
        let mut server = Self { process: None, programs, stand_in_for_root, folder };
        let mut initdb = server.command("initdb")?;
        initdb.args(["--pgdata=data", "--username=jarvis", "--auth=trust", "--encoding=UTF8"]);
        let made = tokio::process::Command::from(initdb).kill_on_drop(true).status().await?;
        ensure!(made.success(), "initdb failed:\n{}", server.log());
        server.start().await?;
        Ok(server)
    }

    pub fn url(&self) -> String {
        format!("postgres://jarvis@localhost:5432/postgres?host={}", self.folder.path().display())
    }

    /// Returns once it takes connections.
    pub async fn start(&mut self) -> Result<()> {
        let mut postgres = self.command("postgres")?;
        postgres.args(["-D", "data", "-p", "5432", "-k"]).arg(self.folder.path());
        for setting in ["listen_addresses=", "fsync=on", "synchronous_commit=on", "max_connections=200"] {
            postgres.args(["-c", setting]);
        }
        let url = self.url();
        let process = self.process.insert(postgres.spawn().context("cannot run postgres")?);
        let look = async || match PgConnection::connect(&url).await {
            Ok(connection) => Some(connection.close().await.is_ok()),
            Err(_) => process.try_wait().ok().flatten().map(|_| false),
        };
        if !eventually("PostgreSQL to start", look).await {
            bail!("PostgreSQL did not start:\n{}", self.log());
        }
        Ok(())
    }

    pub async fn stop(&mut self, shutdown: Shutdown) {
        if let Some(process) = &mut self.process {
            ask_to_stop(process, shutdown);
            eventually("PostgreSQL to stop", async || process.try_wait().unwrap()).await;
        }
    }

    fn command(&self, program: &str) -> Result<Command> {
        let log = File::options().create(true).append(true).open(self.folder.path().join("log"))?;
        let mut command = Command::new(self.programs.join(program));
        // macOS's postmaster stops without a valid locale.
        command.current_dir(self.folder.path()).env("LC_ALL", "C");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        if let Some(user) = &self.stand_in_for_root {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        Ok(command)
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }
}

impl Drop for PostgresServer {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            ask_to_stop(process, Shutdown::Immediate);
            let _ = process.wait();
        }
    }
}

fn ask_to_stop(process: &mut Child, shutdown: Shutdown) {
    if let Ok(None) = process.try_wait() {
        signal(process.id(), if shutdown == Shutdown::Fast { Signal::SIGINT } else { Signal::SIGQUIT });
    }
}
