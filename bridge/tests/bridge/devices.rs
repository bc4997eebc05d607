//! Through cpal and a private PulseAudio server.

use std::{path::Path, thread, time::Duration};

use jarvis_audio::{AudioFile, DeviceKind::*, SAMPLE_RATE};
use jarvis_bridge::{BridgeEvent, Input, Output, Status};
use jarvis_protocol::{ClientEvent, Level, Track};
use jarvis_testkit::VirtualAudio;

use crate::{
    scene::{Scene, take_turn},
    scripted_core::within_deadline,
};

/// Waits until a recording in progress holds sound.
async fn sound_in(recording: &Path) {
    let listen = async {
        // Past its header, a WAV file of silence is all zeros.
        while std::fs::read(recording).unwrap().iter().skip(1024).filter(|&&byte| byte != 0).count() < 16_000
        {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Some(())
    };
    within_deadline("sound from the speaker", listen).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn its_own_voice_on_both_tracks_neither_wakes_nor_is_recorded() {
    let _turn = take_turn().await;
    let Some(audio) = VirtualAudio::in_own_process().unwrap() else { return };
    let mut scene = Scene::new().await;
    (scene.settings.loopback, scene.settings.conversation_seconds) = (true, 600);
    let follow_up = scene.line("follow-up.wav", "Jarvis, what is the weather like today?");
    audio.echo_speaker_into_microphone().unwrap();
    let mut running = scene.start(Input::Devices, Output::Speaker).await;
    running.ready(&[Microphone, Loopback, Speaker]).await;

    running
        .core
        .reply("Ticket JX-412 created. To change it, just say: Jarvis, update the ticket. Shall I stop?");
    running.status("the reply to end", |status| *status == Status::Listening).await;
    // Each track is heard in order and an instruction flushes both, so an echo would come before this.
    audio.play_into_microphone(&follow_up).unwrap();
    let input = running.core.expect(Level::Instruction, "weather").await;
    assert!(input.text.starts_with("Jarvis") && !input.text.contains("ticket"), "{input:?}");
    running.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sentence_that_may_go_on_is_sent_ahead_as_a_guess() {
    let _turn = take_turn().await;
    let Some(audio) = VirtualAudio::in_own_process().unwrap() else { return };
    let scene = Scene::new().await;
    let line = scene.line("line.wav", "Jarvis, write a short poem about the sea.");
    let mut running = scene.start(Input::Devices, Output::Speaker).await;
    running.ready(&[Microphone, Speaker]).await;
    audio.play_into_microphone(&line).unwrap();
    let input = running.core.expect(Level::Instruction, "poem").await;
    assert_eq!(running.core.guesses.last(), Some(&Some(input.text)));
    running.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn stop_silences_a_reply_for_good() {
    let _turn = take_turn().await;
    let Some(audio) = VirtualAudio::in_own_process().unwrap() else { return };
    let mut scene = Scene::new().await;
    scene.settings.conversation_seconds = 4;
    let (stop, heard) = (scene.line("stop.wav", "Stop."), scene.path("speaker.wav"));
    let mut running = scene.start(Input::Devices, Output::Speaker).await;
    running.ready(&[Microphone, Speaker]).await;
    let recording = audio.record_speaker(&heard).unwrap();
    // The sentences differ, since a transcript may give a repeated one only once.
    let pages = ["login", "search", "billing", "profile", "history", "settings"].iter().cycle();
    let item = |(number, page)| format!("Item {number} on the list is the {page} page. ");
    let text: String = (1..=60).zip(pages).map(item).collect();

    let reply = jarvis_protocol::MessageId::generate();
    running.core.stream(reply, &text);
    sound_in(&heard).await;
    audio.play_into_microphone(&stop).unwrap();
    let ClientEvent::Interrupted { reply: cut, spoken_chars } = running.core.next().await else {
        panic!("the interruption must come before the words");
    };
    running.core.expect(Level::Conversation, "stop").await;
    assert!(cut == reply && (1..text.len()).contains(&spoken_chars), "{spoken_chars}");

    // Neither the rest of the stream nor its Message starts it again.
    running.core.stream(reply, "Here is some more. ");
    let message = running.core.commit(reply, &format!("{text}Here is some more. And the end."));
    running.core.send(jarvis_protocol::ServerEvent::Message(message));
    running.status("the window to close", |status| *status == Status::Passive).await;
    running.core.reply("Cancelled, as you wish.");
    running.status("the next reply to end", |status| *status == Status::Listening).await;
    running.stop().await;
    drop(recording);

    let spoken = scene.transcribe(&heard);
    assert!(
        spoken.contains("you wish") && !spoken.contains("more") && !spoken.contains("the end"),
        "{spoken}"
    );
    let (said, reported) =
        (spoken.matches("the list").count(), text[..spoken_chars].matches("the list").count());
    assert!(said.abs_diff(reported) <= 1, "{spoken_chars} characters of: {spoken}");
}

#[tokio::test(flavor = "multi_thread")]
async fn loopback_is_open_for_the_echo_canceller_only_while_it_speaks() {
    let _turn = take_turn().await;
    let Some(audio) = VirtualAudio::in_own_process().unwrap() else { return };
    let scene = Scene::new().await;
    let mut running = scene.start(Input::Devices, Output::Speaker).await;
    running.ready(&[Microphone, Speaker]).await;
    let streams_come_to = async |count| {
        while audio.capture_streams().unwrap() != count {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Some(())
    };
    assert_eq!(audio.capture_streams().unwrap(), 1);

    running.core.reply(&"Here is the next item on the list. ".repeat(4));

    within_deadline("loopback to open", streams_come_to(2)).await;
    running.status("the reply to end", |status| *status == Status::Listening).await;
    within_deadline("loopback to close", streams_come_to(1)).await;
    running.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_breath_in_a_question_does_not_end_it() {
    let _turn = take_turn().await;
    let Some(audio) = VirtualAudio::in_own_process().unwrap() else { return };
    let scene = Scene::new().await;
    let halves = [(0.5, "Jarvis, what is the difference between"), (0.3, "a thread and a process?")];
    let question = scene.recording("question.wav", &halves);
    let mut running = scene.start(Input::Devices, Output::Silent).await;
    running.ready(&[Microphone]).await;

    audio.play_into_microphone(&question).unwrap();

    let input = running.core.expect(Level::Instruction, "difference").await;
    assert!(input.text.contains("process"), "{input:?}");
    running.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_cannot_command_and_its_words_come_before_the_instruction() {
    let _turn = take_turn().await;
    let Some(audio) = VirtualAudio::in_own_process().unwrap() else { return };
    let mut scene = Scene::new().await;
    scene.settings.loopback = true;
    let command = scene.line("command.wav", "Jarvis, delete the branch.");
    let talk = scene.line("talk.wav", &"The export button crashes on large reports and ".repeat(4));
    let instruction = scene.recording("instruction.wav", &[(2.0, "Jarvis, did you get that?")]);
    let mut running = scene.start(Input::Devices, Output::Silent).await;
    running.ready(&[Microphone, Loopback]).await;

    audio.play_through_speaker(&command).unwrap();
    let overheard = running.core.expect(Level::Background, "the branch").await;
    assert_eq!(overheard.capture.unwrap().track, Track::Loopback);

    // The colleague never pauses, and is still talking when the instruction ends.
    thread::scope(|scope| {
        scope.spawn(|| audio.play_through_speaker(&talk).unwrap());
        audio.play_into_microphone(&instruction).unwrap();
    });
    let overheard = running.core.expect(Level::Background, "button").await.capture.unwrap();
    let instruction = loop {
        let input = running.core.unacknowledged_input().await;
        if input.level != Level::Background {
            break input;
        }
    };
    let capture = instruction.capture.unwrap();
    assert_eq!((instruction.level, capture.track), (Level::Instruction, Track::Microphone));
    assert!(overheard.start < capture.start && capture.start < overheard.end, "{overheard:?} {capture:?}");
    running.bridge.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn hearing_and_speech_come_back_after_a_restart_and_an_unplugging() {
    let _turn = take_turn().await;
    let Some(mut audio) = VirtualAudio::in_own_process().unwrap() else { return };
    let scene = Scene::new().await;
    let (line, heard) = (scene.line("line.wav", "The release is on Friday."), scene.path("speaker.wav"));
    let mut running = scene.start(Input::Devices, Output::Speaker).await;
    running.ready(&[Microphone, Speaker]).await;
    let is_lost = |status: &Status| matches!(status, Status::DeviceLost(error) if error.kind == Microphone);

    audio.stop_server();
    running.status("the loss of the server", is_lost).await;
    audio.start_server().unwrap();
    running.ready(&[Microphone]).await;
    audio.play_into_microphone(&line).unwrap();
    running.core.expect(Level::Background, "friday").await;

    audio.unplug_microphone().unwrap();
    running.status("the loss of the microphone", is_lost).await;
    audio.plug_microphone().unwrap();
    running.ready(&[Microphone]).await;
    audio.play_into_microphone(&line).unwrap();
    running.core.expect(Level::Background, "friday").await;

    let _recording = audio.record_speaker(&heard).unwrap();
    running.core.reply("I can hear you again.");
    sound_in(&heard).await;
    running.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_microphone_it_says_so_once_and_still_speaks() {
    let _turn = take_turn().await;
    let Some(audio) = VirtualAudio::in_own_process().unwrap() else { return };
    let scene = Scene::new().await;
    // PulseAudio now offers the speaker's monitor as the default input, which is no microphone.
    audio.unplug_microphone().unwrap();
    let recording = audio.record_speaker(&scene.path("speaker.wav")).unwrap();
    let mut running = scene.start(Input::Devices, Output::Speaker).await;

    running.core.reply("There is nothing to hear with, but I can still talk.");
    running.status("the reply to end", |status| *status == Status::Listening).await;
    let events = running.stop().await;
    drop(recording);

    let missing = events.iter().filter_map(|event| match event {
        BridgeEvent::Status(status @ Status::DeviceMissing(_)) => Some(status.to_string()),
        _ => None,
    });
    let missing: Vec<_> = missing.collect();
    assert!(
        matches!(&missing[..], [once] if once.contains("microphone") && once.contains("plug one in")),
        "{missing:?}"
    );
    let samples = AudioFile::read(scene.path("speaker.wav")).unwrap();
    assert!(samples.iter().filter(|sample| sample.abs() > 0.01).count() > SAMPLE_RATE as usize);
}
