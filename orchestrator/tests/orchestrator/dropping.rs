use jarvis_orchestrator::Event;
use jarvis_protocol::{DropReason::*, *};
use jiff::SignedDuration;

use crate::{questions::previewing, scene::*};

const JOKE: &str = "Jarvis, tell me a joke.";
const NOW: SignedDuration = SignedDuration::ZERO;
const LONG_AGO: SignedDuration = SignedDuration::from_mins(40);

#[test]
fn the_journal_says_why_an_input_got_no_turn() {
    let mut scene = previewing();
    scene.hear("Jarvis, yes.", Level::Instruction, Some(Track::Loopback));
    scene.say("Thanks.");
    let asked = std::mem::replace(&mut scene.user, UserId::generate());
    scene.say("Yes.");
    assert_eq!(scene.drop_reasons(), [Loopback, Acknowledgement, AnothersQuestion]);

    scene.user = asked;
    let endings: [fn(&mut Scene); 2] = [
        |scene| scene.hear("Stop.", Level::Instruction, None),
        |scene| scene.step(Event::StatusSet { status: SessionStatus::Paused }),
    ];
    for end in endings {
        (0..2).for_each(|_| scene.hear(JOKE, Level::Instruction, None));
        end(&mut scene);
    }
    assert_eq!(scene.drop_reasons()[3..], [Cancelled, Stop, SessionStopped]);

    let mut scene = Scene::after_the_bug();
    scene.hear("Jarvis, create a ticket for that.", Level::Instruction, None);
    scene.say("Yes.");
    scene.say("Yes.");
    assert_eq!(scene.drop_reasons(), [BeforeTheQuestion, NotAnAnswer]);
}

#[test]
fn stale_instructions_are_recorded_with_their_times_and_mentioned_once() {
    let mut scene = Scene::after_the_bug();
    let told = scene.replies_to(|scene| {
        scene.hear_on("desk", MAKE_TICKET, LONG_AGO);
        scene.hear_on("desk", JOKE, SignedDuration::from_mins(4));
    });
    assert!(told.starts_with("What you said 40 minutes ago reached me only now"), "{told}");
    assert_eq!(told.matches("What you said").count(), 1);
    assert_eq!((scene.turns(), scene.drop_reasons()), (0, vec![Stale, Stale]));
    assert_eq!(scene.last_outcome(), Some(Outcome::Ignored));
    let recorded = scene.journal[BUG.len()].message.as_ref().unwrap();
    assert_eq!((recorded.text.as_str(), recorded.level), (MAKE_TICKET, Level::Instruction));
    assert_eq!(scene.now.duration_since(recorded.time), LONG_AGO + SignedDuration::from_secs(2));
}

#[test]
fn a_typed_instruction_that_waited_for_the_database_is_stale_too() {
    let mut scene = Scene::after_the_bug();
    let told =
        scene.replies_to(|scene| scene.submit("terminal", scene.now - LONG_AGO, Input::typed(MAKE_TICKET)));
    assert!(told.starts_with("What you said 40 minutes ago"), "{told}");
    assert_eq!((scene.turns(), scene.drop_reasons()), (0, vec![Stale]));
}

#[test]
fn a_stale_input_answers_nothing_and_stops_nothing() {
    let mut scene = previewing();
    for text in ["Yes.", "Stop.", JOKE] {
        scene.replies_to(|scene| scene.hear_on("desk", text, LONG_AGO));
    }
    assert!(scene.sent.is_empty());
    assert_eq!(scene.say("Yes."), "Done. Ticket JX-412 created.");
}

#[test]
fn slow_transcription_or_a_clock_that_runs_ahead_is_not_stale() {
    for seconds in [170, -3600] {
        let mut scene = Scene::new();
        let reply = scene.replies_to(|scene| scene.hear_on("desk", JOKE, SignedDuration::from_secs(seconds)));
        assert_eq!(reply, "Hello.");
    }
}

#[test]
fn words_that_two_devices_heard_make_one_ticket_even_across_a_restart() {
    let mut scene = Scene::after_the_bug();
    scene.hear_on("laptop", MAKE_TICKET, NOW);
    scene.work_once();
    scene.restart();
    let misheard = "Jarvis created a ticket for the bug you described, project is JX.";
    scene.hear_on("desk", misheard, SignedDuration::from_millis(1500));
    assert_eq!(scene.last_outcome(), Some(Outcome::Ignored), "the second device does not wait for the turn");
    assert_eq!(scene.wait(0), "Done. Ticket JX-412 created.");
    assert_eq!((scene.turns(), scene.drop_reasons()), (1, vec![HeardByAnotherDevice]));
}

#[test]
fn the_reply_names_the_device_that_was_first() {
    let mut scene = Scene::new();
    scene.answers.push_back(Ok("Knock knock. Who is there?".into()));
    scene.replies_to(|scene| {
        ["laptop", "desk"].into_iter().for_each(|device| scene.hear_on(device, JOKE, NOW))
    });
    let devices: Vec<_> = (scene.events.iter())
        .filter_map(|event| match event {
            ServerEvent::Token { device, .. } => Some(device.as_deref()),
            ServerEvent::Message(reply) if reply.role == Role::Assistant => Some(reply.device.as_deref()),
            _ => None,
        })
        .collect();
    assert!(devices.len() > 1 && devices.iter().all(|device| *device == Some("laptop")), "{devices:?}");
}

#[test]
fn a_slow_device_is_not_told_that_nothing_was_done() {
    let mut scene = Scene::new();
    scene.replies_to(|scene| scene.hear_on("laptop", JOKE, NOW));
    scene.now += LONG_AGO;
    assert_eq!(scene.replies_to(|scene| scene.hear_on("desk", JOKE, LONG_AGO)), "");
    assert_eq!(scene.drop_reasons(), [HeardByAnotherDevice]);
}

#[test]
fn only_the_same_words_from_the_same_user_at_the_same_time_count_once() {
    let cases = [
        (JOKE, "desk", "Jarvis.", 0, true),
        ("Yes.", "desk", "Yeah.", 1, true),
        (JOKE, "laptop", JOKE, 0, false),
        (JOKE, "desk", JOKE, 6, false),
        (JOKE, "desk", "Jarvis, what is the capital of Peru?", 0, false),
        ("Jarvis.", "desk", JOKE, 0, false),
        ("Jarvis, top.", "desk", "Jarvis, stop.", 0, false),
    ];
    for (first, device, second, seconds_later, is_the_same) in cases {
        let mut scene = Scene::new();
        scene.hear_on("laptop", first, NOW);
        scene.now += SignedDuration::from_secs(seconds_later);
        scene.hear_on(device, second, NOW);
        assert_eq!(scene.drop_reasons().contains(&HeardByAnotherDevice), is_the_same, "{first} {second}");
    }
    let mut scene = Scene::new();
    scene.hear_on("laptop", JOKE, NOW);
    scene.user = UserId::generate();
    scene.replies_to(|scene| scene.hear_on("desk", JOKE, NOW));
    assert_eq!(scene.turns(), 2);
}
