//! Hearing a call. Each speaker has a stream of their own, so people who talk at once are not mixed up.

use std::{collections::HashMap, time::Duration};

use anyhow::Result;
use jarvis_audio::{Attention, HearingSettings, Listener, SAMPLE_RATE, Segment, SpeechToText, Utterance};
use jarvis_protocol::{Level, Track};

use crate::Person;

const TICK_SAMPLES: usize = SAMPLE_RATE as usize / 50;
/// Discord sends nothing in a pause. For this long it is filled with silence, so that hearing judges its length.
const FILLED_PAUSE: Duration = Duration::from_millis(1200);
/// Each holds three small models.
const SPEAKERS: usize = 50;

/// What songbird tells of a call.
pub enum Sound {
    /// Until this is known, a stream is not listened to.
    Speaker {
        ssrc: u32,
        person: Person,
    },
    /// Twenty milliseconds of each stream that sounds, mono at `SAMPLE_RATE`.
    Tick {
        at: Duration,
        voices: Vec<(u32, Vec<i16>)>,
    },
    Left {
        account: String,
    },
}

pub(super) struct Ears {
    settings: HearingSettings,
    listener: Box<dyn Fn() -> Result<Listener> + Send>,
    speech_to_text: Box<dyn SpeechToText>,
    people: HashMap<u32, Person>,
    streams: HashMap<u32, Stream>,
    now: Duration,
}

struct Stream {
    listener: Listener,
    attention: Attention,
    last_sounded: Duration,
}

impl Ears {
    pub fn new(
        settings: HearingSettings,
        listener: Box<dyn Fn() -> Result<Listener> + Send>,
        speech_to_text: Box<dyn SpeechToText>,
    ) -> Self {
        Self {
            settings,
            listener,
            speech_to_text,
            people: HashMap::new(),
            streams: HashMap::new(),
            now: Duration::ZERO,
        }
    }

    /// Blocks while speech is transcribed. Nothing is heard of those who `decline`, not even what they had begun.
    pub fn hear(
        &mut self,
        sound: Sound,
        declines: impl Fn(&Person) -> bool,
    ) -> Result<Vec<(Person, Utterance)>> {
        self.streams.retain(|ssrc, _| self.people.get(ssrc).is_some_and(|person| !declines(person)));
        let mut heard = Vec::new();
        match sound {
            Sound::Speaker { ssrc, person } => {
                if self
                    .people
                    .insert(ssrc, person.clone())
                    .is_some_and(|earlier| earlier.account != person.account)
                {
                    self.streams.remove(&ssrc);
                }
            }
            Sound::Left { account } => {
                heard = self.finish(|person, _| person.account == account)?;
                self.people.retain(|_, person| person.account != account);
            }
            Sound::Tick { at, voices } => {
                self.now = at;
                for (ssrc, _) in &voices {
                    let is_welcome = self.people.get(ssrc).is_some_and(|person| !declines(person));
                    if is_welcome && !self.streams.contains_key(ssrc) && self.streams.len() < SPEAKERS {
                        let attention = Attention::new(Track::Microphone, &self.settings);
                        self.streams.insert(
                            *ssrc,
                            Stream { listener: (self.listener)()?, attention, last_sounded: at },
                        );
                    }
                }
                for (ssrc, stream) in &mut self.streams {
                    let voice =
                        voices.iter().find(|(of, _)| of == ssrc).map(|(_, samples)| samples.as_slice());
                    let utterances = stream.feed(at, voice, &mut *self.speech_to_text)?;
                    heard.extend(
                        utterances.into_iter().map(|utterance| (self.people[ssrc].clone(), utterance)),
                    );
                }
                // "Did you get that?" must not overtake the words that it is about.
                let instructions =
                    heard.iter().filter(|(_, utterance)| utterance.level == Level::Instruction);
                if let Some(start) = instructions.map(|(_, utterance)| utterance.start).max() {
                    heard.extend(self.finish(|_, stream| {
                        stream.listener.speech_since().is_some_and(|since| since < start)
                    })?);
                }
            }
        }
        heard.sort_by_key(|(_, utterance)| utterance.start);
        Ok(heard)
    }

    /// Jarvis is answering this person for so much longer. Meanwhile, and just after, they need no wake word.
    pub fn answering(&mut self, account: &str, lasts: Duration) {
        let is_theirs = |ssrc: &u32| self.people.get(ssrc).is_some_and(|person| person.account == account);
        for (_, stream) in self.streams.iter_mut().filter(|(ssrc, _)| is_theirs(ssrc)) {
            stream.attention.replying(self.now);
            stream.attention.replied(self.now + lasts);
        }
    }

    /// Ends the speech in progress of those who are `chosen`.
    fn finish(&mut self, chosen: impl Fn(&Person, &Stream) -> bool) -> Result<Vec<(Person, Utterance)>> {
        let mut heard = Vec::new();
        for (ssrc, stream) in &mut self.streams {
            let Some(person) = self.people.get(ssrc).filter(|person| chosen(person, stream)) else {
                continue;
            };
            let segment = stream.listener.flush()?;
            let mut utterances = stream.attend(segment, &mut *self.speech_to_text)?;
            utterances.extend(stream.attention.flush());
            heard.extend(utterances.into_iter().map(|utterance| (person.clone(), utterance)));
        }
        Ok(heard)
    }
}

impl Stream {
    fn feed(
        &mut self,
        at: Duration,
        voice: Option<&[i16]>,
        speech_to_text: &mut dyn SpeechToText,
    ) -> Result<Vec<Utterance>> {
        let samples = match voice {
            Some(voice) => {
                self.last_sounded = at;
                voice.iter().map(|sample| f32::from(*sample) / 32768.0).collect()
            }
            None if at < self.last_sounded + FILLED_PAUSE => vec![0.0; TICK_SAMPLES],
            None => Vec::new(),
        };
        let segments = self.listener.feed(at, &samples)?;
        let mut utterances = self.attend(segments, speech_to_text)?;
        utterances.extend(self.attention.advance(self.listener.settled_until()));
        Ok(utterances)
    }

    fn attend(
        &mut self,
        segments: impl IntoIterator<Item = Segment>,
        speech_to_text: &mut dyn SpeechToText,
    ) -> Result<Vec<Utterance>> {
        let mut utterances = Vec::new();
        for segment in segments {
            utterances.extend(self.attention.heard(segment.transcribe(speech_to_text)?));
        }
        Ok(utterances)
    }
}
