//! `cluster.toml`: the shared database, and where each node listens.

use std::{collections::BTreeMap, fs::File, io::Read, net::SocketAddr, path::Path};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

const FILE_BYTES: u64 = 1024 * 1024;
const NODE_NAME_CHARS: usize = 48;

/// It has no `Debug`, since the URL may hold a password.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterFile {
    /// PostgreSQL's URL.
    pub database: Option<String>,
    #[serde(default)]
    nodes: BTreeMap<String, NodeAddresses>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodeAddresses {
    pub gateway: SocketAddr,
    /// Where it listens for other nodes and for Bridges.
    pub link: SocketAddr,
    /// Where others dial `link`, if not at that address.
    pub advertise: Option<String>,
}

impl ClusterFile {
    pub fn load(path: &Path) -> Result<Self> {
        let mut text = String::new();
        File::open(path)
            .and_then(|file| file.take(FILE_BYTES + 1).read_to_string(&mut text))
            .with_context(|| format!("cannot read {} as UTF-8 text", path.display()))?;
        ensure!(text.len() as u64 <= FILE_BYTES, "{} is over {FILE_BYTES} bytes", path.display());
        Self::parse(&text).with_context(|| path.display().to_string())
    }

    pub fn parse(text: &str) -> Result<Self> {
        // The library's own message quotes the line, which may hold the database's password.
        let file: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let hint = match error.message().contains("socket address") {
                true => {
                    "Write an IP address and a port, such as 0.0.0.0:7431; a host name goes in `advertise`"
                }
                false => "Correct or remove it",
            };
            anyhow!("line {}: {}. {hint}", before.matches('\n').count() + 1, error.message().trim_end())
        })?;
        file.validate()?;
        Ok(file)
    }

    pub fn node(&self, name: &str) -> Result<&NodeAddresses> {
        self.nodes.get(name).with_context(|| {
            let names: Vec<_> = self.nodes.keys().map(String::as_str).collect();
            format!("the cluster file has no [nodes.{name}]; add it, or name one of: {}", names.join(", "))
        })
    }

    fn validate(&self) -> Result<()> {
        ensure!(
            !self.nodes.is_empty() || self.database.is_some(),
            "it has no `database` and no [nodes.NAME] table"
        );
        let mut dialled = BTreeMap::new();
        for (name, node) in &self.nodes {
            let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
            ensure!(
                is_plain && (1..=NODE_NAME_CHARS).contains(&name.len()),
                "{name:?} cannot name a node; use 1 to {NODE_NAME_CHARS} letters, digits, - and _"
            );
            ensure!(name != "local", "`local` is the name of a Core with no cluster; choose another");
            ensure!(
                node.gateway != node.link || node.link.port() == 0,
                "node `{name}` has the same `gateway` and `link`; give each its own port"
            );
            let address = match &node.advertise {
                Some(address) => {
                    check_address(address).with_context(|| format!("`advertise` of node `{name}`"))?;
                    address.clone()
                }
                None if node.link.ip().is_unspecified() => {
                    bail!("node `{name}` listens on every address; say which one others dial, in `advertise`")
                }
                None if node.link.port() == 0 => continue,
                None => node.link.to_string(),
            };
            if let Some(other) = dialled.insert(address.to_lowercase(), name) {
                bail!("nodes `{other}` and `{name}` are both at {address}; give each its own address");
            }
        }
        Ok(())
    }
}

/// Checks the form of an address that is to be dialled.
pub fn check_address(address: &str) -> Result<()> {
    let is_host = |host: &str| {
        (1..=253).contains(&host.len())
            && host.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-_:[]".contains(letter))
    };
    let is_usable = address
        .rsplit_once(':')
        .is_some_and(|(host, port)| is_host(host) && port.parse::<u16>().is_ok_and(|port| port != 0));
    ensure!(is_usable, "an address is HOST:PORT, such as jarvis.example.com:7413");
    Ok(())
}
