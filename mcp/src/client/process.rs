//! A stdio server's process: a clean environment, its last words, and an end no later than ours.

use std::{
    collections::BTreeMap,
    io::{self, ErrorKind},
    path::Path,
    process::Stdio,
    time::Duration,
};

use tokio::{
    io::AsyncReadExt,
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    sync::watch,
    time::timeout,
};

use super::secrets::Secrets;

/// What a server needs to find programs, speak the user's language and reach the network. Compared in
/// upper case.
const INHERITED: &str = "PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE LC_ALL LC_CTYPE LC_MESSAGES \
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR DOCKER_HOST DOCKER_CONTEXT \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY \
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS";

/// Leads the server's process group, and ends the group when its standard input closes. The system closes
/// that however Jarvis ends, SIGKILL included, and the group holds what npx or uvx has started as well.
const WARDEN: &str = "trap '' TERM; read -r line; kill -s TERM 0; sleep 2; kill -s KILL 0";

const EXIT_PATIENCE: Duration = Duration::from_secs(2);
const KEPT_BYTES: usize = 16 << 10;
const QUOTED_LINES: usize = 6;

pub struct Process {
    server: Child,
    warden: Child,
    stderr: watch::Receiver<Vec<u8>>,
}

impl Process {
    pub fn start(
        command: &str,
        args: &[String],
        env: &BTreeMap<String, String>,
        cwd: Option<&Path>,
    ) -> Result<(Self, ChildStdout, ChildStdin), String> {
        let warden = clean_command("/bin/sh")
            .args(["-c", WARDEN])
            .process_group(0)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| format!("/bin/sh cannot be started: {error}"))?;
        let group = warden.id().and_then(|id| i32::try_from(id).ok()).ok_or("/bin/sh ended at once")?;

        let mut server = clean_command(command);
        server.args(args).envs(env).process_group(group).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(cwd) = cwd {
            if !cwd.is_dir() {
                return Err(format!(
                    "its folder {} does not exist. Correct \"cwd\" in mcp.json",
                    cwd.display()
                ));
            }
            server.current_dir(cwd);
        }
        let mut server = server.spawn().map_err(|error| cannot_start(command, &error))?;
        let (Some(stdout), Some(stdin), Some(stderr)) =
            (server.stdout.take(), server.stdin.take(), server.stderr.take())
        else {
            unreachable!("all three streams are piped")
        };
        let (tail, kept) = watch::channel(Vec::new());
        tokio::spawn(keep_tail(stderr, tail));
        Ok((Self { server, warden, stderr: kept }, stdout, stdin))
    }

    pub async fn exited(&mut self) {
        let _ = self.server.wait().await;
    }

    /// Ends the server, whose input is closed by now, and tells how it went if it went by itself.
    pub async fn stop(mut self, secrets: &Secrets) -> String {
        let status = timeout(EXIT_PATIENCE, self.server.wait()).await;
        drop(self.warden.stdin.take());
        if timeout(EXIT_PATIENCE, self.server.wait()).await.is_err() {
            let _ = self.server.kill().await;
        }
        let _ = timeout(EXIT_PATIENCE, self.stderr.wait_for(|_| false)).await;

        let mut account = match status {
            Ok(Ok(status)) if !status.success() => format!(" It ended with {status}."),
            _ => String::new(),
        };
        let stderr = secrets.scrub(&String::from_utf8_lossy(&self.stderr.borrow()));
        let lines: Vec<&str> = stderr.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        if !lines.is_empty() {
            account += " Its last output:\n";
            account += &lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n");
        }
        account
    }
}

fn clean_command(program: &str) -> Command {
    let inherited = std::env::vars_os()
        .filter(|(name, _)| INHERITED.split_whitespace().any(|safe| name.eq_ignore_ascii_case(safe)));
    let mut command = Command::new(program);
    command.env_clear().envs(inherited).stdin(Stdio::piped());
    command
}

fn cannot_start(command: &str, error: &io::Error) -> String {
    match (error.kind(), command.split_once(' ')) {
        (ErrorKind::NotFound, Some((program, _))) => format!(
            "its command \"{program} …\" was not found. In mcp.json, \"command\" is the program alone and \
             its arguments go in \"args\""
        ),
        (ErrorKind::NotFound, None) => {
            format!("its command \"{command}\" was not found. Install it, or give its full path in mcp.json")
        }
        _ => format!("its command cannot be started: {error}. Check \"command\" in mcp.json"),
    }
}

/// Reads to the end, since a full pipe would block the server.
async fn keep_tail(mut stderr: ChildStderr, tail: watch::Sender<Vec<u8>>) {
    let mut chunk = [0; 4096];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        tail.send_modify(|tail| {
            tail.extend_from_slice(&chunk[..length]);
            tail.drain(..tail.len().saturating_sub(KEPT_BYTES));
        });
    }
}
