//! Speech to text with whisper.cpp.

use std::{
    collections::HashSet,
    ffi::c_void,
    path::Path,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use anyhow::{Context, ensure};
use regex::Regex;
use whisper_rs::{
    FullParams, SamplingStrategy, WhisperContext, WhisperContextParameters, WhisperState, WhisperTokenData,
};

use super::{HearingSettings, SAMPLE_RATE, SpeechToText, Vocabulary, settings::ENGLISH, vocabulary::mended};

/// The encoder's positions: 50 for each of 30 seconds. Its work grows with the number used.
const FULL_CONTEXT: usize = 1500;
const SAMPLES_PER_POSITION: usize = SAMPLE_RATE as usize / 50;
/// Whisper errs and loops when the context is tight around the speech, or very short. So it gets twice the speech
/// and this margin.
const CONTEXT_MARGIN: usize = 128;
const LEAST_CONTEXT: usize = 512;
/// A preview hears only the end of long speech, and in a tight context: its encoding cannot be aborted.
const PREVIEW_SAMPLES: usize = 8 * SAMPLE_RATE as usize;
const LEAST_PREVIEW_CONTEXT: usize = 256;
/// Mean log-probability of a token under which a short context gets a second try at the full one.
const DOUBTFUL: f32 = -1.0;
/// And under which the text is a guess at noise.
const GUESSED: f32 = -1.6;

/// Speech about tickets is heard a second time with this as what came before, which mends "Gira ticket"
/// and "Bugunder project". Whisper sometimes repeats a prompt, so the first hearing has none, the prompt
/// holds no wake word, and a second hearing that is not much like the first is dropped.
const TICKET_TALK: &str =
    " Create a Jira ticket for that bug in project ABC. The project is KT. File it in the SHOP project.";
const LEAST_LIKENESS: f64 = 0.75;
static ABOUT_TICKETS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)ticket|project\b").expect("the pattern is valid"));

/// The most tokens of the vocabulary that one hearing is prompted with.
const VOCABULARY_TOKENS: usize = 48;
/// A word with a token less likely than this may be one that Whisper does not know.
const SURE_TOKEN: f32 = 0.6;

/// "[Music]", "(dog barks)", "*sneezes*", "♪ … ♪", whether closed or not.
static SOUND_CAPTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[[^\]]*\]?|\([^)]*\)?|\*[^*]*\*|♪[^♪]*♪?|>>|(^|\s)-\s").expect("the pattern is valid")
});

#[derive(Debug, thiserror::Error)]
#[error("it was aborted")]
pub struct Aborted;

/// Makes the transcription or synthesis in progress, if any, fail with `Aborted`. Works from any thread.
#[derive(Clone, Default)]
pub struct AbortHandle(Arc<AtomicBool>);

