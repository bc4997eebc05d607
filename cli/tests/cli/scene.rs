//! The first scene with every part real: audio devices, Whisper, the default language model and
//! mcp-atlassian. Only Jira is a stand-in.

use std::fs;

use jarvis_protocol::*;
use jarvis_testkit::{LoopbackJira, VirtualAudio, eventually, has_mcp_atlassian};
use nix::sys::signal::Signal;
use tokio::task::block_in_place;

use crate::home::*;

const INSTRUCTION: &str = "Jarvis, did you get that? Create a ticket for the bug he described. Project is J-X, use our standard template.";

#[tokio::test(flavor = "multi_thread")]
async fn a_bug_heard_in_a_call_becomes_one_jira_ticket_and_a_spoken_answer() {
    if !VirtualAudio::is_supported() || !has_mcp_atlassian() {
        return;
    }
    let mut home = Home::alone().await;
    let (colleague, user, speaker) = (home.path("call.wav"), home.path("user.wav"), home.path("speaker.wav"));
    record(&colleague, COLLEAGUE, &MEETING).await;
    record(&user, USER, &[INSTRUCTION]).await;
    // Jarvis cannot know this number except from Jira's answer.
    let jira = LoopbackJira::with_projects(&["JX"], 100 + std::process::id() as usize % 900).await;
    let audio = VirtualAudio::start().unwrap();
    home.env.extend(audio.env());
    home.configure("[hearing]\nloopback = true");
    home.import(&jira.mcp_config()).await;
    let up = home.start(&["up", "--json"]);
    for device in ["[microphone: ", "[system loopback: ", "[speaker: "] {
        up.notes(device).await;
    }

    block_in_place(|| audio.play_through_speaker(&colleague)).unwrap();
    block_in_place(|| audio.play_into_microphone(&user)).unwrap();
    let recording = audio.record_speaker(&speaker).unwrap();
    up.prints("\"role\":\"assistant\"").await;
    // Past its header, a WAV file of silence is all zeros.
    let sounding = || fs::read(&speaker).unwrap().iter().skip(1024).filter(|byte| **byte != 0).count();
    eventually("a second of sound from the speaker", async || (sounding() > 24_000).then_some(())).await;
    drop(recording);
    let run = up.end_with(Signal::SIGTERM).await.succeeded();

    let messages: Vec<Message> =
        run.json().into_iter().map(|line| serde_json::from_value(line).unwrap()).collect();
    let transcript: Vec<String> =
        messages.iter().map(|said| format!("{}: {}", said.level, said.text)).collect();
    println!("{transcript:#?}\n{:#?}\n{}", jira.issues(), run.stderr);
    let issue = only(jira.issues());
    assert_eq!(jira.create_requests(), 1);
    let ticket = format!("{} {}", issue.summary, issue.description).to_lowercase();
    assert_has(&ticket, &["button stops working", "safari"]);
    assert!(!ticket.contains("weekend") && !ticket.contains("kids"), "{ticket}");

    let reply = only(messages.iter().filter(|message| message.role == Role::Assistant).collect());
    assert_has(&reply.text, &["Done", &issue.key]);
    assert_eq!(reply.link_type, LinkType::Voice);
    let heard_on = |track| {
        messages
            .iter()
            .filter(move |message| message.capture.as_ref().is_some_and(|heard| heard.track == track))
    };
    assert!(heard_on(Track::Loopback).all(|line| line.level == Level::Background));
    assert!(heard_on(Track::Loopback).any(|line| line.text.contains("Safari")));
    assert!(!heard_on(Track::Microphone).any(|line| line.text.contains("Safari")));
}
