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

pub fn measure(
    hearing: &mut TimedHearing,
    clips: &[PathBuf],
    voices: &[Piper],
) -> Result<Map<String, Value>> {
    let mut requests = Vec::new();
    for (head, tail) in REQUESTS {
        for voice in voices {
            requests.push([say(voice, head)?, say(voice, tail)?, say(voice, &format!("{head} {tail}"))?]);
        }
    }
    let (mut woken, mut whole) = ([0; PLACES.len()], 0);
    for (clip, [head, tail, request]) in clips.iter().zip(requests.iter().cycle()) {
        let alone = AudioFile::read(clip)?;
        let name = trimmed(&alone);
        let splice = |parts: &[&[f32]]| spliced(parts, loudness(&name));
        let trials =
            [alone, splice(&[&name, request]), splice(&[head, &name, tail]), splice(&[request, &name])];
        for (place, samples) in trials.iter().enumerate() {
            let heard = hearing.time(|hearing| hearing.hear_samples(samples))?;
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
    figures.insert("wake_recall".into(), json!(share(woken.iter().sum(), trials)));
    for (place, woken) in PLACES.iter().zip(woken) {
        figures.insert(format!("wake_recall_{place}"), json!(share(woken, clips.len())));
    }
    figures.insert("wake_one_instruction".into(), json!(share(whole, trials)));
    figures.insert("wake_clips".into(), json!(clips.len()));
    Ok(figures)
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
