//! Rules, questions and their answers.

use std::fs;

use jarvis_local_tools::{Decision::*, Rule, Rules, Tool, visible};
use jarvis_protocol::{ConsentAnswer, Timestamp, ToolRequest, ToolResult};
use jarvis_testkit::{eventually, properties};
use jiff::SignedDuration;
use proptest::prelude::*;
use serde_json::json;

use crate::device::*;

fn count_a_run() -> ToolRequest {
    request("run_command", json!({ "command": "echo >>runs" }))
}

fn runs(device: &Device) -> usize {
    fs::read(device.path("runs")).unwrap_or_default().len()
}

async fn answered(tools: &Tools, person: &mut Person, request: ToolRequest, letter: &str) -> ToolResult {
    let (call, _) = tools.start(request);
    person.answer(letter).await;
    call.await.unwrap()
}

#[tokio::test]
async fn each_answer_lasts_as_long_as_it_says() {
    let device = Device::new();
    let (tools, mut person) = device.attended().await;
    let session = count_a_run().session;
    let in_session = || ToolRequest { session, ..count_a_run() };

    succeeded(answered(&tools, &mut person, in_session(), "y").await);
    not_sent(answered(&tools, &mut person, in_session(), "n").await, "refused on the device");
    succeeded(answered(&tools, &mut person, in_session(), "S ").await);
    succeeded(tools.send(in_session()).await);
    succeeded(answered(&tools, &mut person, count_a_run(), "a").await);
    succeeded(device.unattended().await.send(count_a_run()).await);

    Rules::new(&device.home(), &device.settings).forget(Tool::RunCommand).unwrap();
    not_sent(answered(&tools, &mut person, count_a_run(), "never").await, "jarvis consent allow run_command");
    not_sent(tools.send(in_session()).await, "never allowed");
    not_sent(device.attended().await.0.send(count_a_run()).await, "never allowed");

    assert_eq!(runs(&device), 5);
    let allowed =
        [AllowedOnce, Refused, AllowedForSession, AllowedEarlierInSession, AllowedAlways, AllowedByRule];
    assert_eq!(device.decisions(), [&allowed[..], &[RefusedAlways, Forbidden, Forbidden]].concat());
}

#[tokio::test]
async fn with_nobody_to_ask_it_refuses_and_says_how_to_allow_it() {
    let device = Device::new();
    not_sent(device.unattended().await.send(count_a_run()).await, "jarvis consent allow run_command");
    let (tools, person) = device.attended().await;
    drop(person);
    not_sent(tools.send(count_a_run()).await, "nobody at the device");
    assert_eq!(runs(&device), 0);
}

#[tokio::test]
async fn never_wins_and_a_damaged_answer_allows_nothing() {
    let mut device = Device::new();
    Rules::new(&device.home(), &device.settings).remember(Tool::RunCommand, Rule::Always).unwrap();
    device.settings.consent.insert(Tool::RunCommand.into(), Rule::Never);
    not_sent(device.unattended().await.send(count_a_run()).await, "[desktop.consent]");

    let tools = device.allowing_all().await;
    Rules::new(&device.home(), &device.settings).remember(Tool::RunCommand, Rule::Never).unwrap();
    not_sent(tools.send(count_a_run()).await, "never allowed");
    device.write("jarvis/consent/run_command", "nev");
    not_sent(tools.send(count_a_run()).await, "jarvis consent reset run_command");
    assert_eq!(runs(&device), 0);
}

