//! Real `jarvis core` processes on one database, and the ways in which they fail.

use std::{
    collections::BTreeMap,
    fs::{self, DirBuilder, File},
    net::SocketAddr,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    sync::Arc,
};

use futures::{FutureExt, future::join_all};
use jarvis_client::{Dialer, RestClient, websocket_dialer};
use jarvis_protocol::{Message, Refusal, SessionId};
use nix::sys::signal::Signal;
use sea_orm::sqlx::{self, Connection, PgConnection, postgres::PgConnectOptions};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    sync::{OnceCell, watch},
    time::timeout,
};

use crate::{Endpoint, PATIENCE, Proxy, ScriptedModel, ScriptedServer, support::signal};

const LOG_LINES_SHOWN: usize = 40;

/// What a node reaches others through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    /// The links that it accepts: those of Bridges, and of the nodes whose names sort before its own.
    Link,
    Database,
}

/// The nodes share one home. Dropping it kills them; after a panic, their logs are shown and kept.
pub struct TestCluster {
    nodes: BTreeMap<String, Node>,
    program: PathBuf,
    database_url: String,
    model: ScriptedServer,
    access_token: Arc<OnceCell<String>>,
    folder: TempDir,
}

struct Node {
    process: Option<Child>,
    /// Another port at each start, and none while it is down.
    gateway: watch::Sender<Option<SocketAddr>>,
    link: Proxy,
    advertised: SocketAddr,
    database: Proxy,
    database_url: String,
}

impl TestCluster {
    pub const OWNER_PASSWORD: &str = "the owner's password";

    /// Writes the cluster file and the settings, and starts no node. `program` is `jarvis`.
    pub async fn new(
        program: impl Into<PathBuf>,
        database_url: &str,
        names: &[&str],
        model: &ScriptedModel,
    ) -> Self {
        let folder = tempfile::Builder::new().prefix("jarvis-cluster.").tempdir().unwrap();
        let mut file = format!("database = {}\n", json!(database_url));
        let mut nodes = BTreeMap::new();
        for name in names {
            let node = Node::new(&folder.path().join(name), database_url).await;
            file += &format!(
                "\n[nodes.{name}]\ngateway = \"127.0.0.1:0\"\nlink = \"127.0.0.1:0\"\nadvertise = \"{}\"\n",
                node.advertised
            );
            nodes.insert(name.to_string(), node);
        }
        let cluster = Self {
            nodes,
            program: program.into(),
            database_url: database_url.into(),
            model: model.serve().await,
            access_token: Arc::default(),
            folder,
        };
        fs::write(cluster.file(), file).unwrap();
        fs::create_dir(cluster.home()).unwrap();
        cluster.configure("");
        cluster
    }

    pub fn file(&self) -> PathBuf {
        self.folder.path().join("cluster.toml")
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    /// Settings for later starts: any tables but `[language]` and `[gateway]`.
    pub fn configure(&self, tables: &str) {
        let language = format!("[language]\nurl = \"{}\"\nmodel = \"scripted\"\n", self.model.url);
        // One User stands for a whole crowd.
        let gateway = "[gateway]\naccess_token_seconds = 86400\ninstructions_per_minute = 1000000\n";
        let settings = format!("{tables}\n{language}{gateway}");
        fs::write(self.home().join("jarvis.toml"), settings).unwrap();
    }

    /// An `mcpServers` file, for later starts.
    pub fn use_mcp_servers(&self, servers: &Value) {
        fs::write(self.home().join("mcp.json"), servers.to_string()).unwrap();
    }

    /// `jarvis --cluster FILE` in the nodes' home, for the caller to add a command to.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command
            .arg("--cluster")
            .arg(self.file())
            .env("JARVIS_HOME", self.home())
            .env("JARVIS_OWNER_PASSWORD", Self::OWNER_PASSWORD)
            .env_remove("JARVIS_DATABASE_URL")
            .stdin(Stdio::null())
            .kill_on_drop(true);
        command
    }

    /// Returns once the node serves.
    pub async fn start(&mut self, name: &str) {
        self.start_together(&[name]).await;
    }

    pub async fn start_all(&mut self) {
        let names: Vec<String> = self.nodes.keys().cloned().collect();
        self.start_together(&names.iter().map(String::as_str).collect::<Vec<_>>()).await;
    }

    async fn start_together(&mut self, names: &[&str]) {
        let started = join_all(names.iter().map(|name| self.launch(name))).await;
        for (name, process) in names.iter().zip(started) {
            self.node_mut(name).process = Some(process);
        }
    }

