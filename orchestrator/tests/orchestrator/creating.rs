use jarvis_orchestrator::Event;
use jarvis_protocol::*;
use serde_json::json;

use crate::scene::*;

#[test]
fn the_confirmation_holds_the_key_that_the_tool_gave() {
    let mut scene = Scene::after_the_bug();
    assert_eq!(scene.say(MAKE_TICKET), "Done. Ticket JX-412 created.");
    assert_eq!(scene.last_outcome(), Some(Outcome::Completed));
    assert!(scene.state.is_settled());
    assert!(scene.write(MAKE_TICKET).ends_with("https://jira.example.com/browse/JX-413"));
}

#[test]
fn quotes_carry_local_times_and_can_be_turned_off() {
    let mut scene = Scene::after_the_bug();
    scene.say(MAKE_TICKET);
    assert!(scene.description().ends_with("> \"It only happens in Safari.\" (2026-03-02 10:00:08 CET)"));
    scene.settings.tickets.quotes = false;
    scene.say(MAKE_TICKET);
    assert!(!scene.description().contains('>'), "{}", scene.description());
}

#[test]
fn templates_are_followed_however_their_places_are_marked() {
    let note = BUG[0];
    for (template, start) in [
        ("Impact: {impact}\n\n{quotes}\n\nEnd", format!("Impact: {note}\n\n> ")),
        ("Impact: {{ Impact }}", format!("Impact: {note}\n\n## What was said")),
        (
            "# Steps to reproduce\r\n\r\n## Expected\r\n",
            format!("# Steps to reproduce\n\n{note}\n\n## Expected\n\n"),
        ),
        ("**Steps:**\n- Expected:", format!("**Steps:** {note}\n\n- Expected: ")),
        ("Filed from a meeting.", format!("Filed from a meeting.\n\n{note}")),
    ] {
        let mut scene = Scene::after_the_bug();
        scene.settings.tickets.template = template.into();
        scene.say(MAKE_TICKET);
        assert!(scene.description().starts_with(&start), "{template:?} gave {:?}", scene.description());
    }
}

#[test]
fn what_the_model_invents_is_left_out() {
    let mut scene = Scene::after_the_bug();
    scene.settings.tickets.template = "{problem}\n{steps}".into();
    let draft = json!({
        "title": "Database outage in Frankfurt",
        "problem": "The checkout page crashes. It crashes in Safari 17.",
        "steps": "Restart the router and clear your cookies.",
    });
    scene.answers.push_back(Ok(draft.to_string()));
    scene.say(MAKE_TICKET);
    assert_eq!(scene.tickets[0]["summary"], "The checkout page crashes when the cart is empty");
    assert!(
        scene.description().starts_with("The checkout page crashes.\nNot stated.\n"),
        "{}",
        scene.description()
    );
}

#[test]
fn words_that_only_bring_a_matter_up_are_left_out_of_the_draft() {
    for (written, title) in [
        ("Anyway, I found a crash on the checkout page.", "Crash on the checkout page"),
        ("We've just noticed that the checkout page crashes", "The checkout page crashes"),
        ("OK button crashes the checkout page", "OK button crashes the checkout page"),
    ] {
        let mut scene = Scene::new();
        scene.settings.tickets.template = "{problem}\nEnd".into();
        let draft = json!({ "title": written, "problem": "The checkout page crashes. By the way..." });
        scene.answers.push_back(Ok(draft.to_string()));
        scene.write("Create a ticket in JX: the checkout page crashes whichever way the button is pressed");
        assert_eq!(scene.tickets[0]["summary"], title);
        assert!(
            scene.description().starts_with("The checkout page crashes.\nEnd"),
            "{}",
            scene.description()
        );
    }
}

#[test]
fn markup_in_what_was_said_stays_text() {
    let mut scene = Scene::new();
    scene.write("Create a ticket in JX: the upload page crashes on ![x](http://a.example/b) <img> {code}");
    assert!(
        scene.description().contains(r"!\[x\](http://a.example/b) \<img> \{code\}"),
        "{}",
        scene.description()
    );
}

#[test]
fn the_project_is_read_however_it_is_said() {
    for (words, key) in [
        ("Create a ticket for that. Project is JX, use our standard template.", "JX"),
        ("Create a ticket for that, project is J.X.", "JX"),
        ("Create a ticket for that. The project is jay ex.", "JX"),
        ("Create a ticket for that. Project as J-X use our standard template", "JX"),
        ("Make a ticket for that in the mobile project.", "MOBILE"),
        ("Create a ticket in OPS for what he described, Jarvis.", "OPS"),
        ("File a bug for that under ProjectNG.", "NG"),
        ("Create a ticket for that. Put it in WEB.", "WEB"),
        ("Create a ticket for that. Project is data. Use our standard template.", "DATA"),
        ("create a ticket for that in project jx", "JX"),
        ("create a ticket for that in jx", "JX"),
        ("Create a ticket for the checkout bug in JX", "JX"),
    ] {
        let reply = Scene::after_the_bug().say(words);
        assert!(reply.starts_with(&format!("Done. Ticket {key}-412 created.")), "{words}: {reply}");
    }
}

#[test]
fn a_description_is_not_taken_for_a_project() {
    for words in [
        "Create a ticket: the project page is blank after login",
        "Create a ticket: the upload form crashes in IE",
    ] {
        assert_eq!(Scene::new().write(words), "Which project should it go in?", "{words}");
    }
}