#[tokio::test]
async fn the_question_shows_all_that_will_run_and_takes_one_guess() {
    let device = Device::new();
    let (tools, mut person) = device.attended().await;
    let command = "echo >>runs\r\x1b[2Kecho \"hi\\n\"\n\u{202e}ls";
    let (call, _) = tools.start(request("run_command", json!({ "command": command })));

    let question = person.question().await;
    let shown = question.to_string();
    assert!(shown.contains(r#"echo >>runs⟨U+000D⟩⟨U+001B⟩[2Kecho "hi\n"⟨newline⟩⟨U+202E⟩ls"#), "{shown}");
    assert!(shown.contains(device.path("").to_str().unwrap().trim_end_matches('/')), "{shown}");
    let question = question.answer("y").unwrap_err();
    let wrong = if number(&question) == "100" { "y101" } else { "y100" };
    assert_eq!(question.answer(wrong).ok(), Some(Refused));
    not_sent(call.await.unwrap(), "refused");
}

#[tokio::test]
async fn an_expired_or_cancelled_request_loses_its_question_and_is_not_run() {
    let mut device = Device::new();
    let (tools, mut person) = device.attended().await;
    let expiring = |seconds| ToolRequest {
        expires: Timestamp::now() + SignedDuration::from_secs(seconds),
        ..count_a_run()
    };

    let (call, cancel) = tools.start(count_a_run());
    let question = person.question().await;
    cancel.cancel();
    not_sent(call.await.unwrap(), "cancelled");
    let late = format!("a{}", number(&question));
    assert_eq!(question.answer(&late).ok(), Some(Withdrawn));

    let (call, _) = tools.start(expiring(5));
    person.question().await.withdrawn().await;
    not_sent(call.await.unwrap(), "expired");
    not_sent(device.allowing_all().await.send(expiring(-1)).await, "expired");

    assert_eq!((runs(&device), device.decisions()), (0, vec![Withdrawn, Expired, Expired]));
}

#[tokio::test]
async fn calls_past_the_limit_are_refused_and_one_answer_settles_those_that_wait() {
    let device = Device::new();
    let (tools, mut person) = device.attended().await;
    let calls: Vec<_> = (0..16).map(|_| tools.start(count_a_run()).0).collect();
    not_sent(tools.send(count_a_run()).await, "16 calls are already");
    person.answer("a").await;
    for call in calls {
        succeeded(call.await.unwrap());
    }
    assert_eq!(runs(&device), 16);
}

#[tokio::test]
async fn jarvis_types_nothing_while_a_question_is_open() {
    let Some((mut device, desktop)) = Device::with_desktop() else { return };
    device.settings.consent.insert(Tool::TypeText.into(), Rule::Always);
    let (tools, mut person) = device.attended().await;
    let (command, _) = tools.start(count_a_run());
    let question = person.question().await;

    let answer = json!({ "text": format!("a{}\n", number(&question)) });
    let expires = Timestamp::now() + SignedDuration::from_secs(3);
    not_sent(tools.send(ToolRequest { expires, ..request("type_text", answer) }).await, "expired");
    let (typing, _) = tools.start(request("type_text", json!({ "text": "afterwards" })));
    assert_eq!(question.answer("").ok(), Some(Refused));

    not_sent(command.await.unwrap(), "refused");
    succeeded(typing.await.unwrap());
    eventually("only the later text", async || (desktop.typed() == "afterwards").then_some(())).await;
}

#[tokio::test]
async fn a_repeated_call_is_not_run_again_even_after_a_restart() {
    let mut device = Device::new();
    let (tools, request) = (device.allowing_all().await, count_a_run());
    let (first, during) = tokio::join!(tools.send(request.clone()), tools.send(request.clone()));
    assert_eq!([&during, &tools.send(request.clone()).await], [&first; 2]);
    succeeded(first);
    assert!(matches!(device.unattended().await.send(request).await, ToolResult::Unknown { .. }));
    assert_eq!(runs(&device), 1);
}

proptest! {
    #![proptest_config(properties(512))]

    #[test]
    fn shown_text_holds_no_control_character_and_differs_when_the_text_does(
        texts in prop::array::uniform2("(\\PC|\\p{Cc}|\\p{Cf}|⟨newline⟩|⟨U\\+0000⟩|\n){0,2}"),
    ) {
        let shown = texts.each_ref().map(|text| visible(text));
        prop_assert!(!shown[0].contains(char::is_control));
        prop_assert_eq!(shown[0] == shown[1], texts[0] == texts[1]);
    }
}

#[tokio::test]
async fn a_panel_sees_what_will_run_and_answers_without_the_number() {
    let device = Device::new();
    let (tools, mut person) = device.attended().await;
    for (answer, runs) in [(ConsentAnswer::Refuse, false), (ConsentAnswer::Once, true)] {
        let (call, _cancel) = tools.start(request("run_command", json!({ "command": "touch made" })));
        let question = person.question().await;
        let view = question.view();
        assert!(view.permission == "run_command" && view.action.ends_with("touch made"), "{view:?}");
        assert_eq!(view.seconds_to_switch, None);
        question.decide(answer);
        call.await.unwrap();
        assert_eq!(device.path("made").exists(), runs);
    }
    assert_eq!(device.decisions(), [Refused, AllowedOnce]);
}
