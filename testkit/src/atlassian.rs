//! The real mcp-atlassian over streamable HTTP, in front of a loopback Jira. It is slow to start, so a
//! test program starts one, and its tests take turns with it.

use std::{
    net::{SocketAddr, TcpListener},
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};
use tokio::{
    net::TcpStream,
    runtime::{Builder, Runtime},
    sync::{Mutex, MutexGuard},
};

use crate::{JiraFault, JiraIssue, LoopbackJira, eventually, skip};

/// A static is never dropped, so the server is ended by its standard input closing.
const UNTIL_WE_EXIT: &str = r#"mcp-atlassian "$@" & read -r line; kill -s KILL $!"#;

/// Reports a skip if it is missing.
pub fn has_mcp_atlassian() -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).any(|folder| folder.join("mcp-atlassian").is_file());
    if !found {
        skip("mcp-atlassian is not on PATH");
    }
    found
}

struct Servers {
    jira: LoopbackJira,
    address: SocketAddr,
    _shell: Child,
    /// Jira must outlive the runtime of the test that came first.
    _runtime: &'static Runtime,
}

impl Servers {
    async fn start() -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let runtime = &*Box::leak(Box::new(runtime));
        let jira = runtime.spawn(LoopbackJira::start()).await.unwrap();
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let config = jira.mcp_config();
        let env = config["mcpServers"]["jira"]["env"].as_object().unwrap();
        let shell = Command::new("/bin/sh")
            .args(["-c", UNTIL_WE_EXIT, "sh", "--transport", "streamable-http", "--host", "127.0.0.1"])
            .args(["--port", &address.port().to_string()])
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs(env.iter().map(|(name, value)| (name, value.as_str().unwrap())))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually("mcp-atlassian to listen", async || TcpStream::connect(address).await.ok()).await;
        Self { jira, address, _shell: shell, _runtime: runtime }
    }
}

/// One test's turn. It counts only what happened since the turn began, and clears its faults at the end.
pub struct SharedJira {
    servers: MutexGuard<'static, Option<Servers>>,
    earlier_issues: usize,
    earlier_creates: usize,
    faults: Vec<JiraFault>,
}

impl SharedJira {
    /// Reports a skip if mcp-atlassian is missing.
    pub async fn take_turn() -> Option<Self> {
        static SERVERS: Mutex<Option<Servers>> = Mutex::const_new(None);
        has_mcp_atlassian().then_some(())?;
        let mut servers = SERVERS.lock().await;
        if servers.is_none() {
            *servers = Some(Servers::start().await);
        }
        let jira = &servers.as_ref()?.jira;
        let (earlier_issues, earlier_creates) = (jira.issues().len(), jira.create_requests());
        Some(Self { servers, earlier_issues, earlier_creates, faults: Vec::new() })
    }

    /// mcp-atlassian's.
    pub fn address(&self) -> SocketAddr {
        self.servers().address
    }

    /// An `mcpServers` file with one server, `jira`.
    pub fn mcp_config(&self) -> Value {
        Self::mcp_config_at(self.address())
    }

    /// For a relay in front of it.
    pub fn mcp_config_at(address: SocketAddr) -> Value {
        let headers = json!({ "Authorization": format!("Token {}", LoopbackJira::TOKEN) });
        json!({ "mcpServers": { "jira": { "url": format!("http://{address}/mcp"), "headers": headers } } })
    }

    pub fn issues(&self) -> Vec<JiraIssue> {
        self.servers().jira.issues().split_off(self.earlier_issues)
    }

    pub fn create_requests(&self) -> usize {
        self.servers().jira.create_requests() - self.earlier_creates
    }

    pub async fn wait_for_create_request(&self) {
        eventually("a create to reach Jira", async || (self.create_requests() > 0).then_some(())).await;
    }

    pub fn set(&mut self, fault: JiraFault) {
        self.faults.push(fault);
        self.servers().jira.set(fault);
    }

    pub fn clear(&self, fault: JiraFault) {
        self.servers().jira.clear(fault);
    }

    fn servers(&self) -> &Servers {
        self.servers.as_ref().expect("they start before the first turn")
    }
}

impl Drop for SharedJira {
    fn drop(&mut self) {
        self.faults.iter().for_each(|fault| self.clear(*fault));
    }
}
