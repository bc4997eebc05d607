//! Levels and the joining of instructions, on transcripts made up here.

use std::time::Duration;

use jarvis_audio::{
    Aborted, Attention, AttentionState, HearingSettings, Segment, SpeechToText, Transcript, Utterance,
    WakeScore,
};
use jarvis_protocol::{Level, Track};
use proptest::prelude::*;

fn seconds(value: f32) -> Duration {
    Duration::from_secs_f32(value)
}

fn microphone() -> Attention {
    Attention::new(Track::Microphone, &HearingSettings::default())
}

/// A second of speech.
fn said(start: f32, text: &str) -> Transcript {
    Transcript {
        text: text.into(),
        start: seconds(start),
        end: seconds(start + 1.0),
        ..Transcript::default()
    }
}

fn shown(utterances: Vec<Utterance>) -> Vec<String> {
    utterances.iter().map(|utterance| format!("{} {}", utterance.level, utterance.text)).collect()
}

fn play(mut attention: Attention, script: &[(f32, &str)]) -> Vec<String> {
    let mut utterances: Vec<_> =
        script.iter().flat_map(|&(at, text)| attention.heard(said(at, text))).collect();
    utterances.extend(attention.advance(seconds(3600.0)));
    shown(utterances)
}

/// What comes of two seconds of speech whose wake score peaked `at` some time.
fn scored(text: &str, score: f32, at: f32) -> String {
    let mut attention = microphone();
    let wake = WakeScore { score, at: seconds(at) };
    let mut utterances = attention.heard(Transcript { end: seconds(2.0), wake, ..said(0.0, text) });
    utterances.extend(attention.flush());
    shown(utterances).concat()
}

#[test]
fn what_is_said_while_the_key_is_held_is_one_instruction_that_ends_with_it() {
    let mut attention = microphone();
    attention.push_to_talk(true, seconds(2.0));
    assert_eq!(attention.state(), AttentionState::Listening);

    assert_eq!(shown(attention.heard(said(0.5, "That was odd."))), ["BACKGROUND That was odd."]);
    assert_eq!(attention.heard(said(3.0, "The login page is blank.")), []);
    assert_eq!(attention.heard(said(12.0, "File that.")), []);
    attention.push_to_talk(false, seconds(13.1));

    assert_eq!(shown(attention.advance(seconds(13.2))), ["INSTRUCTION The login page is blank. File that."]);
    assert_eq!(play(attention, &[(14.0, "Where were we.")]), ["BACKGROUND Where were we."]);
}

#[test]
fn another_wake_word_takes_the_place_of_the_usual_one() {
    let settings = HearingSettings { wake_word: "Friday".into(), ..HearingSettings::default() };
    let heard = |text| play(Attention::new(Track::Microphone, &settings), &[(0.0, text)]).concat();

    assert_eq!(heard("Friday, create a ticket."), "INSTRUCTION Jarvis, create a ticket.");
    assert_eq!(heard("The release is on Friday."), "BACKGROUND The release is on Friday.");
    assert_eq!(heard("Jarvis, create a ticket."), "BACKGROUND Jarvis, create a ticket.");
    for wake_word in ["", "hey you", "R2D2"] {
        let error =
            HearingSettings { wake_word: wake_word.into(), ..settings.clone() }.validate().unwrap_err();
        assert!(error.to_string().contains("one word"), "{error}");
    }
}

