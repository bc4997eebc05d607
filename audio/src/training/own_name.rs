//! Learning a name of the user's choice, from synthesised speech and a few recordings of their own.

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::{Augmenter, Example, Name, broken, fit, loudness, phrases, samples_in, say, trimmed};
use crate::{AudioFile, TextToSpeech, WakeClassifier, WakeFrontEnd};

const SEED: u64 = 412;
const EPOCHS: usize = 20;
/// Of each kind of synthesised phrase.
const PHRASES: usize = 100;
/// The variations that are made of all the user's recordings together.
const OWN_VARIATIONS: usize = 200;
const LONGEST_NAME_SECONDS: f32 = 2.5;
/// One synthesised example in so many is kept back, to see how well it has learnt.
const HELD_OUT: usize = 8;

pub struct Lesson<'a> {
    pub name: &'a str,
    /// Each of the name alone, with what to call it in an error.
    pub recordings: &'a [(String, Vec<f32>)],
    pub voice: &'a dyn TextToSpeech,
}

pub struct Trained {
    pub classifier: WakeClassifier,
    /// Of the synthesised phrases that were kept back, the share that score over one half.
    pub names_found: f32,
    pub others_mistaken: f32,
}

impl Lesson<'_> {
    pub fn learn(&self, front_end: &mut WakeFrontEnd) -> Result<Trained> {
        let own = self.own_recordings()?;
        let mut rng = Rng::with_seed(SEED);
        let names = self.synthesised(&mut rng, |rng| phrases::alone(self.name, rng))?;
        let in_phrases = self.synthesised(&mut rng, |rng| phrases::in_phrase(self.name, rng))?;
        let like_words = self.synthesised(&mut rng, |rng| phrases::alone(&self.other_word(rng), rng))?;
        let like_phrases =
            self.synthesised(&mut rng, |rng| phrases::in_phrase(&self.other_word(rng), rng))?;
        let ordinary =
            self.synthesised(&mut rng, |rng| phrases::ordinary(rng).replace(&self.name.to_lowercase(), ""))?;
        let speech = Vec::from_iter(ordinary.iter().map(Vec::as_slice));
        let murmur = Vec::from_iter(ordinary.iter().map(|words| words.iter().rev().copied().collect()));
        let mut augmenter = Augmenter { rng, speech: &speech, noise: &murmur };

        let (mut examples, mut held_out) = (Vec::new(), Vec::new());
        for number in 0..PHRASES {
            let (name, place) = augmenter.in_context(&trimmed(&names[number]))?;
            let made = [
                (name, Name::At(place)),
                (augmenter.whole(&in_phrases[number])?, Name::Somewhere),
                (augmenter.in_context(&broken(trimmed(&names[number]), number))?.0, Name::Absent),
                (augmenter.in_context(&trimmed(&like_words[number]))?.0, Name::Absent),
                (augmenter.whole(&like_phrases[number])?, Name::Absent),
                (augmenter.whole(&ordinary[number])?, Name::Absent),
            ];
            for (samples, name) in made {
                let example = Example::new(front_end, &samples, name)?;
                if number.is_multiple_of(HELD_OUT) { &mut held_out } else { &mut examples }.push(example);
            }
        }
        // Broken too, or it would learn to wake for the user's voice and microphone.
        for (number, recording) in own.iter().cycle().take(OWN_VARIATIONS).enumerate() {
            let (name, place) = augmenter.in_context(recording)?;
            let part = augmenter.in_context(&broken(recording.clone(), number / own.len()))?.0;
            examples.extend([
                Example::new(front_end, &name, Name::At(place))?,
                Example::new(front_end, &part, Name::Absent)?,
            ]);
        }
        let classifier = fit(&examples, EPOCHS, SEED);
        let share_woken = |has_name: bool| {
            let chosen =
                Vec::from_iter(held_out.iter().filter(|example| example.wanted.is_empty() != has_name));
            let woken = chosen
                .iter()
                .filter(|example| example.windows().any(|window| classifier.score(window) > 0.5));
            woken.count() as f32 / chosen.len() as f32
        };
        Ok(Trained { names_found: share_woken(true), others_mistaken: share_woken(false), classifier })
    }

    fn own_recordings(&self) -> Result<Vec<Vec<f32>>> {
        let check = |(label, samples): &(String, Vec<f32>)| {
            let word = trimmed(samples);
            ensure!(
                word.len() > samples_in(0.15) && loudness(&word) > 1e-4,
                "{label} holds no word; record the name again"
            );
            ensure!(
                word.len() < samples_in(LONGEST_NAME_SECONDS),
                "{label} holds more than a name; record the name alone"
            );
            Ok(word)
        };
        self.recordings.iter().map(check).collect()
    }

    fn synthesised(&self, rng: &mut Rng, text: impl Fn(&mut Rng) -> String) -> Result<Vec<Vec<f32>>> {
        let file = tempfile::Builder::new().suffix(".wav").tempfile()?;
        let speak = |number: usize| {
            let text = text(rng);
            if number.is_multiple_of(3) {
                return say(self.voice, &text);
            }
            phrases::espeak(&text, file.path(), rng)?;
            Ok(AudioFile::read(file.path())?)
        };
        (0..PHRASES).map(speak).collect()
    }

    /// Half of the name with another word's other half, or else that word itself.
    fn other_word(&self, rng: &mut Rng) -> String {
        let halves = |word: &str| {
            let (word, middle) = (word.to_lowercase(), word.char_indices().nth(word.chars().count() / 2));
            let (start, end) = word.split_at_checked(middle.map_or(0, |(at, _)| at)).unwrap_or_default();
            (start.to_owned(), end.to_owned())
        };
        let ((start, end), (other_start, other_end)) = (halves(self.name), halves(phrases::near_miss(rng)));
        let word = match rng.u8(..3) {
            0 => start + &other_end,
            1 => other_start + &end,
            _ => other_start + &other_end,
        };
        if word.eq_ignore_ascii_case(self.name) { "something".into() } else { word }
    }
}