impl AbortHandle {
    pub fn abort(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_aborted(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

pub struct Whisper {
    model: WhisperContext,
    state: WhisperState,
    vocabulary: Vocabulary,
    ticket_talk: Arc<[i32]>,
    language: &'static str,
    threads: usize,
    abort: AbortHandle,
    /// It takes the place of `abort`, for work that is only a guess.
    unwanted: Option<AbortHandle>,
}

struct Decoded {
    text: String,
    confidence: f32,
    looped: bool,
    /// The words that it was not sure of.
    unsure: Vec<String>,
}

impl Whisper {
    /// Loads a ggml file. It runs on the GPU if the build has one, as on Apple Silicon.
    pub fn load(path: &Path, settings: &HearingSettings) -> anyhow::Result<Self> {
        settings.validate()?;
        silence_logs();
        let cannot_load =
            || format!("cannot load the speech model {}; delete it and run `jarvis setup`", path.display());
        // Flash attention stays off: with a shortened context it makes a quarter more errors, and is no quicker.
        let context = WhisperContext::new_with_params(path, WhisperContextParameters::default())
            .with_context(cannot_load)?;
        Ok(Self {
            state: context.create_state().with_context(cannot_load)?,
            vocabulary: Vocabulary::default(),
            ticket_talk: context.tokenize(TICKET_TALK, TICKET_TALK.len()).with_context(cannot_load)?.into(),
            language: settings.language_code()?,
            threads: settings.thread_count(),
            abort: AbortHandle::default(),
            unwanted: None,
            model: context,
        })
    }

    pub(crate) fn with_handles(self, (vocabulary, abort): (Vocabulary, AbortHandle)) -> Self {
        Self { vocabulary, abort, ..self }
    }

    /// Whisper as it comes: full context, its own fallbacks, nothing filtered. Benchmarks compare with this.
    pub fn transcribe_at_full_context(&mut self, samples: &[f32]) -> anyhow::Result<String> {
        self.abort.0.store(false, Ordering::Relaxed);
        self.run(FullParams::new(SamplingStrategy::Greedy { best_of: 5 }), samples)
    }

    fn decode(&mut self, samples: &[f32], context: usize, prompt: &[i32]) -> anyhow::Result<Decoded> {
        // Nobody speaks this fast, so a decoder that gets there is in a loop.
        let most_tokens = (16 + samples.len() * 8 / SAMPLE_RATE as usize).min(216);
        let mut params = FullParams::new(SamplingStrategy::Greedy { best_of: 1 });
        params.set_tokens(prompt);
        params.set_audio_ctx(context as i32);
        params.set_max_tokens(most_tokens as i32);
        params.set_no_timestamps(true);
        params.set_temperature_inc(0.0);
        // whisper.cpp reads this probability from logits that an earlier call left behind.
        params.set_no_speech_thold(1.0);
        let text = self.run(params, samples)?;

        let mut tokens = Vec::new();
        for segment in self.state.as_iter() {
            let all = (0..segment.n_tokens()).filter_map(|index| segment.get_token(index));
            tokens.extend(all.map(|token| token.token_data()));
        }
        let confidence = tokens.iter().map(|token| token.plog).sum::<f32>() / tokens.len().max(1) as f32;
        tokens.retain(|token| token.id < self.model.token_eot());
        let ids: Vec<i32> = tokens.iter().map(|token| token.id).collect();
        let looped = ids.len() >= most_tokens || repeats_itself(&ids);
        Ok(Decoded { text, confidence, looped, unsure: self.unsure_words(&tokens) })
    }

    fn unsure_words(&self, tokens: &[WhisperTokenData]) -> Vec<String> {
        let piece = |token: &WhisperTokenData| self.model.token_to_str_lossy(token.id).unwrap_or_default();
        let is_unsure =
            |token: &WhisperTokenData| token.p < SURE_TOKEN && piece(token).contains(char::is_alphanumeric);
        let words = tokens.chunk_by(|_, next| !piece(next).starts_with(' '));
        words.filter(|word| word.iter().any(is_unsure)).map(|word| word.iter().map(piece).collect()).collect()
    }

    /// Hears it again, prompted with the terms that a word of `first` sounds like. Noise has no such
    /// word, so it is never prompted, and only the terms are taken from the second hearing.
    fn with_vocabulary(
        &mut self,
        samples: &[f32],
        context: usize,
        first: &Decoded,
    ) -> anyhow::Result<String> {
        let suspects = self.vocabulary.suspects(&first.text, &first.unsure);
        let prompts = (1..=suspects.len()).rev().filter_map(|count| {
            // The likeliest goes last, next to the speech.
            let terms: Vec<&str> = suspects[..count].iter().rev().map(String::as_str).collect();
            let prompt = format!(" We talked about {}.", terms.join(", "));
            self.model.tokenize(&prompt, prompt.len()).ok()
        });
        let Some(prompt) = { prompts }.find(|prompt| prompt.len() <= VOCABULARY_TOKENS) else {
            return Ok(first.text.clone());
        };
        let second = self.decode(samples, context, &prompt)?;
        Ok(if second.looped { first.text.clone() } else { mended(&first.text, &second.text, &suspects) })
    }

    #[allow(unsafe_code)]
    fn run(&mut self, mut params: FullParams, samples: &[f32]) -> anyhow::Result<String> {
        unsafe extern "C" fn is_aborted(flag: *mut c_void) -> bool {
            // SAFETY: `flag` is the pointer set below.
            unsafe { &*flag.cast::<AtomicBool>() }.load(Ordering::Relaxed)
        }
        let threads = super::cores::unshared(self.threads);
        params.set_n_threads(threads as i32);
        let started = Instant::now();
        params.set_language(Some(self.language));
        params.set_no_context(true);
        params.set_print_progress(false);
        let abort = self.unwanted.as_ref().unwrap_or(&self.abort);
        ensure!(!abort.is_aborted(), Aborted);
        // SAFETY: `abort` keeps the flag alive for the call, and the callback only reads it.
        // whisper-rs 0.16's `set_abort_callback_safe` leaks, and casts its closure to the wrong type.
        unsafe {
            params.set_abort_callback(Some(is_aborted));
            params.set_abort_callback_user_data(Arc::as_ptr(&abort.0).cast_mut().cast());
        }
        let outcome = self.state.full(params, samples);
        tracing::debug!(threads, took = ?started.elapsed(), aborted = abort.is_aborted(), "ran Whisper");
        ensure!(!abort.is_aborted(), Aborted);
        outcome.context("Whisper failed; run `jarvis doctor` to check the speech model")?;
        self.state.as_iter().map(|segment| Ok(segment.to_str_lossy()?.into_owned())).collect()
    }
}

impl SpeechToText for Whisper {
    fn transcribe(&mut self, samples: &[f32]) -> anyhow::Result<String> {
        let positions = samples.len().div_ceil(SAMPLES_PER_POSITION);
        ensure!(positions <= FULL_CONTEXT, "Whisper takes 30 seconds at a time; cut the audio into segments");
        if is_silent(samples) {
            return Ok(String::new());
        }
        self.abort.0.store(false, Ordering::Relaxed);
        // ggml's fast matrix kernels need sizes that fill whole vectors.
        let context =
            (2 * positions + CONTEXT_MARGIN).next_multiple_of(32).clamp(LEAST_CONTEXT, FULL_CONTEXT);
        let mut decoded = self.decode(samples, context, &[])?;
        // A word or two is doubtful at any context.
        let doubtful = decoded.confidence < DOUBTFUL && decoded.text.split_whitespace().count() > 3;
        if context < FULL_CONTEXT && (decoded.looped || doubtful) {
            decoded = self.decode(samples, FULL_CONTEXT, &[])?;
        }
        if self.language == ENGLISH && ABOUT_TICKETS.is_match(&decoded.text) {
            let primed = self.decode(samples, context, &self.ticket_talk.clone())?;
            let likeness =
                strsim::normalized_levenshtein(&primed.text.to_lowercase(), &decoded.text.to_lowercase());
            let is_echoed = |key| primed.text.contains(key) && !decoded.text.to_uppercase().contains(key);
            if !primed.looped
                && !["ABC", "KT", "SHOP"].into_iter().any(is_echoed)
                && likeness >= LEAST_LIKENESS
            {
                decoded = primed;
            }
        }
        if !decoded.looped && decoded.confidence >= GUESSED {
            decoded.text = self.vocabulary.with_long_names(&self.vocabulary.with_ticket_keys(&decoded.text));
            decoded.text = self.with_vocabulary(samples, context, &decoded)?;
        }
        tracing::debug!(confidence = decoded.confidence, looped = decoded.looped, "transcribed a segment");
        let spoken = spoken_words(&decoded.text);
        let mut words: Vec<&str> = spoken.split_whitespace().collect();
        if decoded.looped {
            words = without_repeats(&words);
        }
        Ok(if decoded.confidence >= GUESSED { words.join(" ") } else { String::new() })
    }

    fn preview(&mut self, samples: &[f32]) -> Option<String> {
        let (skipped, samples) = samples.split_at(samples.len().saturating_sub(PREVIEW_SAMPLES));
        let positions = samples.len() / SAMPLES_PER_POSITION + CONTEXT_MARGIN / 2;
        let decoded = self.decode(samples, positions.next_multiple_of(32).max(LEAST_PREVIEW_CONTEXT), &[]);
        let decoded = decoded.ok().filter(|decoded| decoded.confidence >= GUESSED)?;
        let spoken = spoken_words(&decoded.text);
        let words = without_repeats(&spoken.split_whitespace().collect::<Vec<_>>()).join(" ");
        (!words.is_empty()).then(|| if skipped.is_empty() { words } else { format!("… {words}") })
    }

    fn give_up_on(&mut self, unwanted: Option<AbortHandle>) {
        self.unwanted = unwanted;
    }

    fn vocabulary(&self) -> Vocabulary {
        self.vocabulary.clone()
    }

    fn abort_handle(&self) -> AbortHandle {
        self.abort.clone()
    }
}

pub(crate) fn is_silent(samples: &[f32]) -> bool {
    samples.iter().all(|sample| sample.abs() < 1e-4)
}

/// What Whisper wrote, on one line and less its captions. Empty if that leaves no word.
pub(crate) fn spoken_words(text: &str) -> String {
    let spoken = SOUND_CAPTION.replace_all(text, " ");
    let has_words = spoken.contains(char::is_alphanumeric);
    if has_words { spoken.split_whitespace().collect::<Vec<_>>().join(" ") } else { String::new() }
}

fn repeats_itself(tokens: &[i32]) -> bool {
    let runs = tokens.windows(3);
    let (all, distinct) = (runs.len(), runs.collect::<HashSet<_>>().len());
    all >= 6 && distinct * 3 <= all * 2
}

/// Keeps one of each phrase that directly follows itself.
fn without_repeats<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    for word in words {
        kept.push(*word);
        let end = kept.len();
        if let Some(length) = (1..=end / 2).find(|&n| kept[end - n..] == kept[end - 2 * n..end - n]) {
            kept.truncate(end - length);
        }
    }
    kept
}

/// whisper.cpp prints dozens of lines for each model loaded. Its failures reach us as errors anyway.
#[allow(unsafe_code)]
fn silence_logs() {
    unsafe extern "C" fn discard<Level>(_: Level, _: *const std::ffi::c_char, _: *mut c_void) {}
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: the callback touches none of its arguments.
    ONCE.call_once(|| unsafe { whisper_rs::set_log_callback(Some(discard), std::ptr::null_mut()) });
}
