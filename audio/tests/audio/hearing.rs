//! Synthesised speech through the real models.

use std::{
    f32::consts::TAU,
    path::PathBuf,
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use jarvis_audio::{
    Aborted, Attention, Hearing, HearingSettings, Listener, Piper, Recording, Resampler, SAMPLE_RATE,
    SpeechToText, TextToSpeech, Whisper, duration_of, write_wav,
};
use jarvis_protocol::{Level, Track};
use jarvis_providers::Models;
use ort::environment::Environment;

struct Parts {
    environment: Environment,
    front_end: PathBuf,
    whisper: PathBuf,
    voices: Vec<Piper>,
    settings: HearingSettings,
}

static PARTS: LazyLock<Parts> = LazyLock::new(|| {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let models = Models::new().unwrap();
        // One thread each, since tests run side by side.
        let settings = HearingSettings { threads: 1, ..HearingSettings::default() };
        let environment = models.onnx_environment().await.unwrap();
        let mut voices = Vec::new();
        for name in ["en_US-ljspeech-medium", "en_US-john-medium"] {
            voices.push(Piper::load(&environment, &models.voice(name).await.unwrap()).unwrap().repeatable());
        }
        let front_end = models.wake_front_end().await.unwrap();
        let whisper = models.whisper(&settings.speech_model).await.unwrap();
        Parts { environment, front_end, whisper, voices, settings }
    })
});

fn listener(track: Track) -> Listener {
    Listener::new(&PARTS.environment, &PARTS.front_end, track, &PARTS.settings).unwrap()
}

pub fn whisper() -> Whisper {
    Whisper::load(&PARTS.whisper, &PARTS.settings).unwrap()
}

fn hearing(track: Track) -> Hearing {
    hearing_with(track, whisper())
}

pub fn hearing_with(track: Track, whisper: Whisper) -> Hearing {
    Hearing::new(listener(track), whisper, Attention::new(track, &PARTS.settings))
}

pub fn say(voice: usize, text: &str) -> Vec<f32> {
    let voice = &PARTS.voices[voice];
    Resampler::convert(&voice.synthesize(text).unwrap(), voice.sample_rate(), SAMPLE_RATE).unwrap()
}

pub fn pause(seconds: f32) -> Vec<f32> {
    vec![0.0; (seconds * SAMPLE_RATE as f32) as usize]
}

fn hear(parts: &[Vec<f32>]) -> Recording {
    hearing(Track::Microphone).hear_samples(&parts.concat()).unwrap()
}

#[track_caller]
fn assert_one(heard: &Recording, level: Level, phrases: &[&str]) {
    assert!(matches!(&heard.utterances[..], [only] if only.level == level), "{heard:#?}");
    assert_eq!(heard.wake, level == Level::Instruction);
    assert!(phrases.iter().all(|phrase| heard.text.to_lowercase().contains(phrase)), "{:?}", heard.text);
}

#[test]
fn a_minute_of_silence_hum_or_clatter_gives_no_text() {
    let mut rng = fastrand::Rng::with_seed(1);
    let times = || (0..60 * SAMPLE_RATE).map(|at| at as f32 / SAMPLE_RATE as f32);
    let hum = times().map(|time| (time * 50.0 * TAU).sin() * 0.2 + (time * 150.0 * TAU).sin() * 0.1);
    let clatter = times().map(|time| {
        let ring = (time * (1800.0 + time.floor() * 37.0) * TAU).sin();
        (ring + rng.f32() - 0.5) * 0.5 * (-(time % 0.7) * 15.0).exp() + (rng.f32() - 0.5) * 0.02
    });
    let mut hearing = hearing(Track::Microphone);
    for samples in [pause(60.0), hum.collect(), clatter.collect(), vec![f32::NAN; 16_000]] {
        assert_eq!(hearing.hear_samples(&samples).unwrap().utterances, []);
    }
}

