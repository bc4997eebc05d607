//! What a user may set about hearing.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use jarvis_providers::Hardware;
use serde::{Deserialize, Serialize};
use whisper_rs::{get_lang_max_id, get_lang_str, get_lang_str_full};

pub(crate) const ENGLISH: &str = "en";
const USUAL_WAKE_WORD: &str = "Jarvis";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HearingSettings {
    /// A Whisper model, as the model cache or the server names it.
    pub speech_model: String,
    /// An OpenAI-compatible server, which is sent all speech. With none, Whisper runs here.
    pub url: Option<String>,
    /// The environment variable that holds the server's key.
    pub api_key_env: Option<String>,
    /// The language that people speak, as a code such as "de".
    pub language: String,
    /// Any but the usual one is known by its spelling alone, until it has been trained.
    pub wake_word: String,
    /// What training made of it.
    #[serde(skip)]
    pub wake_weights: Option<PathBuf>,
    /// The silence that ends an utterance, from 500 to 800.
    pub silence_ms: u64,
    /// Speech that starts this soon after a reply needs no wake word.
    pub conversation_seconds: u64,
    /// Whether to hear what the computer plays, as a second track.
    pub loopback: bool,
    /// Whisper's threads. 0 means one for each core, up to four.
    pub threads: usize,
}

impl Default for HearingSettings {
    fn default() -> Self {
        Self {
            speech_model: Hardware::here().speech_model().into(),
            url: None,
            api_key_env: None,
            language: ENGLISH.into(),
            wake_word: USUAL_WAKE_WORD.into(),
            wake_weights: None,
            silence_ms: 600,
            conversation_seconds: 8,
            loopback: false,
            threads: 0,
        }
    }
}

impl HearingSettings {
    pub fn validate(&self) -> anyhow::Result<()> {
        let Self { silence_ms, conversation_seconds, threads, .. } = *self;
        ensure!(
            !self.speech_model.trim().is_empty(),
            "speech_model is empty; name one, such as \"openai/whisper-base\""
        );
        ensure!(
            self.url.is_some() || self.api_key_env.is_none(),
            "`api_key_env` under [hearing] is for a server; set `url` too, or remove it"
        );
        ensure!(
            (3..=30).contains(&self.wake_word.chars().count())
                && self.wake_word.chars().all(char::is_alphabetic),
            "wake_word is {:?}; give one word of 3 to 30 letters",
            self.wake_word
        );
        self.language_code()?;
        ensure!((500..=800).contains(&silence_ms), "silence_ms is {silence_ms}; set it from 500 to 800");
        ensure!(
            conversation_seconds <= 3600,
            "conversation_seconds is {conversation_seconds}; set it from 0 to 3600"
        );
        ensure!(threads <= 64, "threads is {threads}; set it from 1 to 64, or to 0 to let Jarvis choose");
        Ok(())
    }

    /// Whisper's own code, from a code, a tag such as "pt-BR", or an English name.
    pub(crate) fn language_code(&self) -> anyhow::Result<&'static str> {
        let name = self.language.trim().split(['-', '_']).next().unwrap_or_default().to_lowercase();
        let is_it = |id: &i32| [get_lang_str(*id), get_lang_str_full(*id)].contains(&Some(&name));
        let code = (0..=get_lang_max_id()).find(is_it).and_then(get_lang_str);
        code.with_context(|| {
            format!("Whisper knows no language {:?}; give a code such as \"de\"", self.language)
        })
    }

    /// In lower case, if it is not the one that the classifier knows.
    pub fn own_wake_word(&self) -> Option<String> {
        (!self.wake_word.eq_ignore_ascii_case(USUAL_WAKE_WORD)).then(|| self.wake_word.to_lowercase())
    }

    pub(crate) fn silence(&self) -> Duration {
        Duration::from_millis(self.silence_ms)
    }

    pub(crate) fn thread_count(&self) -> usize {
        match self.threads {
            0 => std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4)),
            chosen => chosen,
        }
    }
}
