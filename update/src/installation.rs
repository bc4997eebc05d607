//! The folder that a tarball unpacks to. An update exchanges it with another in one step, so that the program,
//! its worker and its library always belong together.

use std::{
    fs::{self, File},
    io::{self, Seek},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::GzDecoder;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde::Deserialize;
use tempfile::TempDir;

use crate::{Feed, Release};

const MANIFEST: &str = "lib/jarvis/release.json";
const PROGRAM: &str = "bin/jarvis";

/// As `scripts/package` describes it.
#[derive(Deserialize)]
pub struct Installation {
    #[serde(skip)]
    folder: PathBuf,
    pub platform: String,
    pub feed: Option<String>,
    pub public_key: Option<String>,
    files: Vec<PathBuf>,
}

/// A verified release, unpacked beside the installation. No other update runs while it is kept.
pub struct Staged {
    scratch: TempDir,
    _alone: File,
}

impl Installation {
    pub fn of(program: &Path) -> Result<Self> {
        let folder = program.canonicalize()?.ancestors().nth(2).unwrap_or(Path::new("/")).to_owned();
        let manifest = fs::read(folder.join(MANIFEST)).ok().context(
            "this Jarvis was built from source; update the source, and build or `cargo install` it again",
        )?;
        Ok(Self {
            folder,
            ..serde_json::from_slice(&manifest).with_context(|| format!("{MANIFEST} is damaged"))?
        })
    }

    pub fn program(&self) -> PathBuf {
        self.folder.join(PROGRAM)
    }

    pub async fn stage(&self, feed: &Feed, release: &Release) -> Result<Staged> {
        let (alone, parent) = self.claim()?;
        let scratch =
            tempfile::Builder::new().prefix(".jarvis-update").tempdir_in(parent).with_context(|| {
                format!("cannot write to {}; update as the user who unpacked Jarvis", parent.display())
            })?;
        let mut tarball = tempfile::tempfile_in(&scratch)?;
        feed.download(release, &mut tarball).await?;
        tarball.rewind()?;
        let staged = Staged { scratch, _alone: alone };
        unpack(tarball, staged.scratch.path(), &staged.folder()).context("cannot unpack the release")?;
        Ok(staged)
    }

    /// Calling it again swaps them back.
    pub fn swap(&self, staged: &Staged) -> Result<()> {
        exchange(&self.folder, &staged.folder())
    }

    /// Keeps the version that was swapped out, for `roll_back`.
    pub fn keep_previous(&self, staged: Staged) -> Result<()> {
        let previous = self.previous();
        if previous.exists() {
            fs::rename(&previous, staged.scratch.path().join("older"))?;
        }
        Ok(fs::rename(staged.folder(), previous)?)
    }

    pub fn roll_back(&self) -> Result<()> {
        let _alone = self.claim()?;
        ensure!(
            self.previous().join(PROGRAM).exists(),
            "no earlier version is kept, since there has been no update"
        );
        exchange(&self.folder, &self.previous())
    }

    fn previous(&self) -> PathBuf {
        self.folder.with_added_extension("previous")
    }

    /// Gives a lock, and the folder that this one is in.
    fn claim(&self) -> Result<(File, &Path)> {
        let (Some(parent), None) = (self.folder.parent(), self.foreign_file(&self.folder)?) else {
            bail!(
                "{} holds other files than Jarvis's, so it is not replaced; update Jarvis as you installed it, such \
                 as with apt, or unpack it into a folder of its own",
                self.folder.display()
            )
        };
        let lock = File::open(parent)?;
        lock.try_lock().ok().context("another update is under way; wait for it")?;
        Ok((lock, parent))
    }

    fn foreign_file(&self, folder: &Path) -> io::Result<Option<PathBuf>> {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let is_ours = self.files.iter().any(|file| self.folder.join(file).starts_with(&path));
            if !is_ours && !path.ends_with(".DS_Store") {
                return Ok(Some(path));
            } else if path.is_dir()
                && let Some(foreign) = self.foreign_file(&path)?
            {
                return Ok(Some(foreign));
            }
        }
        Ok(None)
    }
}

impl Staged {
    pub fn program(&self) -> PathBuf {
        self.folder().join(PROGRAM)
    }

    fn folder(&self) -> PathBuf {
        self.scratch.path().join("staged")
    }
}

/// The tarball holds one folder, which becomes `folder`.
fn unpack(tarball: File, scratch: &Path, folder: &Path) -> Result<()> {
    tar::Archive::new(GzDecoder::new(tarball)).unpack(scratch)?;
    fs::rename(fs::read_dir(scratch)?.next().context("it is empty")??.path(), folder)?;
    // A power cut after the swap must not leave empty programs.
    rustix::fs::sync();
    Ok(())
}

fn exchange(one: &Path, other: &Path) -> Result<()> {
    renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)
        .with_context(|| format!("cannot exchange {} with {}", one.display(), other.display()))
}
