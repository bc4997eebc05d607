//! `read_file`, and finding a path from the name that a person would give it.

use std::{
    fs::OpenOptions,
    io::Read,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use jarvis_protocol::limits::TOOL_RESULT_BYTES;
use nix::libc::{O_NOFOLLOW, O_NONBLOCK};
use serde_json::{Value, json};

use crate::Environment;

const READ_BYTES: usize = 64 * 1024;
const REMEDY: &str = "list the folders that Jarvis may read in `folders` under [desktop] in jarvis.toml";

pub(crate) struct Folders {
    allowed: Vec<PathBuf>,
    jarvis_home: PathBuf,
    environment: Environment,
}

impl Folders {
    pub fn new(allowed: &[PathBuf], jarvis_home: &Path, environment: &Environment) -> Self {
        let allowed = allowed.iter().map(|folder| environment.expand(folder)).collect();
        Self { allowed, jarvis_home: jarvis_home.to_owned(), environment: environment.clone() }
    }

    pub fn check(&self) -> Result<String> {
        ensure!(!self.allowed.is_empty(), "no folder is allowed; {REMEDY}");
        let describe = |folder: &PathBuf| {
            format!("{}{}", folder.display(), if folder.is_dir() { "" } else { " (no such folder)" })
        };
        let list = self.allowed.iter().map(describe).collect::<Vec<_>>().join(", ");
        ensure!(self.allowed.iter().any(|folder| folder.is_dir()), "{list}; {REMEDY}");
        Ok(list)
    }

    /// Any folder will do, since a command could change to it anyway.
    pub fn working_folder(&self, name: &str) -> Result<PathBuf> {
        let from_home = self.environment.user_home().join(self.environment.expand(Path::new(name)));
        let mut places = self.places(name).chain([from_home]);
        let found = places.find(|place| place.is_dir()).and_then(|place| place.canonicalize().ok());
        found.with_context(|| format!("there is no folder {name}; give its whole path"))
    }

    /// The file's real path. The error does not tell whether a file outside the allowed folders exists.
    pub fn readable_file(&self, name: &str) -> Result<PathBuf> {
        let mut real = self.places(name).filter_map(|place| place.canonicalize().ok());
        let Some(path) = real.find(|path| self.allowed.iter().any(|folder| is_within(path, folder))) else {
            bail!("there is no file {name} in the allowed folders; check the name, or {REMEDY}");
        };
        ensure!(
            !is_within(&path, &self.jarvis_home),
            "{name} is in Jarvis's own home, which holds its keys and is never read"
        );
        ensure!(path.is_file(), "{name} is not a regular file; name a text file");
        Ok(path)
    }

    /// `path` is from `readable_file`, and may have been replaced while the user was being asked.
    pub fn read(&self, path: &Path) -> Result<Value> {
        let name = path.display();
        let cannot_read = || format!("cannot read {name}");
        let file = OpenOptions::new().read(true).custom_flags(O_NOFOLLOW | O_NONBLOCK).open(path);
        let file = file.with_context(cannot_read)?;
        let is_unchanged = file.metadata()?.is_file() && path.canonicalize().is_ok_and(|real| real == path);
        ensure!(is_unchanged, "{name} was replaced before it could be read; ask again");

        let mut bytes = Vec::new();
        file.take(READ_BYTES as u64 + 4).read_to_end(&mut bytes).with_context(cannot_read)?;
        ensure!(!bytes.contains(&0), "{name} is not UTF-8 text; name a text file");
        let text = String::from_utf8_lossy(&bytes);
        let mut length = READ_BYTES;
        loop {
            let kept = &text[..text.floor_char_boundary(length)];
            let output =
                json!({ "path": name.to_string(), "text": kept, "truncated": kept.len() < text.len() });
            // Escaping can make text six times as long. The rest is room for the result around it.
            if output.to_string().len() < TOOL_RESULT_BYTES - 1024 {
                return Ok(output);
            }
            length /= 2;
        }
    }

    /// "notes/plan.md" may be inside an allowed folder, or start with the name of one.
    fn places(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let path = self.environment.expand(Path::new(name));
        let inside = self.allowed.iter().map(|folder| folder.join(&path));
        let by_name = self
            .allowed
            .iter()
            .filter_map(|folder| Some(folder.join(path.strip_prefix(folder.file_name()?).ok()?)));
        inside.chain(by_name).collect::<Vec<_>>().into_iter()
    }
}

fn is_within(real_path: &Path, folder: &Path) -> bool {
    folder.canonicalize().is_ok_and(|folder| real_path.starts_with(folder))
}
