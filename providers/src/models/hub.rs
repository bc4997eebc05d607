//! Downloads from the Hugging Face hub, or a mirror of it.

use std::{fmt, fs::File, io::Write, path::Path, time::Duration};

use anyhow::{Result, anyhow, bail};
use futures::StreamExt;
use hf_hub::{HFClient, HFError};
use tokio::{sync::watch, time::timeout};

use super::progress::Progress;

/// How often a download that broke off is continued.
const RESUMES: usize = 3;

#[derive(Clone, Debug)]
pub(super) struct Repository {
    owner: String,
    name: String,
}

impl Repository {
    /// Reads `owner/name`, or `owner/name/path/of/a/file`.
    pub fn parse(text: &str) -> Result<(Self, Option<String>)> {
        let plain = |part: &&str| {
            part.starts_with(|letter: char| letter.is_ascii_alphanumeric())
                && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
        };
        let parts: Vec<&str> = text.split('/').collect();
        match parts.as_slice() {
            [owner, name, file @ ..] if parts.iter().all(plain) => {
                let repository = Self { owner: owner.to_string(), name: name.to_string() };
                Ok((repository, (!file.is_empty()).then(|| file.join("/"))))
            }
            _ => bail!(
                "`{text}` is not a model; name a file or folder that exists, `owner/repository` on the \
                 hub, or `owner/repository/file`"
            ),
        }
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.owner, self.name)
    }
}

/// The hub answered, and will not give the file.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refused {
    #[error(
        "the model hub refused {0}; check the name, set HF_TOKEN if the model needs a login, or choose \
         another model"
    )]
    Forbidden(String),
    #[error("the model hub has no {0}; check the name, or choose another model")]
    NotFound(String),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Hub {
    pub endpoint: Option<String>,
    pub progress: Option<watch::Sender<(u64, u64)>>,
}

impl Hub {
    pub async fn download(&self, repository: &Repository, file: &str, to: &Path) -> Result<()> {
        let name = format!("{repository}/{file}");
        let remote = self.client()?.model(&repository.owner, &repository.name);
        let open = async |range| {
            let request = remote.download_file_stream().filename(file).maybe_range(range).send();
            match timeout(patience(), request).await {
                Ok(answer) => answer.map_err(|error| explain(&name, error)),
                Err(_) => Err(unreachable(&name, "no answer in time")),
            }
        };
        let (total, mut body) = open(None).await?;
        let mut progress = Progress::new(format!("Fetching {name}"), total.unwrap_or(0));
        let mut output = File::create(to)?;
        let (mut written, mut resumes) = (0, 0);
        loop {
            match (timeout(patience(), body.next()).await, total) {
                (Ok(Some(Ok(bytes))), _) => {
                    output.write_all(&bytes)?;
                    written += bytes.len() as u64;
                    progress.reach(written);
                    if let (Some(watched), Some(total)) = (&self.progress, total) {
                        watched.send_replace((written, total));
                    }
                    continue;
                }
                (Ok(None), None) => return Ok(()),
                (_, Some(total)) if written == total => return Ok(()),
                (_, Some(total)) if written < total && resumes < RESUMES => {
                    resumes += 1;
                    let (length, rest) = open(Some(written..total)).await?;
                    // A server that ignores the range sends the whole file again.
                    if length != Some(total - written) {
                        (output, written) = (File::create(to)?, 0);
                    }
                    body = rest;
                    continue;
                }
                _ => {}
            }
            bail!(
                "the download of {name} broke off after {written} bytes; check the network, then run \
                 `jarvis setup`"
            );
        }
    }

    /// Says whether the repository has the file.
    pub async fn download_if_there(&self, repository: &Repository, file: &str, to: &Path) -> Result<bool> {
        match self.download(repository, file, to).await {
            Err(error) if matches!(error.downcast_ref(), Some(Refused::NotFound(_))) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    fn client(&self) -> Result<HFClient> {
        let builder = HFClient::builder().retry_max_attempts(3);
        match &self.endpoint {
            Some(endpoint) => builder.endpoint(endpoint).build(),
            None => builder.build(),
        }
        .map_err(|cause| anyhow!("cannot use the model hub ({cause}); check HF_ENDPOINT"))
    }
}

/// How long the hub may stay silent. The variable is the one that the hub's Python client reads.
fn patience() -> Duration {
    let chosen = std::env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|seconds| seconds.parse().ok());
    Duration::from_secs(chosen.unwrap_or(60))
}

fn explain(name: &str, error: HFError) -> anyhow::Error {
    match error {
        HFError::Forbidden { .. } | HFError::AuthRequired { .. } => Refused::Forbidden(name.into()).into(),
        HFError::EntryNotFound { .. } | HFError::RepoNotFound { .. } => Refused::NotFound(name.into()).into(),
        HFError::Http { context } | HFError::RateLimited { context, .. } => {
            anyhow!("the model hub answered {} for {name}; run `jarvis setup` later", context.status)
        }
        other => unreachable(name, anyhow::Error::new(other).root_cause()),
    }
}

fn unreachable(name: &str, cause: impl fmt::Display) -> anyhow::Error {
    anyhow!(
        "cannot reach the model hub for {name} ({cause}); check the network and HF_ENDPOINT, then run \
         `jarvis setup`"
    )
}
