//! `say`, `transcribe` and `listen`, with files in place of devices.

use jarvis_audio::{SAMPLE_RATE, write_wav};

use crate::home::*;

#[tokio::test]
async fn transcribe_hears_what_say_wrote_and_goes_on_past_bad_files() {
    let home = Home::new().await;
    home.run(&["say", "The weather is very nice today.", "--to", "said.wav"]).await.succeeded();
    record(&home.path("wake.wav"), USER, &["Jarvis, what is the weather like today?"]).await;
    write_wav(&home.path("silent.wav"), &[0.0; 32_000], SAMPLE_RATE).unwrap();
    home.write("empty.wav", "");
    home.write("broken.mp3", "This is not sound. ".repeat(100));
    let files = ["empty.wav", "said.wav", "broken.mp3", "wake.wav", "absent.flac", "silent.wav"];

    let run = home.run(&[&["transcribe", "--json"], &files[..]].concat()).await.failed(&["3 of 6"]);

    assert_eq!(run.column("file"), files);
    let [empty, said, broken, wake, absent, silent] = &run.json()[..] else { unreachable!() };
    assert_has(empty["error"].as_str().unwrap(), &["empty.wav", "is empty"]);
    assert_has(broken["error"].as_str().unwrap(), &["broken.mp3", "convert it"]);
    assert_has(absent["error"].as_str().unwrap(), &["absent.flac", "check the path"]);
    for (heard, is_addressed) in [(said, false), (wake, true)] {
        assert_has(&heard["text"].as_str().unwrap().to_lowercase(), &["weather", "today"]);
        assert_eq!(heard["wake"], is_addressed);
        assert_eq!(heard["utterances"].as_array().unwrap().len(), 1);
    }
    assert!(silent["text"] == "" && silent["wake"] == false, "{silent}");
    assert!(!home.path("jarvis.db").exists(), "transcribing needs no Core");
}

#[tokio::test]
async fn say_explains_why_it_cannot() {
    let home = Home::new().await;
    home.run(&["say", " ", "--to", "said.wav"]).await.failed(&["no words"]);
    home.run(&["say", "Hello", "--to", "absent/said.wav"]).await.failed(&["absent/said.wav"]);
    // Elsewhere the speaker cannot be taken away.
    if cfg!(target_os = "linux") {
        home.run(&["say", "Hello"]).await.failed(&["speaker", "--to"]);
    }
}

#[tokio::test]
async fn listen_turns_recordings_into_a_ticket_and_a_spoken_reply() {
    let home = Home::new().await;
    home.configure("[tickets]\nproject = \"JX\"");
    record(&home.path("colleague.wav"), COLLEAGUE, &MEETING[1..3]).await;
    record(&home.path("user.wav"), USER, &["Jarvis, create a ticket for the bug he described."]).await;

    let arguments = ["listen", "colleague.wav", "user.wav", "--speak-to", "reply.wav", "--json"];
    let run = home.run(&arguments).await.succeeded();

    let mut heard: Vec<_> = run.column("role").into_iter().zip(run.column("level")).collect();
    heard.dedup();
    let heard: Vec<_> = heard.iter().map(|(role, level)| format!("{role} {level}")).collect();
    assert_eq!(heard, ["user BACKGROUND", "user INSTRUCTION", "tool CONVERSATION", "assistant CONVERSATION"]);
    assert_has(run.column("text").last().unwrap(), &["Done", "JX-1"]);
    assert_has(&only(home.tickets()).to_lowercase(), &["button stops working"]);
    let reply = only(home.run(&["transcribe", "reply.wav", "--json"]).await.succeeded().column("text"));
    assert_has(&reply.to_lowercase(), &["ticket"]);
}

#[tokio::test]
async fn listen_reports_a_bad_file_and_keeps_what_the_others_hold() {
    let home = Home::new().await;
    record(&home.path("good.wav"), COLLEAGUE, &MEETING[2..3]).await;
    home.write("empty.wav", "");

    home.run(&["listen", "good.wav", "--speak-to", "./good.wav"]).await.failed(&["overwrite"]);
    let run =
        home.run(&["listen", "empty.wav", "good.wav", "--json"]).await.failed(&["empty.wav", "is empty"]);

    assert_has(&run.column("text").join(" "), &["stops working"]);
    assert_eq!(home.run(&["sessions", "show", "--json"]).await.json(), run.json());
}

#[tokio::test]
async fn wake_train_refuses_what_it_cannot_learn_from() {
    let home = Home::new().await;
    write_wav(&home.path("silent.wav"), &[0.0; 32_000], SAMPLE_RATE).unwrap();
    record(
        &home.path("long.wav"),
        USER,
        &["Athena is the name that I would like you to answer to from now on."],
    )
    .await;

    home.run(&["wake", "train", "jarvis"]).await.failed(&["knows that name"]);
    home.run(&["wake", "train", "../Athena"]).await.failed(&["one word"]);
    home.run(&["wake", "train", "Athena", "absent.wav"]).await.failed(&["absent.wav"]);
    home.run(&["wake", "train", "Athena", "silent.wav"]).await.failed(&["silent.wav holds no word"]);
    home.run(&["wake", "train", "Athena", "long.wav"]).await.failed(&["long.wav holds more than a name"]);
    assert!(!home.path("wake").exists());
}