    async fn launch(&self, name: &str) -> Child {
        let node = self.node(name);
        assert!(node.process.is_none(), "{name} is running already");
        let log = File::options().create(true).append(true).open(self.log_file(name)).unwrap();
        let mut process = (self.command().args(["--json", "core", "--node", name]))
            .env("JARVIS_DATABASE_URL", &node.database_url)
            .env("JARVIS_LOG", std::env::var("JARVIS_LOG").as_deref().unwrap_or("off,jarvis=info"))
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {}: {error}", self.program.display()));
        let mut line = String::new();
        let mut output = BufReader::new(process.stdout.as_mut().unwrap());
        // The first start may have to fetch the embedding model.
        let _ = timeout(PATIENCE * 5, output.read_line(&mut line)).await;
        let serving: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("{name} did not start"));
        let address = |field: &str| serving[field].as_str().unwrap_or_else(|| panic!("no {field} in {line}"));
        node.link.lead_to(Some(Endpoint::Tcp(address("link").into())));
        node.gateway.send_replace(Some(address("gateway").parse().unwrap()));
        process
    }

    pub fn process_id(&self, name: &str) -> Option<u32> {
        self.node(name).process.as_ref()?.id()
    }

    /// SIGKILL.
    pub async fn kill(&mut self, name: &str) {
        self.end(name, Signal::SIGKILL).await;
    }

    /// SIGTERM. Returns once it has exited.
    pub async fn terminate(&mut self, name: &str) -> ExitStatus {
        self.end(name, Signal::SIGTERM).await
    }

    /// SIGTERM, without waiting. Follow it with `exited`.
    pub fn begin_terminating(&self, name: &str) {
        self.signal(name, Signal::SIGTERM);
    }

    async fn end(&mut self, name: &str, how: Signal) -> ExitStatus {
        self.signal(name, how);
        self.exited(name).await
    }

    /// Waits for the node to exit, after which it can be started again.
    pub async fn exited(&mut self, name: &str) -> ExitStatus {
        let node = self.node_mut(name);
        let mut process = node.process.take().unwrap_or_else(|| panic!("{name} is not running"));
        let exited = timeout(PATIENCE, process.wait()).await;
        // Its ports may go to another process.
        node.link.lead_to(None);
        node.gateway.send_replace(None);
        exited.unwrap_or_else(|_| panic!("{name} did not exit")).unwrap()
    }

    /// SIGSTOP.
    pub fn freeze(&self, name: &str) {
        self.signal(name, Signal::SIGSTOP);
    }

    pub fn resume(&self, name: &str) {
        self.signal(name, Signal::SIGCONT);
    }

    fn signal(&self, name: &str, which: Signal) {
        let process = self.node(name).process.as_ref().and_then(Child::id);
        signal(process.unwrap_or_else(|| panic!("{name} is not running")), which);
    }

    /// Nothing passes until `mend`, and neither end is told.
    pub fn cut(&self, name: &str, wire: Wire) {
        self.node(name).proxy(wire).cut();
    }

    pub fn mend(&self, name: &str, wire: Wire) {
        self.node(name).proxy(wire).mend();
    }

    pub fn gateway(&self, name: &str) -> SocketAddr {
        self.node(name).gateway.borrow().unwrap_or_else(|| panic!("{name} is not running"))
    }

    /// Where others dial the node's link. It stays the same across restarts.
    pub fn link(&self, name: &str) -> SocketAddr {
        self.node(name).advertised
    }

    /// Dials the node's WebSocket as the owner. It follows the node across restarts.
    pub fn dialer(&self, name: &str) -> Dialer {
        let (gateway, access_token) = (self.node(name).gateway.subscribe(), self.access_token.clone());
        Arc::new(move |hello| {
            let Some(address) = *gateway.borrow() else {
                return async { Err(Refusal::unavailable("the node is down")) }.boxed();
            };
            let access_token = access_token.clone();
            let tokens = Arc::new(move || log_in_once(access_token.clone(), address).boxed());
            websocket_dialer(format!("ws://{address}/api/connect"), tokens)(hello)
        })
    }

    /// As the owner, for this run of the node.
    pub fn rest_client(&self, name: &str) -> RestClient {
        let (address, access_token) = (self.gateway(name), self.access_token.clone());
        let tokens = Arc::new(move || log_in_once(access_token.clone(), address).boxed());
        RestClient::new(&format!("http://{address}"), tokens).unwrap()
    }

    /// The owner's. Every node takes it.
    pub async fn access_token(&self, name: &str) -> String {
        log_in_once(self.access_token.clone(), self.gateway(name)).await.unwrap()
    }

    /// All of a Session's Messages, through the node's REST API.
    pub async fn history(&self, name: &str, session: SessionId) -> Vec<Message> {
        let (token, client) = (self.access_token(name).await, http_client());
        let url = format!("http://{}/api/sessions/{session}/messages", self.gateway(name));
        let (mut messages, mut after) = (Vec::new(), Some(0));
        while let Some(seq) = after {
            let request = client.get(&url).query(&[("after", seq), ("limit", 200)]).bearer_auth(&token);
            let response = request.send().await.and_then(|response| response.error_for_status());
            let mut page: Value = response.unwrap().json().await.unwrap();
            messages.extend(serde_json::from_value::<Vec<Message>>(page["items"].take()).unwrap());
            after = page["next"].as_u64();
        }
        messages
    }

    /// Each Session that has a writer, with that node's name, straight from the database.
    pub async fn owners(&self) -> BTreeMap<SessionId, String> {
        let mut database = PgConnection::connect(&self.database_url).await.unwrap();
        let query = sqlx::query_as("SELECT id, owner_node FROM sessions WHERE owner_node IS NOT NULL");
        let rows: Vec<(uuid::Uuid, String)> = query.fetch_all(&mut database).await.unwrap();
        let _ = database.close().await;
        rows.into_iter().map(|(id, node)| (SessionId(id), node)).collect()
    }

    /// The node's standard error, over all of its starts.
    pub fn log(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.log_file(name)).unwrap_or_default()).into()
    }

    /// Leaves the logs and the home behind, in the folder returned.
    pub fn keep_logs(&mut self) -> &Path {
        self.folder.disable_cleanup(true);
        self.folder.path()
    }

    fn log_file(&self, name: &str) -> PathBuf {
        self.folder.path().join(format!("{name}.log"))
    }

    fn node(&self, name: &str) -> &Node {
        self.nodes.get(name).unwrap_or_else(|| panic!("no node is called {name}"))
    }

    fn node_mut(&mut self, name: &str) -> &mut Node {
        self.nodes.get_mut(name).unwrap_or_else(|| panic!("no node is called {name}"))
    }
}