#[test]
fn another_language_is_written_in_that_language() {
    let file = tempfile::Builder::new().suffix(".wav").tempfile().unwrap();
    let mut espeak = std::process::Command::new("espeak-ng");
    espeak.args(["-v", "de", "-s", "130", "-w"]).arg(file.path()).arg("Guten Morgen. Ich habe eine Frage.");
    assert!(espeak.status().unwrap().success());
    let samples = jarvis_audio::AudioFile::read(file.path()).unwrap();
    let settings = |language: &str| HearingSettings { language: language.into(), ..PARTS.settings.clone() };

    let text = Whisper::load(&PARTS.whisper, &settings("de-DE")).unwrap().transcribe(&samples).unwrap();

    assert!(text.contains("Guten Morgen"), "{text}");
    assert_ne!(text, whisper().transcribe(&samples).unwrap());
    settings("German").validate().unwrap();
    assert!(settings("Klingon").validate().unwrap_err().to_string().contains("no language \"Klingon\""));
}

#[test]
fn real_dishes_give_no_text() {
    let Some(noise) = jarvis_testkit::shared_data("noise") else { return };
    let heard = hearing(Track::Microphone).hear_file(noise.join("doing_the_dishes.flac")).unwrap();
    assert_eq!(heard.utterances, []);
}

#[test]
fn the_name_first_or_last_gives_the_whole_instruction() {
    for voice in 0..2 {
        for text in ["Jarvis create a ticket.", "Create a ticket, Jarvis."] {
            assert_one(&hear(&[say(voice, text)]), Level::Instruction, &["jarvis", "create a ticket"]);
        }
    }
}

#[test]
fn the_name_a_two_second_pause_and_the_request_are_one_instruction() {
    let heard =
        hear(&[say(0, "Jarvis."), pause(2.0), say(0, "Create a ticket for the login bug."), pause(3.0)]);
    assert_one(&heard, Level::Instruction, &["jarvis", "create a ticket"]);
}

#[test]
fn a_one_second_pause_does_not_end_an_instruction() {
    let heard = hear(&[say(1, "Jarvis, create a ticket for"), pause(1.0), say(1, "the broken search page.")]);
    assert_one(&heard, Level::Instruction, &["create a ticket", "search page"]);
}

#[test]
fn three_sentences_with_breaths_between_are_one_instruction() {
    let heard = hear(&[
        say(0, "Jarvis, did you get that?"),
        pause(0.8),
        say(0, "Create a Jira ticket for the bug he described."),
        pause(0.8),
        say(0, "Project is JX, use our standard template."),
    ]);
    assert_one(&heard, Level::Instruction, &["did you get that", "ticket for the bug", "standard template"]);
}

#[test]
fn mentions_and_near_misses_are_background() {
    assert_one(&hear(&[say(0, "I told Jarvis about it yesterday.")]), Level::Background, &["told jarvis"]);
    assert_one(&hear(&[say(1, "Travis, create a ticket.")]), Level::Background, &["travis"]);
    assert_one(&hear(&[say(0, "Please restart the service.")]), Level::Background, &["service"]);
}

#[test]
fn a_command_on_the_loopback_track_is_background() {
    let heard = hearing(Track::Loopback).hear_samples(&say(1, "Jarvis, delete the branch.")).unwrap();
    assert_one(&heard, Level::Background, &["the branch"]);
}

#[test]
fn a_bare_yes_after_a_reply_comes_out_at_the_endpoint() {
    let mut hearing = hearing(Track::Microphone);
    hearing.attention().replied(Duration::ZERO);
    let heard = hearing.feed(Duration::ZERO, &[pause(1.0), say(1, "Yes."), pause(0.9)].concat()).unwrap();
    let [yes] = &heard[..] else { panic!("{heard:?}") };
    assert_eq!(yes.level, Level::Conversation);
    assert!(yes.text.to_lowercase().starts_with("yes"), "{yes:?}");
}

#[test]
fn a_broken_file_leaves_nothing_behind_for_the_next() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut hearing = hearing(Track::Microphone);
    write_wav(file.path(), &say(0, "Jarvis, delete the old release branch."), SAMPLE_RATE).unwrap();
    file.as_file().set_len(40_000).unwrap();
    assert!(hearing.hear_file(file.path()).unwrap_err().to_string().contains("truncated"));

    let speech = Resampler::convert(&say(0, "The release is on Friday."), SAMPLE_RATE, 44_100).unwrap();
    write_wav(file.path(), &speech, 44_100).unwrap();
    assert_one(&hearing.hear_file(file.path()).unwrap(), Level::Background, &["friday"]);
}

