//! From a model's name to where it comes from.

use std::{
    fmt, fs,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

use super::{hub::Repository, wheel::Wheel};

pub const PREFERRED_LANGUAGE_MODEL: &str =
    "unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf";
/// Used when the hub refuses the preferred one.
pub const FALLBACK_LANGUAGE_MODEL: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
/// The weights of `EMBEDDING_MODEL`. Memory embeds far more than routing does, so it runs them in 8 bits.
pub const MEMORY_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
pub const RERANKING_MODEL: &str = "cross-encoder/ms-marco-MiniLM-L6-v2";
const EMBEDDING_MODEL: &str = "Xenova/all-MiniLM-L6-v2";
pub(super) const USUAL_ONNX_FILE: &str = "onnx/model.onnx";
const VOICES: &str = "rhasspy/piper-voices";

#[derive(Clone, Copy, Debug)]
pub enum Wanted<'a> {
    OnnxRuntime,
    /// A repository or folder of safetensors, a ggml file, or `owner/repository/file.bin`.
    Whisper(&'a str),
    WakeFrontEnd,
    /// A name such as `en_US-ljspeech-medium`, or an `.onnx` file.
    Voice(&'a str),
    /// The embedding model of routing and line picking.
    Embedding,
    /// An embedding or reranking model: a repository or folder of BERT safetensors, a folder with an
    /// ONNX model, or `owner/repository/file.onnx`.
    Encoder(&'a str),
    /// A repository or folder of safetensors, a GGUF file, or `owner/repository/file.gguf`.
    Language(Option<&'a str>),
}

pub(super) enum Source {
    /// The user's own file, used where it is.
    Own(PathBuf),
    /// The cache's folder `key`. With no `file`, the folder itself is the model.
    Cached { key: String, file: Option<&'static str>, recipe: Recipe },
}

pub(super) enum Recipe {
    Wheel(&'static Wheel),
    /// Each file's name on the hub, and in the cache.
    Download {
        repository: Repository,
        files: Vec<(String, &'static str)>,
    },
    Whisper(Origin),
    Llama(Origin),
    Bert(Origin),
}

impl Recipe {
    /// What it takes from the network, if anything.
    pub fn download(&self) -> Option<String> {
        match self {
            Self::Wheel(wheel) => Some(wheel.package.into()),
            Self::Download { repository, .. } => Some(repository.to_string()),
            Self::Whisper(origin) | Self::Llama(origin) | Self::Bert(origin) => {
                matches!(origin, Origin::Hub(_)).then(|| origin.to_string())
            }
        }
    }
}

/// Where safetensors come from.
pub(super) enum Origin {
    Folder(PathBuf),
    Hub(Repository),
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(formatter),
            Self::Hub(repository) => repository.fmt(formatter),
        }
    }
}

/// A single-file format that we can also convert to.
pub(super) struct Format {
    name: &'static str,
    magic: &'static [u8; 4],
    group: &'static str,
    pub file: &'static str,
    convert: fn(Origin) -> Recipe,
}

pub(super) const GGML: Format =
    Format { name: "ggml", magic: b"lmgg", group: "speech", file: "model.bin", convert: Recipe::Whisper };
pub(super) const GGUF: Format =
    Format { name: "GGUF", magic: b"GGUF", group: "language", file: "model.gguf", convert: Recipe::Llama };

impl Wanted<'_> {
    pub(super) fn source(self) -> Result<Source> {
        match self {
            Self::OnnxRuntime => {
                let wheel = Wheel::onnx_runtime()?;
                if let Some(library) = packaged(wheel.files[0]) {
                    return Ok(Source::Own(library));
                }
                Ok(Source::Cached {
                    key: wheel.key(),
                    file: wheel.files.first().copied(),
                    recipe: Recipe::Wheel(wheel),
                })
            }
            Self::WakeFrontEnd => {
                let wheel = Wheel::open_wake_word();
                Ok(Source::Cached { key: wheel.key(), file: None, recipe: Recipe::Wheel(wheel) })
            }
            Self::Embedding => {
                let recipe = onnx_download(Repository::parse(EMBEDDING_MODEL)?.0, USUAL_ONNX_FILE.into());
                Ok(Source::Cached { key: hub_key("embedding", EMBEDDING_MODEL), file: None, recipe })
            }
            Self::Encoder(name) => encoder(name),
            Self::Voice(name) => voice(name),
            Self::Whisper(name) => GGML.source(name),
            Self::Language(name) => GGUF.source(name.unwrap_or(PREFERRED_LANGUAGE_MODEL)),
        }
    }
}

/// A file that was installed along with this program.
fn packaged(name: &str) -> Option<PathBuf> {
    let program = std::env::current_exe().ok()?.canonicalize().ok()?;
    Some(program.parent()?.parent()?.join("lib/jarvis").join(name)).filter(|file| file.is_file())
}

impl Format {
    fn source(&self, name: &str) -> Result<Source> {
        let (key, recipe) = match own_path(name)? {
            Some(folder) if folder.is_dir() => {
                (folder_key(self.group, &folder)?, (self.convert)(Origin::Folder(folder)))
            }
            Some(file) => return self.check(&file).map(|()| Source::Own(file)),
            None => match Repository::parse(name)? {
                (repository, None) => (hub_key(self.group, name), (self.convert)(Origin::Hub(repository))),
                (repository, Some(file)) => {
                    let files = vec![(file, self.file)];
                    (hub_key(self.group, name), Recipe::Download { repository, files })
                }
            },
        };
        Ok(Source::Cached { key, file: Some(self.file), recipe })
    }

    fn check(&self, path: &Path) -> Result<()> {
        let mut magic = Vec::new();
        fs::File::open(path)
            .and_then(|file| file.take(4).read_to_end(&mut magic))
            .with_context(|| format!("cannot read the model {}; check its permissions", path.display()))?;
        ensure!(
            magic == self.magic,
            "{} is not a {} file; name one that is, or a folder of safetensors",
            path.display(),
            self.name
        );
        Ok(())
    }
}

fn encoder(name: &str) -> Result<Source> {
    const GROUP: &str = "encoder";
    let (key, recipe) = match own_path(name)? {
        Some(folder) if ["model.onnx", USUAL_ONNX_FILE].iter().any(|file| folder.join(file).is_file()) => {
            return Ok(Source::Own(folder));
        }
        Some(folder) => {
            ensure!(folder.is_dir(), "{name} is a file; name a folder with model.onnx and tokenizer.json");
            (folder_key(GROUP, &folder)?, Recipe::Bert(Origin::Folder(folder)))
        }
        None => match Repository::parse(name)? {
            (repository, None) => (hub_key(GROUP, name), Recipe::Bert(Origin::Hub(repository))),
            (repository, Some(file)) => (hub_key(GROUP, name), onnx_download(repository, file)),
        },
    };
    Ok(Source::Cached { key, file: None, recipe })
}

pub(super) fn onnx_download(repository: Repository, file: String) -> Recipe {
    Recipe::Download {
        repository,
        files: vec![(file, "model.onnx"), ("tokenizer.json".into(), "tokenizer.json")],
    }
}

fn voice(name: &str) -> Result<Source> {
    if let Some(path) = own_path(name)? {
        ensure!(
            path.is_file() && path.with_added_extension("json").is_file(),
            "{name} is not a Piper voice; name its .onnx file, and keep the .onnx.json file beside it"
        );
        return Ok(Source::Own(path));
    }
    let plain = name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-'));
    let parts: Vec<&str> = name.split('-').collect();
    let language = name.split_once('_').map(|(language, _)| language);
    let (true, [locale, speaker, quality], Some(language)) = (plain, parts.as_slice(), language) else {
        bail!("`{name}` is not a voice; use a name such as en_US-ljspeech-medium, or an .onnx file's path");
    };
    let remote = format!("{language}/{locale}/{speaker}/{quality}/{name}.onnx");
    let files = vec![(format!("{remote}.json"), "voice.onnx.json"), (remote, "voice.onnx")];
    let recipe = Recipe::Download { repository: Repository::parse(VOICES)?.0, files };
    Ok(Source::Cached { key: hub_key("voice", name), file: Some("voice.onnx"), recipe })
}

/// The file or folder that `name` means, unless it is a name on the hub.
fn own_path(name: &str) -> Result<Option<PathBuf>> {
    let path = match (name.strip_prefix("~/"), dirs::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(name),
    };
    if path.exists() {
        return Ok(Some(std::path::absolute(path)?));
    }
    ensure!(!name.starts_with(['/', '.', '~']), "there is no model at {}; check the path", path.display());
    Ok(None)
}

fn hub_key(group: &str, name: &str) -> String {
    format!("{group}/{}", name.replace('/', "--"))
}

/// Changes when a file in the folder does, so that a retrained model is converted again.
fn folder_key(group: &str, folder: &Path) -> Result<String> {
    let unreadable = || format!("cannot read the model folder {}; check its permissions", folder.display());
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(unreadable)? {
        let path = entry.with_context(unreadable)?.path();
        if path.extension().is_some_and(|end| end == "safetensors" || end == "json" || end == "jinja") {
            let metadata = path.metadata().with_context(unreadable)?;
            let modified = jiff::Timestamp::try_from(metadata.modified()?)?;
            files.push(format!("{} {} {modified}", path.display(), metadata.len()));
        }
    }
    files.sort();
    Ok(format!("{group}/folder-{}", hex::encode(&Sha256::digest(files.join("\n"))[..8])))
}
