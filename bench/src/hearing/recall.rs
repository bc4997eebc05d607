//! Real recordings of the name, alone and spliced into synthesised requests.

use std::path::PathBuf;

use anyhow::Result;
use jarvis_audio::{AudioFile, Piper};
use jarvis_protocol::Level;
use serde_json::{Map, Value, json};

use super::{TimedHearing, share};
use crate::clips::{loudness, samples_in, say, trimmed};

/// Each is split where the name goes when it is inside.
const REQUESTS: [(&str, &str); 5] = [
    ("Create a ticket", "for the login bug."),
    ("Can you find", "the open bugs in this project?"),
    ("Change the priority", "to high."),
    ("What did we decide", "about the retry limit?"),
    ("Please add a comment", "that the fix is ready."),
];
const PLACES: [&str; 4] = ["alone", "before", "inside", "after"];

/// With `noises`, each trial has the next of them under it.
pub fn measure(
    hearing: &mut TimedHearing,
    clips: &[PathBuf],
    voices: &[Piper],
    noises: Option<&[Vec<f32>]>,
) -> Result<Map<String, Value>> {
    let mut requests = Vec::new();
    for (head, tail) in REQUESTS {
        for voice in voices {
            requests.push([say(voice, head)?, say(voice, tail)?, say(voice, &format!("{head} {tail}"))?]);
        }
    }
    let (figure, mut noises) = (
        if noises.is_some() { "wake_recall_noisy" } else { "wake_recall" },
        noises.into_iter().flatten().cycle(),
    );
    let (mut woken, mut whole) = ([0; PLACES.len()], 0);
    for (clip, [head, tail, request]) in clips.iter().zip(requests.iter().cycle()) {
        let alone = AudioFile::read(clip)?;
        let name = trimmed(&alone);
        let splice = |parts: &[&[f32]]| spliced(parts, loudness(&name));
        let trials =
            [alone, splice(&[&name, request]), splice(&[head, &name, tail]), splice(&[request, &name])];
        for (place, samples) in trials.iter().enumerate() {
            let noisy = noises.next().map(|noise| with_noise(samples, loudness(&name), noise));
            let heard = hearing.time(|hearing| hearing.hear_samples(noisy.as_ref().unwrap_or(samples)))?;
            let in_one_piece = matches!(&heard.utterances[..], [only] if only.level == Level::Instruction);
            woken[place] += usize::from(heard.wake);
            whole += usize::from(in_one_piece);
            if !in_one_piece {
                let fault = if heard.wake { "Split" } else { "Missed" };
                eprintln!("{fault}, {}: {}: {:?}", PLACES[place], clip.display(), heard.text);
            }
        }
    }
    let trials = clips.len() * PLACES.len();
    let mut figures = Map::new();
    figures.insert(figure.into(), json!(share(woken.iter().sum(), trials)));
    for (place, woken) in PLACES.iter().zip(woken) {
        figures.insert(format!("{figure}_{place}"), json!(share(woken, clips.len())));
    }
    figures.insert(format!("{figure}_in_one_piece"), json!(share(whole, trials)));
    figures.insert("wake_clips".into(), json!(clips.len()));
    Ok(figures)
}

/// From a second before the speech to a second after it, 10 dB under its `level`.
fn with_noise(speech: &[f32], level: f32, noise: &[f32]) -> Vec<f32> {
    let margin = vec![0.0; samples_in(1.0)];
    let speech = [&margin, speech, &margin].concat();
    let noise = Vec::from_iter(noise.iter().copied().cycle().take(speech.len()));
    let gain = level / 10f32.sqrt() / loudness(&noise).max(1e-6);
    speech.iter().zip(noise).map(|(speech, noise)| speech + gain * noise).collect()
}

/// The parts at one loudness, a tenth of a second apart.
fn spliced(parts: &[&[f32]], level: f32) -> Vec<f32> {
    let mut samples = vec![0.0; samples_in(0.3)];
    for part in parts {
        let gain = level / loudness(part).max(1e-6);
        samples.extend(part.iter().map(|sample| sample * gain));
        samples.extend(vec![0.0; samples_in(0.1)]);
    }
    samples
}
