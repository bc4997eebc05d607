//! Tells Jarvis's own voice from other people's, by comparing what was heard with what was played.

use std::{collections::VecDeque, ops::Range, time::Duration};

use jarvis_protocol::Track;

use crate::alignment::aligned_letters;

/// Enough to outlast any backlog of transcription.
const REMEMBERED_CLAUSES: usize = 512;
/// How far a word may be from where an even pace would put it, delay and reverberation included.
const SLACK: Duration = Duration::from_millis(900);
/// Speech that outlasts playback by this much is somebody else's.
const OVERHANG: Duration = Duration::from_millis(600);
/// Up to this many letters are compared as whole words.
const TOO_SHORT_TO_ALIGN: usize = 10;
/// In the middle of an echo, fewer strange words than this are a mishearing of it.
const STRANGE_WORDS: usize = 5;
const NUMBER_WORDS: &str = "zero oh one two three four five six seven eight nine ten eleven twelve thirteen \
    fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty \
    ninety hundred thousand million point dot slash";

/// What Jarvis has played, and when.
#[derive(Default)]
pub struct OwnVoice(VecDeque<Played>);

struct Played {
    words: Vec<String>,
    time: Range<Duration>,
    /// When the sound really ended: earlier if it was hushed, later if the device stuttered.
    ended: Option<Duration>,
}

/// What is left of a transcript without Jarvis's own words.
#[derive(Debug, PartialEq)]
pub struct Others {
    pub text: String,
    pub time: Range<Duration>,
    /// Jarvis was speaking at the time.
    pub over_reply: bool,
    /// Some of the transcript was taken out.
    pub had_echo: bool,
}

impl OwnVoice {
    pub fn started(&mut self, text: &str, time: Range<Duration>) {
        self.0.push_back(Played { words: text.split_whitespace().map(letters).collect(), time, ended: None });
        if self.0.len() > REMEMBERED_CLAUSES {
            self.0.pop_front();
        }
    }

    pub fn ended(&mut self, at: Duration) {
        if let Some(played) = self.0.back_mut() {
            played.ended = Some(at);
            played.time.end = played.time.end.max(at);
        }
    }

    /// `matters` says whether a few words are worth keeping, as "stop" is. Returns `None` if only
    /// Jarvis spoke.
    pub fn remove_from(
        &self,
        text: &str,
        time: Range<Duration>,
        track: Track,
        matters: impl Fn(&str) -> bool,
    ) -> Option<Others> {
        let during: Vec<_> = self.0.iter().filter(|played| overlap(&played.audible(), &time)).collect();
        let (Some(first), Some(last)) = (during.first(), during.last()) else {
            return Some(Others { text: text.to_owned(), time, over_reply: false, had_echo: false });
        };
        let playback = first.time.start..last.audible().end;
        let (began_before, went_on) =
            (time.start + OVERHANG < playback.start, time.end > playback.end + OVERHANG);

        let heard: Vec<&str> = text.split_whitespace().collect();
        let own = self.own_words(&heard, &time, track);
        let had_echo = own.contains(&true);
        let mut kept = Vec::new();
        let (mut at, mut only_after) = (0, had_echo);
        for run in own.chunk_by(|one, next| one == next) {
            let words = heard[at..at + run.len()].join(" ");
            let (is_first, is_last) = (at == 0, at + run.len() == heard.len());
            at += run.len();
            let shortest = if had_echo || track == Track::Loopback { STRANGE_WORDS } else { 3 };
            let outside_playback = is_first && began_before || is_last && went_on;
            if !run[0]
                && (words.split(' ').filter(|word| !had_echo || is_strange(word)).count() >= shortest
                    || outside_playback
                    || matters(&words))
            {
                only_after &= is_last && went_on;
                kept.push(words);
            }
        }
        // An answer that treads on the reply's last syllable still belongs after it.
        let mostly_after = time.start + time.end > 2 * playback.end;
        let start = if only_after || mostly_after { time.start.max(playback.end) } else { time.start };
        (!kept.is_empty()).then(|| Others {
            text: kept.join(" "),
            time: start..time.end,
            over_reply: true,
            had_echo,
        })
    }

    /// For each word heard, whether Jarvis said it.
    fn own_words(&self, heard: &[&str], time: &Range<Duration>, track: Track) -> Vec<bool> {
        let heard: Vec<String> = heard.iter().map(|word| letters(word)).collect();
        let spoken = self.words_during(&(time.start.saturating_sub(SLACK)..time.end + SLACK));
        if heard.len() <= 2 && heard.concat().len() <= TOO_SHORT_TO_ALIGN {
            // Or "no" would be found in "nothing".
            return heard.iter().map(|word| spoken.contains(&word.as_str())).collect();
        }
        let heard_letters: Vec<char> = heard.concat().chars().collect();
        let aligned = aligned_letters(&heard_letters, &spoken.concat().chars().collect::<Vec<_>>());

        // On headphones the user may repeat a few of Jarvis's words. An echo has most of them.
        let expected = self.words_during(time).concat().chars().count();
        let found = aligned.iter().filter(|&&aligned| aligned).count();
        let is_echo = track == Track::Loopback || 2 * found >= expected.min(heard_letters.len());
        let mut aligned = aligned.into_iter();
        let own = |word: &String| {
            let length = word.chars().count();
            is_echo && 2 * aligned.by_ref().take(length).filter(|&aligned| aligned).count() > length
        };
        heard.iter().map(own).collect()
    }

    fn words_during(&self, time: &Range<Duration>) -> Vec<&str> {
        let mut words = Vec::new();
        for played in self.0.iter().filter(|played| overlap(&played.audible(), time)) {
            let total: usize = played.words.iter().map(|word| word.len() + 1).sum();
            let pace = (played.time.end - played.time.start) / total.max(1) as u32;
            let mut start = played.time.start;
            for word in &played.words {
                let end = start + pace * (word.len() as u32 + 1);
                if overlap(&(start..end), time) && start < played.audible().end + SLACK {
                    words.push(word.as_str());
                }
                start = end;
            }
        }
        words
    }
}

impl Played {
    fn audible(&self) -> Range<Duration> {
        self.time.start..self.ended.unwrap_or(self.time.end)
    }
}

fn overlap(one: &Range<Duration>, other: &Range<Duration>) -> bool {
    one.start < other.end && other.start < one.end
}

fn letters(word: &str) -> String {
    word.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// "412" may come back as "four hundred and twelve", and a spelt key as single letters.
fn is_strange(word: &str) -> bool {
    let word = letters(word);
    word.chars().count() > 1 && !NUMBER_WORDS.split_whitespace().any(|number| word == number)
}
