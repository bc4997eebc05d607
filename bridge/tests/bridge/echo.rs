//! Telling Jarvis's words from other people's, on text alone.

use std::{ops::Range, time::Duration};

use jarvis_bridge::OwnVoice;
use jarvis_protocol::Track::{self, Loopback, Microphone};
use proptest::prelude::*;

const REPLY: &str =
    "Done. Ticket J, X, 412 created. Nothing else changed. Do you want me to stop the server?";

fn seconds(range: Range<f32>) -> Range<Duration> {
    Duration::from_secs_f32(range.start)..Duration::from_secs_f32(range.end)
}

/// What is kept of `heard`, when Jarvis said `spoken` from the 10th second to the 16th.
fn kept(spoken: &str, track: Track, heard: &str, time: Range<f32>) -> Option<String> {
    let mut own = OwnVoice::default();
    own.started(spoken, seconds(10.0..16.0));
    own.ended(Duration::from_secs(16));
    let matters = |words: &str| track == Microphone && ["Stop.", "Yes.", "No."].contains(&words);
    own.remove_from(heard, seconds(time), track, matters).map(|others| others.text)
}

#[test]
fn an_echo_is_dropped_even_when_misheard() {
    for heard in [
        "Done. Ticket JX-412 created. Nothing else changed. Do you want me to stop the server?",
        "Dunn, ticket Jay X four hundred and twelve created, nothing else change. You want me to stop this server?",
    ] {
        for track in [Microphone, Loopback] {
            assert_eq!(kept(REPLY, track, heard, 10.2..16.1), None, "{heard}");
        }
    }
}

#[test]
fn a_word_is_an_echo_only_when_jarvis_was_saying_it() {
    assert_eq!(kept(REPLY, Microphone, "Stop.", 15.0..15.4), None);
    assert_eq!(kept(REPLY, Microphone, "Stop.", 11.0..11.4).as_deref(), Some("Stop."));
    assert_eq!(kept(REPLY, Microphone, "No.", 12.0..12.4).as_deref(), Some("No."));
    assert_eq!(kept(REPLY, Microphone, REPLY, 17.0..23.0).as_deref(), Some(REPLY));
}

#[test]
fn an_answer_that_runs_on_from_the_echo_is_kept() {
    let heard = "Nothing else changed. Do you want me to stop the server? Yes.";
    assert_eq!(kept(REPLY, Microphone, heard, 12.0..16.5).as_deref(), Some("Yes."));
    let heard = "Do you want me to stop the server? Maybe tomorrow.";
    assert_eq!(kept(REPLY, Microphone, heard, 13.5..17.5).as_deref(), Some("Maybe tomorrow."));
}

#[test]
fn on_headphones_an_instruction_may_repeat_words_of_the_reply() {
    let heard = "Jarvis, give ticket JX-412 a high priority please.";
    assert_eq!(kept(REPLY, Microphone, heard, 11.0..14.5).as_deref(), Some(heard));
}

#[test]
fn a_colleague_who_talks_over_the_reply_is_kept() {
    let heard =
        "Done. Ticket JX412 created. And the export also fails on Safari. Want me to stop the server?";
    assert_eq!(
        kept(REPLY, Loopback, heard, 10.1..16.0).as_deref(),
        Some("And the export also fails on Safari.")
    );
}

proptest! {
    #![proptest_config(jarvis_testkit::properties(128))]

    #[test]
    fn an_exact_echo_is_always_dropped(spoken in "[a-zé]{1,9}( [a-z0-9]{1,9}){0,20}") {
        prop_assert_eq!(kept(&spoken, Microphone, &spoken, 10.0..16.0), None);
    }

    #[test]
    fn only_heard_words_are_kept_and_in_order(spoken in "\\PC{0,80}", heard in "\\PC{0,80}", start in 0f32..20.0) {
        let kept = kept(&spoken, Microphone, &heard, start..start + 3.0).unwrap_or_default();
        let mut heard = heard.split_whitespace();
        prop_assert!(kept.split_whitespace().all(|word| heard.any(|next| next == word)));
    }
}
