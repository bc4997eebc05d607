//! What the classifier learns from, and the quarter of every set that it never sees.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use jarvis_audio::{
    AudioFile, WakeFrontEnd,
    training::{Augmenter, Example, Name, broken},
};

use super::{synthetic::Speech, write};
use crate::clips::{clips_in, fingerprint, hash, samples_in, trimmed};

/// Raise this after changing how examples are made, so that cached ones are not used.
const RECIPE: u32 = 2;

#[derive(Clone, Copy, Debug)]
pub enum Group {
    Names,
    SyntheticNames,
    SyntheticNamesInPhrases,
    /// The same speakers and microphones as `Names`, so those cannot be what the classifier learns.
    BrokenNames,
    OtherWakeWords,
    NearMisses,
    SyntheticPhrases,
    ReadSpeech,
    Noise,
}

/// Each group, and how many variations of each of its recordings are trained on.
const GROUPS: [(Group, usize); 9] = [
    (Group::Names, 26),
    (Group::SyntheticNames, 4),
    (Group::SyntheticNamesInPhrases, 2),
    (Group::BrokenNames, 3),
    (Group::OtherWakeWords, 6),
    (Group::NearMisses, 3),
    (Group::SyntheticPhrases, 2),
    (Group::ReadSpeech, 3),
    (Group::Noise, 3),
];

pub struct Corpus<'a> {
    names: Vec<Vec<f32>>,
    other_wake_words: Vec<Vec<f32>>,
    read_speech: Vec<Vec<f32>>,
    noise: Vec<Vec<f32>>,
    synthetic: &'a Speech,
    held_out: bool,
    pub fingerprints: Vec<u64>,
}

impl<'a> Corpus<'a> {
    /// Reads only sets whose licence allows training.
    pub fn load(data: &Path, synthetic: &'a Speech, held_out: bool) -> Result<Self> {
        let mut fingerprints = Vec::new();
        let mut read = |set: &str| -> Result<Vec<Vec<f32>>> {
            let mut clips = clips_in(data, set)?;
            clips.retain(|clip| fingerprint(clip).is_multiple_of(4) == held_out);
            ensure!(!clips.is_empty(), "{set} has too few clips to hold a quarter out; add more");
            fingerprints.extend(clips.iter().map(|clip| fingerprint(clip)));
            clips.iter().map(|clip| Ok(AudioFile::read(clip)?)).collect()
        };
        Ok(Self {
            names: read("wake-jarvis")?,
            other_wake_words: read("wake-negatives")?,
            read_speech: read("speech-librispeech-untranscribed")?,
            noise: read("noise/esc10")?,
            synthetic,
            held_out,
            fingerprints,
        })
    }

    pub fn examples(
        &self,
        front_end: &mut WakeFrontEnd,
        cache: &Path,
        seed: u64,
    ) -> Result<Vec<(Group, Vec<Example>)>> {
        let mut groups = Vec::new();
        for (group, variations) in GROUPS {
            let variations = if self.held_out { variations.div_ceil(3) } else { variations };
            let inputs = (RECIPE, seed, group, variations, &self.fingerprints, self.synthetic.key);
            let key = hash(format!("{inputs:?}").as_bytes());
            let path = cache.join(format!("{group:?}-{key:016x}.features"));
            if !path.exists() {
                eprintln!("Computing features: {group:?}");
                let examples = self.make(group, variations, front_end, Rng::with_seed(key))?;
                write(&path, &examples.iter().flat_map(Example::to_bytes).collect::<Vec<_>>())?;
            }
            let examples = Example::all_from(&std::fs::read(&path)?);
            groups
                .push((group, examples.with_context(|| format!("{} is broken; delete it", path.display()))?));
        }
        Ok(groups)
    }

    fn recordings(&self, group: Group) -> Vec<&[f32]> {
        let share = |all: &'a [Vec<f32>]| {
            let ours = all.iter().enumerate().filter(|(number, _)| number.is_multiple_of(4) == self.held_out);
            ours.map(|(_, clip)| &clip[..]).collect()
        };
        match group {
            Group::Names | Group::BrokenNames => self.names.iter().map(Vec::as_slice).collect(),
            Group::OtherWakeWords => self.other_wake_words.iter().map(Vec::as_slice).collect(),
            Group::ReadSpeech => {
                self.read_speech.iter().flat_map(|clip| clip.chunks(samples_in(3.0))).collect()
            }
            Group::Noise => self.noise.iter().map(Vec::as_slice).collect(),
            Group::SyntheticNames => share(&self.synthetic.names),
            Group::SyntheticNamesInPhrases => share(&self.synthetic.names_in_phrases),
            Group::NearMisses => share(&self.synthetic.near_misses),
            Group::SyntheticPhrases => share(&self.synthetic.other_phrases),
        }
    }

    fn make(
        &self,
        group: Group,
        variations: usize,
        front_end: &mut WakeFrontEnd,
        rng: Rng,
    ) -> Result<Vec<Example>> {
        let speech = [self.recordings(Group::ReadSpeech), self.recordings(Group::SyntheticPhrases)].concat();
        let mut augmenter = Augmenter { rng, speech: &speech, noise: &self.noise };
        let mut examples = Vec::new();
        for recording in self.recordings(group) {
            for variation in 0..variations {
                let (samples, name) = match group {
                    Group::Names | Group::SyntheticNames => {
                        let (samples, place) = augmenter.in_context(&trimmed(recording))?;
                        (samples, Name::At(place))
                    }
                    Group::SyntheticNamesInPhrases => (augmenter.whole(recording)?, Name::Somewhere),
                    Group::BrokenNames => {
                        (augmenter.in_context(&broken(trimmed(recording), variation))?.0, Name::Absent)
                    }
                    Group::OtherWakeWords | Group::NearMisses => {
                        (augmenter.in_context(&trimmed(recording))?.0, Name::Absent)
                    }
                    Group::SyntheticPhrases | Group::ReadSpeech | Group::Noise => {
                        (augmenter.whole(recording)?, Name::Absent)
                    }
                };
                examples.push(Example::new(front_end, &samples, name)?);
            }
        }
        Ok(examples)
    }
}