impl Drop for TestCluster {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        for name in self.nodes.keys() {
            let log = self.log(name);
            let lines: Vec<&str> = log.lines().collect();
            let last = lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n");
            eprintln!("---- the end of {name}'s log ----\n{last}");
        }
        eprintln!("The whole logs are in {}", self.keep_logs().display());
    }
}

impl Node {
    async fn new(folder: &Path, database_url: &str) -> Self {
        // The database's relay is a socket in here: a port would open the server to other accounts.
        DirBuilder::new().mode(0o700).create(folder).unwrap();
        let server: PgConnectOptions = database_url.parse().expect("a PostgreSQL URL");
        let socket = format!(".s.PGSQL.{}", server.get_port());
        let database = Proxy::on_socket(&folder.join(&socket));
        database.lead_to(Some(match server.get_socket() {
            Some(sockets) => Endpoint::Unix(sockets.join(socket)),
            None => Endpoint::Tcp(format!("{}:{}", server.get_host(), server.get_port())),
        }));
        let separator = if database_url.contains('?') { '&' } else { '?' };
        let database_url = format!("{database_url}{separator}host={}", folder.display());
        let (link, advertised) = Proxy::on_loopback().await;
        Self { process: None, gateway: watch::Sender::new(None), link, advertised, database, database_url }
    }

    fn proxy(&self, wire: Wire) -> &Proxy {
        match wire {
            Wire::Link => &self.link,
            Wire::Database => &self.database,
        }
    }
}

async fn log_in_once(access_token: Arc<OnceCell<String>>, gateway: SocketAddr) -> Result<String, Refusal> {
    let log_in = async || -> reqwest::Result<String> {
        let owner = json!({ "username": "owner", "password": TestCluster::OWNER_PASSWORD });
        let response = http_client().post(format!("http://{gateway}/api/login")).json(&owner).send().await?;
        let tokens: Value = response.error_for_status()?.json().await?;
        Ok(tokens["access_token"].as_str().expect("an access token").into())
    };
    access_token.get_or_try_init(log_in).await.cloned().map_err(Refusal::unavailable)
}

fn http_client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().timeout(PATIENCE).build().unwrap()
}
