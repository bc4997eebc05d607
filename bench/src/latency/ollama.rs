//! A private Ollama that serves Jarvis's own model file as `peer`.

use std::{
    net::{TcpListener, TcpStream},
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::assistant::{Group, within};

pub struct Ollama {
    pub url: String,
    _server: Group,
    _home: TempDir,
}

impl Ollama {
    pub fn start(model: &Path, threads: u16) -> Result<Self> {
        let (home, address) = (tempfile::tempdir()?, TcpListener::bind("127.0.0.1:0")?.local_addr()?);
        let ollama = || {
            let mut command = Command::new("ollama");
            command
                .env("OLLAMA_HOST", address.to_string())
                .env("OLLAMA_NO_CLOUD", "1")
                .env("OLLAMA_KEEP_ALIVE", "-1");
            command.env("HOME", home.path()).env("OLLAMA_MODELS", home.path().join("models"));
            command.current_dir(home.path()).stdin(Stdio::null());
            command
        };
        let server = Group::start(ollama().arg("serve").stdout(Stdio::null()).stderr(Stdio::null()))?;
        within(Duration::from_secs(60), || TcpStream::connect(address).ok())
            .context("Ollama did not start")?;
        let recipe = format!("FROM {model:?}\nPARAMETER num_thread {threads}\nPARAMETER num_ctx 4096\n");
        std::fs::write(home.path().join("Modelfile"), recipe)?;
        let created = ollama().args(["create", "peer"]).output()?;
        ensure!(
            created.status.success(),
            "Ollama refused the model: {}",
            String::from_utf8_lossy(&created.stderr)
        );
        Ok(Self { url: format!("http://{address}"), _server: server, _home: home })
    }
}
