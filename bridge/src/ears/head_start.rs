//! Transcribing words for Jarvis as soon as they pause, and not only once the silence has proved them over.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
    time::Duration,
};

use jarvis_audio::{AbortHandle, Frame, HearingSettings, Listener, Segment, Transcript};

/// A shorter gap lies within a word.
const START_AFTER: Duration = Duration::from_millis(60);
/// A short word may yet end in the burst of a "p" or "t", and Whisper's encoder cannot be called back.
const START_AFTER_ONE_WORD: Duration = Duration::from_millis(390);
/// However quick Whisper is, a breath must not end a turn.
const END_AFTER: Duration = Duration::from_millis(240);
const ONE_WORD: Duration = Duration::from_millis(900);
const LIKELY_NAME: f32 = 0.5;
/// Past this, the transcripts that are thrown away would cost more than the one that is kept saves.
pub(crate) const LONGEST: Duration = Duration::from_secs(12);

/// Clones share the outcome.
#[derive(Clone)]
pub(crate) struct Attempt {
    voiced_frames: Range<u64>,
    pub unwanted: AbortHandle,
    pub transcript: Arc<OnceLock<Transcript>>,
}

#[derive(Default)]
pub(super) struct HeadStart {
    attempt: Option<Attempt>,
    /// The speech that was last looked at.
    judged: Range<u64>,
}

impl HeadStart {
    /// Gives what to transcribe now, if anything. Speech up to `expected` long is for Jarvis without its name.
    pub fn follow(&mut self, listener: &Listener, expected: Duration) -> Option<(Segment, Attempt)> {
        let pause = listener.pause();
        let is_outdated =
            |attempt: &mut Attempt| pause.as_ref().is_none_or(|(voiced, _)| *voiced != attempt.voiced_frames);
        self.attempt.take_if(is_outdated).inspect(|attempt| attempt.unwanted.abort());
        let (voiced_frames, silent) = pause.filter(|(voiced, _)| *voiced != self.judged)?;
        let spoken = Frame::DURATION * (voiced_frames.end - voiced_frames.start) as u32;
        if silent < if spoken < ONE_WORD { START_AFTER_ONE_WORD } else { START_AFTER } {
            return None;
        }
        self.judged = voiced_frames.clone();
        let segment = listener.segment_so_far()?;
        let longest = if segment.wake.score >= LIKELY_NAME { LONGEST } else { expected };
        // The name alone is followed by the request, whose own transcript this one would hold up.
        let is_only_the_name = segment.wake.score >= LIKELY_NAME && spoken < ONE_WORD;
        (spoken <= longest && !is_only_the_name).then(|| {
            let attempt =
                Attempt { voiced_frames, unwanted: AbortHandle::default(), transcript: Arc::default() };
            (segment, self.attempt.insert(attempt).clone())
        })
    }

    pub fn is_under_way(&self) -> bool {
        self.attempt.is_some()
    }

    /// Whether the speech in progress may be ended now.
    pub fn is_complete(&self, listener: &Listener, settings: &HearingSettings) -> bool {
        listener.pause().is_some_and(|(_, silent)| silent >= END_AFTER)
            && self
                .attempt
                .as_ref()
                .and_then(|attempt| attempt.transcript.get())
                .is_some_and(|words| words.is_complete(settings))
    }

    /// The attempt at this very speech, if there was one.
    pub fn claim(&mut self, segment: &Segment) -> Option<Attempt> {
        self.judged = 0..0;
        let attempt = self.attempt.take()?;
        if attempt.voiced_frames != segment.voiced_frames {
            attempt.unwanted.abort();
            return None;
        }
        Some(attempt)
    }
}
