//! The endpointer, on frames made up here.

use std::time::Duration;

use jarvis_audio::{Endpointer, Frame, Span};
use proptest::prelude::*;

const SILENCE: Duration = Duration::from_millis(600);

/// Runs of voiced and quiet frames.
fn frames(runs: &[(bool, usize)]) -> Vec<Frame> {
    let run = |&(voiced, length): &(bool, usize)| vec![Frame { voiced, energy: f32::from(voiced) }; length];
    runs.iter().flat_map(run).collect()
}

fn spans(frames: &[Frame]) -> Vec<Span> {
    let mut endpointer = Endpointer::new(SILENCE);
    let mut spans: Vec<Span> = frames.iter().filter_map(|frame| endpointer.push(*frame)).collect();
    spans.extend(endpointer.flush());
    spans
}

#[test]
fn speech_ends_after_the_set_silence_and_no_sooner() {
    for milliseconds in [500, 600, 800] {
        let silence = Duration::from_millis(milliseconds);
        let mut endpointer = Endpointer::new(silence);
        let all = frames(&[(true, 10), (false, 100)]);
        let last = all.iter().position(|frame| endpointer.push(*frame).is_some()).unwrap();
        let waited = Frame::DURATION * (last as u32 - 9);
        assert!(waited >= silence && waited < silence + Frame::DURATION, "{waited:?} for {silence:?}");
    }
}

#[test]
fn a_short_pause_stays_inside_the_span_and_margins_surround_it() {
    let all = frames(&[(false, 50), (true, 10), (false, 15), (true, 10), (false, 50)]);
    assert_eq!(spans(&all), [Span { speech: 50..85, audio: 35..95 }]);
}

#[test]
fn a_click_is_not_speech() {
    assert_eq!(spans(&frames(&[(false, 9), (true, 2), (false, 50)])), []);
}

#[test]
fn long_speech_is_cut_in_its_pause_and_loses_nothing() {
    let found = spans(&frames(&[(true, 700), (false, 6), (true, 400)]));
    let [first, second] = &found[..] else { panic!("{found:?}") };
    assert!((700..706).contains(&first.audio.end), "{first:?}");
    assert_eq!((first.audio.start, second.audio.start, second.audio.end), (0, first.audio.end, 1106));
}

proptest! {
    #![proptest_config(jarvis_testkit::properties(200))]

    #[test]
    fn spans_are_ordered_short_and_cover_all_speech(
        runs in prop::collection::vec((any::<bool>(), prop_oneof![1..30usize, 1..900usize]), 0..20),
    ) {
        let all = frames(&runs);
        let found = spans(&all);
        for span in &found {
            prop_assert!(span.audio.start <= span.speech.start && span.speech.end <= span.audio.end);
            prop_assert!(span.speech.start < span.speech.end && span.audio.end <= all.len() as u64);
            prop_assert!(Frame::DURATION * ((span.audio.end - span.audio.start) as u32) < Duration::from_secs(30));
        }
        prop_assert!(found.windows(2).all(|pair| pair[0].audio.end <= pair[1].audio.start));
        for (at, run) in all.windows(3).enumerate() {
            let covered = found.iter().any(|span| span.speech.contains(&(at as u64)));
            prop_assert!(covered || !run.iter().all(|frame| frame.voiced), "frame {at} is lost");
        }
    }

    #[test]
    fn no_span_reaches_back_before_what_was_settled(
        runs in prop::collection::vec((any::<bool>(), prop_oneof![1..30usize, 1..900usize]), 0..20),
    ) {
        let mut endpointer = Endpointer::new(SILENCE);
        for frame in frames(&runs) {
            let (speech, audio) = (endpointer.undecided_from(), endpointer.audio_from());
            if let Some(span) = endpointer.push(frame) {
                prop_assert!(span.speech.start >= speech && span.audio.start >= audio);
            }
            prop_assert!(endpointer.undecided_from() >= speech && endpointer.audio_from() >= audio);
        }
    }
}