#[test]
fn the_name_addresses_jarvis_from_anywhere_with_or_without_commas() {
    let texts = [
        "Jarvis, create a ticket.",
        "Hey Jarvis, what's the status of JX-412?",
        "Okay, so, Jarvis, file that one.",
        "Create a ticket, Jarvis.",
        "Create a ticket, Jarvis, for the login bug.",
        "Create a ticket for, Jarvis, the login bug.",
        "Can you, Jarvis, create a ticket?",
        "Could you find the report, Jarvis?",
        "Jarvis, did you get that?",
        "Jarvis, is the build green?",
        "Jarvis, I need a ticket for this.",
        "Jarvis, the login page crashes, make a ticket.",
        "Jarvis, that was wrong.",
        "Jarvis, what is open?",
        "What time is it, Jarvis?",
        "What did we decide, Jarvis, about the retry limit?",
        "File the bug he described, Jarvis.",
        "That's a bug. Jarvis, write it up.",
        "That is wrong, Jarvis.",
        "Thanks, Jarvis.",
        "Please, Jarvis, open a ticket.",
        "I told Jarvis already. Jarvis, try again.",
    ];
    let all = texts.iter().flat_map(|text| [text.to_string(), text.replace(',', "")]);
    let missed: Vec<String> =
        all.filter(|text| scored(text, 1.0, 1.0) != format!("INSTRUCTION {text}")).collect();
    assert_eq!(missed, [""; 0]);
}

#[test]
fn a_mention_does_nothing() {
    let texts = [
        "I told Jarvis about it yesterday.",
        "I told Jarvis, and nothing happened.",
        "Jarvis is slow today.",
        "Jarvis, is slow today.",
        "Jarvis just created the ticket.",
        "Jarvis keeps missing my name.",
        "Jarvis can do that for you.",
        "Jarvis and I went through it.",
        "Jarvis integration is broken.",
        "Jarvis's voice is nice.",
        "Yesterday Jarvis crashed twice.",
        "I think Jarvis got it wrong.",
        "Our assistant, Jarvis, takes the notes.",
        "Our assistant, Jarvis, is always on.",
        "Ask Jarvis to create a ticket.",
        "You can tell Jarvis the project.",
        "Have you tried Jarvis?",
        "Did Jarvis create the ticket?",
        "What do you think of Jarvis?",
        "We should replace Jarvis.",
        "We are building Jarvis.",
        "Open the Jarvis repository.",
        "Send the logs to Jarvis.",
        "It's called Jarvis.",
        "My name is Jarvis.",
        "Then came Mr. Jarvis.",
    ];
    let woken: Vec<_> =
        texts.iter().filter(|text| scored(text, 1.0, 1.0) != format!("BACKGROUND {text}")).collect();
    assert_eq!(woken, [&""; 0]);
}

#[test]
fn a_marginal_score_is_settled_by_the_sound_of_the_transcript() {
    for name in ["Javis", "Jervis", "Charvis", "jarvus", "Jar vis", "Jarvice", "Garvis"] {
        assert_eq!(scored(&format!("{name}, open it."), 0.3, 0.7), "INSTRUCTION Jarvis, open it.");
    }
    for word in ["Service", "Travis", "Harvest", "Jars", "Davis", "Java is", "Java's", "Job is", "Gives"] {
        assert_eq!(scored(&format!("{word}, open it."), 0.6, 0.7), format!("BACKGROUND {word}, open it."));
    }
    assert_eq!(scored("Javis, open it.", 0.0, 0.7), "BACKGROUND Javis, open it.");
}

#[test]
fn a_sure_score_claims_the_like_word_at_its_own_time_only() {
    let text = "Drivers, create a ticket for the service.";
    assert_eq!(scored(text, 1.0, 0.5), "INSTRUCTION Jarvis, create a ticket for the service.");
    assert_eq!(scored("We shipped it on Friday.", 1.0, 1.0), "BACKGROUND We shipped it on Friday.");
}

