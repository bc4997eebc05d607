//! Where speech starts and ends: a pure state machine over numbered 30 ms frames.

use std::{ops::Range, time::Duration};

/// Voiced frames in a row that open a span. Fewer are a click.
const ONSET: u64 = 3;
/// Voice detection fires late, and first consonants are quiet.
const PRE_ROLL: u64 = 15;
const POST_ROLL: u64 = 10;
/// Long speech is cut at its quietest moment after this many frames (15 s).
const EARLIEST_CUT: usize = 500;
/// A cut wants this many quiet frames in a row, or it would land on a stop consonant within a word.
const CUT_WIDTH: usize = 5;

#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub voiced: bool,
    pub energy: f32,
}

/// Frame numbers, counted from the first frame pushed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub speech: Range<u64>,
    /// The speech with its margins. It never overlaps that of another span.
    pub audio: Range<u64>,
}

#[derive(Debug)]
pub struct Endpointer {
    silence: u64,
    next: u64,
    /// Frames before this belong to a span already given out.
    given: u64,
    voiced_run: u64,
    /// The frames since the open span's speech began. Empty between spans.
    open: Vec<Frame>,
}

impl Frame {
    pub const SAMPLES: usize = 480;
    pub const DURATION: Duration = super::duration_of(Self::SAMPLES);
}

impl Endpointer {
    /// The most frames of speech in a span (25 s), which leaves Whisper's 30 s room for the margins.
    pub const LONGEST: usize = 833;

    pub fn new(silence: Duration) -> Self {
        let silence = silence.as_millis().div_ceil(Frame::DURATION.as_millis()) as u64;
        Self { silence, next: 0, given: 0, voiced_run: 0, open: Vec::new() }
    }

    pub fn push(&mut self, frame: Frame) -> Option<Span> {
        self.next += 1;
        if self.open.is_empty() {
            self.voiced_run = if frame.voiced { self.voiced_run + 1 } else { 0 };
            if self.voiced_run == ONSET {
                self.open = vec![frame; ONSET as usize];
                self.voiced_run = 0;
            }
            return None;
        }
        self.open.push(frame);
        if self.open.iter().rev().take_while(|frame| !frame.voiced).count() as u64 >= self.silence {
            return self.flush();
        }
        (self.open.len() >= Self::LONGEST).then(|| self.cut())
    }

    /// Ends the open span now.
    pub fn flush(&mut self) -> Option<Span> {
        self.voiced_run = 0;
        let paused = self.paused();
        self.open.clear();
        let (span, _) = paused?;
        self.given = span.audio.end;
        Some(span)
    }

    pub fn in_speech(&self) -> bool {
        !self.open.is_empty()
    }

    /// If so, the open span is at least a whole silence from its end, unless it is cut.
    pub fn is_sounding(&self) -> bool {
        self.open.last().is_some_and(|frame| frame.voiced)
    }

    /// The open span as it would be if it ended now, and the frames since its last voice.
    pub fn paused(&self) -> Option<(Span, u64)> {
        let (start, last_voiced) = (self.undecided_from(), self.open.iter().rposition(|frame| frame.voiced)?);
        let end = start + last_voiced as u64 + 1;
        let audio = self.audio_from()..self.next.min(end + POST_ROLL);
        Some((Span { speech: start..end, audio }, self.next - end))
    }

    /// No later span's speech starts before this frame.
    pub fn undecided_from(&self) -> u64 {
        self.next - self.open.len() as u64 - self.voiced_run
    }

    /// No later span's audio starts before this frame.
    pub fn audio_from(&self) -> u64 {
        self.undecided_from().saturating_sub(PRE_ROLL).max(self.given)
    }

    fn cut(&mut self) -> Span {
        let loudness =
            |at: &usize| self.open[*at..][..CUT_WIDTH].iter().map(|frame| frame.energy).sum::<f32>();
        let quietest = (EARLIEST_CUT..=self.open.len() - CUT_WIDTH)
            .min_by(|a, b| loudness(a).total_cmp(&loudness(b)))
            .unwrap_or(EARLIEST_CUT);
        let (start, audio_start) = (self.undecided_from(), self.audio_from());
        self.open.drain(..quietest + CUT_WIDTH / 2);
        self.given = self.undecided_from();
        Span { speech: start..self.given, audio: audio_start..self.given }
    }
}
