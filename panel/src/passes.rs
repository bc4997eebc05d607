//! One-time links, and the keys that they are traded for.
//!
//! Each is an empty file that is named by its hash and dated by its last use. So the folder holds no secret,
//! another process can add a link, and of two requests that remove one only the first succeeds.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, ErrorKind},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use sha2::{Digest, Sha256};

pub(crate) struct Passes {
    folder: PathBuf,
    lifetime: Duration,
    most: usize,
}

impl Passes {
    pub fn links(panel: &Path) -> Self {
        Self { folder: panel.join("links"), lifetime: Duration::from_mins(10), most: 16 }
    }

    pub fn keys(panel: &Path) -> Self {
        Self { folder: panel.join("keys"), lifetime: Duration::from_hours(30 * 24), most: 64 }
    }

    pub fn issue(&self) -> io::Result<String> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        self.make_room()?;
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(io::Error::other)?;
        let secret = hex::encode(bytes);
        File::create_new(self.file(&secret))?.set_modified(SystemTime::now())?;
        Ok(secret)
    }

    /// Ends it, and says whether it was good until now.
    pub fn spend(&self, secret: &str) -> bool {
        let file = self.file(secret);
        let was_fresh = self.is_fresh(&file);
        fs::remove_file(file).is_ok() && was_fresh
    }

    /// Says whether it is good, and if so starts its lifetime anew.
    pub fn renew(&self, secret: &str) -> bool {
        let file = self.file(secret);
        let is_fresh = self.is_fresh(&file);
        if is_fresh {
            // A disk that cannot be written must not keep the user from muting.
            let _ = File::open(file).and_then(|file| file.set_modified(SystemTime::now()));
        }
        is_fresh
    }

    pub fn end_all(&self) -> io::Result<()> {
        match fs::remove_dir_all(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    fn make_room(&self) -> io::Result<()> {
        let mut files: Vec<_> = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()).collect();
        files.sort_by_cached_key(|file| std::cmp::Reverse(last_use(file)));
        for (rank, file) in files.iter().enumerate() {
            if rank + 1 >= self.most || !self.is_fresh(file) {
                let _ = fs::remove_file(file);
            }
        }
        Ok(())
    }

    fn is_fresh(&self, file: &Path) -> bool {
        last_use(file).is_some_and(|used| used.elapsed().unwrap_or_default() < self.lifetime)
    }

    /// A fast hash is enough for 256 random bits.
    fn file(&self, secret: &str) -> PathBuf {
        self.folder.join(hex::encode(Sha256::digest(secret)))
    }
}

fn last_use(file: &Path) -> Option<SystemTime> {
    fs::metadata(file).and_then(|file| file.modified()).ok()
}
