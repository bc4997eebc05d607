//! Warmed prompts on disk, so that a new process need not read them again. Workers share the folder.
//!
//! Only prompts given to `warm` are written: nothing that a user said ends up here.

use std::{
    cmp::Reverse,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::Result;
use jarvis_providers::wire::Setup;
use llama_cpp_2::{context::LlamaContext, token::LlamaToken};

use crate::reader::shared;

const FILES: usize = 16;
const EXTENSION: &str = "state";

pub struct Warmed {
    folder: PathBuf,
    context_tokens: usize,
}

impl Warmed {
    pub fn new(setup: &Setup) -> Self {
        Self { folder: setup.prompts.clone(), context_tokens: setup.context_tokens as usize }
    }

    /// Also marks the prompt as still wanted.
    pub fn holds(&self, prompt: &[LlamaToken]) -> bool {
        let Some((file, _)) = self.prompts().find(|(_, tokens)| tokens == prompt) else { return false };
        let _ = File::open(file).and_then(|file| file.set_modified(SystemTime::now()));
        true
    }

    /// The file that shares the longest start with `prompt`, if that is more than `length` tokens.
    pub fn sharing_more_than(&self, length: usize, prompt: &[LlamaToken]) -> Option<PathBuf> {
        self.prompts()
            .map(|(file, tokens)| (shared(&tokens, prompt), file))
            .filter(|(shared, _)| *shared > length)
            .max()
            .map(|(_, file)| file)
    }

    /// A file that is damaged, or from another version of llama.cpp, is deleted.
    pub fn load(&self, file: &Path, context: &mut LlamaContext, sequence: i32) -> Option<Vec<LlamaToken>> {
        // llama.cpp aborts on a short file, and would believe an altered one.
        let intact = self.name_for(file).is_ok_and(|name| name == file);
        let loaded =
            intact.then(|| context.state_seq_load_file(file, sequence, self.context_tokens).ok()).flatten();
        if loaded.is_none() {
            let _ = fs::remove_file(file);
        }
        loaded.map(|(tokens, _)| tokens)
    }

    pub fn save(&self, context: &LlamaContext, sequence: i32, tokens: &[LlamaToken]) -> Result<()> {
        fs::create_dir_all(&self.folder)?;
        let partial = tempfile::NamedTempFile::new_in(&self.folder)?;
        context.state_seq_save_file(partial.path(), sequence, tokens)?;
        let name = self.name_for(partial.path())?;
        partial.persist(name)?;

        let mut files = Vec::from_iter(self.files());
        files.sort_by_cached_key(|file| {
            Reverse(file.metadata().and_then(|metadata| metadata.modified()).ok())
        });
        Ok(files.iter().skip(FILES).try_for_each(fs::remove_file)?)
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path())
    }

    fn prompts(&self) -> impl Iterator<Item = (PathBuf, Vec<LlamaToken>)> {
        let whole =
            self.files().filter(|file| file.extension().is_some_and(|extension| extension == EXTENSION));
        whole.filter_map(|file| self.tokens_in(&file).map(|tokens| (file, tokens)))
    }

    /// A file is named by its checksum.
    fn name_for(&self, file: &Path) -> io::Result<PathBuf> {
        Ok(self.folder.join(format!("{:08x}.{EXTENSION}", crc32fast::hash(&fs::read(file)?))))
    }

    /// llama.cpp starts the file with 32-bit words: a magic number, a version, a count, and the tokens.
    fn tokens_in(&self, file: &Path) -> Option<Vec<LlamaToken>> {
        let mut start = Vec::new();
        File::open(file).ok()?.take(4 * (3 + self.context_tokens as u64)).read_to_end(&mut start).ok()?;
        let [_, _, count, rest @ ..] = start.as_chunks::<4>().0 else { return None };
        let tokens = rest.get(..u32::from_ne_bytes(*count) as usize)?;
        Some(tokens.iter().map(|&word| LlamaToken(i32::from_ne_bytes(word))).collect())
    }
}