#[test]
fn the_classifier_alone_knows_the_name_in_both_voices() {
    let mut listener = listener(Track::Microphone);
    let mut score = |voice, text| {
        let segments = listener.feed(Duration::ZERO, &[say(voice, text), pause(1.0)].concat()).unwrap();
        segments.iter().map(|segment| segment.wake.score).fold(0.0, f32::max)
    };
    for voice in 0..2 {
        assert!(score(voice, "Jarvis, how many bugs are left?") > 0.9);
        assert!(score(voice, "How many bugs are left?") < 0.05);
    }
}

#[test]
fn a_gap_ends_the_speech_and_later_times_follow_the_timeline() {
    let speech = say(0, "The release moved to Monday morning.");
    let mut listener = listener(Track::Microphone);
    let (first, second) = (Duration::from_secs(100), Duration::from_secs(3700));
    assert!(listener.feed(first, &speech[..20_000]).unwrap().is_empty());
    assert!(listener.speech_since().is_some_and(|since| since - first < Duration::from_millis(400)));

    let segments = listener.feed(second, &[&speech[..], &pause(1.0)].concat()).unwrap();
    let [before, after] = &segments[..] else { panic!("{} segments", segments.len()) };
    assert!(before.start >= first && before.end <= first + duration_of(20_000));
    assert!(after.start >= second && after.end <= second + duration_of(speech.len() + 8000));
    assert_eq!(listener.speech_since(), None);
}

#[test]
fn a_monologue_is_cut_into_segments_that_whisper_can_take() {
    let speech = say(1, "We went through every open report and found the same fault.").repeat(15);
    assert!(duration_of(speech.len()) > Duration::from_secs(35));
    let mut listener = listener(Track::Microphone);
    let mut segments = listener.feed(Duration::ZERO, &speech).unwrap();
    segments.extend(listener.flush().unwrap());
    assert!(segments.iter().all(|segment| duration_of(segment.samples.len()) < Duration::from_secs(30)));
    let kept: usize = segments.iter().map(|segment| segment.samples.len()).sum();
    assert!(speech.len() - kept < 8000, "{kept} of {} samples", speech.len());
}

#[test]
fn whisper_can_be_aborted_and_then_works_again() {
    let (mut whisper, speech, done) = (whisper(), say(0, "Good morning."), AtomicBool::new(false));
    let handle = whisper.abort_handle();
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                handle.abort();
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        let outcome = whisper.transcribe(&speech);
        done.store(true, Ordering::Relaxed);
        outcome
    });
    assert!(outcome.unwrap_err().is::<Aborted>());
    assert!(whisper.transcribe(&speech).unwrap().contains("morning"));
    assert_eq!(whisper.transcribe(&pause(2.0)).unwrap(), "");
}

#[test]
fn a_broken_model_or_setting_is_refused_with_the_remedy() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("silero_vad.onnx");
    std::fs::write(&path, "not a model").unwrap();
    let refusals = [
        Whisper::load(&path, &PARTS.settings).err(),
        Listener::new(&PARTS.environment, folder.path(), Track::Microphone, &PARTS.settings).err(),
    ];
    assert!(
        refusals
            .into_iter()
            .all(|error| error.is_some_and(|error| error.to_string().contains("jarvis setup")))
    );
    let hasty = HearingSettings { silence_ms: 100, ..HearingSettings::default() };
    assert_eq!(hasty.validate().unwrap_err().to_string(), "silence_ms is 100; set it from 500 to 800");
}

#[test]
fn an_unloaded_whisper_reads_its_file_again_at_the_next_word() {
    let (folder, idle) = (tempfile::tempdir().unwrap(), Duration::from_millis(100));
    let link = folder.path().join("model.bin");
    let place = || std::os::unix::fs::symlink(&PARTS.whisper, &link).unwrap();
    let speech = say(0, "The release is on Friday.");
    place();
    let mut whisper =
        jarvis_audio::UnloadingWhisper::load(link.clone(), PARTS.settings.clone(), idle).unwrap();
    std::fs::remove_file(&link).unwrap();
    let mut later = (1..6).map(|round| {
        std::thread::sleep(idle * 3 * round);
        whisper.transcribe(&speech)
    });
    assert!(later.any(|heard| heard.is_err()), "it never left memory");
    place();
    assert!(whisper.transcribe(&speech).unwrap().contains("Friday"));
}
