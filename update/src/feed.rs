//! The release feed. Its signature covers each tarball's size and hash, so nothing rests on the server or on TLS.

use std::{collections::HashMap, fs::File, io::Write, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use minisign_verify::{PublicKey, Signature};
use semver::Version;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

const FEED_BYTES: u64 = 64 * 1024;
const SILENCE: Duration = Duration::from_secs(60);

pub struct Feed {
    url: Url,
    key: PublicKey,
    http: reqwest::Client,
}

pub struct Release {
    pub version: Version,
    tarball: Tarball,
}

#[derive(Deserialize)]
struct Listing {
    version: String,
    /// By platform.
    tarballs: HashMap<String, Tarball>,
}

#[derive(Deserialize)]
struct Tarball {
    /// Whole, or from the feed's own.
    url: String,
    bytes: u64,
    sha256: String,
}

impl Feed {
    pub fn new(url: &str, public_key: &str) -> Result<Self> {
        // The whole of a `minisign.pub` will do.
        let key = PublicKey::from_base64(public_key.trim().lines().last().unwrap_or_default());
        Ok(Self {
            url: url.parse().context("`feed` under [update] is not a URL")?,
            key: key.map_err(|_| anyhow!("`public_key` under [update] is not a minisign public key"))?,
            http: reqwest::Client::builder().connect_timeout(SILENCE).read_timeout(SILENCE).build()?,
        })
    }

    /// `None` unless it is newer than `current`, so an old feed that is served again brings no old version back.
    pub async fn newer_than(&self, current: &str, platform: &str) -> Result<Option<Release>> {
        let (mut listing, mut signature, mut beside) = (Vec::new(), Vec::new(), self.url.clone());
        beside.set_path(&format!("{}.minisig", self.url.path()));
        self.fetch(self.url.clone(), FEED_BYTES, &mut listing)
            .await
            .context("cannot read the release feed")?;
        self.fetch(beside, FEED_BYTES, &mut signature)
            .await
            .context("cannot read the release feed's signature")?;
        Signature::decode(&String::from_utf8_lossy(&signature))
            .and_then(|signature| self.key.verify(&listing, &signature, false))
            .map_err(|cause| anyhow!("the release feed is not signed with the trusted key ({cause})"))?;

        let mut listing: Listing =
            serde_json::from_slice(&listing).context("the release feed is unreadable")?;
        let version = Version::parse(&listing.version).context("the release feed's version is unreadable")?;
        if version <= Version::parse(current)? {
            return Ok(None);
        }
        let tarball = listing
            .tarballs
            .remove(platform)
            .with_context(|| format!("{version} has no build for {platform}"))?;
        Ok(Some(Release { version, tarball }))
    }

    pub(crate) async fn download(&self, Release { tarball, .. }: &Release, file: &mut File) -> Result<()> {
        let fetched = self.fetch(self.url.join(&tarball.url)?, tarball.bytes, file).await;
        let (bytes, sha256) = fetched.context("the download failed; try again")?;
        ensure!(
            bytes == tarball.bytes,
            "the download ended after {bytes} of {} bytes; try again",
            tarball.bytes
        );
        ensure!(sha256 == tarball.sha256, "the download is not the file that the release feed signed");
        Ok(())
    }

    /// Gives the length and the hash.
    async fn fetch(&self, url: Url, limit: u64, into: &mut (impl Write + Send)) -> Result<(u64, String)> {
        // A private feed's address may hold a token.
        let response = self.http.get(url).send().await.and_then(reqwest::Response::error_for_status);
        let mut response = response.map_err(reqwest::Error::without_url)?;
        let (mut bytes, mut hash) = (0, Sha256::new());
        while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            bytes += chunk.len() as u64;
            ensure!(bytes <= limit, "it is over the {limit} bytes that it may have");
            hash.update(&chunk);
            into.write_all(&chunk)?;
        }
        Ok((bytes, hex::encode(hash.finalize())))
    }
}