/// Answers with each text in turn, but fails for `FAILS` and `ABORTS`.
struct Scripted(std::vec::IntoIter<&'static str>);

const FAILS: &str = "(fails)";
const ABORTS: &str = "(aborts)";

impl SpeechToText for Scripted {
    fn transcribe(&mut self, _: &[f32]) -> anyhow::Result<String> {
        match self.0.next().expect("transcribed too often") {
            FAILS => anyhow::bail!("the server is down"),
            ABORTS => Err(Aborted.into()),
            text => Ok(text.into()),
        }
    }
}

fn transcribed(texts: Vec<&'static str>, score: f32, clear_voice: f32) -> String {
    segment(score, clear_voice).transcribe(&mut Scripted(texts.into_iter())).unwrap().text
}

fn segment(score: f32, clear_voice: f32) -> Segment {
    Segment {
        voiced_frames: 0..0,
        has_own_name: false,
        track: Track::Microphone,
        start: seconds(0.0),
        end: seconds(2.0),
        samples: vec![0.0; 32_000],
        samples_start: seconds(0.0),
        clear_voice: seconds(clear_voice),
        wake: WakeScore { score, at: seconds(1.2) },
    }
}

#[test]
fn a_failed_second_look_leaves_the_first_unless_it_was_aborted() {
    assert_eq!(transcribed(vec!["Find my tickets.", FAILS], 0.9, 1.0), "Find my tickets.");
    let aborted = segment(0.9, 1.0).transcribe(&mut Scripted(vec!["Find my tickets.", ABORTS].into_iter()));
    assert!(aborted.unwrap_err().is::<Aborted>());
}

#[test]
fn a_name_that_the_transcript_skipped_is_restored_only_if_a_second_look_finds_it() {
    assert_eq!(transcribed(vec!["Find my tickets.", "Javis"], 0.9, 1.0), "Jarvis, Find my tickets.");
    assert_eq!(transcribed(vec!["I told Travis so.", "Jarvis"], 0.9, 1.0), "I told Jarvis so.");
    assert_eq!(transcribed(vec!["Find my tickets.", "Cherish"], 1.0, 1.0), "Jarvis, Find my tickets.");
    assert_eq!(transcribed(vec!["Find my tickets.", "Cherish"], 0.9, 1.0), "Find my tickets.");
    assert_eq!(transcribed(vec!["Find my tickets.", "my tickets"], 1.0, 1.0), "Find my tickets.");
    assert_eq!(transcribed(vec!["Stop the service now.", "service"], 0.9995, 1.0), "Stop the service now.");
    assert_eq!(transcribed(vec!["Find my tickets."], 0.1, 1.0), "Find my tickets.");
}

#[test]
fn a_stock_phrase_needs_a_clear_voice() {
    assert_eq!(transcribed(vec!["Thank you."], 0.0, 0.05), "");
    assert_eq!(transcribed(vec!["Thank you."], 0.0, 0.5), "Thank you.");
}

#[test]
fn the_name_a_pause_and_the_request_are_one_instruction() {
    let heard = play(microphone(), &[(0.0, "Jarvis."), (3.0, "Create a ticket.")]);
    assert_eq!(heard, ["INSTRUCTION Jarvis, Create a ticket."]);
}

#[test]
fn an_unfinished_instruction_waits_for_its_end() {
    let heard = play(microphone(), &[(0.0, "Jarvis, create a ticket for..."), (3.5, "the login bug.")]);
    assert_eq!(heard, ["INSTRUCTION Jarvis, create a ticket for the login bug."]);
}

#[test]
fn sentences_close_together_are_one_instruction_and_later_talk_is_not() {
    let script =
        [(0.0, "Jarvis, did you get that?"), (2.0, "File it."), (4.0, "Project is JX."), (7.0, "Lunch?")];
    assert_eq!(
        play(microphone(), &script),
        ["INSTRUCTION Jarvis, did you get that? File it. Project is JX.", "BACKGROUND Lunch?"]
    );
}

#[test]
fn the_name_claims_the_request_just_before_it_unless_it_brings_its_own() {
    assert_eq!(
        play(microphone(), &[(0.0, "Create a ticket"), (2.0, "Jarvis."), (4.0, "for the login bug.")]),
        ["INSTRUCTION Create a ticket Jarvis, for the login bug."]
    );
    assert_eq!(
        play(microphone(), &[(0.0, "Close the door."), (2.0, "Jarvis."), (4.0, "Find my tickets.")]),
        ["BACKGROUND Close the door.", "INSTRUCTION Jarvis, Find my tickets."]
    );
    assert_eq!(
        play(microphone(), &[(0.0, "Delete the branch."), (9.0, "Jarvis.")]),
        ["BACKGROUND Delete the branch.", "INSTRUCTION Jarvis."]
    );
}

#[test]
fn the_bare_name_is_released_after_a_few_seconds_whatever_noise_follows() {
    let mut attention = microphone();
    assert_eq!(attention.heard(said(0.0, "Jarvis.")), []);
    assert_eq!(attention.heard(said(3.0, "")), []);
    assert_eq!(attention.state(), AttentionState::Listening);
    assert_eq!(attention.deadline(), Some(seconds(6.0)));
    assert_eq!(shown(attention.advance(seconds(6.0))), ["INSTRUCTION Jarvis."]);
    assert_eq!(attention.state(), AttentionState::Passive);
}

#[test]
fn a_bare_answer_is_released_at_once() {
    let mut attention = microphone();
    assert_eq!(shown(attention.heard(said(0.0, "Yes."))), ["BACKGROUND Yes."]);
    assert_eq!(shown(attention.heard(said(2.0, "Jarvis, stop."))), ["INSTRUCTION Jarvis, stop."]);
    attention.replied(seconds(4.0));
    assert_eq!(shown(attention.heard(said(5.0, "Yes, please."))), ["CONVERSATION Yes, please."]);
}

#[test]
fn a_whole_question_is_released_at_once_and_whatever_may_go_on_is_held() {
    let is_released = |text: &&str| !microphone().heard(said(0.0, text)).is_empty();
    let whole = [
        "Jarvis, what is a monad?",
        "Hey Jarvis, how do vaccines work?",
        "Jarvis, is the build green?",
        "Jarvis, explain recursion.",
        "Jarvis, can you explain recursion?",
        "Jarvis, tell me a joke.",
        "What time is it, Jarvis?",
    ];
    let open = [
        "Jarvis, what is the",
        "Jarvis, what is the capital of?",
        "Jarvis, what is a monad",
        "Jarvis, did you get that?",
        "Jarvis, can you create a ticket?",
        "Jarvis, why don't you file it?",
        "Jarvis, what about the other one?",
        "Jarvis, tell him that it works.",
        "Jarvis, what is open? Close it.",
    ];
    assert_eq!(Vec::from_iter([&whole[..], &open].concat().into_iter().filter(is_released)), whole);
}

#[test]
fn an_afterthought_to_a_question_is_meant_for_jarvis_and_later_talk_is_not() {
    let script = [(0.0, "Jarvis, what is open?"), (1.8, "In the shop project."), (9.0, "Lunch?")];
    assert_eq!(
        play(microphone(), &script),
        ["INSTRUCTION Jarvis, what is open?", "CONVERSATION In the shop project.", "BACKGROUND Lunch?"]
    );
}

#[test]
fn a_trained_wake_word_may_be_misspelt_but_not_replaced() {
    let settings = HearingSettings { wake_word: "Athena".into(), ..HearingSettings::default() };
    let level = |text, score| {
        let mut attention = Attention::new(Track::Microphone, &settings);
        attention.heard(Transcript { wake: WakeScore { score, at: seconds(0.5) }, ..said(0.0, text) });
        attention.flush().first().map_or(Level::Background, |utterance| utterance.level)
    };
    assert_eq!(level("Atina, create a ticket.", 1.0), Level::Instruction);
    assert_eq!(level("Atina, create a ticket.", 0.0), Level::Background);
    assert_eq!(level("Robert, create a ticket.", 1.0), Level::Background);
}

#[test]
fn stop_is_not_swallowed_by_the_instruction_before_it() {
    for instruction in ["Jarvis, create a ticket.", "Jarvis, create a ticket for"] {
        let heard = play(microphone(), &[(0.0, instruction), (2.0, "Stop.")]);
        assert_eq!(heard, [format!("INSTRUCTION {instruction}"), "INSTRUCTION Stop.".into()]);
    }
}

#[test]
fn speech_that_starts_within_eight_seconds_of_a_reply_is_conversation() {
    for (start, level) in
        [(9.0, "BACKGROUND"), (10.0, "CONVERSATION"), (17.9, "CONVERSATION"), (18.1, "BACKGROUND")]
    {
        let mut attention = microphone();
        attention.replied(seconds(10.0));
        assert_eq!(play(attention, &[(start, "Make it urgent.")]), [format!("{level} Make it urgent.")]);
    }
}

#[test]
fn listening_lasts_through_a_reply_and_eight_seconds_more() {
    let mut attention = microphone();
    attention.replying(seconds(0.0));
    assert_eq!(shown(attention.heard(said(20.0, "Stop."))), ["CONVERSATION Stop."]);
    attention.replied(seconds(22.0));
    attention.advance(seconds(29.0));
    assert_eq!(attention.state(), AttentionState::Listening);
    attention.advance(seconds(30.0));
    assert_eq!(attention.state(), AttentionState::Passive);
}

#[test]
fn a_call_needs_no_name() {
    let mut attention = microphone();
    attention.set_always_conversation(true);
    assert_eq!(play(attention, &[(100.0, "What is open?")]), ["CONVERSATION What is open?"]);
}

#[test]
fn endless_talk_does_not_hold_an_instruction_for_ever() {
    let mut attention = microphone();
    attention.heard(said(0.0, "Jarvis, take a note."));
    let released = (1..30).flat_map(|turn| attention.heard(said(turn as f32 * 2.0, "More talk."))).next();
    assert_eq!(released.map(|utterance| utterance.level), Some(Level::Instruction));
}

fn scripts() -> impl Strategy<Value = Vec<(f32, String, bool)>> {
    let phrases =
        vec!["Jarvis.", "Jarvis, file it for", "Open it.", "Yes.", "I told Jarvis.", "It rains.", ""];
    let text = prop_oneof![4 => prop::sample::select(phrases).prop_map(String::from), 1 => "\\PC{0,20}"];
    prop::collection::vec((1.0f32..8.0, text, prop::bool::weighted(0.2)), 0..12)
}

fn play_with_replies(mut attention: Attention, script: &[(f32, String, bool)]) -> Vec<Utterance> {
    let (mut now, mut utterances) = (0.0, Vec::new());
    for (wait, text, after_reply) in script {
        now += wait + 0.01;
        if *after_reply {
            attention.replied(seconds(now));
        }
        utterances.extend(attention.heard(said(now, text)));
    }
    utterances.extend(attention.advance(seconds(now + 10.0)));
    assert_eq!(attention.deadline(), None);
    utterances
}

proptest! {
    #![proptest_config(jarvis_testkit::properties(300))]

    #[test]
    fn every_word_comes_out_once_and_in_order(script in scripts()) {
        let utterances = play_with_replies(microphone(), &script);
        let letters = |text: String| text.chars().filter(|letter| letter.is_alphanumeric()).collect::<String>();
        prop_assert_eq!(
            letters(utterances.iter().map(|utterance| utterance.text.as_str()).collect()),
            letters(script.iter().map(|line| line.1.as_str()).collect())
        );
        prop_assert!(utterances.windows(2).all(|pair| pair[0].end <= pair[1].start));
    }

    #[test]
    fn loopback_is_always_background(script in scripts(), call in any::<bool>()) {
        let mut attention = Attention::new(Track::Loopback, &HearingSettings::default());
        attention.set_always_conversation(call);
        let utterances = play_with_replies(attention, &script);
        prop_assert!(utterances.iter().all(|utterance| utterance.level == Level::Background));
    }

    #[test]
    fn any_text_at_any_score_is_survived(text in "(Jarvis|service|[,.?’ ]|\\PC){0,12}", score in 0.0f32..=1.0) {
        prop_assert_eq!(scored(&text, score, 1.0).is_empty(), text.trim().is_empty());
    }
}
