//! A segment's words.

use std::time::Duration;

use super::{AbortHandle, Aborted, SAMPLE_RATE, Segment, Vocabulary, WakeScore, language};

/// What speech models write for a cough or a clatter, having learnt from subtitles.
const STOCK_PHRASES: &[&str] = &[
    "you",
    "thank you",
    "thank you very much",
    "thanks",
    "thanks for watching",
    "thank you for watching",
    "bye",
    "bye bye",
    "the end",
    "so",
];
/// Sounds that are written down but say nothing.
const GRUNTS: &[&str] =
    &["ah", "aah", "oh", "ooh", "ugh", "uh", "um", "huh", "ha", "hmm", "mm", "achoo", "shh"];
/// Someone who really says a stock phrase is clearly voiced for at least this long.
const CLEARLY_SPOKEN: Duration = Duration::from_millis(200);
/// The name lies within this long before the wake score's peak.
const BEFORE_THE_PEAK: Duration = Duration::from_millis(1050);

pub trait SpeechToText: Send {
    /// The words in at most 30 seconds of samples. Empty if there are none.
    fn transcribe(&mut self, samples: &[f32]) -> anyhow::Result<String>;

    /// A quick guess at speech that is still going on. By default there is none, since a server would
    /// charge for each.
    fn preview(&mut self, _samples: &[f32]) -> Option<String> {
        None
    }

    /// Until this is called again, work also fails once `unwanted` is aborted. By default it runs to its end.
    fn give_up_on(&mut self, _unwanted: Option<AbortHandle>) {}

    /// The handle through which it is told what names to expect. By default it takes no notice.
    fn vocabulary(&self) -> Vocabulary {
        Vocabulary::default()
    }

    /// By default it cannot be aborted.
    fn abort_handle(&self) -> AbortHandle {
        AbortHandle::default()
    }

    /// Whether the samples are sent to another program.
    fn is_served(&self) -> bool {
        false
    }
}

impl SpeechToText for Box<dyn SpeechToText> {
    fn transcribe(&mut self, samples: &[f32]) -> anyhow::Result<String> {
        (**self).transcribe(samples)
    }

    fn preview(&mut self, samples: &[f32]) -> Option<String> {
        (**self).preview(samples)
    }

    fn give_up_on(&mut self, unwanted: Option<AbortHandle>) {
        (**self).give_up_on(unwanted);
    }

    fn vocabulary(&self) -> Vocabulary {
        (**self).vocabulary()
    }

    fn abort_handle(&self) -> AbortHandle {
        (**self).abort_handle()
    }

    fn is_served(&self) -> bool {
        (**self).is_served()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// Empty if the segment was only noise.
    pub text: String,
    pub start: Duration,
    pub end: Duration,
    pub wake: WakeScore,
}

impl Segment {
    /// The slow step: run it on a thread that may block for seconds.
    pub fn transcribe(&self, speech_to_text: &mut dyn SpeechToText) -> anyhow::Result<Transcript> {
        let mut text = speech_to_text.transcribe(&self.samples)?;
        let words: Vec<String> = language::words_of(&text).into_iter().map(|word| word.plain).collect();
        let is_stock = STOCK_PHRASES.contains(&words.join(" ").as_str());
        let only_grunts = words.iter().all(|word| GRUNTS.contains(&word.as_str()));
        if only_grunts || (is_stock && self.clear_voice < CLEARLY_SPOKEN) {
            text.clear();
        }
        let mut transcript = Transcript { text, start: self.start, end: self.end, wake: self.wake };
        // Whisper often skips a word that interrupts a sentence, but writes it when given that word alone.
        if !self.has_own_name && language::name_is_missing(&transcript) {
            match speech_to_text.transcribe(self.samples_at_peak()) {
                Ok(second_look) => language::restore_name(&mut transcript, &second_look),
                Err(error) if error.is::<Aborted>() => return Err(error),
                // The first transcript is good without the name.
                Err(_) => {}
            }
        }
        Ok(transcript)
    }

    fn samples_at_peak(&self) -> &[f32] {
        let index = |time: Duration| {
            let offset = time.saturating_sub(self.samples_start).as_secs_f32() * SAMPLE_RATE as f32;
            self.samples.len().min(offset as usize)
        };
        &self.samples[index(self.wake.at.saturating_sub(BEFORE_THE_PEAK))..index(self.wake.at)]
    }
}
