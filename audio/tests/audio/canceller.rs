//! The echo canceller, on synthesised voices and a made-up room.

use std::time::Duration;

use jarvis_audio::{EchoCanceller, Playing, Reference, SAMPLE_RATE, SpeechToText, duration_of};

use crate::hearing::{pause, say, whisper};

const BLOCK: usize = SAMPLE_RATE as usize / 5;

/// Each track arrives in blocks, the loopback's later than the microphone's.
fn cancelled(played: &[f32], heard: &[f32], playing: Playing) -> Vec<f32> {
    let reference = Reference::default();
    reference.push(Duration::ZERO, &[]);
    let (mut canceller, mut left) = (EchoCanceller::new(reference.clone()), Vec::new());
    for (index, (played, heard)) in played.chunks(BLOCK).zip(heard.chunks(BLOCK)).enumerate() {
        let (start, samples) = canceller.process(duration_of(index * BLOCK), heard, playing).unwrap();
        assert_eq!(start, duration_of(left.len()));
        left.extend(samples);
        reference.push(duration_of(index * BLOCK), played);
    }
    left
}

fn add_echo(heard: &mut [f32], played: &[f32]) {
    for (delay, gain) in [(1900, 0.5), (2300, 0.2), (3100, -0.1)] {
        heard[delay..].iter_mut().zip(played).for_each(|(heard, played)| *heard += gain * played);
    }
}

fn energy(samples: &[f32]) -> f32 {
    samples.iter().map(|sample| sample * sample).sum()
}

#[test]
fn the_far_side_is_taken_out_and_the_user_is_left() {
    let far =
        say(0, "The export button crashes on large reports, and it has done so since the last release.");
    let near = [pause(0.5), say(1, "I will look at the logs tomorrow."), pause(1.0)].concat();
    let played = [far.clone(), vec![0.0; near.len()]].concat();
    let mut heard = [vec![0.0; far.len()], near].concat();
    add_echo(&mut heard, &played);

    let left = cancelled(&played, &heard, Playing::Other);

    let kept = energy(&left[..far.len()]) / energy(&heard[..far.len()]);
    assert!(kept < 0.05, "{kept} of the echo's energy is left");
    let text = whisper().transcribe(&left).unwrap().to_lowercase();
    assert!(text.contains("logs tomorrow") && !text.contains("reports"), "{text}");
}

#[test]
fn a_word_over_a_reply_keeps_its_shape_and_the_rest_of_the_echo_goes() {
    let reply =
        say(0, "The sky is blue because the air scatters short waves of sunlight more than long ones.");
    let played = [pause(0.2), reply, pause(1.0)].concat();
    let word = Vec::from_iter(say(1, "Stop.").iter().map(|sample| 0.5 * sample));
    for seconds in [1.0, 1.7, 2.9] {
        let mut heard = [pause(seconds), word.clone()].concat();
        let spoken = pause(seconds).len()..heard.len();
        heard.resize(played.len(), 0.0);
        add_echo(&mut heard, &played);

        let left = cancelled(&played, &heard, Playing::Reply);

        let error = Vec::from_iter(left[spoken.clone()].iter().zip(&word).map(|(left, word)| left - word));
        let distortion = energy(&error) / energy(&word);
        assert!(distortion < 0.15, "{distortion} of the word is distorted at {seconds} s");
        let text = whisper().transcribe(&left).unwrap().to_lowercase();
        assert!(text.contains("stop"), "{text:?} at {seconds} s");
        let kept = energy(&left[spoken.end..]) / energy(&heard[spoken.end..]);
        assert!(kept < 0.02, "{kept} of the later echo is left");
    }
}

#[test]
fn a_word_that_is_quieter_than_the_echo_of_a_replys_first_second_is_heard() {
    let played =
        [pause(0.2), say(0, "Inflation is a lasting rise in the general level of prices."), pause(1.0)]
            .concat();
    let mut heard = [pause(0.9), Vec::from_iter(say(1, "Stop.").iter().map(|sample| 0.3 * sample))].concat();
    heard.resize(played.len(), 0.0);
    add_echo(&mut heard, &played);

    let text = whisper().transcribe(&cancelled(&played, &heard, Playing::Reply)).unwrap().to_lowercase();

    assert_eq!(text.trim_matches(|letter: char| !letter.is_alphabetic()), "stop");
}

#[test]
fn on_headphones_a_word_over_a_reply_is_not_taken_for_its_echo() {
    let played = [pause(0.1), say(0, "Item 1 on the list is the login page."), pause(1.0)].concat();
    let word = say(1, "Stop.");
    for start in (90..=150).step_by(4).map(|hundredths| hundredths as f32 / 100.0) {
        let mut heard = [pause(start), word.clone()].concat();
        heard.resize(played.len(), 0.0);

        let kept = energy(&cancelled(&played, &heard, Playing::Reply)) / energy(&heard);

        assert!(kept > 0.9, "{kept} of the word is left at {start} s");
    }
}

#[test]
fn headphones_that_come_off_during_a_reply_are_noticed_at_once() {
    let reply =
        say(0, "The export button crashes on large reports, and it has done so since the last release.");
    let before = [pause(2.0), reply.clone(), pause(0.5)].concat();
    let after = [reply, pause(1.0)].concat();
    let mut echo = vec![0.0; after.len()];
    add_echo(&mut echo, &after);
    let heard = [vec![0.0; before.len()], echo].concat();

    let left = cancelled(&[before, after].concat(), &heard, Playing::Reply);

    let kept = energy(&left) / energy(&heard);
    assert!(kept < 0.1, "{kept} of the echo's energy is left");
}

#[test]
fn with_headphones_the_user_can_talk_over_the_far_side() {
    let far =
        say(0, "The export button crashes on large reports, and it has done so since the last release.");
    let played = [pause(2.0), far, pause(1.0)].concat();
    let mut heard = [pause(3.5), say(1, "I will look at the logs tomorrow.")].concat();
    heard.resize(played.len(), 0.0);
    heard.iter_mut().enumerate().for_each(|(at, sample)| *sample += 0.005 * (at as f32 * 0.04).sin());

    let text = whisper().transcribe(&cancelled(&played, &heard, Playing::Other)).unwrap().to_lowercase();

    assert!(text.contains("look at the logs tomorrow"), "{text}");
}

#[test]
fn the_microphone_does_not_wait_for_a_reference_that_is_idle_or_closed() {
    let (reference, second) = (Reference::default(), vec![0.1; SAMPLE_RATE as usize]);
    let mut canceller = EchoCanceller::new(reference.clone());
    assert_eq!(
        canceller.process(Duration::ZERO, &second, Playing::Reply).unwrap(),
        (Duration::ZERO, second.clone())
    );

    reference.push(Duration::from_secs(1), &[]);
    let (_, early) = canceller.process(Duration::from_secs(1), &second, Playing::Reply).unwrap();
    reference.close();
    let (start, late) = canceller.process(Duration::from_secs(2), &[], Playing::Reply).unwrap();

    assert!(!early.is_empty() && early.len() + late.len() == second.len());
    assert_eq!(start, Duration::from_secs(1) + duration_of(early.len()));
}