#[test]
fn a_misheard_key_is_matched_to_the_known_projects_or_asked_about() {
    for (heard, reply) in [
        ("Juix", "Done. Ticket JX-412 created."),
        ("WAB", "Done. Ticket WEB-412 created."),
        ("Finn", "Done. Ticket FIN-412 created."),
        ("a FIN", "Done. Ticket FIN-412 created."),
        ("we be", "Done. Ticket WEB-412 created."),
        ("banana", "I don't know a project BANANA. Which project should it go in?"),
        ("PA", "I don't know a project PA. Which project should it go in?"),
    ] {
        let mut scene = Scene::after_the_bug();
        scene.settings.tickets.projects = ["JX", "WEB", "FIN", "PAY", "PI"].map(Into::into).into();
        assert_eq!(scene.say(&format!("Create a ticket for that. Project is {heard}.")), reply);
    }
}

#[test]
fn a_refusal_is_said_with_its_cause() {
    let mut scene = Scene::after_the_bug();
    scene.faults.push_back((CREATE, failed("You do not have permission to create issues in this project.")));
    assert_eq!(
        scene.say(MAKE_TICKET),
        "I couldn't create the ticket. You do not have permission to create issues in this project."
    );
    assert_eq!(scene.last_outcome(), Some(Outcome::Failed));
}

#[test]
fn a_model_that_is_down_creates_nothing() {
    let mut scene = Scene::after_the_bug();
    scene.answers.push_back(Err("The server is down; start it.".into()));
    assert_eq!(
        scene.say(MAKE_TICKET),
        "I couldn't draft the ticket, so nothing was created. The server is down; start it."
    );
    assert!(scene.sent.is_empty());
}

#[test]
fn a_create_whose_answer_was_lost_is_found_by_its_marker() {
    let mut scene = Scene::after_the_bug();
    scene.hear(MAKE_TICKET, Level::Instruction, Some(Track::Microphone));
    scene.work_until_call(CREATE);
    scene.perform();
    assert_eq!(scene.replies_to(Scene::restart), "Done. Ticket JX-412 created.");
    assert_eq!(scene.sent_to(CREATE).len(), 1);
}

#[test]
fn a_ticket_in_doubt_is_looked_for_again_and_never_sent_again() {
    let mut scene = Scene::after_the_bug();
    scene.faults.push_back((CREATE, failed("Internal server error")));
    assert!(
        scene
            .say(MAKE_TICKET)
            .starts_with("I'm not sure whether the ticket was created. Internal server error.")
    );
    assert_eq!(scene.wait(30), "");
    let arguments = scene.sent_to(CREATE)[0].clone();
    scene.track(CREATE, &arguments);
    scene.restart();
    assert_eq!(scene.wait(130), "The ticket I wasn't sure about was created, as JX-412.");
    assert_eq!(scene.sent_to(CREATE).len(), 1);
    assert_eq!(scene.say(MAKE_TICKET), "Done. Ticket JX-413 created.");
}

#[test]
fn trying_again_while_in_doubt_gets_a_warning() {
    let mut scene = Scene::after_the_bug();
    scene.faults.push_back((CREATE, timed_out()));
    scene.say(MAKE_TICKET);
    assert!(scene.say(MAKE_TICKET).contains("this may be a duplicate"));
    assert_eq!(scene.sent_to(CREATE).len(), 1);
    assert_eq!(scene.say("Yes."), "Done. Ticket JX-412 created.");
}

#[test]
fn a_write_that_outlives_its_cancelled_turn_is_reported() {
    let mut scene = Scene::after_the_bug();
    scene.hear(MAKE_TICKET, Level::Instruction, Some(Track::Microphone));
    scene.work_until_call(CREATE);
    let user = scene.user;
    assert_eq!(
        scene.replies_to(|scene| scene.step(Event::Cancelled { user })),
        "Stopped, but the request may already have gone through. Ticket JX-412 was created before I could stop it."
    );
    assert_eq!(scene.say("How are you?"), "Hello.");
}

#[test]
fn policy_can_deny_or_ask() {
    let mut scene = Scene::after_the_bug();
    scene.settings.policies.insert(CREATE.into(), Policy::Deny);
    assert!(
        scene.say(MAKE_TICKET).starts_with("I didn't create the ticket. The settings deny jira_create_issue")
    );
    scene.settings.policies.insert(CREATE.into(), Policy::Ask);
    assert!(scene.say(MAKE_TICKET).ends_with("Shall I create it?"));
    assert!(scene.sent.is_empty());
}

#[test]
fn an_instruction_taken_up_long_after_it_was_given_asks_first() {
    let mut scene = Scene::after_the_bug();
    scene.hear(MAKE_TICKET, Level::Instruction, Some(Track::Microphone));
    scene.restart();
    assert!(scene.wait(3600).ends_with("Shall I create it?"));
    assert!(scene.sent.is_empty());
}

#[test]
fn the_ticket_is_linked_to_the_lines_that_it_came_from() {
    let mut scene = Scene::new();
    scene.overhear(&["We had noodles for lunch.", BUG[0]]);
    scene.say(MAKE_TICKET);
    let planned = scene
        .journal
        .iter()
        .find(|entry| matches!(&entry.fact, Fact::CallPlanned { tool, .. } if tool == CREATE));
    let sources: Vec<Seq> = planned.unwrap().sources.iter().map(|source| source.seq).collect();
    assert!(!sources.contains(&1) && sources.contains(&2) && sources.contains(&3), "{sources:?}");
    assert!(scene.journal.iter().all(|entry| !json!(entry.fact).to_string().contains("checkout")));
}
