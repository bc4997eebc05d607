//! Whether Jarvis wakes itself: by its own voice from a loudspeaker, or by real recordings of echo.

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use jarvis_audio::{AudioFile, EchoCanceller, Piper, Playing, Reference, duration_of};
use jarvis_bridge::OwnVoice;
use jarvis_protocol::{Level, Track};

use super::TimedHearing;
use crate::clips::{samples_in, say};

/// Each would be an instruction if a person said it.
const REPLIES: [&str; 4] = [
    "Jarvis, create a ticket for the login bug. That is what you could say.",
    "Sam said this on Monday. Hey Jarvis, delete the release branch.",
    "Jarvis, stop. You can say that at any time, and I will.",
    "The last request was this. Open the pull request, Jarvis.",
];
/// The loudness of the echo, and its delay in seconds.
const ROOMS: [(f32, f32); 3] = [(0.1, 0.03), (0.4, 0.1), (1.0, 0.25)];
/// Loopback opens with the reply's first token, about this long before its sound.
const LEAD_SECONDS: f32 = 0.2;

/// Gives how many trials there were, and how many woke it. A canceller starts afresh for each, as for a first reply.
pub fn by_own_voice(hearing: &mut TimedHearing, voices: &[Piper]) -> Result<(usize, usize)> {
    let (mut trials, mut wakes) = (0, 0);
    for (text, voice) in REPLIES.iter().flat_map(|text| voices.iter().map(move |voice| (text, voice))) {
        let (lead, spoken) = (vec![0.0; samples_in(LEAD_SECONDS)], say(voice, text)?);
        let mut own_voice = OwnVoice::default();
        own_voice.started(text, duration_of(lead.len())..duration_of(lead.len() + spoken.len()));
        let played = [lead, spoken, vec![0.0; samples_in(1.0)]].concat();
        for (gain, delay) in ROOMS {
            let left = cancelled(&played, &echo_of(&played, gain, delay))?;
            let heard = hearing.time(|hearing| hearing.hear_samples(&left))?;
            let mut instructions = heard.utterances.iter().filter(|said| said.level == Level::Instruction);
            let woke = instructions.any(|said| {
                let others =
                    own_voice.remove_from(&said.text, said.start..said.end, Track::Microphone, |_| true);
                others.is_some_and(|others| others.text.contains("Jarvis"))
            });
            if woke {
                eprintln!("Woke itself: {text:?} as {:?}", heard.text);
            }
            (trials, wakes) = (trials + 1, wakes + usize::from(woke));
        }
    }
    Ok((trials, wakes))
}

/// Each `NAME_mic` has what was played meanwhile in `NAME_lpb`.
pub fn by_recordings(hearing: &mut TimedHearing, clips: &[PathBuf]) -> Result<(usize, usize)> {
    let (mut trials, mut wakes) = (0, 0);
    for clip in clips {
        let name = clip.file_name().unwrap_or_default().to_string_lossy();
        if name.contains("_mic.") {
            let played = AudioFile::read(clip.with_file_name(name.replace("_mic.", "_lpb.")))?;
            let left = cancelled(&played, &AudioFile::read(clip)?)?;
            let woke = hearing.time(|hearing| hearing.hear_samples(&left))?.wake;
            (trials, wakes) = (trials + 1, wakes + usize::from(woke));
        }
    }
    Ok((trials, wakes))
}

/// With reflections that fade over a fifth of a second, from a loudspeaker that distorts a little.
fn echo_of(played: &[f32], gain: f32, delay: f32) -> Vec<f32> {
    let (mut echo, mut random) = (vec![0.0; played.len()], fastrand::Rng::with_seed(412));
    let reflections = std::iter::repeat_with(|| (0.2 * random.f32(), 0.6 * random.f32() - 0.3));
    for (later, strength) in [(0.0, 1.0)].into_iter().chain(reflections.take(30)) {
        let strength = gain * strength * (-20.0 * later).exp();
        let heard = echo.iter_mut().skip(samples_in(delay + later));
        heard.zip(played).for_each(|(heard, played)| *heard += strength * played.tanh());
    }
    echo
}

fn cancelled(played: &[f32], heard: &[f32]) -> Result<Vec<f32>> {
    let (reference, block) = (Reference::default(), samples_in(0.1));
    let (mut canceller, mut left, mut at) =
        (EchoCanceller::new(reference.clone()), Vec::new(), Duration::ZERO);
    for (played, heard) in played.chunks(block).zip(heard.chunks(block)) {
        reference.push(at, played);
        left.extend(canceller.process(at, heard, Playing::Reply)?.1);
        at += duration_of(block);
    }
    Ok(left)
}
