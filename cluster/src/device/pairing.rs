//! What a device keeps from pairing: its name, its key and certificate, and where the Core is.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use jarvis_protocol::DeviceId;
use rcgen::KeyPair;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::{
    Credentials, Identity, PairingCode, check_address,
    greeting::{self, Answer, Greeting},
    tls,
};

const FILE: &str = "pairing.json";
/// Nodes that were once live are remembered too, since they may be all that comes back.
const REMEMBERED_NODES: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Pairing {
    device: DeviceId,
    name: String,
    /// The address in the code. It may be the only one that works from behind a NAT.
    address: String,
    nodes: Vec<String>,
    credentials: Credentials,
    #[serde(skip)]
    home: PathBuf,
}

impl Pairing {
    /// Spends the code, and keeps the result in `home` in place of any earlier one. The key never leaves.
    pub async fn join(code: &PairingCode, name: &str, home: &Path) -> Result<Self> {
        let key = KeyPair::generate()?;
        let greeting =
            Greeting::Pair { secret: code.secret, name: name.to_owned(), public_key: key.public_key_pem() };
        let called = greeting::call(&tls::connector(code.pin, None)?, &code.address, &greeting).await;
        let (_, _, Answer::Paired { name, chain, addresses }) = called.context("cannot pair")? else {
            bail!("the Core gave the wrong answer to pairing; check that both run one version");
        };
        let credentials = Credentials { chain, key: key.serialize_pem() };
        let Identity::Device(device) = credentials.identity()? else {
            bail!("the certificate is not a device's")
        };
        let pairing = Self {
            device,
            name,
            address: code.address.clone(),
            nodes: addresses,
            credentials,
            home: home.into(),
        };
        pairing.save()?;
        Ok(pairing)
    }

    /// None if this home has never been paired.
    pub fn load(home: &Path) -> Result<Option<Self>> {
        let path = home.join(FILE);
        let json = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let pairing = serde_json::from_slice::<Self>(&json).ok().filter(|pairing| {
            let own = &pairing.credentials;
            own.identity().is_ok() && own.pin().and_then(|pin| tls::connector(pin, Some(own))).is_ok()
        });
        let pairing =
            pairing.with_context(|| format!("{} is damaged; pair this device again", path.display()))?;
        Ok(Some(Self { home: home.into(), ..pairing }))
    }

    pub fn device(&self) -> DeviceId {
        self.device
    }

    /// The device's name at the Core, which may have a number added.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn credentials(&self) -> &Credentials {
        &self.credentials
    }

    pub fn addresses(&self) -> Vec<String> {
        let others = self.nodes.iter().filter(|node| **node != self.address);
        [&self.address].into_iter().chain(others).cloned().collect()
    }

    pub(super) fn learn(&mut self, mut live: Vec<String>) {
        live.retain(|address| check_address(address).is_ok());
        if live.iter().all(|address| self.nodes.contains(address)) {
            return;
        }
        self.nodes.retain(|known| !live.contains(known));
        self.nodes.truncate(REMEMBERED_NODES);
        self.nodes.splice(..0, live);
        if let Err(error) = self.save() {
            tracing::warn!("{error:#}");
        }
    }

    /// A temporary file is private to its owner, and takes the old one's place whole or not at all.
    fn save(&self) -> Result<()> {
        let path = self.home.join(FILE);
        let write = || {
            let mut file = NamedTempFile::new_in(&self.home)?;
            file.write_all(&serde_json::to_vec_pretty(self)?)?;
            file.as_file().sync_all()?;
            anyhow::Ok(file.persist(&path)?)
        };
        write().map(drop).with_context(|| format!("cannot write {}", path.display()))
    }
}
