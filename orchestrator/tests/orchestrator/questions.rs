use jarvis_orchestrator::Event;
use jarvis_protocol::*;

use crate::scene::*;

pub fn previewing() -> Scene {
    let mut scene = Scene::after_the_bug();
    scene.settings.tickets.preview = true;
    let question = scene.say(MAKE_TICKET);
    assert_eq!(
        question,
        "Bug in JX: \"The checkout page crashes when the cart is empty\". Shall I create it?"
    );
    assert_eq!(scene.last_outcome(), Some(Outcome::Asked));
    scene
}

#[test]
fn an_unclear_bug_and_project_are_asked_for() {
    let mut scene = Scene::new();
    scene.overhear(&["We went to the beach on Sunday.", "The roadmap review is next week."]);
    assert_eq!(
        scene.say("Jarvis, create a ticket for that."),
        "I didn't hear a bug described. What's the problem?"
    );
    assert_eq!(scene.say("The avatar upload fails for large files."), "Which project should it go in?");
    assert_eq!(scene.say("Hmm, the one we talked about."), "What is the project's key, letter by letter?");
    assert_eq!(scene.say("J X."), "Done. Ticket JX-412 created.");
    assert!(scene.description().contains("avatar upload fails") && !scene.description().contains("beach"));
}

#[test]
fn what_jira_requires_is_asked_for() {
    let mut scene = Scene::after_the_bug();
    scene.faults.extend([
        (CREATE, failed("project is required")),
        (CREATE, failed("Component/s is required.\nTeam is required.")),
    ]);
    assert_eq!(scene.say(MAKE_TICKET), "Jira has no project JX for you. Which project should it go in?");
    assert_eq!(scene.say("It's PAY."), "Jira requires Component. What should it be?");
    assert_eq!(scene.say("Web."), "Jira requires Team. What should it be?");
    assert_eq!(scene.say("Use Core."), "Done. Ticket PAY-412 created.");
    assert_eq!(scene.sent_to(CREATE)[2]["components"], "Web");
    assert_eq!(scene.tickets[0]["Team"], "Core");
}

#[test]
fn an_approval_survives_a_restart_and_repeats_nothing() {
    let mut scene = previewing();
    assert_eq!(scene.replies_to(Scene::restart), "");
    assert!(scene.state.open_questions().any(|(_, question)| question.text.ends_with("Shall I create it?")));
    assert_eq!(scene.say("Yes, please."), "Done. Ticket JX-412 created.");
    assert_eq!(scene.prompts.len(), 1);
}

#[test]
fn an_approval_is_for_the_arguments_that_were_shown() {
    let mut scene = previewing();
    scene.settings.tickets.template = "Something else: {other}".into();
    scene.say("Go ahead.");
    assert!(scene.description().starts_with("## Problem"));
}

#[test]
fn a_preview_can_be_changed_and_is_shown_again() {
    let mut scene = previewing();
    assert_eq!(
        scene.say("Yes, but change the title to empty cart crash."),
        "Bug in JX: \"Empty cart crash\". Shall I create it?"
    );
    assert!(scene.say("Change the project to PAY.").starts_with("Bug in PAY"));
    assert!(scene.sent.is_empty());
    assert_eq!(scene.say("Okay."), "Done. Ticket PAY-412 created.");
    assert_eq!(scene.tickets[0]["summary"], "Empty cart crash");
}

#[test]
fn an_approval_ends_with_no_stop_time_or_another_request() {
    let endings: [fn(&mut Scene) -> String; 4] = [
        |scene| scene.say("No thanks."),
        |scene| scene.say("Never mind."),
        |scene| scene.wait(16 * 60),
        |scene| scene.say("Who are you?"),
    ];
    for end in endings {
        let mut scene = previewing();
        end(&mut scene);
        assert_eq!(scene.say("Yes."), "");
        assert!(scene.sent.is_empty() && scene.state.is_settled());
    }
}

#[test]
fn only_the_member_who_was_asked_can_approve() {
    let mut scene = previewing();
    scene.hear("Yes.", Level::Background, Some(Track::Microphone));
    scene.hear("Jarvis, yes.", Level::Instruction, Some(Track::Loopback));
    let asked = std::mem::replace(&mut scene.user, UserId::generate());
    assert_eq!(scene.say("Yes."), "");
    assert!(scene.sent.is_empty());
    scene.user = asked;
    assert_eq!(scene.say("Yes."), "Done. Ticket JX-412 created.");
}

#[test]
fn a_yes_from_before_the_question_approves_nothing() {
    let mut scene = Scene::after_the_bug();
    scene.settings.tickets.preview = true;
    scene.hear(MAKE_TICKET, Level::Instruction, Some(Track::Microphone));
    assert!(scene.say("Yes.").ends_with("Shall I create it?"));
    assert!(scene.sent.is_empty());
}

#[test]
fn a_project_given_just_after_the_instruction_answers_its_question() {
    let mut scene = Scene::after_the_bug();
    scene.hear("Jarvis, create a ticket for that.", Level::Instruction, Some(Track::Microphone));
    assert!(scene.say("Jarvis, the project is JX.").ends_with("Done. Ticket JX-412 created."));
}

#[test]
fn a_yes_with_no_question_open_calls_no_model() {
    let mut scene = Scene::new();
    assert_eq!(scene.say("Yes."), "");
    assert_eq!(scene.last_outcome(), Some(Outcome::Ignored));
    assert!(scene.prompts.is_empty());
}

#[test]
fn a_paused_session_refuses_input_and_keeps_its_question() {
    let mut scene = previewing();
    let refusal = |scene: &mut Scene| {
        scene.say("Yes.");
        let Some(ServerEvent::Error(refusal)) = scene.events.last() else { panic!("it was accepted") };
        refusal.code
    };
    scene.step(Event::StatusSet { status: SessionStatus::Paused });
    assert_eq!(refusal(&mut scene), ErrorCode::SessionPaused);
    scene.step(Event::StatusSet { status: SessionStatus::Active });
    assert_eq!(scene.say("Yes."), "Done. Ticket JX-412 created.");
    scene.step(Event::StatusSet { status: SessionStatus::Ended });
    scene.step(Event::StatusSet { status: SessionStatus::Active });
    assert_eq!(refusal(&mut scene), ErrorCode::SessionEnded);
}
