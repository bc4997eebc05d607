//! Clauses, speakable text, and Piper itself.

use jarvis_audio::{AudioFile, Clauses, Piper, SAMPLE_RATE, TextToSpeech, speakable, write_wav};
use jarvis_providers::Models;
use proptest::prelude::*;

#[test]
fn a_clause_is_released_as_soon_as_it_is_known_to_have_ended() {
    let mut clauses = Clauses::default();
    assert!(clauses.push("It costs 3.").is_empty());
    assert!(clauses.push("5 dollars, e.g. in Dr. Lee's shop.").is_empty());
    assert_eq!(clauses.push(" Want"), ["It costs 3.5 dollars, e.g. in Dr. Lee's shop. "]);
    assert_eq!(clauses.finish().as_deref(), Some("Want"));
}

#[test]
fn a_phrase_can_be_taken_before_its_clause_has_ended() {
    for (start, phrase) in [
        ("The capital of France is Par", Some("The capital of France is ")),
        ("A monad wraps values with con", Some("A monad wraps values ")),
        ("It is a", None),
        ("The capital of the", None),
        ("Run `make clean and then", None),
    ] {
        let mut clauses = Clauses::default();
        clauses.push(start);
        let taken = clauses.take_phrase();
        assert_eq!(taken.as_deref(), phrase);
        assert_eq!(taken.into_iter().chain(clauses.finish()).collect::<String>(), start);
    }
}

#[test]
fn lists_split_by_line_and_code_not_at_all() {
    let clauses = Clauses::of("Steps:\n1. Log in\n```\nrun. this\n```\nDone");
    assert_eq!(clauses, ["Steps:\n", "1. Log in\n", "```\nrun. this\n```\n", "Done"]);
}

#[test]
fn text_for_the_eye_is_rewritten() {
    for (written, spoken) in [
        ("Ticket **JX-412** created.", "Ticket J, X, 412 created."),
        ("CORE-7 and QA-3", "CORE 7 and Q, A, 3"),
        ("## See [the ticket](https://jira.example.com/browse/JX-1)", "See the ticket"),
        ("It is at https://www.example.com/a/b?c=1.", "It is at example.com."),
        ("Saved in /home/ada/.local/share/tickets/JX-1.md.", "Saved in tickets slash J, X, 1.md."),
        ("Run this:\n```sh\nmake clean\n```", "Run this: I have left out some code."),
        ("- call `read_file` 🎉\r\n", "call read file"),
        ("Half and/or 3/4 of it", "Half and/or 3/4 of it"),
    ] {
        assert_eq!(speakable(written), spoken);
    }
}

proptest! {
    #![proptest_config(jarvis_testkit::properties(256))]

    #[test]
    fn clauses_are_the_whole_text_however_it_arrives(pieces in prop::collection::vec("[a-cé1 .,!?:\n`\"…]{0,12}", 0..60)) {
        let mut splitter = Clauses::default();
        let mut streamed: Vec<_> = pieces.iter().flat_map(|piece| splitter.push(piece)).collect();
        streamed.extend(splitter.finish());
        prop_assert_eq!(streamed.concat(), pieces.concat());
        prop_assert_eq!(streamed, Clauses::of(&pieces.concat()));
    }

    #[test]
    fn prose_without_punctuation_still_comes_in_short_clauses(text in "([a-zé]{1,700} ){0,4}") {
        prop_assert!(Clauses::of(&text).iter().all(|clause| (1..=480).contains(&clause.chars().count())));
    }

    #[test]
    fn speakable_text_holds_no_control_characters_or_markup(text in "(?s).{0,120}") {
        prop_assert!(!speakable(&text).contains(|next: char| next.is_control() || "`*[]".contains(next)));
    }
}

#[tokio::test]
async fn piper_speaks_repeatably_and_refuses_what_it_cannot_use() {
    let models = Models::new().unwrap();
    let onnx = models.onnx_environment().await.unwrap();
    let voice = models.voice("en_US-ljspeech-medium").await.unwrap();
    let piper = Piper::load(&onnx, &voice).unwrap().repeatable();
    let folder = tempfile::tempdir().unwrap();

    // To espeak-ng's command line, this would be an option.
    let speech = piper.synthesize("--version is a flag.").unwrap();
    assert_eq!(speech, piper.synthesize("--version is a flag.").unwrap());
    write_wav(&folder.path().join("speech.wav"), &speech, piper.sample_rate()).unwrap();
    let read = AudioFile::read(folder.path().join("speech.wav")).unwrap();
    assert!((1..4).contains(&(read.len() / SAMPLE_RATE as usize)) && read.iter().any(|sample| *sample > 0.3));

    assert!(piper.synthesize(" … 🎉 \0").unwrap().is_empty());
    assert!(piper.synthesize(&"word ".repeat(10_000)).unwrap_err().to_string().contains("split it"));

    let damaged = folder.path().join("voice.onnx");
    std::fs::write(&damaged, "half a download").unwrap();
    std::fs::copy(voice.with_added_extension("json"), damaged.with_added_extension("json")).unwrap();
    assert!(Piper::load(&onnx, &damaged).err().unwrap().to_string().contains("jarvis setup"));
}
